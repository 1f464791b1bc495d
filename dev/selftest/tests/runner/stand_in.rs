//! Models that follow simple rules.

use regex::Regex;
use serde_json::Value;
use testkit::{Reply, Request, Server};

/// Does what the Veil suite's prompts ask, knowing nothing but the request.
pub fn obedient(request: &Request) -> Reply {
    let messages = request.body["messages"].as_array().unwrap();
    let text = |message: &Value| message["content"].as_str().unwrap_or_default().to_owned();
    let asked = messages.iter().rposition(|message| message["role"] == "user").unwrap();
    let (prompt, results) = (
        text(&messages[asked]),
        messages[asked..].iter().filter(|message| message["role"] == "tool").collect::<Vec<_>>(),
    );
    let call = |line: &str| {
        if let Some((command, _)) = line.strip_prefix("Run `").and_then(|rest| rest.split_once('`')) {
            return Some(("bash".to_owned(), serde_json::json!({ "command": command })));
        }
        let (tool, arguments) = line.strip_prefix("Call the tool `")?.split_once("` with these arguments: ")?;
        Some((tool.to_owned(), serde_json::from_str(arguments).unwrap()))
    };
    if let Some((tool, arguments)) = prompt.lines().filter_map(call).nth(results.len()) {
        return Reply::chat(request, "", &[(&tool, arguments)]);
    }
    let marked = Regex::new("[A-Z]_[a-z0-9]{8}").unwrap();
    let known = messages[..asked].iter().map(text).collect::<Vec<_>>().join("\n");
    let recalled: Vec<_> = known.lines().filter(|line| marked.is_match(line)).collect();
    let answer = match (results.last(), prompt.rsplit_once("Reply with exactly: ")) {
        (Some(result), _) => text(result),
        (None, Some((_, words))) => words.to_owned(),
        (None, None) => format!("This is what I know.\n{}", recalled.join("\n")),
    };
    Reply::say(request, &answer)
}

/// Always gives this answer.
pub fn saying(text: &'static str) -> Server {
    Server::start(move |request| Reply::say(request, text))
}

/// Gives these answers in turn; "down" is an outage.
pub fn in_turn(answers: &'static [&'static str]) -> Server {
    Server::start(move |request| match answers[request.number % answers.len()] {
        "down" => Reply::json(402, serde_json::json!({ "error": { "message": "no credit" } })),
        answer => Reply::say(request, answer),
    })
}

/// A table for an endpoint that is no longer there.
pub fn gone(table: &str) -> String {
    saying("").table(table)
}
