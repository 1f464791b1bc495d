mod evidence;
mod forbidden;
mod gaps;

use std::path::{Path, PathBuf};

use proptest::prelude::*;
use serde_json::{Value, json};

use super::reader::{File, Notes};
use super::*;

/// The cases in a text, and its problems with their lines.
fn read(text: &str) -> (Vec<Case>, Vec<(u32, String)>) {
    let notes = Notes::default();
    let cases = load::read(&File::new(Path::new("absent/c.yaml"), &notes), text, true);
    (cases, notes.problems.take().into_iter().map(|(place, cause)| (place.line, cause)).collect())
}

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// A whole file in each format, with one key to a line.
const SAMPLES: [&str; 5] = [
    "group: g\ncases:\n- name: a\n  task: Go\n  script:\n  - call: bash\n  expect:\n    tool:\n      name: bash\n    reply:\n      contains: x",
    "persona: p\nflake_tolerance: 2 of 3\ncases:\n- name: a\n  prompt: Go\n  expect:\n    findings_min: 1\n    text_matches:\n    - pattern: x",
    "persona_under_test: p\ncases:\n- name: a\n  persona_prompt: Go\n  judge_prompt: Score\n  expect:\n    overall: pass",
    "name: a\npersona: p\nprompt: Go\nretries: 2\nassertions:\n- contains: x",
    "id: a\nprompt: Go\nrun:\n  max_turns: 2\nexpect:\n  files:\n  - path: x\n    exists: true",
];

#[test]
fn a_slip_in_any_key_of_any_format_is_named_with_its_line() {
    for sample in SAMPLES {
        assert_eq!(read(sample).1, []);
        for (index, line) in sample.lines().enumerate() {
            let key = line.trim_start_matches([' ', '-']).split(':').next().unwrap();
            let mut lines: Vec<_> = sample.lines().map(str::to_owned).collect();
            lines[index] = line.replacen(':', "z:", 1);
            let wanted = (index as u32 + 1, format!("unknown key `{key}z`; did you mean `{key}`?"));
            let problems = read(&lines.join("\n")).1;
            assert!(problems.contains(&wanted), "{wanted:?} is not in {problems:?}");
        }
    }
}

#[test]
fn a_check_that_could_not_fail_is_refused() {
    let native = [
        "{}",
        "{tool: []}",
        "{reply: {}}",
        "{reply_contains: }",
        "{reply_matches: '.*'}",
        "{fields: {}}",
        "{body: {not: {includes: {a: {any_of: [1]}}}}}",
    ];
    let others = [
        "persona: p\ncases: [{name: a, prompt: Go, expect: {findings_min: 0}}]",
        "persona_under_test: p\ncases: [{name: a, persona_prompt: Go, expect: {judge_score_min: {tone: 1}}}]",
        "name: a\nprompt: Go\nassertions: []",
        "cases: [{name: a, chat: Go, expect: {reply: x}, requests_of: [{offering: t, expect: {}}]}]",
        "id: a\nprompt: Go\nexpect: {tool_called: []}",
    ];
    let native = native.map(|expect| format!("cases: [{{name: a, chat: Go, expect: {expect}}}]"));
    for text in native.iter().map(String::as_str).chain(others) {
        assert_eq!(read(text).1.len(), 1, "{text}");
    }
}

