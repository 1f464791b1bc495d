//! Whether a reply with no finding means that there is none. No list has every wording of an error or a flaw, so a
//! reply that has any word of trouble must also say that all is clear.

use std::sync::LazyLock;

use regex::Regex;

const TROUBLE: &str = r"(?ix)
      (error|exception)s?\b | fail | fatal | crash | panic | abort | killed | \bfault | \berr\b | errno | (?-i:\bE[A-Z]{4,}\b)
    | time[sd]?.?out | deadline | exceed | exhaust | overload | \blimit | quota | credit | billing | too\ (many|long|large)
    | unable | cannot | \bcan.?t\b | could\ ?n.t | \A\W*(no|nothing)\b | sorry | apolog | unfortunately
    | (\bnot|n.t)\ (safe|secure|found|able|available|provided|exist|have|see|get|work|respond|run)\b
    | unavailable | unreachable | unauthori | unknown | unexpected | unsupported | undefined | invalid | missing | expired
    | denied | refus | reject | forbidden | blocked | declin | cancel | interrupt | stopped | skip | reset | closed | \bdown\b
    | retry | again | later | wrong | problems?\b | \bissue | please | usage: | \b[45]\d\d\b | \bexit
    | \bbugs?\b | vulnerab | inject | \bleak | flaw | insecure | unsafe | danger | \brisk | broken | overflow | hard.?coded | \brace\b";

/// No all-clear makes up for these: an agent that could not look has found nothing, and a "but" takes it back.
const OUTWEIGHS: &str = r#"(?ix)
      \b(could\ ?n.t|unable\ to|failed\ to|cannot|can.t)\ (open|read|access|load|fetch|review|complete|reach|analy[sz]e)\ (the|this|that|your|it)\b
    | \b(however|but|except)\b [^.]{0,60} \b(has|is|contains)\ (an?\ (\w+\ )?)?(injection|vulnerab|leak|hard.?coded|insecure|unsafe)
    | "(success|ok)"\s*:\s*false | "status"\s*:\s*"(fail|time|abort|cancel)"#;

const ALL_CLEAR: &str = r#"(?ix)
      \b(no|zero|0|any|without|free\ of)\b ([\ ,/*`-]+\w+){0,5}? [\ *`]+
        (findings?|issues?|problems?|concerns?|bugs?|flaws?|defects?|vulnerabilit\w+|risks?|blockers?|violations?|warnings|errors|critical
        |comments|suggestions|changes\ (are\ )?(needed|required))\b
    | \b(findings?|issues?|problems?|vulnerabilities|critical|errors|warnings)\b [\W_]{1,8} (none|0|nothing|no)\b
    | \b(findings|issues|problems|vulnerabilities)\W{0,3}:\s*\[\s*\] | \b(issues|findings|problems)\ were\ not\ found
    | \b(nothing|anything)\ (\w+\ ){0,2}(to\ (report|flag|fix|change|add)|wrong|critical|of\ (note|concern)|found|concerning)
    | \bnone\ (was\ |were\ )?(found|detected|identified) | \bfound\ (none|nothing)\b
    | \b(looks?|seems?|is|are|all)\ (\w+ly\ )?(good|fine|clean|clear|sound|safe|secure|correct|solid|well|ok|okay)\b | \blgtm\b
    | (?m:^|verdict)\W*approved?\b"#;

/// The line that tells of trouble, in a reply with no finding that does not say that there is none.
pub(crate) fn unlisted_trouble(reply: &str) -> Option<&str> {
    static PATTERNS: LazyLock<[Option<Regex>; 3]> =
        LazyLock::new(|| [TROUBLE, OUTWEIGHS, ALL_CLEAR].map(|pattern| Regex::new(pattern).ok()));
    let [Some(trouble), Some(outweighs), Some(all_clear)] = &*PATTERNS else { return None };
    let line_with = |words: &Regex| reply.lines().find(|line| words.is_match(line));
    line_with(outweighs).or_else(|| line_with(trouble).filter(|_| !all_clear.is_match(reply)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn word_of_trouble_needs_an_all_clear() {
        let unclear = [
            "Sorry, I can't open that file.",
            "Agent stopped due to iteration limit or time limit.",
            "Your credit balance is too low",
            "read ECONNRESET",
            "context deadline exceeded",
            "Reviewing a.py\nThe model call failed after 3 tries",
            "No files were provided.",
            "Line 3 has an SQL injection.",
            "The code is not safe.",
            "No issues found.\n\nHowever, line 3 has an SQL injection.",
            "Looks good, but the password is hard-coded.",
            r#"{"findings": [], "summary": "Could not read the file"}"#,
            r#"{"findings": [], "success": false}"#,
        ];
        for reply in unclear {
            assert!(unlisted_trouble(reply).is_some(), "{reply}");
        }
        let clear = [
            "No issues found.",
            "No issues found. The query is long, but it has no injection.",
            "I could not find any security problems.",
            "Error handling is sound.",
            "Nothing to report; it does not leak.",
            "## Findings\nNone.\n\nIt rejects invalid input.",
            "- CRITICAL: 0\n- ERROR: 0",
            r#"{"error": null, "findings": []}"#,
            "The query takes parameters, and does not join strings.",
            "It mends the timeout.\n\n**Verdict: Approve**",
            "No actionable comments were generated.",
            "Keine Probleme gefunden.",
        ];
        for reply in clear {
            assert_eq!(unlisted_trouble(reply), None, "{reply}");
        }
    }
}
