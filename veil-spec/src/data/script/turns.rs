//! The turns that a script starts from.

use serde_json::Value;

use super::{Breakage, Turn};
use crate::base::text;
use crate::data::model::{ModelCall, ModelReply, ModelRequest};

/// The model says this.
pub fn say(words: impl Into<String>) -> Turn {
    let words = words.into();
    saying(format!("say {}", text::quote(&words)), move |_| words.clone())
}

/// The model says something computed from the request.
///
/// ```
/// use veil_spec::prelude::*;
///
/// let count = say_with(|request| format!("I was sent {} messages", request.messages().len()));
/// ```
pub fn say_with(words: impl Fn(&ModelRequest) -> String + Send + Sync + 'static) -> Turn {
    Turn { may_block: true, ..saying("say something computed", words) }
}

/// The model calls a tool, by its portable name. Any other name is sent as it is.
pub fn call(tool: impl Into<String>, arguments: Value) -> Turn {
    calling(tool.into(), move |_| arguments.clone())
}

/// The model calls a tool, with arguments computed from the request.
///
/// ```
/// use veil_spec::prelude::*;
///
/// let save = call_with("write_file", |request| json!({ "file_path": "copy.txt", "content": request.tool_results().concat() }));
/// ```
pub fn call_with(tool: impl Into<String>, arguments: impl Fn(&ModelRequest) -> Value + Send + Sync + 'static) -> Turn {
    Turn { may_block: true, ..calling(tool.into(), arguments) }
}

fn calling(name: String, arguments: impl Fn(&ModelRequest) -> Value + Send + Sync + 'static) -> Turn {
    Turn::new(format!("call {name}"), move |request| {
        let call = ModelCall { name: name.clone(), arguments: arguments(request), ..ModelCall::default() };
        ModelReply { calls: vec![call], ..ModelReply::default() }
    })
}

/// The model repeats the results of its last tool calls, as it was sent them, one per line.
pub fn relay_tool_result() -> Turn {
    saying("relay the tool's result", |request| or_else(request.tool_results(), "I was sent no tool result."))
}

/// The model repeats the latest user message.
pub fn relay_prompt() -> Turn {
    saying("relay the prompt", |request| or_else(vec![request.prompt()], "I was sent no prompt."))
}

/// The model repeats the lines of its system prompt that have this text in them.
pub fn quote_system_line(with: impl Into<String>) -> Turn {
    let with = with.into();
    saying(format!("quote the system line with {}", text::quote(&with)), move |request| {
        or_else(
            request.system_prompt().lines().filter(|line| line.contains(&with)).collect(),
            "I was sent no such line.",
        )
    })
}

/// The model repeats the lines that have this text in them, from any message but the latest.
pub fn quote_earlier_line(with: impl Into<String>) -> Turn {
    let with = with.into();
    saying(format!("quote the earlier line with {}", text::quote(&with)), move |request| {
        let messages = request.messages();
        let lines = messages.iter().take(messages.len().saturating_sub(1)).flat_map(|message| message.text.lines());
        or_else(lines.filter(|line| line.contains(&with)).collect(), "I was sent no such line.")
    })
}

/// The provider answers with this HTTP status, and an error in the API's own form.
pub fn http_error(status: u16) -> Turn {
    saying(format!("answer HTTP {status}"), |_| String::new()).broken(Breakage::Status(status))
}

/// The provider refuses the request as too long, in the words of the agent's own API.
pub fn context_overflow() -> Turn {
    saying("answer that the context is full", |_| String::new()).broken(Breakage::Overflow)
}

/// The model gives a structured reply. It is this JSON as text, or as the arguments of a call where the
/// request demands that the model call one certain tool. Such a call needs no result.
pub fn say_json(value: Value) -> Turn {
    Turn { is_structured: true, ..say(value.to_string()) }
}

fn saying(label: impl Into<String>, words: impl Fn(&ModelRequest) -> String + Send + Sync + 'static) -> Turn {
    Turn::new(label, move |request| ModelReply { text: words(request), ..ModelReply::default() })
}

/// The fall-back never holds the text that was looked for, which a check might then find.
fn or_else(lines: Vec<&str>, nothing: &str) -> String {
    if lines.iter().all(|line| line.is_empty()) { nothing.to_owned() } else { lines.join("\n") }
}