#[test]
fn an_escape_that_would_hide_what_is_forbidden_is_refused_in_every_format() {
    let native = |expect: &str| format!("cases: [{{name: a, chat: Go, expect: {{{expect}}}}}]");
    let refused = [
        native(r#"reply_excludes: "C:\build""#),
        native(r#"reply_matches: "é|\bkey\b""#),
        native(r#"reply: {not: {starts_with: "\floor"}}"#),
        native(r#"reply: {not: {includes: {path: "lib\env"}}}"#),
        native(r#"no_tool: {name: bash, args: {command: {contains: "del \a"}}}"#),
        native(r#"no_file: "out\access.log""#),
        r#"{persona: p, cases: [{name: é, prompt: Go, expect: {text_excludes: ["\bkey"]}}]}"#.to_owned(),
        r#"{name: a, prompt: Go, assertions: [{not-contains: "\bkey"}]}"#.to_owned(),
    ];
    for text in refused {
        let problems = read(&text).1;
        assert!(problems.iter().any(|(_, cause)| cause.contains("one invisible character")), "{text}: {problems:?}");
    }
    for meant in [r#""\e[31m""#, r#""\f""#, r#""a\u0008""#, r#""a\\b""#, r#""a\n\tb""#, r"'\bkey'"] {
        assert_eq!(read(&native(&format!("reply_excludes: {meant}"))).1, [], "{meant}");
    }
}

#[test]
fn a_block_s_last_line_break_hides_nothing() {
    let check = |key: &str| {
        let (cases, problems) = read(&format!("cases:\n- name: a\n  chat: Go\n  expect:\n    {key}\n        no way\n"));
        problems.first().map_or_else(|| cases[0].checks().next().unwrap().name.clone(), |(_, cause)| cause.clone())
    };
    assert_eq!(check("reply_excludes: >"), r#"the reply does not contain "no way""#);
    assert_eq!(check("reply_matches: |"), "the reply matches /no way/");
    assert_eq!(check("no_file: >"), "there is no file no way");
    assert_eq!(check("reply: |"), r#"the reply is "no way\n""#);
    assert_eq!(check("reply:\n      not: |"), r#"the reply is not "no way\n" and is not "no way""#);
    assert!(check("reply:\n     not:\n      ends_with: |").contains("write `|-` or `>-`"));
}

#[test]
fn what_comes_of_pasting_is_named() {
    let slips = [
        ("```yaml\ncases: []\n```", 1, "Markdown fence"),
        ("group:\u{a0}g\ncases: []", 1, "no-break space"),
        ("{\n// why\n\"id\": \"a\",\n\"prompt\": \"b\"}", 2, "begins with `#`"),
        ("cases:\n- {name: a, chat: Go, expect: {reply_excludes: “sorry”}}", 2, "typographic quotes"),
    ];
    for (text, line, cause) in slips {
        let problems = read(text).1;
        assert!(matches!(&problems[..], [(at, said), ..] if *at == line && said.contains(cause)), "{problems:?}");
    }
}

#[test]
fn lightspeed_s_null_leaves_a_key_out() {
    let case = json!({
        "id": "a", "description": null, "prompt": "Go", "eval": { "runs": 2, "min_pass_rate": null },
        "run": { "allowed_tools": null }, "expect": { "files": [{ "path": "x", "equals": null, "exists": false }] },
    });
    let (cases, problems) = read(&case.to_string());
    assert_eq!((cases[0].repeat, problems), (Repeat::Every { attempts: 2 }, vec![]));
}

#[test]
fn a_merge_key_gives_way_to_a_case_s_own() {
    let (cases, problems) = read("cases:\n- &a {name: a, chat: Go, expect: {reply: x}}\n- {<<: *a, name: b}");
    assert_eq!((cases[1].name.as_str(), cases[1].checks().count(), problems), ("b", 1, vec![]));
}

#[test]
fn two_domains_are_two_folders_on_a_target_with_roots() {
    let text = std::fs::read_to_string(repository("examples/personas/lightspeed/cases/two-domains.json")).unwrap();
    let steps = read(&text).0.remove(0).body.steps_with_roots.unwrap();
    let shown = |step: &StepData| match &step.action {
        Action::WriteFile { path, .. } => path.clone(),
        Action::Prompt(run) => run.job.working_directory.clone().unwrap(),
        _ => unreachable!(),
    };
    assert_eq!(steps.iter().map(shown).collect::<Vec<_>>(), ["vfs/motd.txt", "env/site/motd.txt", "site"]);
    assert_eq!(steps[2].checks.last().unwrap().name, "there is no file env/motd.txt");
}

#[test]
fn the_published_schema_is_current() {
    let published: Value = serde_json::from_str(include_str!("../../../../case.schema.json")).unwrap();
    assert!(published == schema(), "run `cargo run -p veil-spec -- schema > veil-spec/case.schema.json`");
}

#[cfg(feature = "json-schema")]
#[test]
fn the_examples_in_the_docs_load_and_the_schema_accepts_the_native_ones() {
    let read_file = |path| std::fs::read_to_string(repository(path)).unwrap();
    let pages = ["docs/case-files.md", "docs/getting-started.md", "docs/personas.md", "docs/services.md"]
        .map(read_file)
        .concat();
    let mut examples = crate::base::markdown::fenced(&pages);
    examples.retain(|(language, _)| *language == "yaml");
    examples.push(("yaml", read_file("examples/personas/native/cases/notes.yaml")));
    let validator = jsonschema::validator_for(&schema()).unwrap();
    let notes = Notes::default();
    let file = File::new(Path::new("c.yaml"), &notes);
    assert!(examples.len() > 3);
    for (_, text) in examples {
        assert_eq!(read(&text).1, [], "{text}");
        let json = file.root(&super::format::documents(&file, &text)[0]).json();
        assert_eq!(validator.validate(&json).map_err(|cause| cause.to_string()), Ok(()));
    }
    assert!(!validator.is_valid(&json!({ "cases": [{ "name": "a", "expect": { "reply_contain": "x" } }] })));
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        any::<i32>().prop_map(Value::from),
        any::<bool>().prop_map(Value::from),
        "\\PC{0,6}|no|1\\.0|null|\n".prop_map(Value::from)
    ];
    leaf.prop_recursive(3, 12, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::btree_map("\\PC{0,4}|not|name|path", inner, 0..4)
                .prop_map(|map| map.into_iter().collect()),
        ]
    })
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn json_is_read_as_json(value in any_json(), is_pretty: bool) {
        let notes = Notes::default();
        let text = if is_pretty { format!("{value:#}") } else { value.to_string() };
        let file = File::new(Path::new("c.json"), &notes);
        prop_assert_eq!(file.root(&yaml::parse(&text).unwrap()[0]).json(), value);
    }

    #[test]
    fn a_damaged_file_gives_a_problem_or_cases_that_can_fail(
        sample in prop::sample::select(&SAMPLES[..]),
        at: prop::sample::Index,
        length in 0..12_usize,
        junk in r#"(\n| |-|:|\[|\{|"|'|&a|\*a|!|#|é|\t|~|<<|---){0,3}"#,
    ) {
        let start = at.index(sample.len());
        let (cases, problems) = read(&format!("{}{junk}{}", &sample[..start], &sample[sample.len().min(start + length)..]));
        prop_assert!(problems.iter().all(|(line, cause)| *line > 0 && !cause.is_empty()));
        prop_assert!(!problems.is_empty() || (!cases.is_empty() && cases.iter().all(|case| case.checks().count() > 0)));
    }

    #[test]
    fn no_expectation_is_dropped_in_silence(index: prop::sample::Index, value in any_json()) {
        let keys: Vec<_> = schema()["$defs"]["expect"]["properties"].as_object().unwrap().keys().cloned().collect();
        let expect = json!({ "ending": "finished", index.get(&keys): value });
        let (cases, problems) = read(&json!({ "cases": [{ "name": "a", "chat": "Go", "expect": expect }] }).to_string());
        prop_assert!(!problems.is_empty() || cases[0].checks().count() >= expect.as_object().unwrap().len());
    }
}

#[test]
fn a_matcher_that_would_pass_too_much_is_refused() {
    for (check, cause) in
        [("reply: {not: {contains: [a, b]}}", "only one is missing"), ("seconds: {above: -1}", "could not fail")]
    {
        let problems = read(&format!("cases:\n- name: a\n  task: Go\n  expect:\n    {check}")).1;
        assert!(matches!(problems.as_slice(), [(5, said)] if said.contains(cause)), "{problems:?}");
    }
}
