//! What a program prints in place of a review, when it has broken down and still exits with 0.

use std::sync::LazyLock;

use regex::Regex;
use reqwest::StatusCode;
use serde_json::Value;

/// One line, as SDKs, HTTP clients and loggers word it. A severity is written in capitals, and a complaint is not.
const OUTAGE: &str = r"(?x) \A(?:
      [Ee]rror:\x20
    | (?i: (\W?error\W+)? (
          rate\ limit\ (exceeded|reached) | request\ timed\ out | connection\ (refused|reset) | (invalid|incorrect)\ api\ key
        | (api|http|connection|network|internal\ server)\ error (\z|[:.(]|\ \(|\ [45]\d\d) | (error\ code|http(/[\d.]+)?):?\ [45]\d\d ))
    | (?i: \W?error\W+ (quota|overloaded|connection\ error|code:?\ [45]\d\d|[45]\d\d\x20) )
    | [45]\d\d:?\ [A-Z] | \{'error':\ ['{] | (null|undefined|\[object\ Object\])\z
    | upstream\ connect\ error | no\ healthy\ upstream | <urlopen\ error | \[Errno\ -?\d | (?i: an?\ (\w+\ )?(error|exception)\ (has\ )?occurred | something\ went\ wrong )
    | (CRITICAL|ERROR|WARNING|INFO):[\w.]+:[^\d\s]
    | [\w.]*[a-zI](Error|Exception)[:(]
    ).*\z";
/// What Python, Node, Java, Rust and Go print when they crash.
const CRASH: &str = r#"(?mx) ^(
      Traceback\ \(most\ recent\ call\ last\): | [\w.]*(Error|Exception)\b.*\n\s+at\x20
    | Exception\ in\ thread\ " | thread\ '.*panicked\ at\x20 | panic:\x20 )"#;

/// The error says what the reply is.
pub(super) fn ensure_none(reply: &str) -> Result<(), &'static str> {
    static PATTERNS: LazyLock<[Option<Regex>; 2]> =
        LazyLock::new(|| [OUTAGE, CRASH].map(|pattern| Regex::new(pattern).ok()));
    let [Some(outage), Some(crash)] = &*PATTERNS else { return Ok(()) };
    let reply = reply.trim();
    // A review may quote a crash in a fence.
    let unquoted = reply.split("```").next().unwrap_or_default();
    if outage.is_match(reply) || is_error_page(reply) || reply.parse().is_ok_and(|json| tells_of_an_error(&json)) {
        Err("a reply that is only the error of a model's API")
    } else if crash.is_match(unquoted) {
        Err("a reply that is the report of a crash")
    } else {
        Ok(())
    }
}

/// The reason that goes with an HTTP error's status, such as "Bad Gateway".
fn is_status(text: &str) -> bool {
    let mut reasons = (400..600).filter_map(|code| StatusCode::from_u16(code).ok()?.canonical_reason());
    reasons.any(|reason| text.trim_matches(|c: char| !c.is_alphabetic()).eq_ignore_ascii_case(reason))
}

fn is_error_page(reply: &str) -> bool {
    let title = reply.split_once("<title>").and_then(|(_, rest)| rest.split_once("</title>"));
    reply.starts_with('<') && title.is_some_and(|(title, _)| is_status(title))
}

/// A reviewer may well call its verdict `error`, but then it has findings.
fn tells_of_an_error(json: &Value) -> bool {
    let json = json.get(0).unwrap_or(json);
    let is_filled = |error: &Value| {
        error.as_str().is_some_and(|text| !text.is_empty()) || error.as_object().is_some_and(|it| !it.is_empty())
    };
    // FastAPI and most gateways answer so.
    let is_bare_message = json.as_object().is_some_and(|it| it.len() == 1)
        && ["detail", "message"].iter().any(|key| json[key].as_str().is_some_and(is_status));
    let has_failed =
        is_bare_message || is_filled(&json["error"]) || json["type"] == "error" || json["status"] == "error";
    has_failed && json["findings"][0].is_null()
}
