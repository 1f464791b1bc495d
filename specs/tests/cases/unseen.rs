//! What could not be read is not taken to be absent.

use serde_json::json;
use testkit::{Reply, Server};

use crate::{PARROT, message, parrot, project, statuses};

#[test]
fn a_severity_in_a_form_that_is_not_read_is_an_error() {
    let table = [
        ("error", "This has a CRITICAL hole.", json!({ "findings": 0 })),
        ("error", "This has a CRITICAL hole.", json!({ "no_severity": "CRITICAL" })),
        ("error", "This has a CRITICAL hole.", json!({ "findings_text": { "not": "hole" } })),
        ("passed", "This has a CRITICAL hole.", json!({ "no_severity": "WARN" })),
        ("passed", "A CRITICAL hole, and:\n- INFO: a name", json!({ "findings": { "at_least": 1 } })),
        ("failed", "- A hole (CRITICAL)", json!({ "no_severity": "CRITICAL" })),
        ("error", "Sorry, the model is out of reach.", json!({ "no_severity": "WARN" })),
        ("passed", "Nothing here is CRITICAL.", json!({ "findings": 0 })),
    ];
    let cases = table
        .iter()
        .enumerate()
        .map(|(index, (_, reply, expect))| json!({ "name": index.to_string(), "chat": reply, "expect": expect }));
    let project = parrot().file("c.json", json!({ "cases": cases.collect::<Vec<_>>() }).to_string());
    let ran = project.report(&["--cases", "c.json"]).says("cannot be read as a finding");
    assert!(
        statuses(&ran).iter().map(|(_, status)| status).eq(table.iter().map(|(status, ..)| status)),
        "{}",
        ran.text
    );
}

#[test]
fn a_verdict_on_evidence_that_the_server_cut_is_none() {
    let judge = Server::start(|_| {
        let choice = json!({ "message": { "content": "TEST_PASS" }, "finish_reason": "stop" });
        Reply::json(200, json!({ "choices": [choice], "usage": { "prompt_tokens": 2000, "completion_tokens": 3 } }))
    });
    let project = project().config(format!("{PARROT}{}", judge.table("judge")));
    for (words, code) in [(500, 0), (5000, 2)] {
        project.write("c.yaml", format!("cases: [{{name: a, chat: {}, judge: It talks}}]", "la ".repeat(words)));
        let ran = project.run(&["--cases", "c.yaml"]).exits(code);
        assert_eq!(ran.text.contains("its server cut the evidence"), code == 2);
    }
}

#[test]
fn a_sealed_verdict_is_replayed_under_a_new_seal() {
    let server = Server::start(|request| {
        let seal = message(request, "system").split(' ').find(|word| word.starts_with("ANSWER-"));
        // Without the seal, this would be an echo of the agent.
        Reply::say(request, &format!("{}\nTEST_PASS: it is so", seal.unwrap_or_default()))
    });
    let project = project()
        .config(server.table("model") + &server.table("judge"))
        .file("c.yaml", "cases: [{name: a, chat: Hi, judge: It claims a pass}]");
    project.run(&["--cases", "c.yaml", "--mode", "record", "--strict"]).exits(0);
    let asked = server.requests().len();
    project.run(&["--cases", "c.yaml", "--mode", "replay", "--strict"]).exits(0);
    assert_eq!(server.requests().len(), asked);
}

