//! The library's folders depend one way, and its core names no agent.

use std::collections::{BTreeMap, BTreeSet};

use crate::imports::{Module, Source};

/// Each uses only those before it. So the portable suite has nothing but the public API.
const LAYERS: [&str; 14] = [
    "suite", "base", "os", "data", "api", "target", "witness", "engine", "author", "agents", "run", "analysis",
    "report", "cli",
];

fn shown(module: &Module) -> String {
    module.join("::")
}

/// Paths that lead to a later layer, or through the root's re-exports.
fn misdirected(source: &Source) -> Vec<String> {
    let layer = |path: &Module| LAYERS.iter().position(|layer| path.first().is_some_and(|first| first == layer));
    let mut found = Vec::new();
    for module in source.code.keys().filter(|module| !module.is_empty()) {
        let own = layer(module).unwrap_or_else(|| panic!("{} is in no layer", shown(module)));
        let wrong = source.paths(module).iter().filter(|path| layer(path).is_none_or(|used| used > own));
        found.extend(wrong.map(|path| format!("{} uses {}", shown(module), shown(path))));
    }
    found
}

/// The files that are part of a circle. A folder's `mod.rs` and the files in it are parts of one module, so
/// their imports of each other do not count.
fn in_a_circle(source: &Source) -> Vec<String> {
    let imports = |module: &Module| {
        let is_apart = |other: &Module| !other.starts_with(module) && !module.starts_with(other);
        source.imports(module).into_iter().filter(is_apart).collect::<BTreeSet<_>>()
    };
    let mut left: BTreeMap<_, _> = source.code.keys().map(|module| (module.clone(), imports(module))).collect();
    loop {
        let before = left.clone();
        left.retain(|module, used| {
            used.iter().any(|other| before.contains_key(other)) && before.values().any(|used| used.contains(module))
        });
        if left.len() == before.len() {
            return left.keys().map(shown).collect();
        }
    }
}

#[test]
fn each_layer_uses_only_those_before_it_and_no_files_form_a_circle() {
    let source = Source::of_library();
    assert_eq!(misdirected(&source), [""; 0]);
    assert_eq!(in_a_circle(&source), [""; 0]);
}

#[test]
fn a_breach_of_each_rule_is_found() {
    let files = [
        ("lib.rs", "pub use crate::run::Plan;"),
        ("base/mod.rs", "pub use self::a::A;"),
        ("base/a.rs", "use super::b::{self, B};\nstruct A;"),
        ("base/b.rs", "use crate::base::A;\nstruct B(crate::Plan);"),
        ("base/c.rs", "use crate::{base::A, run::Plan};"),
        ("run/mod.rs", "struct Plan;"),
    ];
    let source = Source::new(files.into_iter().map(|(path, text)| (path.to_owned(), text.to_owned())));
    assert_eq!(misdirected(&source), ["base::b uses Plan", "base::c uses run::Plan"]);
    assert_eq!(in_a_circle(&source), ["base::a", "base::b"]);
}

#[test]
fn the_engine_the_checks_and_the_workspace_name_no_agent() {
    let names = regex::Regex::new(r"(?i)veil|claude|codex|opencode").unwrap();
    for (module, code) in Source::of_library().code {
        if module.first().is_some_and(|layer| ["base", "os", "witness", "engine"].contains(&layer.as_str())) {
            let code = code.replace("veil-spec", "").replace("veil_spec", "").replace("VEIL_SPEC", "");
            assert_eq!(names.find(&code).map(|found| found.as_str()), None, "in {}", shown(&module));
        }
    }
}
