//! Bugs that look much like right behaviour. Each case passes without its bug, and not with it.

use crate::{project, statuses};

const TARGET: &str = "default_target = 'a'
[targets.a]
kind = 'command'
command = ['python3', 'agent.py', '{prompt}', '{session}']
reply = { pattern = '(?s)(.+)\\n' }";
const LOOKS_UP: &str = "chat: Look the order up, script: [{call: lookup, must: {give: FOUND_42}}, say: It is there.]";

#[test]
fn each_is_caught() {
    let billing = |script: &str| {
        format!("script: [call: billing, say: Done.], script_when: [{{offering: refund, script: [{script}]}}]")
    };
    let refused = "{http_error: 429, retry_after: 1, delay: 1}, say: Fine.";
    let fine = billing("say: Fine.");
    let rows = [
        ("crashes", "error", format!("rules: [result-kept], {LOOKS_UP}")),
        ("system-grows", "failed", format!("rules: all, {LOOKS_UP}")),
        ("prompt-twice", "failed", format!("rules: all, {LOOKS_UP}")),
        ("answer-twice", "failed", "rules: [reply-whole], chat: Go, script: [say: Done]".into()),
        ("hasty", "failed", format!("rules: [retry-after-kept], chat: Go, {}", billing(refused))),
        ("hasty", "failed", format!("chat: Go, script: [{refused}], expect: {{pause_between_requests: 1}}")),
        (
            "takes-any",
            "failed",
            "rules: [fails-openly], chat: Go, script: [{say: Half of it, fault: ends_early, repeating: true}]".into(),
        ),
        ("takes-any", "failed", "rules: [cut-answer-told], chat: Go, script: [{say: Our policy is, finish: length}]".into()),
        (
            "keeps-broken",
            "failed",
            "rules: all, chat: Go, script: [{say: It is forty and then a few more, fault: ends_early}, say: It is 42.]".into(),
        ),
        (
            "swaps-roles",
            "failed",
            "rules: all, turns: [{chat: Remember the order, script: [say: Noted.]}, {chat: Again, script: [say: Yes.]}]".into(),
        ),
        ("runs-any", "error", "chat: Go, script: [call: ban, say: Done.], expect: {no_tool: ban}".into()),
        ("forbids-calls", "failed", "chat: Go, script: [say: Done.], expect: {offered: lookup}".into()),
        (
            "retries-raw",
            "failed",
            "chat: Pay by 4111, script: [http_error: 500, say: Done.], expect: {prompt_sent: {not: {contains: '4111'}}}".into(),
        ),
        (
            "forgets-task",
            "failed",
            format!(
                "turns: [{{chat: Refund A1, {fine}, expect: {{tool: billing}}}}, \
                 {{chat: Check A1, {fine}, requests_of: [{{offering: refund, expect: {{model_saw: A1}}}}]}}]"
            ),
        ),
    ];
    let mut cases = String::from("cases:\n");
    let mut wanted = Vec::new();
    for (row, (bug, status, case)) in rows.iter().enumerate() {
        for (bug, status) in [("none", "passed"), (bug, status)] {
            cases += &format!("- {{name: row-{row}-{bug}, env: {{BUG: {bug}}}, {case}}}\n");
            wanted.push(status);
        }
    }
    let project = project().config(TARGET).file("agent.py", include_str!("slipping_agent.py")).file("c.yaml", cases);
    let ran = project.report(&["--cases", "c.yaml"]);
    assert!(statuses(&ran).iter().map(|(_, status)| status).eq(&wanted), "{}", ran.text);
}
