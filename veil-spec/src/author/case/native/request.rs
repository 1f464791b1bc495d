//! A turn that calls a route of the service, in place of giving a prompt.

use reqwest::Method;

use super::environment::headers;
use super::keys::METHODS;
use crate::author::case::reader::{Item, Record};
use crate::target::service::HttpRequest;

const FOR_REQUESTS: [&str; 3] = ["json", "body", "headers"];
const FOR_PROMPTS: [&str; 11] = [
    "instructions",
    "allowed_tools",
    "denied_tools",
    "model",
    "new_session",
    "permission_mode",
    "max_turns",
    "max_requests",
    "streamed",
    "supply",
    "attach",
];

/// `opening` is the turn's `chat`, `post` or the like. `None` if that is no request.
pub(super) fn read(turn: &Record<'_>, opening: Item<'_>) -> Option<HttpRequest> {
    let is_request = METHODS.contains(&opening.key);
    let misplaced: &[&str] = if is_request { &FOR_PROMPTS } else { &FOR_REQUESTS };
    for field in turn.fields.iter().filter(|field| misplaced.contains(&field.key)) {
        field.refuse::<()>(format!("`{}` cannot go with `{}`", field.key, opening.key));
    }
    let method = Method::from_bytes(opening.key.to_uppercase().as_bytes()).ok().filter(|_| is_request)?;
    let path = opening.name()?;
    if !path.starts_with('/') {
        opening.must_be::<()>("a path that starts with `/`");
    }
    if let Some(body) = turn.get("json").and(turn.get("body")) {
        body.refuse::<()>("`body` cannot go with `json`");
    }
    Some(HttpRequest {
        body: turn.get("json").map(Item::json),
        raw_body: turn.read("body", Item::text).map(String::into_bytes),
        headers: headers(turn),
        user: turn.read("user", Item::name),
        ..HttpRequest::new(method, path)
    })
}
