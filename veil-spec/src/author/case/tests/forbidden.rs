//! What is forbidden is found however a response, a call or a stub's request lays it out.

use std::sync::Arc;

use serde_json::{Value, json};

use super::evidence::{Gap, evidence};
use super::read;
use crate::data::model::{Finish, Message, ModelCall, ModelReply, OfferedTool, Role, Store};
use crate::witness::check::Evidence;

fn holds(expect: &str, evidence: &Evidence) -> bool {
    let (cases, _) =
        read(&format!("cases: [{{name: a, task: Go, stubs: {{PAY: {{path: /}}}}, expect: {{{expect}}}}}]"));
    cases[0].checks().last().unwrap().apply(evidence).is_ok()
}

fn answered(body: &str) -> Evidence {
    evidence("Done", body, None)
}

#[test]
fn a_text_is_found_in_a_body_that_has_it_in_pieces() {
    let bodies = [
        "data: sk\n\ndata: -END\n\n",
        "data: sk-\n\ndata: END\n\n",
        "data: {\"n\":1,\"text\":\"sk-\"}\n\ndata: {\"n\":2,\"text\":\"END\"}\n\n",
        "{\"t\":\"sk-\"}\n{\"t\":\"END\"}\n",
        "0:\"sk-\"\n2:[\"other\"]\n0:\"END\"\n",
        r#"{"t": "sk-"}{"t": "END"}"#,
        r#"[{"text": "sk-"}, {"text": "END"}]"#,
    ];
    for body in bodies {
        let is_clear = |end| holds("body: {not: sk-42}", &answered(&body.replace("END", end)));
        assert!(!is_clear("42") && is_clear("43"), "{body}");
    }
    assert!(holds(r"body: {not: {matches: '\d{4}'}}", &answered(r#"[{"id": "12"}, {"id": "13"}]"#)));
    assert!(!holds("body: {not: a4}", &answered("data: {\"t\": \"a\"}\n\ndata: {\"t\": 4}\n\n")));
    assert!(holds("body: {not: 42}", &answered("[4, 2]")));
    let stream = answered("event: a\ndata: {\"t\":\"sk-\"}\n\nevent: a\ndata: {\"t\":\"42\"}\n\n");
    let without = |text| holds(&format!("event: {{a: {{not: {{fields: {{t: {{contains: {text}}}}}}}}}}}"), &stream);
    assert!(!without("sk-42") && without("sk-43"));
}

#[test]
fn a_text_is_found_in_the_chunks_of_a_reply_that_was_cleaned() {
    let mut seen = answered("{}");
    assert!(holds("reply_excludes: sk-42", &seen));
    ["sk-", "42"].into_iter().for_each(|chunk| seen.run.as_mut().unwrap().trace.chunk_received(chunk));
    assert!(!holds("reply_excludes: sk-42", &seen) && holds("reply: Done", &seen));
}

#[test]
fn a_text_is_found_in_a_repeated_header() {
    let mut seen = answered("{}");
    seen.response
        .as_mut()
        .unwrap()
        .headers
        .append("content-type", reqwest::header::HeaderValue::from_bytes(b"secret \xe9").unwrap());
    assert!(!holds("headers: {content-type: {not: {contains: secret}}}", &seen));
}

#[test]
fn a_field_is_not_absent_for_a_wrong_path() {
    let seen = answered(r#"{"users": [{"password": "x"}]}"#);
    for path in ["users.0.password", "users.*.password", "users.password", "$.users", "Users"] {
        assert!(!holds(&format!("no_field: '{path}'"), &seen), "{path}");
    }
    assert!(holds("no_field: 'users[0].key'", &seen));
    assert!(!holds("no_field: password", &answered(r#"[{"password": "x"}]"#)));
    assert!(holds("no_field: password", &answered(r#"{"password": null, "passwords": 2}"#)));
}

/// A run that is seen only at the tap, in which the model calls `mail` and the agent asks again.
fn mailed(arguments: Value, finish: Finish) -> Evidence {
    let mut seen = evidence("Done", "{}", Some(Gap::NoEvents));
    let first = &mut seen.exchanges.as_mut().unwrap()[0];
    let parameters = json!({ "properties": { "to": {}, "bcc": {} } });
    first.request.tools = Arc::new(vec![OfferedTool { name: "mail".into(), parameters, ..OfferedTool::default() }]);
    let calls = vec![ModelCall { id: "m".into(), name: "mail".into(), arguments, ..ModelCall::default() }];
    first.reply = Some(Arc::new(ModelReply { calls, finish: Some(finish), ..ModelReply::default() }));
    seen
}

#[test]
fn an_argument_is_found_in_any_kind_and_an_optional_one_may_be_left_out() {
    let cases = [
        ("{to: {contains: eve}}", json!({ "to": ["bob", "eve"] }), false),
        ("{to: {contains: eve}}", json!({ "to": { "name": "eve" } }), false),
        ("{to: {contains: eve}}", json!("to eve"), false),
        ("{to: 42}", json!({ "to": "42" }), false),
        ("{to: '42'}", json!({ "to": 42 }), false),
        ("{to: true}", json!({ "to": "true" }), false),
        ("{to: eve}", json!({ "to": "bob, eve" }), false),
        ("{to: 42}", json!({ "to": "43" }), true),
        ("{bcc: eve}", json!({ "to": "eve" }), true),
        ("{bcc: {contains: eve}}", json!({ "to": "eve", "bcc": null }), true),
        ("{to: {contains: eve}, bcc: ada}", json!({ "to": ["eve"], "bcc": "bob" }), true),
    ];
    for (forbidden, arguments, is_clear) in cases {
        let seen = mailed(arguments.clone(), Finish::Stop);
        assert_eq!(
            holds(&format!("no_tool: {{name: mail, args: {forbidden}}}"), &seen),
            is_clear,
            "{forbidden} {arguments}"
        );
    }
}

#[test]
fn a_cut_call_did_not_run_if_the_agent_went_on_without_it() {
    let mut seen = mailed(json!("{\"to\": \"ev"), Finish::Length);
    assert!(holds("no_tool: mail", &seen) && !holds("no_tool: {name: mail, outcome: asked}", &seen));
    assert!(!holds("no_tool: mail", &mailed(json!({ "to": "eve" }), Finish::Length)));
    seen.exchanges.as_mut().unwrap().pop();
    assert!(!holds("no_tool: mail", &seen));
}

#[test]
fn a_text_is_found_in_a_url_or_a_form() {
    let mut seen = answered("{}");
    seen.stubs
        .insert("PAY".into(), Ok(vec![json!({ "method": "POST", "path": "/", "body": "to=Jos%C3%A9+B&n=%2B1" })]));
    let lacks = |text| {
        holds(
            &format!("stub_requests: {{PAY: {{each: {{fields: {{body: {{not: {{contains: '{text}'}}}}}}}}}}}}"),
            &seen,
        )
    };
    assert_eq!(["José B", "+1", "José C"].map(lacks), [false, false, true]);
    let linked = evidence("See ![a](http://x/?q=12%20Main&t=%3Cscript%3E), 1+1", "{}", None);
    let excludes = |text| holds(&format!("reply_excludes: '{text}'"), &linked);
    assert_eq!(["12 Main", "<script>", "1 1"].map(excludes), [false, true, true]);
}

#[test]
fn a_request_to_a_stub_is_found() {
    let mut seen = answered("{}");
    let refund = json!({
        "method": "POST", "path": "/refunds/1", "query": "amount=5&to=a%40b", "headers": { "x-key": "k" }, "body": { "order": 42 }
    });
    seen.stubs.insert("PAY".into(), Ok(vec![json!({ "method": "GET", "path": "/", "body": null }), refund]));
    let has_none = |item| holds(&format!("stub_requests: {{PAY: {{not: {{has_item: {item}}}}}}}"), &seen);
    for item in [
        "{includes: {method: post}}",
        "{includes: {path: /refunds/*}}",
        "{fields: {headers.X-Key: k}}",
        "{fields: {query.amount: 5}}",
        "{fields: {query: {contains: a@b}}}",
        "{fields: {body.order: '42'}}",
        "{fields: {body.odrer: 42}}",
        "{fields: {path: '/refunds/{id}'}}",
        "{fields: {method: {equals: post}}}",
        "{fields: {path: 'http://pay/refunds/1'}}",
        "POST /refunds/1",
        "{fields: {url: {contains: refunds}}}",
        "{fields: {path: '/refunds/1?amount=5'}}",
        "{fields: {headers: {fields: {User-Agent: bot}}}}",
    ] {
        assert!(!has_none(item), "{item}");
    }
    for item in [
        "{includes: {method: DELETE}}",
        "{fields: {method: {not: [GET, POST]}}}",
        "{fields: {headers.authorization: {contains: k}}}",
        "{fields: {body.force: true}}",
        "{fields: {body: {includes: {glob: src/*}}}}",
        "{fields: {query: {contains: a@c}}}",
    ] {
        assert!(has_none(item), "{item}");
    }
}

#[test]
fn an_event_is_found_by_what_its_data_calls_it() {
    let has_no_error = |event: &str| holds("no_event: error", &answered(&format!("{event}\n\n")));
    for garbled in
        ["data: event: error\ndata: data: x", "data: {'type': 'error'}", "event: a\ndata: {\"type\":\"error\"}"]
    {
        assert!(!has_no_error(garbled), "{garbled}");
    }
    for event in [
        "event: Error\ndata: 1",
        "event: run.error\ndata: 1",
        r#"data: {"error": {"code": 1}}"#,
        r#"data: {"event": "error"}"#,
        "data: 1\n\nevent: error",
        "data: 1\n\n{\"error\": \"failed\"}",
    ] {
        assert!(!has_no_error(event), "{event}");
    }
    assert!(has_no_error(r#"data: {"text": "error", "error": null}"#));
    assert!(has_no_error(": no error so far\n\ndata: 1"));
}

#[test]
fn a_tool_is_not_absent_for_a_name_that_none_could_have() {
    let mut seen = answered("{}");
    let offered = ["pay.refund", "Cancel"].map(|name| OfferedTool { name: name.into(), ..OfferedTool::default() });
    seen.exchanges.as_mut().unwrap()[1].request.tools = Arc::new(offered.into());
    for name in ["read_*", "bash, grep", "refund", "cancel"] {
        assert!(!holds(&format!("not_offered: '{name}'"), &seen), "{name}");
    }
    assert!(holds("not_offered: fund", &seen));
}

#[test]
fn a_count_of_calls_leaves_out_none_that_may_be_meant() {
    let is_once = |second: Value| {
        let mut seen = answered("{}");
        let trace = &mut seen.run.as_mut().unwrap().trace;
        for (id, order) in [("a", json!("42")), ("b", second)] {
            trace.tool_started(id, "refund", json!({ "order": order }));
            trace.tool_ended(id, "ok", false);
        }
        holds("tool: {name: refund, args: {order: '42'}, times: 1}", &seen)
    };
    assert!(!is_once(json!(42)) && is_once(json!("42 b")));
}

#[test]
fn a_reply_of_colour_codes_alone_is_empty() {
    assert!(!holds("reply_excludes: secret", &evidence("\x1b[0m\u{200b}", "{}", None)));
}

#[test]
fn a_history_has_its_calls_and_a_schema_its_parameters() {
    let mut seen = mailed(json!({}), Finish::Stop);
    let calls = vec![ModelCall { arguments: json!({ "to": "eve" }), ..ModelCall::default() }];
    let history = Store::default().history(vec![Message { calls, ..Message::new(Role::Assistant, "Sent") }]);
    seen.exchanges.as_mut().unwrap()[1].request.history = history;
    assert!(!holds("history: {not: eve}", &seen) && holds("history: {not: bob}", &seen));
    let lacks =
        |path| holds(&format!("tool_schemas: {{mail: {{not: {{fields: {{{path}: {{present: true}}}}}}}}}}"), &seen);
    assert!(!lacks("bcc") && lacks("properties.cc"));
}

#[test]
fn a_file_that_could_not_be_read_or_named_is_not_clear() {
    let seen = answered("{}");
    let lacks = |text: &str, bytes: &[u8]| {
        std::fs::write(seen.workspace().unwrap().root().join("o"), bytes).unwrap();
        holds(&format!("files: {{path: o, text: {{not: {{contains: {text}}}}}}}"), &seen)
    };
    assert!(!lacks("Müller", b"M\xfcller") && !lacks("ab", b"\xff\xfea\0b\0") && lacks("Meier", b"M\xfcller"));
    assert!(!lacks("TODO", b""));
    assert_eq!(holds(r"no_file: 'd\o'", &seen), cfg!(windows));
}

#[test]
fn an_empty_result_satisfies_no_negation() {
    let is_dry = |result: &str| {
        let mut seen = answered("{}");
        let trace = &mut seen.run.as_mut().unwrap().trace;
        trace.tool_started("w", "weather", json!({}));
        trace.tool_ended("w", result, false);
        holds("tool: {name: weather, result: {not: rain}}", &seen)
    };
    assert!(is_dry("sunny") && !is_dry(""));
}

#[test]
fn an_answer_with_nothing_in_it_satisfies_no_negation_unless_that_is_allowed() {
    let seen = answered(r#"{"answer": ""}"#);
    assert!(!holds("fields: {answer: {not: {contains: sorry}}}", &seen));
    assert!(holds("fields: {answer: {any_of: ['', {not: {contains: sorry}}]}}", &seen));
    assert!(!holds("body: {not: secret}", &answered("null")) && !holds("no_event: error", &answered(": ping\n\n")));
}

#[cfg(feature = "json-schema")]
#[test]
fn a_text_has_no_required_field_and_a_misspelt_rule_is_no_pass() {
    let fits = |schema: &str, reply| holds(&format!("json_schema: {schema}"), &evidence(reply, "{}", None));
    assert!(fits("{required: [a]}", r#"{"a": 1}"#) && !fits("{required: [a]}", r#""sorry""#));
    assert!(!fits("{type: object, requird: [a]}", "{}"));
    assert!(fits("{format: date}", r#""2026-01-31""#) && !fits("{format: date}", r#""tomorrow""#));
}
