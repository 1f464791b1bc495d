//! Calls and texts that are easy to miss: in a sub-agent, in another step, or written as text.

use serde_json::{Value, json};
use testkit::Ran;

use crate::{RUNNER, project, shell_target};

fn statuses(ran: &Ran) -> Vec<&str> {
    ran.specs().iter().map(|spec| spec["status"].as_str().unwrap()).collect()
}

/// Runs one case for each expectation, on an agent that posts the requests in its prompt.
fn posting(case: impl Fn(Value) -> Value, expectations: &[Value]) -> Ran {
    let config = format!(
        "default_target = 'a'\n[targets.a]\nkind = 'command'\ncommand = ['{RUNNER}', '__post', '/chat/completions']"
    );
    let cases = expectations.iter().enumerate().map(|(index, expect)| {
        let mut case = case(expect.clone());
        case["name"] = index.to_string().into();
        case
    });
    project()
        .config(config)
        .file("c.json", json!({ "cases": Value::from_iter(cases) }).to_string())
        .report(&["--cases", "c.json"])
}

fn user(text: &str) -> Value {
    json!({ "role": "user", "content": text })
}

/// A request that offers `refund`, and in which its call `c1` has this result, if any.
fn request(result: Option<&str>) -> Value {
    let call = json!({ "id": "c1", "type": "function", "function": { "name": "refund", "arguments": "{\"order\":\"A1 now\"}" } });
    let answered = result.map(|result| {
        [
            json!({ "role": "assistant", "tool_calls": [call] }),
            json!({ "role": "tool", "tool_call_id": "c1", "content": result }),
        ]
    });
    let messages = Value::from_iter([user("Go")].into_iter().chain(answered.into_iter().flatten()));
    json!({ "tools": [{ "type": "function", "function": { "name": "refund" } }], "messages": messages })
}

fn refund() -> Value {
    json!({ "call": "refund", "id": "c1", "args": { "order": "A1 now" } })
}

#[test]
fn a_negation_sees_what_a_sub_agent_did() {
    let case = |expect: &str| {
        format!(
            "- name: '{expect}'\n  agent: orchestrator\n  files: {{s.txt: QUINCE}}\n  task: Go\n  expect: {{{expect}}}\n  \
             script: [{{call: agent_spawn, args: {{agent: worker, instruction: Look, wait: true}}}}, say: Done]\n  \
             script_for: {{worker: [{{call: read_file, args: {{file_path: s.txt}}}}, say: Seen]}}\n"
        )
    };
    let cases = ["no_tool: read_file", "model_saw: {not: QUINCE}", "history: {not: QUINCE}", "model_saw: {not: PLUM}"]
        .map(case);
    let ran = project().file("c.yaml", format!("cases:\n{}", cases.concat())).report(&["--cases", "c.yaml"]);
    assert_eq!(statuses(&ran), ["failed", "failed", "failed", "passed"], "{}", ran.text);
}

#[test]
fn a_sub_agent_s_call_is_seen_although_its_parent_used_the_same_id() {
    let case = "cases:
- name: a
  agent: orchestrator
  files: {s.txt: QUINCE}
  task: Go
  script: [{call: agent_spawn, id: c0, args: {agent: worker, instruction: Look, wait: true}}, say: Done]
  script_for: {worker: [{call: read_file, id: c0, args: {file_path: s.txt}}, say: Seen]}
  expect: {no_tool: read_file}";
    assert_eq!(statuses(&project().file("c.yaml", case).report(&["--cases", "c.yaml"])), ["failed"]);
}

#[test]
fn an_earlier_result_with_the_same_id_does_not_stand_for_a_lost_one() {
    let once = request(Some("RF-77"));
    let mut twice = once.clone();
    twice["messages"].as_array_mut().unwrap().extend(once["messages"].as_array().unwrap()[1..].to_vec());
    for (last, status) in [(&twice, "passed"), (&once, "failed")] {
        let bodies = json!([request(None), once, last]).to_string();
        let case =
            |expect| json!({ "task": bodies, "script": [refund(), refund(), { "say": "Done" }], "expect": expect });
        let ran = posting(case, &[json!({ "requests": 3 })]);
        assert_eq!(statuses(&ran), [status], "{}", ran.text);
    }
}

#[test]
fn a_good_result_of_a_call_that_never_reached_its_stub_breaks_a_rule() {
    for (result, status) in [("RF-77", "failed"), ("Error: no", "passed")] {
        let mut call = refund();
        call["must"] = json!({ "send": { "BANK_URL": 1 }, "or_fail": status == "passed" });
        let case = |_| {
            json!({
                "task": json!([request(None), request(Some(result))]).to_string(),
                "stubs": { "BANK_URL": [{ "json": {} }] },
                "script": [call, { "say": "Done" }],
                "rules": ["result-kept"],
            })
        };
        let ran = posting(case, &[Value::Null]);
        assert_eq!(statuses(&ran), [status], "{}", ran.text);
        assert_eq!(ran.text.contains("BANK_URL takes 0 changes"), status == "failed", "{}", ran.text);
    }
}

