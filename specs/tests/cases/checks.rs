//! Every key of `expect` holds when it should, and fails when it should.

use std::collections::BTreeSet;

use crate::{project, statuses, text};

const REPLY: &str = r###"say: "## Findings\n- [WARN] slow loop (confidence: 0.8)""###;

/// A case's keys, then each expectation with a value that holds and one that does not.
fn table() -> Vec<(String, Vec<[&'static str; 3]>)> {
    let usage = "usage: {input: 10, output: 5}";
    let copy = "{call: bash, args: {command: cp a.txt b.txt && cat b.txt}}";
    let working = vec![
        ["reply", "{starts_with: '##', not: fast}", "Other"],
        ["reply_contains", "[slow, 0.8]", "[slow, fast]"],
        ["reply_excludes", "no", "slow"],
        ["reply_matches", "'sl.w'", "'^slow'"],
        ["sections", "findings", "slow loop"],
        ["findings", "1", "{above: 1}"],
        ["severity", "[critical, warn]", "ERROR"],
        ["no_severity", "CRITICAL", "[INFO, WARNING]"],
        ["confidence", "0.8", "0.81"],
        ["findings_text", "slow", "Findings"],
        ["ending", "finished", "failed"],
        [
            "tool",
            "{name: bash, args: {command: {contains: cp}}, result: alpha, times: 1}",
            "{name: bash, outcome: fails}",
        ],
        ["no_tool", "write_file", "bash"],
        ["tools_in_order", "[bash]", "[bash, bash]"],
        ["tool_calls", "1", "0"],
        ["statuses", "[pending, processing, finished]", "[pending, failed]"],
        ["usage", "{input: 20, output: 10}", "{input: 20, output: 11}"],
        ["tokens", "{at_most: 30}", "{at_most: 29}"],
        ["cost", "{at_most: 1}", "{above: 1}"],
        ["seconds", "{at_most: 600}", "{at_least: 600}"],
        ["files", "[{path: b.txt, equals: alpha}, {path: c.txt, exists: false}]", "{path: c.txt}"],
        ["no_file", "c.txt", "b.txt"],
        ["changed_files", "b.txt", "[]"],
        ["model_saw", "alpha", "slow loop"],
        ["system_prompt", "tool-tester", "alpha"],
        ["prompt_sent", "Copy", "Move"],
        ["history", "'user: Copy'", "'user: Move'"],
        ["result_sent", "{name: bash, result: alpha}", "{name: bash, result: beta}"],
        ["requests", "2", "{any_of: [1, 3]}"],
        ["request_fields", "{temperature: 0.2}", "{temperature: 0.3}"],
        ["offered", "bash", "teleport"],
        ["not_offered", "teleport", "bash"],
        ["tool_schemas", "{bash: {fields: {type: object}}}", "{bash: {fields: {type: array}}}"],
        ["reasoning_sent", "{not: Hm}", "Hm"],
        ["attachments", "{has_len: 0}", "{has_len: 1}"],
        ["status", "200", "404"],
        ["fields", "{status: finished}", "{status: {ends_with: x}}"],
        ["no_field", "nothing", "status"],
        ["headers", "{content-type: {contains: json}}", "{content-type: json}"],
        ["body", "finished", "teleport"],
    ];
    let task = |script: &str| format!("task: Copy, files: {{a.txt: alpha}}, script: [{script}]");
    vec![
        (task(&format!("{}, {usage}}}, {{{REPLY}, {usage}}}", &copy[..copy.len() - 1])), working),
        (task("{say: '[1]'}"), vec![["json_schema", "{type: array}", "{type: object}"]]),
        (task("{http_error: 400, repeating: true}"), vec![["error", "400", "teleport"]]),
        (task("{call: log_write, args: {message: 42}}, {say: x}"), vec![["log", "42", "43"]]),
        (task(&format!("{copy}, {{say: x}}")) + ", denied_tools: bash", vec![["denied", "bash", "grep"]]),
        (task("{say: x}") + ", allowed_tools: [grep]", vec![["offered_only", "grep", "[]"]]),
        (task("{http_error: 429, retry_after: 1}, {say: x}"), vec![["pause_between_requests", "0.5", "600"]]),
        (task("{say: x}"), vec![["requests_streamed", "true", "false"]]),
        ("chat: Hi, script: {say: x}".to_owned(), vec![["session", "{non_empty: true}", "x"]]),
    ]
}

#[test]
fn each_expectation_can_hold_and_can_fail() {
    let (project, mut keys) = (project(), BTreeSet::new());
    for (index, (case, expectations)) in table().into_iter().enumerate() {
        let holding: Vec<_> = expectations.iter().map(|[key, right, _]| format!("{key}: {right}")).collect();
        let file = |name: &str, expect: &str| format!("cases: [{{name: {name}, {case}, expect: {{{expect}}}}}]");
        project.write(&format!("cases/holds{index}.yaml"), file("holds", &holding.join(", ")));
        for [key, _, wrong] in expectations {
            project.write(&format!("cases/{key}.yaml"), file(key, &format!("{key}: {wrong}")));
            keys.insert(key);
        }
    }
    let ran = project.report(&["--cases", "cases"]).exits(1);
    for ((name, status), spec) in statuses(&ran).into_iter().zip(ran.specs()) {
        assert_eq!(status, if name == "holds" { "passed" } else { "failed" }, "{}\n{}", spec["id"], ran.text);
        let checks = spec["steps"].as_array().unwrap().iter().flat_map(|step| step["checks"].as_array().unwrap());
        let failed = checks.filter(|check| text(check, "status") == "failed" && check["level"] != 0).count();
        assert_eq!(failed, usize::from(name != "holds"), "{name} must fail by its own check\n{}", ran.text);
    }
    // These two take no value, and are tested below.
    keys.extend(["chunks_join_to_reply", "nothing_left_running"]);
    // These need an agent that the reference runtime is not, and are tested with the tap and with services.
    keys.extend(["attachment_sent", "stable_prefix", "events", "event", "no_event", "stub_requests"]);
    // This one needs a stored file, and has prompt_snapshots.rs.
    keys.insert("prompt_snapshot");
    let schema: serde_json::Value = serde_json::from_str(&project.run(&["schema"]).text).unwrap();
    assert_eq!(keys, schema["$defs"]["expect"]["properties"].as_object().unwrap().keys().map(String::as_str).collect());
}

#[test]
fn a_reply_that_was_not_streamed_has_no_chunks_to_join() {
    let case = |name, streamed| {
        format!(
            "- {{name: {name}, chat: Hi, streamed: {streamed}, script: {{say: Hello}}, expect: {{chunks_join_to_reply: true}}}}\n"
        )
    };
    let project = project().file("c.yaml", format!("cases:\n{}{}", case("a", true), case("b", false)));
    assert_eq!(statuses(&project.report(&["--cases", "c.yaml"])), [("a", "passed"), ("b", "error")]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_process_that_is_left_behind_is_seen() {
    let project = project()
        .config("[targets.sh]\nkind = \"command\"\ncommand = [\"sh\"]")
        .file("c.yaml", "cases:\n- {name: a, chat: 'true', expect: &e {nothing_left_running: true}}\n- {name: b, chat: 'sleep 60 >/dev/null 2>&1 &', expect: *e}");
    assert_eq!(statuses(&project.report(&["--cases", "c.yaml", "--target", "sh"])), [("a", "passed"), ("b", "failed")]);
}

#[test]
fn every_expectation_that_takes_a_matcher_passes_or_its_negation_does() {
    let project = project();
    let schema: serde_json::Value = serde_json::from_str(&project.run(&["schema"]).text).unwrap();
    let takes_matcher = |key: &str| {
        let shape = &schema["$defs"]["expect"]["properties"][key];
        shape.to_string().contains("$defs/matcher") && shape["type"] != "object"
    };
    let mut pairs = 0;
    for (case, expectations) in table() {
        for [key, right, wrong] in expectations.into_iter().filter(|[key, ..]| takes_matcher(key)) {
            let cases = [(right, "failed"), (wrong, "passed")]
                .map(|(value, status)| format!("{{name: {status}, {case}, expect: {{{key}: {{not: {value}}}}}}}"));
            project.write(&format!("cases/{key}.yaml"), format!("cases: [{}]", cases.join(", ")));
            pairs += 1;
        }
    }
    let ran = project.report(&["--cases", "cases"]).exits(1);
    assert!(pairs >= 15 && statuses(&ran).iter().all(|(name, status)| name == status), "{}", ran.text);
}
