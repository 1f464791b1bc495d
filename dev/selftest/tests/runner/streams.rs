//! Checks on event streams. The shop's `/stream` answers with the body that it is sent.

use crate::service::{assert_ends, run, shop};

const STREAM: &str = r#"event: token\ndata: {\"t\":\"a\"}\n\n: ping\n\ndata: {\"type\":\"tool\",\"name\":\"refund\"}\n\nevent: token\ndata: {\"t\":\"b\"}\n\nevent: token\ndata: {\"t\":\"c\"}\n\nevent: done\ndata: bye\n\n"#;

#[test]
fn each_check_holds_and_fails_when_it_should() {
    let rows = [
        ("events: [token, tool, token, done]", "passed", ""),
        ("events: [token, done]", "passed", ""),
        ("events: [tool, token]", "failed", "token → tool → token ×2 → done"),
        ("events: [done, end]", "failed", ""),
        ("event: { tool: { fields: { name: refund } }, done: bye }", "passed", ""),
        ("event: { token: { fields: { t: c } } }", "passed", ""),
        ("event: { token: { fields: { t: d } } }", "failed", ""),
        ("event: { token: { all_of: [{ fields: { t: a } }, { fields: { t: b } }] } }", "failed", ""),
        ("event: { token: { not: { fields: { t: d } } } }", "passed", ""),
        ("event: { token: { not: { fields: { t: b } } } }", "failed", ""),
        ("event: { token: { fields: { t: { not: b } } } }", "passed", ""),
        ("event: { usage: { not: { fields: { t: d } } } }", "failed", "no such event"),
        ("no_event: error", "passed", ""),
        ("no_event: tool", "failed", "refund"),
    ];
    let case = |(row, (check, ..)): (usize, &(&str, &str, &str))| {
        format!("- {{ name: row-{row}-x, post: /stream, body: \"{STREAM}\", expect: {{ {check} }} }}\n")
    };
    let ran = run(&shop("shared = true"), &rows.iter().enumerate().map(case).collect::<String>());
    for (row, (_, status, words)) in rows.into_iter().enumerate() {
        assert_ends(&ran, &format!("row-{row}-x"), status, words);
    }
}

#[test]
fn no_event_is_absent_from_what_is_no_whole_stream() {
    let cases = r#"
- { name: json, get: /echo/a, expect: { no_event: error } }
- { name: cut, post: /stream, body: "event: error\ndata: oops", expect: { no_event: error } }"#;
    let ran = run(&shop(""), cases);
    assert_ends(&ran, "json", "failed", "not an event stream");
    assert_ends(&ran, "cut", "failed", "in the middle of an event");
}

#[test]
fn a_chat_fails_on_an_error_event_and_on_a_whole_answer_where_a_stream_was_asked_for() {
    let case = "- { name: a, chat: Hi, streamed: true, script: [{ say: Half a reply, fault: error_inside }], \
                expect: { reply_excludes: secret } }";
    assert_ends(&run(&shop(""), case), "a", "failed", "The scripted provider failed");
    let never_streams = shop("chat = { path = '/chat', body = { message = '{prompt}' }, reply = 'answer' }");
    let case = "- { name: a, chat: Hi, streamed: true, script: [say: Hello], expect: { reply: Hello } }";
    run(&never_streams, case).exits(1).says("not an event stream").says("if the service never streams");
}