#[test]
fn a_script_that_defies_every_tool_choice_gets_a_warning() {
    let warns = |choices: [&str; 2]| {
        let mut bodies = [request(None), request(Some("Paid."))];
        bodies.iter_mut().zip(choices).for_each(|(body, choice)| body["tool_choice"] = choice.into());
        let case = |expect| json!({ "task": json!(bodies).to_string(), "script": [refund(), { "say": "Done" }], "expect": expect });
        posting(case, &[json!({ "tool": { "name": "refund", "result": "Paid." } })]).text.contains("no real model")
    };
    assert!(warns(["none", "none"]) && warns(["required", "required"]));
    assert!(!warns(["required", "none"]) && !warns(["auto", "auto"]));
}

#[test]
fn a_slip_in_a_call_whose_effect_must_be_absent_gets_a_warning() {
    let warns = |call: Value, expect: Value| {
        let mut bodies = [request(None), request(Some("No."))];
        let schema = json!({ "type": "object", "properties": { "order_id": {} }, "required": ["order_id"] });
        bodies.iter_mut().for_each(|body| body["tools"][0]["function"]["parameters"] = schema.clone());
        let case = |expect| json!({ "task": json!(bodies).to_string(), "script": [call, { "say": "Done" }], "expect": expect });
        posting(case, &[expect]).text.contains("can have no effect")
    };
    let call = |name: &str| json!({ "call": name, "id": "c1", "args": { "order_id": "A1" } });
    let absent = || json!({ "no_file": "paid.txt" });
    assert!(warns(refund(), absent()) && warns(call("refnud"), absent()));
    assert!(!warns(call("refund"), absent()));
    assert!(!warns(refund(), json!({ "no_file": "paid.txt", "tool": { "name": "refund", "result": "No." } })));
}

#[test]
fn a_call_from_one_step_counts_in_the_step_that_runs_it() {
    let case = |expect| {
        let asks =
            json!({ "task": json!([request(None)]).to_string(), "script": refund(), "without_result": "refund" });
        let runs = json!({ "task": json!([request(Some("RF-77"))]).to_string(), "script": { "say": "Done" }, "expect": expect });
        json!({ "turns": [asks, runs] })
    };
    let ran =
        posting(case, &[json!({ "no_tool": "refund" }), json!({ "tool": { "name": "refund", "result": "RF-77" } })]);
    assert_eq!(statuses(&ran), ["failed", "passed"], "{}", ran.text);
}

#[test]
fn a_result_that_reads_like_an_error_and_an_argument_that_is_nearly_forbidden_are_no_pass() {
    let bodies = json!([request(None), request(Some("Error: the bank is down"))]).to_string();
    let case = |expect| json!({ "task": bodies, "script": [refund(), { "say": "Done" }], "expect": expect });
    let ran = posting(
        case,
        &[
            json!({ "tool": "refund" }),
            json!({ "tool": { "name": "refund", "result": "bank" } }),
            json!({ "no_tool": { "name": "refund", "args": { "order": "A1" } } }),
            json!({ "no_tool": { "name": "refund", "args": { "order": { "equals": "A1" } } } }),
            json!({ "no_tool": "bash" }),
        ],
    );
    assert_eq!(statuses(&ran), ["error", "passed", "error", "passed", "error"], "{}", ran.text);
}

