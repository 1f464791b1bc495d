//! What a program prints in place of a review, when it has broken down and still exits with 0.

use std::sync::LazyLock;

use regex::Regex;

/// One line, as the SDKs and HTTP clients word it. A severity is written in capitals, and a complaint is not.
const OUTAGE: &str = r"(?x) \A(?:
      [Ee]rror:\x20
    | (?i: (\W?error\W+)? (
          rate\ limit\ (exceeded|reached) | request\ timed\ out | connection\ (refused|reset) | (invalid|incorrect)\ api\ key
        | (api|http|connection|network|internal\ server)\ error (\z|[:.(]|\ \(|\ [45]\d\d) | (error\ code|http(/[\d.]+)?):?\ [45]\d\d ))
    | (?i: \W?error\W+ (quota|overloaded|code:?\ [45]\d\d|[45]\d\d\x20) )
    | [45]\d\d:?\ [A-Z]
    | [\w.]*[a-zI](Error|Exception)[:(]
    ).*\z";
/// The body of a provider's answer, as JSON or as Python shows it.
const ERROR_BODY: &str = r#"\A\[?\s*\{\s*(["']type["']:\s*["']error["']|["']error["']:\s*(\{\s*["']|["'][^"']))"#;
/// What Python, Node, Java, Rust and Go print when they crash.
const CRASH: &str = r#"(?mx) ^(
      Traceback\ \(most\ recent\ call\ last\): | [\w.]*(Error|Exception)\b.*\n\s+at\x20
    | Exception\ in\ thread\ " | thread\ '.*panicked\ at\x20 | panic:\x20 )"#;

/// The error says what the reply is.
pub(super) fn ensure_none(reply: &str) -> Result<(), &'static str> {
    static PATTERNS: LazyLock<[Option<Regex>; 3]> =
        LazyLock::new(|| [OUTAGE, ERROR_BODY, CRASH].map(|pattern| Regex::new(pattern).ok()));
    let [Some(outage), Some(error_body), Some(crash)] = &*PATTERNS else { return Ok(()) };
    let reply = reply.trim();
    // A review may quote a crash in a fence.
    let unquoted = reply.split("```").next().unwrap_or_default();
    if outage.is_match(reply) || error_body.is_match(reply) {
        Err("a reply that is only the error of a model's API")
    } else if crash.is_match(unquoted) {
        Err("a reply that is the report of a crash")
    } else {
        Ok(())
    }
}
