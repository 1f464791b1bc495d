//! The adapters, on a shell that plays back what the real agents printed.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{Program, claude::Claude, codex::Codex};
use crate::base::failure::Outcome;
use crate::data::model::Usage;
use crate::data::trace::{Ending, Event, Trace};
use crate::engine::supply::Supply;
use crate::target::{ConfiguredTarget, Job, JobKind, Site, SiteParts, SuppliedTool, Target, erase};

const CAPTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/agents/captures");

/// The script gets the capture as `$0`.
fn shell(script: &str, capture: &str) -> Program {
    Program::new(["sh", "-c", script, &format!("{CAPTURES}/{capture}.jsonl")])
}

async fn run(target: impl Target, job: Job) -> Outcome<Trace> {
    let profile = target.profile();
    let target = Arc::new(ConfiguredTarget {
        name: "test".into(),
        adapter: erase(target),
        profile,
        version: None,
        shows_version: true,
        fault: None,
        slips: Vec::new(),
    });
    let parts =
        SiteParts { target: target.clone(), redactor: <_>::default(), isolated: true, hidden_variables: [].into() };
    let site = Site::new(parts);
    target.adapter.start(&site).await?;
    let trace = target.adapter.run(&site, &job).await;
    site.family.end().await;
    trace
}

async fn claude(capture: &str) -> Trace {
    run(Claude(shell(r#"cat "$0""#, &format!("claude/{capture}"))), Job::default()).await.unwrap()
}

async fn codex(capture: &str) -> Trace {
    run(Codex(shell(r#"cat "$0""#, &format!("codex/{capture}"))), Job::default()).await.unwrap()
}

/// Each call as its name, its command and whether it failed.
fn calls(trace: &Trace) -> Value {
    trace.tool_calls().iter().map(|call| json!([call.name, call.arguments["command"], call.is_error])).collect()
}

fn denials(trace: &Trace) -> Vec<&str> {
    trace
        .events
        .iter()
        .filter_map(|event| if let Event::ToolDenied { name } = event { Some(&**name) } else { None })
        .collect()
}

fn two_commands(tool: &str) -> Value {
    json!([[tool, "echo hi | tee made.txt", false], [tool, "echo oops >&2; exit 3", true]])
}

#[tokio::test]
async fn claude_reports_calls_usage_and_cost() {
    let trace = claude("shell").await;
    assert_eq!((trace.ending, trace.reply.as_str()), (Ending::Finished, "Done."));
    assert_eq!(calls(&trace), two_commands("Bash"));
    assert_eq!(trace.usage, Some(Usage::new(300, 30)));
    assert!((trace.cost.unwrap() - 0.0018).abs() < 1e-9);
    assert!(trace.session_id.is_some());
}

#[tokio::test]
async fn claude_shows_a_refused_call_as_denied_and_not_as_run() {
    let trace = claude("denied").await;
    assert_eq!((denials(&trace), calls(&trace)), (vec!["Bash", "Write"], json!([["Bash", "echo hi", false]])));
    assert!(denials(&claude("denied_rule").await).contains(&"Write"));
}

#[tokio::test]
async fn claude_fails_although_its_subtype_says_success() {
    assert_eq!(claude("model_500").await.ending, Ending::Failed);
    assert_eq!(claude("turn_limit").await.ending, Ending::Failed);
}

#[tokio::test]
async fn claude_leaves_out_a_sub_agents_calls_and_takes_the_last_result() {
    let trace = claude("subagent_background").await;
    assert_eq!(
        (calls(&trace), trace.reply.as_str()),
        (json!([["Agent", null, false]]), "Parent saw the child finish.")
    );
}

#[tokio::test]
async fn an_agent_that_stops_before_its_last_event_has_not_finished() {
    let all_but_last = r#"sed '$d' "$0""#;
    assert!(run(Claude(shell(all_but_last, "claude/shell")), Job::default()).await.is_err());
    assert!(run(Codex(shell(all_but_last, "codex/shell")), Job::default()).await.is_err());
}

#[tokio::test]
async fn codex_reports_commands_without_their_shell() {
    let trace = codex("shell").await;
    assert_eq!((trace.reply.as_str(), trace.usage), ("Done.", Some(Usage::new(300, 30))));
    assert_eq!(calls(&trace), two_commands("bash"));
    assert_eq!(calls(&codex("edit_file").await), json!([["edit_file", null, false]]));
}

#[tokio::test]
async fn codex_tells_a_retry_from_a_failure() {
    assert_eq!(codex("stream_cut").await.ending, Ending::Finished);
    assert_eq!(codex("model_500").await.ending, Ending::Failed);
}

#[tokio::test]
async fn codex_refuses_a_named_agent() {
    let job = Job { agent: Some("reviewer".into()), ..Job::default() };
    assert!(run(Codex(shell("true", "")), job).await.unwrap_err().message.contains("no named agents"));
}

#[test]
fn claude_is_not_believed_against_its_own_events() {
    let trace = super::claude::events::read(&[
        json!({ "message": { "content": [{ "type": "tool_use", "id": "c", "name": "Bash", "input": { "command": "a" } }] } }),
        json!({ "message": { "content": [{ "type": "tool_result", "tool_use_id": "c", "content": "ran" }] } }),
        json!({ "type": "result", "subtype": "error_max_turns", "is_error": false, "permission_denials": [{ "tool_use_id": "c" }] }),
    ]);
    assert_eq!((calls(&trace), denials(&trace)), (json!([["Bash", "a", false]]), vec![]));
    assert_eq!(trace.ending, Ending::Failed);
}

#[test]
fn codex_is_not_believed_against_its_own_events() {
    let command = json!({ "type": "command_execution", "command": "a", "exit_code": 1, "status": "completed" });
    let trace = super::codex::events::read(&[
        json!({ "type": "item.completed", "item": { "type": "agent_message", "text": "I will look." } }),
        json!({ "type": "item.completed", "item": command }),
        json!({ "type": "turn.failed" }),
        json!({ "type": "turn.completed" }),
    ]);
    assert_eq!((calls(&trace), trace.reply.as_str(), trace.ending), (json!([["bash", "a", true]]), "", Ending::Failed));
}

#[tokio::test]
async fn what_a_veil_stream_sends_after_its_end_counts() {
    let stream = "event: done\ndata: {\"message\":\"a\"}\n\nevent: chunk\ndata: {\"content\":\"b\"}\n\nevent: error\ndata: boom\n\n";
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let veil = super::veil::Veil::attached(&format!("http://{}", listener.local_addr().unwrap()), None);
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(async move || stream)).into_future());
    let job = Job { kind: JobKind::Chat, agent: Some("a".into()), streamed: true, ..Job::default() };
    let trace = run(veil, job).await.unwrap();
    assert_eq!((trace.ending, trace.chunks), (Ending::Failed, Some(vec!["b".to_owned()])));
}

#[cfg(feature = "acp")]
mod acp {
    use super::*;
    use crate::agents::acp::Acp;
    use crate::target::Session;

    /// Answers each request with the capture's lines up to its next response, under the request's id.
    const PLAYER: &str = r#"
        exec 3< "$0"
        while read -r request; do
            id=$(printf %s "$request" | sed -E 's/.*"id":("[^"]*"|[0-9]+).*/\1/')
            while read -r line <&3; do
                printf '%s\n' "$line" | sed -E "s/^(.\"jsonrpc\":\"2.0\",\"id\":)[0-9]+/\1$id/"
                case $line in '{"jsonrpc":"2.0","id"'*) break ;; esac
            done
        done"#;

    #[tokio::test]
    async fn updates_become_calls_and_a_reply() {
        let trace = run(Acp(shell(PLAYER, "opencode/acp_shell")), Job::default()).await.unwrap();
        assert_eq!((trace.ending, trace.reply.as_str()), (Ending::Finished, "Done."));
        assert_eq!(calls(&trace), two_commands("bash"));
    }

    #[tokio::test]
    async fn an_error_response_is_a_failed_run() {
        let trace = run(Acp(shell(PLAYER, "opencode/acp_model_400")), Job::default()).await.unwrap();
        assert_eq!(trace.ending, Ending::Failed);
    }

    #[tokio::test]
    async fn a_loaded_sessions_history_is_not_its_reply() {
        let job = Job { session: Session::Resume("ses_d545b0638ffePffDRrY8Bj8auX".into()), ..Job::default() };
        assert_eq!(run(Acp(shell(PLAYER, "opencode/acp_resume")), job).await.unwrap().reply, "Second.");
    }

    #[tokio::test]
    async fn after_a_cancel_no_call_is_approved() {
        let agent = r#"
            answer() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$(echo "$line" | sed -E 's/.*"id":("[^"]*"|[0-9]+).*/\1/')" "$1"; }
            read -r line; answer '{"protocolVersion":1}'
            read -r line; answer '{"sessionId":"s"}'
            read -r line; read -r cancel
            echo '{"jsonrpc":"2.0","id":9,"method":"session/request_permission","params":{"options":[{"optionId":"y","kind":"allow_once"}]}}'
            read -r verdict
            case $verdict in *cancelled*) answer '{"stopReason":"cancelled"}' ;; esac"#;
        let cancel = crate::base::shared::Signal::default();
        cancel.raise();
        let trace = run(Acp(shell(agent, "")), Job { cancel: Some(cancel), ..Job::default() }).await.unwrap();
        assert_eq!(trace.ending, Ending::Canceled);
    }

    #[test]
    fn an_update_changes_only_the_fields_that_it_has() {
        let mut updates = crate::agents::acp::updates::Updates::default();
        updates.begin("s".into());
        let output = json!([{ "type": "content", "content": { "type": "text", "text": "hi" } }]);
        for mut update in [
            json!({ "sessionUpdate": "tool_call", "title": "Run it", "name": "sh", "rawInput": { "command": "a" } }),
            json!({ "sessionUpdate": "tool_call", "title": "Run it", "content": output }),
            json!({ "sessionUpdate": "tool_call_update", "status": "completed", "rawInput": null }),
        ] {
            update["toolCallId"] = "c".into();
            updates.note(&json!({ "sessionId": "s", "update": update }));
        }
        let trace = updates.into_trace();
        assert_eq!(calls(&trace), json!([["sh", "a", false]]));
        assert_eq!(trace.tool_calls()[0].result.as_deref(), Some("hi"));
    }

    #[test]
    fn the_reply_is_what_was_shown_after_the_last_call() {
        let mut updates = crate::agents::acp::updates::Updates::default();
        updates.begin("s".into());
        let mut reply_after = |update: Value| {
            updates.note(&json!({ "sessionId": "s", "update": update }));
            updates.so_far().reply
        };
        let chunk =
            json!({ "sessionUpdate": "agent_message_chunk", "content": { "resource": { "text": "Looking." } } });
        assert_eq!(reply_after(chunk), "Looking.");
        assert_eq!(reply_after(json!({ "sessionUpdate": "tool_call", "toolCallId": "c" })), "");
    }

    #[tokio::test]
    async fn a_program_that_does_not_speak_it_is_an_error() {
        let failure = run(Acp(shell("echo no such flag >&2", "")), Job::default()).await.unwrap_err();
        assert!(failure.to_string().contains("no such flag"), "{failure}");
    }
}

#[test]
fn an_unusable_supplied_tool_is_refused_with_the_cause() {
    let named = |name: &str| SuppliedTool::new(name.into(), String::new());
    let refusals = [
        (vec![named("a b").returns("")], "needs a name"),
        (vec![named("bash").returns("")], "portable tool"),
        (vec![named("a").returns(""); 2], "twice"),
        (vec![named("a")], "no answer"),
    ];
    for (tools, cause) in refusals {
        assert!(Supply::start(&tools).err().unwrap().message.contains(cause), "{cause}");
    }
}

#[cfg(feature = "mcp")]
#[tokio::test]
async fn a_supplied_tool_answers_in_order_and_its_panic_fails_the_step() {
    let tool = SuppliedTool::new("echo".into(), String::new()).fails("busy");
    let tool = tool.computes(|given| Ok(given["word"].as_str().expect("a word").to_owned()));
    let supply = Supply::start(std::slice::from_ref(&tool)).unwrap().unwrap();
    let call = async |word: Value| {
        let params = json!({ "name": "echo", "arguments": { "word": word } });
        let request = crate::os::http::loopback_client().unwrap().post(&supply.url);
        let request = request.header("accept", "application/json, text/event-stream");
        let sent = request.json(&json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params })).send();
        let answer: Value = sent.await.unwrap().json().await.unwrap();
        (answer["result"]["content"][0]["text"].clone(), answer["result"]["isError"] == true)
    };
    assert_eq!(call(json!("a")).await, (json!("busy"), true));
    assert_eq!(call(json!("b")).await, (json!("b"), false));
    assert_eq!(call(json!("c")).await, (json!("c"), false));
    assert!(call(json!(1)).await.1);
    assert_eq!(tool.calls().len(), 4);
    assert!(supply.verify().unwrap_err().message.contains("a word"));
}