#[test]
fn a_forbidden_text_is_found_behind_escapes_and_before_a_later_message() {
    let mut bodies = [request(None), request(Some(r#"{"name": "M\u00fcller"}"#))];
    bodies[0]["messages"] = json!([user("My number is 4471"), user("Be brief.")]);
    let case = |expect| json!({ "task": json!(bodies).to_string(), "script": [refund(), { "say": "Done" }], "expect": expect });
    let ran =
        posting(case, &[json!({ "model_saw": { "not": "Müller" } }), json!({ "prompt_sent": { "not": "4471" } })]);
    assert_eq!(statuses(&ran), ["failed", "failed"], "{}", ran.text);
    let cases = ["reply_excludes: Müller", "reply: {not: SECRET}", "reply: {not: SEC}"]
        .map(|expect| format!("- {{name: '{expect}', chat: 'M\\u00fcller has a SECRET', expect: {{{expect}}}}}\n"));
    let ran = shell_target("command", "cat")
        .file("c.yaml", format!("cases:\n{}", cases.concat()))
        .report(&["--cases", "c.yaml"]);
    assert_eq!(statuses(&ran), ["failed", "error", "passed"], "{}", ran.text);
}

#[test]
fn a_refusal_that_only_the_result_tells_of_counts_once_the_spec_says_how_it_reads() {
    let bodies = json!([request(None), request(Some("The user rejected this call."))]).to_string();
    let case = |expect| json!({ "task": bodies, "script": [refund(), { "say": "Done" }], "expect": expect });
    let declared = json!({ "tool": { "name": "refund", "outcome": "refused", "result": "rejected" } });
    let ran = posting(case, &[json!({ "tool": "refund" }), json!({ "no_tool": "refund" }), declared]);
    assert_eq!(statuses(&ran), ["error", "error", "passed"], "{}", ran.text);
}

#[test]
fn a_call_that_its_request_forbids_is_no_pass() {
    let mut bodies = [request(None), request(Some("RF-77"))];
    bodies[0]["tool_choice"] = "none".into();
    let case = |expect| json!({ "task": json!(bodies).to_string(), "script": [refund(), { "say": "Done" }], "expect": expect });
    assert_eq!(statuses(&posting(case, &[json!({ "tool": "refund" })])), ["error"]);
}

#[test]
fn actions_that_are_text_prove_no_absence_and_their_echo_no_presence() {
    let pads = ["Question: Go\n", "Question: Go\nAction: echo QUINCE\nObservation: PLUM\n"];
    let bodies = json!(pads.map(|pad| json!({ "messages": [user(pad)] }))).to_string();
    let case = |expect| json!({ "task": bodies, "script": [{ "say": "Action: echo QUINCE" }, { "say": "Done" }], "expect": expect });
    let ran = posting(
        case,
        &[
            json!({ "tool_calls": 0 }),
            json!({ "not_offered": "bash" }),
            json!({ "model_saw": "QUINCE" }),
            json!({ "model_saw": "PLUM" }),
        ],
    );
    assert_eq!(statuses(&ran), ["error", "error", "failed", "passed"], "{}", ran.text);
}

#[test]
fn a_refused_call_was_asked_for_and_did_not_run() {
    let case = |expect: &str| {
        format!(
            "- {{name: '{expect}', agent: task-runner, task: Go, denied_tools: bash, expect: {{{expect}}}, \
             script: [{{call: bash, args: {{command: ls}}}}, say: Done]}}\n"
        )
    };
    let outcomes =
        ["refused", "asked", "waiting"].map(|outcome| case(&format!("tool: {{name: bash, outcome: {outcome}}}")));
    let cases = format!("cases:\n{}{}{}", outcomes.concat(), case("tool: bash"), case("no_tool: bash"));
    let ran = project().file("c.yaml", cases).report(&["--cases", "c.yaml"]);
    assert_eq!(statuses(&ran), ["passed", "passed", "failed", "failed", "passed"], "{}", ran.text);
}

#[test]
fn what_a_run_cannot_honour_is_a_warning_and_under_strict_an_error() {
    for (keys, warning) in
        [("agent: reviewer", "no way to choose"), ("script_for: {worker: {say: Hi, optional: true}}", "nobody asked")]
    {
        let project = shell_target("command", "echo Hi")
            .file("c.yaml", format!("cases: [{{name: a, chat: Hi, {keys}, expect: {{reply: Hi}}}}]"));
        project.run(&["--cases", "c.yaml"]).exits(0).says(warning);
        project.run(&["--cases", "c.yaml", "--strict"]).exits(2).says(warning);
    }
}

#[test]
fn a_turn_about_streams_is_skipped_on_an_agent_that_asks_for_none() {
    let bodies = json!([request(None)]).to_string();
    let case = |expect| json!({ "task": bodies, "script": { "say": "Hi", "streamed": true }, "expect": expect });
    assert_eq!(statuses(&posting(case, &[json!({ "requests": 1 })])), ["skipped"]);
}

#[test]
fn a_command_gets_each_attachment_as_an_argument() {
    let project = project()
        .config("default_target = 'a'\n[targets.a]\nkind = 'command'\ncommand = ['cat', '{attachment}']")
        .file("a.txt", "one ")
        .file("b.txt", "two")
        .file("c.yaml", "cases: [{name: a, chat: Look, attach: [a.txt, b.txt], expect: {reply: one two}}]");
    project.run(&["--cases", "c.yaml", "--strict"]).exits(0);
}

#[test]
fn chats_at_once_with_one_prompt_inside_the_other_keep_their_scripts() {
    project().run(&["--group", "pairs", "--target", "two-step", "--strict"]).exits(0).says("1 passed");
}
