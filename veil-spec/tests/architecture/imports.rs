//! Which file of the library imports which.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

/// A module's path below the crate's root, such as `base::text`. The root's is empty.
pub type Module = Vec<String>;

pub struct Source {
    /// Each file's code, without comments, whose links may point anywhere, and without tests.
    pub code: BTreeMap<Module, String>,
    /// The paths that each file names, from the crate's root.
    paths: BTreeMap<Module, Vec<Module>>,
}

impl Source {
    pub fn of_library() -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let files = walkdir::WalkDir::new(&root).into_iter().flatten().filter(|entry| entry.file_type().is_file());
        Self::new(files.map(|file| {
            let path = file.path().strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
            (path, std::fs::read_to_string(file.path()).unwrap())
        }))
    }

    pub fn new(files: impl Iterator<Item = (String, String)>) -> Self {
        let mut code = BTreeMap::new();
        for (path, text) in files.filter(|(path, _)| path.ends_with(".rs")) {
            let parts = path.trim_end_matches(".rs").split('/').filter(|part| !["mod", "lib"].contains(part));
            let module: Module = parts.map(str::to_owned).collect();
            if !module.iter().any(|part| ["tests", "fuzz", "main"].contains(&part.as_str())) {
                let before_tests = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
                let lines: Vec<_> = before_tests.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
                code.insert(module, lines.join("\n"));
            }
        }
        let path = Regex::new(r"(?:^|[^$\w:])((?:crate|super|self)::(?:\w+::)*(?:\{[^;]*\}|\w+|\*))").unwrap();
        let paths_in = |module: &Module, code: &str| {
            path.captures_iter(code).flat_map(|found| expand(&found[1])).map(|path| absolute(module, &path)).collect()
        };
        let paths = code.iter().map(|(module, code)| (module.clone(), paths_in(module, code))).collect();
        Self { code, paths }
    }

    pub fn paths(&self, module: &Module) -> &[Module] {
        &self.paths[module]
    }

    /// The files that define what this one names.
    pub fn imports(&self, module: &Module) -> BTreeSet<Module> {
        self.paths(module).iter().map(|path| self.definer(path)).filter(|other| other != module).collect()
    }

    /// Follows re-exports to the file in which a path's item is.
    fn definer(&self, path: &[String]) -> Module {
        let length = (0..=path.len()).rfind(|length| self.code.contains_key(&path[..*length])).unwrap();
        let (module, rest) = path.split_at(length);
        let Some(item) = rest.first() else { return module.to_vec() };
        let defines = |module: &[String]| {
            let kinds = ["fn", "struct", "enum", "trait", "type", "const", "static"];
            let words = self.code[module].split(|c: char| !c.is_alphanumeric() && c != '_').collect::<Vec<_>>();
            words.windows(2).any(|pair| kinds.contains(&pair[0]) && pair[1] == item)
        };
        for other in self.paths[module].iter().filter(|other| *other != path && !defines(module)) {
            match other.split_last() {
                Some((last, _)) if last == item => return self.definer(other),
                Some((last, from)) if last == "*" && self.code.contains_key(from) && defines(from) => {
                    return from.to_vec();
                }
                _ => {}
            }
        }
        module.to_vec()
    }
}

/// `a::{b, c::{d, e}}` as three paths.
fn expand(tree: &str) -> Vec<String> {
    let Some((prefix, inside)) = tree.split_once('{') else {
        return Vec::from_iter(tree.split_whitespace().next().map(str::to_owned));
    };
    let mut depth = 0;
    let branches = inside.trim_end().strip_suffix('}').unwrap().split(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    });
    branches.flat_map(expand).map(|branch| format!("{}{branch}", prefix.trim())).collect()
}

fn absolute(from: &Module, path: &str) -> Module {
    let mut resolved = from.clone();
    for part in path.split("::") {
        match part {
            "crate" => resolved.clear(),
            "super" => drop(resolved.pop()),
            "self" => {}
            name => resolved.push(name.to_owned()),
        }
    }
    resolved
}
