use proptest::prelude::*;
use serde_json::json;

use super::fuzz::{APIS, read_stream};
use super::*;
use crate::data::model::{ModelCall, Role, Usage};

fn any_reply() -> impl Strategy<Value = ModelReply> {
    ("[a日\n\"🦀 ]{0,12}", prop::collection::vec("[a日\n\"]{0,9}", 0..4), 0..50_u64).prop_map(
        |(text, arguments, cached)| {
            let call = |(index, text)| ModelCall {
                id: format!("c{index}"),
                name: "t".into(),
                arguments: json!({ "x": text }),
                ..ModelCall::default()
            };
            let calls = arguments.into_iter().enumerate().map(call).collect();
            ModelReply { text, calls, usage: Some(Usage::new(100, 7).cached(cached)), ..ModelReply::default() }
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, ..crate::seeded() })]
    #[test]
    fn a_reply_survives_every_api_and_any_split(reply in any_reply(), size in 1..200_usize, order in 0..3_usize) {
        let settings = json!({ "model": "m", "stream_options": { "include_usage": true } });
        let order = [CallOrder::OneByOne, CallOrder::Interleaved, CallOrder::SameIndex][order];
        let envelope = Envelope { id: "1".into(), settings: &settings, order };
        for api in APIS {
            prop_assert_eq!(&codec(api).read_reply(&codec(api).write_reply(&reply, &envelope)).unwrap(), &reply);
            let frames = codec(api).write_stream(&reply, &envelope);
            let content = frames.content.concat();
            prop_assert_eq!(&read_stream(api, (content.clone() + &frames.ending.concat()).as_bytes(), size).unwrap(), &reply);
            prop_assert_eq!(read_stream(api, content.as_bytes(), size).unwrap_err(), INCOMPLETE);
            let broken = read_stream(api, (content + &codec(api).write_stream_error("boom")).as_bytes(), size);
            prop_assert!(broken.unwrap_err().contains("boom"));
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
    ];
    for (api, body) in APIS.into_iter().zip(bodies) {
        let parsed = codec(api).read_request(body).unwrap();
        let said: Vec<_> = parsed.messages.iter().map(|message| (message.role, message.text.as_str())).collect();
        assert_eq!(
            said,
            [(Role::System, "rules"), (Role::User, "a\nb"), (Role::Assistant, "hm"), (Role::Tool, "out")],
            "{api}"
        );
        assert_eq!(parsed.messages[2].calls[0].arguments, json!({ "x": 1 }));
        assert_eq!(parsed.messages[3].call_id.as_deref(), Some("c"));
        assert_eq!(parsed.tools[0].name, "t");
    }
}

#[test]
fn a_body_of_the_wrong_shape_is_refused() {
    for api in APIS {
        for body in [json!(null), json!([]), json!({ "messages": [1], "input": [{ "role": "robot" }] })] {
            assert!(codec(api).read_request(body.clone()).is_err() && codec(api).read_reply(&body).is_err());
        }
    }
}
