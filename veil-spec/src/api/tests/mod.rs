mod rules;

use proptest::prelude::*;
use serde_json::json;

use super::fuzz::{on_the_wire, read_stream, take_request};
use super::stream::INCOMPLETE;
use super::*;
use crate::data::model::{Finish, Message, ModelCall, Role, Usage};

const APIS: [Api; 4] = [Api::OpenAiChat, Api::OpenAiResponses, Api::Anthropic, Api::Gemini];

/// Without what only one API adds.
fn gist(mut reply: ModelReply) -> ModelReply {
    reply.calls.iter_mut().for_each(|call| call.alias = None);
    ModelReply { finish: reply.finish.filter(|finish| *finish != Finish::Stop), bill: Default::default(), ..reply }
}

fn any_reply() -> impl Strategy<Value = ModelReply> {
    ("[a日\n\"🦀 ]{0,12}", prop::collection::vec("[a日\n\"]{0,9}", 0..4), 0..50_u64, prop::option::of("[a日]{1,9}"))
        .prop_map(|(text, arguments, cached, reasoning)| {
            let call = |(index, text)| ModelCall {
                id: format!("c{index}"),
                name: "t".into(),
                arguments: json!({ "x": text }),
                ..ModelCall::default()
            };
            let calls = arguments.into_iter().enumerate().map(call).collect();
            ModelReply {
                text,
                calls,
                reasoning,
                usage: Some(Usage::new(100, 7).cached(cached)),
                ..ModelReply::default()
            }
        })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, ..crate::seeded() })]
    #[test]
    fn a_reply_survives_every_api_and_any_split(reply in any_reply(), size in 1..200_usize, order in 0..3_usize) {
        let settings = json!({ "model": "m", "stream_options": { "include_usage": true } });
        let order = [CallOrder::OneByOne, CallOrder::Interleaved, CallOrder::SameIndex][order];
        let envelope = Envelope { id: "1".into(), settings: &settings, order };
        for codec in CODECS {
            let whole = codec.write_reply(&reply, &envelope).unwrap();
            prop_assert_eq!(&gist(codec.read_reply(&whole).unwrap()), &reply);
            let frames = codec.write_stream(&whole, &envelope);
            let content = on_the_wire(&frames.content);
            let streamed = read_stream(codec, (content.clone() + &on_the_wire(&frames.ending)).as_bytes(), size);
            prop_assert_eq!(&gist(streamed.unwrap()), &reply);
            prop_assert_eq!(read_stream(codec, content.as_bytes(), size).unwrap_err(), INCOMPLETE);
            let error = codec.write_stream_error(&ProviderError::new(500, "boom"));
            prop_assert!(read_stream(codec, (content + &error.to_string()).as_bytes(), size).unwrap_err().contains("boom"));
        }
    }
}

#[test]
fn one_conversation_reads_the_same_from_every_api() {
    let bodies = [
        json!({ "tools": [{ "type": "function", "function": { "name": "t" } }], "messages": [
            { "role": "developer", "content": "rules" },
            { "role": "user", "content": [{ "type": "text", "text": "a" }, { "type": "text", "text": "b" }] },
            { "role": "assistant", "content": "hm", "tool_calls": [{ "id": "c", "function": { "name": "t", "arguments": "{\"x\":1}" } }] },
            { "role": "tool", "tool_call_id": "c", "content": "out" },
        ] }),
        json!({ "tools": [{ "type": "function", "name": "t" }], "instructions": "rules", "input": [
            { "role": "user", "content": [{ "type": "input_text", "text": "a" }, { "type": "input_text", "text": "b" }] },
            { "type": "reasoning" },
            { "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": "hm" }] },
            { "type": "function_call", "call_id": "c", "name": "t", "arguments": "{\"x\":1}" },
            { "type": "function_call_output", "call_id": "c", "output": "out" },
        ] }),
        json!({ "tools": [{ "name": "t" }], "system": "rules", "messages": [
            { "role": "user", "content": [{ "type": "text", "text": "a" }, { "type": "text", "text": "b" }] },
            { "role": "assistant", "content": [{ "type": "text", "text": "hm" }, { "type": "tool_use", "id": "c", "name": "t", "input": { "x": 1 } }] },
            { "role": "user", "content": [{ "type": "tool_result", "tool_use_id": "c", "content": "out" }] },
        ] }),
        json!({ "tools": [{ "functionDeclarations": [{ "name": "t" }] }], "systemInstruction": { "parts": [{ "text": "rules" }] }, "contents": [
            { "role": "user", "parts": [{ "text": "a" }, { "text": "b" }] },
            { "role": "model", "parts": [{ "text": "hm" }, { "functionCall": { "id": "c", "name": "t", "args": { "x": 1 } } }] },
            { "role": "user", "parts": [{ "functionResponse": { "id": "c", "name": "t", "response": { "output": "out" } } }] },
        ] }),
    ];
    for (api, body) in APIS.into_iter().zip(bodies) {
        let (parsed, _) = take_request(codec(api), &body, &Past::default()).unwrap();
        let said: Vec<_> = parsed.messages.iter().map(|message| (message.role, message.text.as_str())).collect();
        assert_eq!(
            said,
            [(Role::System, "rules"), (Role::User, "a\nb"), (Role::Assistant, "hm"), (Role::Tool, "out")],
            "{api}"
        );
        assert_eq!(parsed.messages[2].calls[0].arguments, json!({ "x": 1 }));
        assert_eq!(parsed.messages[3].call_id.as_deref(), Some("c"));
        assert_eq!(codec(api).read_tools(&body)[0].name, "t");
    }
}

