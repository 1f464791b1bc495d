//! The manual stays true to the product. Its Rust examples are doctests of this package.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::project;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

fn pages() -> Vec<(PathBuf, String)> {
    let paths =
        fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path()).chain([root().join("README.md")]);
    paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

#[test]
fn every_page_is_a_doctest_and_every_link_leads_somewhere() {
    let link = Regex::new(r"\]\(([^)#:]*)(?:#([^)]*))?\)").unwrap();
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    for (path, text) in pages() {
        assert!(
            include_str!("../../src/lib.rs").contains(path.strip_prefix(root()).unwrap().to_str().unwrap()),
            "{}",
            path.display()
        );
        for found in link.captures_iter(&text) {
            let page = if found[1].is_empty() { path.clone() } else { path.with_file_name(&found[1]) };
            let has_heading = |wanted: regex::Match<'_>| {
                let text = fs::read_to_string(&page).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == wanted.as_str())
            };
            assert!(page.exists() && found.get(2).is_none_or(has_heading), "{}: {}", path.display(), &found[0]);
        }
    }
}

#[test]
fn every_configuration_loads() {
    let (block, target) =
        (Regex::new(r"(?s)```toml\n(.*?)```").unwrap(), Regex::new(r"(?m)^\[targets\.([\w-]+)").unwrap());
    let fixture = Regex::new(r"fixtures = \[(.*?)\]").unwrap();
    let is_cargos = |config: &str| {
        ["[dependencies]", "[dev-dependencies]", "[[test]]", "[profile."].iter().any(|table| config.contains(table))
    };
    let mut loaded = 0;
    for (_, text) in pages() {
        for config in block.captures_iter(&text).map(|found| found[1].to_owned()).filter(|config| !is_cargos(config)) {
            let project = project().config(&config).env("VEIL_SECRET", "a-secret");
            for list in fixture.captures_iter(&config) {
                list[1].split(", ").for_each(|path| project.write(&format!("{}/file", path.trim_matches('"')), ""));
            }
            let targets: Vec<_> =
                target.captures_iter(&config).map(|found| format!("--target={}", &found[1])).collect();
            project.run(&targets.iter().map(String::as_str).chain(["--list"]).collect::<Vec<_>>()).exits(0);
            loaded += 1;
        }
    }
    assert!(loaded >= 5);
}

#[test]
fn every_flag_and_subcommand_is_documented() {
    let (help, page) =
        (project().run(&["--help"]).exits(0).text, fs::read_to_string(root().join("docs/cli.md")).unwrap());
    let names: Vec<_> = Regex::new(r"(?m)^ +(?:-\w, )?(--[a-z-]+)|^  ([a-z]+)  ")
        .unwrap()
        .captures_iter(&help)
        .map(|found| found.get(1).or(found.get(2)).unwrap().as_str())
        .collect();
    assert!(names.len() > 20);
    for name in names {
        assert!(page.contains(&format!("`{name}")), "{name}");
    }
}
