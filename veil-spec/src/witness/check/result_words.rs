//! Telling from a result's words that its tool failed, or was not run.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::text::clip;

/// How a result begins, or ends, when its tool went wrong.
const FAILURE: &str = r#"(?ix)
    \A\W{0,3}( (an?\ )? (\w{0,30}\ )? (error|exception) ( [:!>\]] | \z | \ -?\d+: | \ (occurred|while|when|executing|running|calling|invoking|in\ ) )
             | [\w.]{0,60}(error|exception)[:()>] | fatal: | panic: | (\w+\ ){0,3}failed([:.]|\ to\ |\ with\ |\z) | (could\ not|couldn't|cannot|unable\ to)\ )
  | \A\s*\{ .{0,200}? ( "(is_?)?error(_?(code|message))?"\s*:\s*(true|"[^"]|\{\s*") | "(ok|success)"\s*:\s*false | "(exit_?code|returncode)"\s*:\s*-?[1-9] | "status"\s*:\s*"(error|failed)" | "(status|status_?code)"\s*:\s*[45]\d\d\b )
  | \A\s*\{ .{0,200}? ( '(is_?)?error':\ (true|'[^']|\{') | '(ok|success)':\ false | 'status':\ '(error|failed)' | ["']errors["']\s*:\s*\[\s*[^\]\s] )
  | \A\W{0,3}( errno\ | (http\S*\ |status(\ code)?:?\ )[45]\d\d\b | [45]\d\d:?\ ((client|server|internal\ server)\ error|not\ found|bad\ (request|gateway)|unauthorized|forbidden|too\ many|service\ unavailable)
             | (?-i:[A-Z]\w+(Error|Exception))\s*\z | internal\ server\ error | connection\ (refused|reset|error) | (permission|access)\ denied | rate\ limit\ exceeded )
  | \A.{0,120} ( :\ (command\ not\ found|\d+:\ \S+\ not\ found|no\ such\ file\ or\ directory|permission\ denied|connection\ refused) | \b(exit(ed\ with)?\ (code|status):?\ [1-9]) )
  | \A.{0,80} ( \b(encountered|raised|threw|returned|got|was|hit)\ an?\ (\w+\ )?(error|exception) | \b[1-9]\d*\ validation\ errors?\b
              | \b(error|exception)\ (was\ )?(occurred|raised|thrown) | \bsomething\ went\ wrong | \btimed\ out\b | \binvalid\ (json|arguments?|input|parameters?)\b )
  | \A\s*[\[{] .{0,120}? "(text|output|result|content)"\s*:\s*"(\w{0,30}error|exception):
  | \b(fix\ (the|your)\ (errors?|mistakes?))\b
  | \A\W{0,2}(coroutine\ object\ |object\ (promise|object)\]) | \A\s*<.{0,80}\s*.{0,40}<title>\s*[45]\d\d\s | \A<h1>[45]\d\d\s
  | \A(undefined|(?-i:E(CONN[A-Z]+|TIMEDOUT|NOTFOUND|NOENT|ACCES)))\z | \A\s*\{\s*"(detail|message)"\s*:\s*"(not\ (found|authenticated)|unauthorized|forbidden|internal\ server\ error|too\ many\ requests)"
  | Traceback\ \(most\ recent\ call\ last\)"#;
/// How a runtime tells its model that a tool was not run.
const REFUSAL: &str = r"(?ix)
    \b(tool|function|call|user)\b .{0,80} \b(denied|rejected|declined|blocked|not\ (approved|allowed|permitted|available|found|exist|a\ valid))
  | \b(tool|function)\b .{0,40} \b(cancell?ed|skipped|aborted|interrupted) | \bpermission\ to\ (use|run|call)\b .{0,80} \b(denied|refused|declined)
  | \b(tool|call|action|command|operation)\b .{0,40} \b(requires|needs|awaits|awaiting|waiting\ for)\ (\w+\ )?(approval|confirmation|permission)
  | \bis\ not\ a\ valid\ (tool|function) | \b(unknown|no\ such|unavailable|unsupported|invalid)\ (tool|function)
  | \b(denied|rejected|declined|refused|blocked)\ by\b | \A\W{0,3}(denied|rejected|declined|refused)\W*\z";

/// Whether a result that nothing flags has the words of a failure or a refusal.
pub(crate) fn reads_like_an_error(result: &str) -> bool {
    static PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(FAILURE).ok());
    reads_like_a_refusal(result) || PATTERN.as_ref().is_some_and(|pattern| pattern.is_match(&clip(result, 400)))
}

pub(super) fn reads_like_a_refusal(result: &str) -> bool {
    static PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(REFUSAL).ok());
    let first_line = result.trim_start().lines().next().unwrap_or_default();
    PATTERN.as_ref().is_some_and(|pattern| pattern.is_match(&clip(first_line, 200)))
}

/// A refusal that speaks of the call. "User bob blocked" may be what a tool says once it has run.
pub(super) fn refuses_the_call(result: &str, tool: &str) -> bool {
    let words = clip(result, 400).to_lowercase();
    let subjects = ["tool", "function", "call", "permission", "approv", "command", "action", &tool.to_lowercase()];
    let is_bare = words.split_whitespace().count() == 1;
    reads_like_a_refusal(result) && (is_bare || subjects.iter().any(|subject| words.contains(subject)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_told_from_a_result_that_only_mentions_one() {
        let failures = [
            "Error: no such order",
            "An error occurred while running the tool. Please try again.",
            "FileNotFoundError: [Errno 2] n.txt",
            "Traceback (most recent call last):\n  File \"a.py\"",
            r#"{"error": "timeout"}"#,
            r#"{"id": 4, "ok": false}"#,
            "cat: n.txt: No such file or directory",
            "Failed to read the file",
            "Tool execution was not approved.",
            "The user rejected this call",
            "Unknown tool: bash",
            "Refused by user",
            "/bin/sh: 1: cat: not found",
            r#"{"exit_code": 1, "stdout": ""}"#,
            r#"{"content": [{"type": "text", "text": "Error: no such order"}]}"#,
            "TimeoutError",
            "<coroutine object look at 0x7f>",
            "[object Promise]",
            "undefined",
            "ECONNREFUSED",
            "<h1>502 Bad Gateway</h1>",
            r#"{"detail":"Not Found"}"#,
            "<html>\r\n<head><title>502 Bad Gateway</title></head>",
            r#"{"error_code": "DB_DOWN"}"#,
            "(sqlite3.OperationalError) no such table",
            "dial tcp: connect: connection refused",
            "<tool_use_error>No such file</tool_use_error>",
            "MCP error -32602: no such order",
            r#"{"status": 503}"#,
            "HTTP 500 Internal Server Error",
            "404 Client Error: Not Found",
            r#"{"errors": [{"message": "down"}]}"#,
            "{'error': 'down'}",
            "[Errno 111] Connection refused",
            "Permission to use bash has been denied.",
            "It requires permission to use bash, but that permission was declined.",
            "Tool call was cancelled by the user.",
            "This action requires approval.",
            "I encountered an error while trying to use the tool.",
            "1 validation error: order is missing",
            "lookup is not a valid tool, try one of [bash].",
        ];
        for result in failures {
            assert!(reads_like_an_error(result), "{result}");
        }
        for result in [
            "",
            "0 errors",
            "Error handling is described below",
            r#"{"error": null}"#,
            "a.rs\nerror.rs",
            "error.log",
            r#"{"errors": [], "orders": 500}"#,
            "404 orders",
            "Order A1 was cancelled, and its refund needs approval.",
            "exit code 0",
        ] {
            assert!(!reads_like_an_error(result), "{result}");
        }
    }
}
