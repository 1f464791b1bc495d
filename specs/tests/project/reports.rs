//! JUnit, HTML and GitHub Actions, through the real binary.

use crate::{FAULT, OTHER, SPEC, project};

#[test]
fn every_report_tells_of_the_same_failure() {
    let project = project();
    project.run(&[SPEC, OTHER, "--fault", FAULT, "--junit", "out/j.xml", "--html", "out/r.html"]).exits(1);

    let xml = project.read("out/j.xml");
    let xml = roxmltree::Document::parse(&xml).unwrap();
    let totals = ["tests", "failures", "errors"].map(|name| xml.root_element().attribute(name).unwrap());
    assert_eq!(totals, ["2", "1", "0"]);
    let failure = xml.descendants().find(|node| node.has_tag_name("failure")).unwrap();
    assert_eq!(failure.parent().unwrap().attribute("name"), Some(SPEC));
    assert!(failure.text().unwrap().contains("rerun: "));

    let html = project.read("out/r.html");
    assert!(html.contains("<h1>1 of 2 specs failed</h1>") && html.contains("What is your code word?"));
    assert_eq!(project.files("out").len(), 2, "a draft was left behind");
}

#[test]
fn a_report_that_cannot_be_written_is_refused_before_the_run() {
    let project = project().file("plain", "").file("old.json", r#"{"format": 1, "specs": []}"#);
    for (flags, cause) in [
        (&["--junit", "plain/j.xml"][..], "cannot write the report plain/j.xml"),
        (&["--html", "tmp"], "it is a folder"),
        (&["--json", "same", "--html", "./same"], "--json and --html both name"),
        (&["--baseline", "old.json", "--junit", "old.json"], "--baseline and --junit both name"),
    ] {
        project.run(&[&[SPEC], flags].concat()).exits(2).says(cause).never_says("running");
    }
}

#[test]
fn github_gets_an_annotation_at_the_failing_line_and_a_summary() {
    let checkout = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let project = (project().file("summary.md", "from an earlier command\n"))
        .env("GITHUB_ACTIONS", "true")
        .env("GITHUB_WORKSPACE", checkout.to_str().unwrap())
        .env("GITHUB_STEP_SUMMARY", "summary.md");
    let ran = project.run(&[SPEC, OTHER, "--fault", FAULT]).exits(1);

    // The console's own lines all stand where GitHub obeys no command.
    let lines: Vec<_> = ran.text.lines().collect();
    let token = lines[0].strip_prefix("::stop-commands::").unwrap();
    let [.., resume, annotation] = lines[..] else { panic!("{}", ran.text) };
    assert_eq!(resume, format!("::{token}::"));
    let place = regex::Regex::new(r"^::error file=(specs/.*?),line=(\d+),").unwrap().captures(annotation).unwrap();
    let source = std::fs::read_to_string(checkout.join(&place[1])).unwrap();
    assert!(source.lines().nth(place[2].parse::<usize>().unwrap() - 1).unwrap().contains(".expect_system_prompt("));

    let summary = project.read("summary.md");
    assert!(summary.starts_with("from an earlier command\n## ❌ veil-spec: 1 passed, 1 failed"), "{summary}");
    assert_eq!(summary.matches("<details>").count(), 1);
}

#[test]
fn a_target_that_is_missing_is_annotated_too() {
    let project = project().config("[targets.gone]\nkind = \"command\"\ncommand = [\"./gone\"]");
    project.run(&["--target", "gone"]).exits(2).never_says("::");
    project
        .env("GITHUB_ACTIONS", "true")
        .run(&["--target", "gone"])
        .exits(2)
        .says("::\n::error title=veil-spec::the target gone");
}
