//! What Claude Code asks its host in a live conversation, and the answers.

use serde_json::{Value, json};

use crate::api::{items, string};
use crate::base::text::text_or_json;
use crate::data::pending::Pending;
use crate::target::{Job, Steer};

/// The tool by which the model asks the user. Its call comes as a request for approval.
pub(super) const QUESTION_TOOL: &str = "AskUserQuestion";

const BEFORE: &str = "PreToolUse";
const AFTER: [&str; 2] = ["PostToolUse", "PostToolUseFailure"];

/// The hooks that call back to us. A spec's own timeout comes long before theirs.
pub(super) fn hooks(job: &Job) -> Value {
    let events = [BEFORE].into_iter().chain(AFTER).filter(|_| job.with_hooks);
    events.map(|event| (event, json!([{ "hookCallbackIds": [event], "timeout": 86_400 }]))).collect()
}

/// `None` for a request that is not for the user to decide.
pub(super) fn pending(request: &Value) -> Option<Pending> {
    let input = &request["input"];
    let hooked_tool = string(&input["tool_name"]);
    Some(match request["subtype"].as_str()? {
        "can_use_tool" if request["tool_name"] == QUESTION_TOOL => Pending::question(questions(input).join("\n")),
        "can_use_tool" => Pending::approval(string(&request["tool_name"]), input.clone()),
        "hook_callback" if input["hook_event_name"] == BEFORE => {
            Pending::before_tool(hooked_tool, input["tool_input"].clone())
        }
        "hook_callback" => {
            let result = input.get("tool_response").unwrap_or(&input["error"]);
            Pending::after_tool(hooked_tool, input["tool_input"].clone(), text_or_json(result))
        }
        _ => return None,
    })
}

pub(super) fn response(request: &Value, decision: &Steer) -> Value {
    let mut input = request["input"].clone();
    if request["subtype"] == "can_use_tool" {
        return match decision {
            Steer::Refuse(reason) => json!({ "behavior": "deny", "message": reason }),
            Steer::Approve(Some(arguments)) => json!({ "behavior": "allow", "updatedInput": arguments }),
            Steer::Answer(answer) if input.is_object() => {
                input["answers"] = questions(&input).into_iter().map(|question| (question, answer.as_str())).collect();
                json!({ "behavior": "allow", "updatedInput": input })
            }
            _ => json!({ "behavior": "allow", "updatedInput": input }),
        };
    }
    let mut output = match decision {
        Steer::Refuse(reason) => json!({ "permissionDecision": "deny", "permissionDecisionReason": reason }),
        Steer::Approve(Some(arguments)) => json!({ "updatedInput": arguments }),
        Steer::Answer(context) => json!({ "additionalContext": context }),
        _ => return json!({}),
    };
    output["hookEventName"] = input["hook_event_name"].clone();
    json!({ "hookSpecificOutput": output })
}

fn questions(input: &Value) -> Vec<String> {
    items(&input["questions"]).iter().map(|asked| string(&asked["question"])).collect()
}