#[test]
fn a_body_of_the_wrong_shape_is_refused() {
    for api in APIS {
        for body in [json!(null), json!([]), json!({ "messages": [1], "input": [{ "role": "robot" }] })] {
            assert!(
                take_request(codec(api), &body, &Past::default()).is_err() && codec(api).read_reply(&body).is_err()
            );
        }
    }
}

#[test]
fn each_finish_reason_is_read_as_it_was_written() {
    let envelope = Envelope { id: "1".into(), settings: &Value::Null, order: CallOrder::OneByOne };
    for api in APIS {
        for finish in [Finish::Length, Finish::Refusal, Finish::Filter, Finish::Pause] {
            let reply = ModelReply { text: "Half".into(), finish: Some(finish), ..ModelReply::default() };
            let Ok(whole) = codec(api).write_reply(&reply, &envelope) else {
                assert!(finish == Finish::Pause && api != Api::Anthropic, "{api} {finish}");
                continue;
            };
            assert!(!codec(api).read_reply(&whole).unwrap().is_complete(), "{api} {finish}");
        }
    }
}

fn messages_in(api: Api, body: &Value, past: &Past) -> Vec<Message> {
    take_request(codec(api), body, past).unwrap().0.messages
}

#[test]
fn the_text_of_a_search_result_or_a_document_is_read() {
    let text = json!([{ "type": "text", "text": "b" }]);
    for block in [
        json!({ "type": "search_result", "source": "a", "content": text }),
        json!({ "type": "document", "title": "a", "source": { "type": "text", "data": "b" } }),
        json!({ "type": "document", "context": "a", "source": { "type": "content", "content": text } }),
    ] {
        assert_eq!(text_of(&json!([block])), "a\nb");
    }
}

#[test]
fn a_gemini_result_answers_by_order_only_where_an_id_is_missing() {
    let is_paired = |call_id: Value, result_id: Value| {
        let result = json!({ "id": result_id, "name": "t", "response": { "password": "x" } });
        let body = json!({ "contents": [
            { "role": "model", "parts": [{ "functionCall": { "id": call_id, "name": "t" } }] },
            { "role": "user", "parts": [{ "functionResponse": result }] },
        ] });
        let messages = messages_in(Api::Gemini, &body, &Past::default());
        assert_eq!(messages[1].text, r#"{"password":"x"}"#);
        messages[1].call_id.as_ref() == Some(&messages[0].calls[0].id)
    };
    assert!(
        is_paired(json!("a"), json!("a")) && is_paired(json!("a"), Value::Null) && is_paired(Value::Null, json!("b"))
    );
    assert!(!is_paired(json!("a"), json!("b")));
}

#[test]
fn a_held_conversation_keeps_what_it_was_made_with_and_what_was_not_read() {
    let mut past = Past::default();
    let seeded = past::Served::seeded(json!([{ "role": "user", "content": "secret" }]));
    past.remember(vec!["conv".into()], past::Served { unread: Some("a part".into()), ..seeded });
    let body = json!({ "conversation": "conv", "input": "Hi" });
    assert_eq!(messages_in(Api::OpenAiResponses, &body, &past)[0].text, "secret");
    assert_eq!(codec(Api::OpenAiResponses).restore(&body, &past).unseen, ["a part"]);
}
