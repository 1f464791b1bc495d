//! The library's modules depend one way.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../veil-spec/src");

/// Each module's row, from the paragraphs of `mod` lines in `lib.rs`.
fn rows() -> BTreeMap<String, usize> {
    let (root, declaration) =
        (fs::read_to_string(format!("{SOURCE}/lib.rs")).unwrap(), Regex::new(r"(?m)^mod (\w+);").unwrap());
    let paragraphs = root.split("\n\n").enumerate();
    paragraphs
        .flat_map(|(row, paragraph)| declaration.captures_iter(paragraph).map(move |found| (found[1].to_owned(), row)))
        .collect()
}

/// A module's code, without comments, whose links may point anywhere, and without its test files.
fn code(path: &Path) -> String {
    match fs::read_dir(path) {
        _ if path.file_stem().is_some_and(|name| name == "tests") => String::new(),
        Ok(entries) => entries.map(|entry| code(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path)
            .unwrap_or_default()
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect::<Vec<_>>()
            .join("\n"),
    }
}

fn uses(module: &str, rows: &BTreeMap<String, usize>) -> BTreeSet<String> {
    let code = code(&Path::new(SOURCE).join(module)) + &code(&Path::new(SOURCE).join(format!("{module}.rs")));
    let paths = Regex::new(r"crate::(\w+|\{[^}]*\})").unwrap();
    let named = paths
        .captures_iter(&code)
        .flat_map(|found| found[1].split(['{', ',', '}']).map(|name| name.trim().to_owned()).collect::<Vec<_>>());
    named.filter(|name| name != module && rows.contains_key(name)).collect()
}

#[test]
fn a_module_uses_only_the_rows_above_it_and_is_in_no_cycle() {
    let rows = rows();
    let mut left: BTreeMap<_, _> = rows.keys().map(|module| (module.clone(), uses(module, &rows))).collect();
    assert!(left["cli"].contains("runner") && rows["cli"] > rows["runner"]);
    for (module, used) in &left {
        assert_eq!(used.iter().find(|other| rows[*other] > rows[module]), None, "{module} reaches down");
    }
    while let Some(free) = left
        .iter()
        .find(|(_, used)| used.iter().all(|other| !left.contains_key(other)))
        .map(|(module, _)| module.clone())
    {
        left.remove(&free);
    }
    assert!(left.is_empty(), "a cycle holds up {left:?}");
}