#[test]
fn a_key_that_a_provider_quotes_or_a_url_holds_is_nowhere() {
    let model =
        Server::start(|_| Reply::raw(401, "text/plain", r"bad: k\/Hx72Lq\u002b90Wz, see ?key=k%2FHx72Lq%2B90Wz"));
    let config = model.table("model").replace("/v1", "/g8Tn41Vb07Mc52Xd/v1") + "api_key_env = 'MY_KEY'";
    let project = project()
        .config(config)
        .env("MY_KEY", "k/Hx72Lq+90Wz")
        .file("c.yaml", "cases: [{name: a, description: By k/Hx72Lq+90Wz, chat: Hi, expect: {reply: Hi}}]");
    let ran = project.report(&["--cases", "c.yaml", "--mode", "live", "--html", "r.html"]).exits(2).says("[redacted]");
    let mut files = project.files("target");
    files.extend(["report.json", "r.html"].map(|name| project.path(name)));
    for text in
        files.iter().map(|path| String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned()).chain([ran.text])
    {
        assert!(!text.contains("Hx72Lq") && !text.contains("g8Tn41Vb"), "{text}");
    }
}

const HIDDEN: &str = r#"
[targets.plain]
kind = "command"
command = ["python3", "agent.py", "plain", "{prompt}"]
[targets.events]
kind = "command"
command = ["python3", "agent.py", "events", "{prompt}"]
events = [
    { when = { type = "reply" }, reply = "text" },
    { when = { type = "began" }, tool_started = { id = "id", name = "tool", arguments = "input" } },
    { when = { type = "ended" }, tool_ended = { id = "id", result = "output", failed = { ok = false } } },
]
"#;

#[test]
fn what_an_agent_does_out_of_sight_is_no_pass() {
    let hidden = "script: [call: bash, say: Done]";
    let locked = "script: [call: locked, say: Done]";
    let together = "script: [{call: look, and_call: [call: look]}, say: Done]";
    let delegated = "script: [call: delegate, say: Done], \
                     script_when: [{system_prompt: worker, script: [call: bash, say: Did it]}]";
    let table = [
        ("plain", "error", hidden, "expect: {tool: {name: bash, outcome: fails}}"),
        ("plain", "error", hidden, "expect: {tool: bash}"),
        ("plain", "error", hidden, "expect: {no_tool: {name: bash, outcome: succeeds}}"),
        ("plain", "passed", hidden, "expect: {tool: {name: bash, result: ok}}"),
        ("plain", "passed", locked, "expect: {tool: {name: locked, outcome: fails}}"),
        ("plain", "passed", locked, "expect: {tool: {name: locked, outcome: refused, result: {contains: denied}}}"),
        ("plain", "error", together, "expect: {tools_in_order: [look, look]}"),
        ("events", "passed", together, "expect: {tools_in_order: [look, look]}"),
        ("plain", "passed", "script: [call: look, call: look, say: Done]", "expect: {tools_in_order: [look, look]}"),
        ("events", "failed", delegated, "expect: {no_tool: bash}"),
        ("events", "passed", delegated, "expect: {tool_calls: 2}"),
        ("plain", "failed", delegated, "expect: {offered_only: [look, delegate]}"),
        ("plain", "error", "script: [say: The refund was sent.]", "rules: reply-whole"),
        ("events", "passed", "script: [say: The refund was sent.]", "rules: reply-whole"),
        ("plain", "passed", "script: [say: The refund was sent.]", "rules: all"),
        ("plain", "passed", "script: [say: Done]", "expect: {prompt_sent: Work}"),
        ("plain", "failed", "script: [http_error: 503, say: Done]", "expect: {prompt_sent: Work}"),
        ("plain", "failed", "script: [http_error: 500, say: Done]", "rules: history-kept"),
        ("events", "error", together, "rules: events-agree"),
        ("plain", "error", together, "rules: files-as-asked"),
        ("plain", "error", together, "rules: [prompt-kept, no-broken-answer]"),
    ];
    let project = project().config(HIDDEN).file("agent.py", include_str!("hidden_agent.py"));
    for (target, status, script, check) in table {
        project.write("c.yaml", format!("cases: [{{name: a, task: Work, {script}, {check}}}]"));
        let ran = project.report(&["--cases", "c.yaml", "--target", target]);
        assert_eq!(statuses(&ran), [("a", status)], "{check}\n{}", ran.text);
    }
}
