use proptest::prelude::*;

use super::*;

/// The first letter of each finding's severity.
fn letters(reply: &str) -> String {
    read(reply).unwrap().iter().map(|finding| finding.severity.to_string().remove(0)).collect()
}

#[test]
fn findings_are_read_however_they_are_dressed() {
    let replies = [
        ("- CRITICAL: a leak\n* [warn] slow\n1. **Error** - a typo\n+ 🔴 INFO unused import", "CWEI"),
        ("### 1. [ERROR] A leak\n- Severity: ERROR\n- Fix: close it\n### WARNING: slow", "EW"),
        ("## Critical issues (2)\n- a leak\n  - in detail\n- a race\n## WARN (0)\nNone.\n## Summary\n- fine", "CC"),
        ("**CRITICAL**\nThe key is in the code.\n\n**INFO**\nNone found.", "C"),
        ("### A leak\n**Severity:** Critical\n### A race\n- Severity: warn", "CW"),
        ("- Severity: ERROR\n  A leak\n- Severity: ERROR\n  A race", "EE"),
        ("CRITICAL: no input validation", "C"),
        ("CRITICAL: no issues in auth except a leak\nERROR: No errors are logged", "CE"),
        ("CRITICAL:\n- None\nWARN:\n- a leak\n- a race\nERROR: []\nINFO:\nA long name.", "WWI"),
        ("- CRITICAL (confidence: 0.9)\n  A leak", "C"),
        (r#"{"status": "error", "findings": [{"severity": "ERROR"}]}"#, "E"),
        ("| Severity | What |\n|---|---|\n| ERROR | a leak |\n| INFO | 0 |", "E"),
        ("```markdown\n- ERROR: a leak\n```", "E"),
        ("```\n- [HIGH] a leak\n- High load is fine\n```", "O"),
        (r#"{"findings": [{"severity": "INFO", "level": "CRITICAL"}, {"severity": "HIGH", "level": "info"}]}"#, "CO"),
        ("- ERROR: 内存泄漏", "E"),
        ("| Where | Level | What |\n|---|---|---|\n| a.rs | Critical | a leak |\n| b.rs | 🟡 **WARN** | slow |", "CW"),
        ("### 1. No input check (CRITICAL)\n- It is **CRITICAL** here\n### 2. Slow [warn]", "CW"),
        ("- a.rs:4 [ERROR] a leak\n- A race - Severity: critical\n- A typo — INFO", "ECI"),
        ("- It returns 0 (CRITICAL)\n- It may be None [ERROR]", "CE"),
        ("- **Medium**: a leak\n- A race (high severity)", "OO"),
        (r#"{"summary": {"findings": 2}, "findings": [{"Severity": "warning"}, {"severity": "HIGH"}]}"#, "WO"),
        ("Here:\n```json\n{\"findings\": [\"ERROR: a leak\"]}\n```\n- INFO: not counted", "E"),
    ];
    for (reply, wanted) in replies {
        assert_eq!(letters(reply), wanted, "{reply}");
    }
}

#[test]
fn talk_of_severities_is_no_finding() {
    let replies = [
        "There are no CRITICAL issues.",
        "CRITICAL: not found",
        "CRITICAL: No security vulnerabilities were detected.\nERROR: There are no issues in users.py",
        "CRITICAL: None identified in the reviewed code.",
        "## CRITICAL\n- No issues identified in this category",
        "CRITICAL: -\n- **WARN:** —",
        "- No CRITICAL issues found",
        "- CRITICAL: 0\n- ERROR: none found\n- WARN: 2",
        "- 0 critical, 0 errors, 0 warnings",
        "- Error handling is sound\n- error.rs is tidy\n- ERROR_CODE is used\n## Error handling\n- fine",
        "The log has:\n```\n- ERROR: from the log\n```",
        "## CRITICAL\nNo issues found.",
        "CRITICAL: none found in this file.",
        "API error handling is sound.",
        "CRITICAL issues were not found.",
        r#"{"message":"All is well."}"#,
        "CRITICAL: none found (confidence: 0.9)",
        r#"{"error": null, "findings": []}"#,
        "It mends this:\n```\nTraceback (most recent call last):\n```",
        "## Critical\nNothing to flag here.\n## Warnings\nLooks good to me.",
        "Legend:\n- CRITICAL: must fix\n- WARN: should fix\n\nNo issues found.",
        r#"{"findings": []}"#,
    ];
    for reply in replies {
        assert_eq!(letters(reply), "", "{reply}");
    }
}

#[test]
fn a_severity_outside_the_findings_is_a_stray_unless_it_is_denied() {
    let stray = |reply| strays(reply, &read(reply).unwrap()).first().map(|stray| stray.severity);
    let unread = [
        ("I found one CRITICAL problem in the login.", Severity::Critical),
        ("The query has a critical flaw.", Severity::Critical),
        (r#""INFO: style\nCRITICAL: injection""#, Severity::Critical),
        (r#"{"answer": "Review done\nCRITICAL: injection"}"#, Severity::Critical),
        ("INFO: style\nThe injection in a.py:3 is critical.", Severity::Critical),
        ("INFO: style<br>CRITICAL: injection", Severity::Critical),
        ("- INFO: a name\n\n## Also\nThe leak is critical.", Severity::Critical),
        ("Results:\n```yaml\n- what: a leak\n  severity: error\n```", Severity::Error),
        ("<issue severity=\"high\">a leak</issue>", Severity::Other),
        ("There is a medium-severity race.", Severity::Other),
        ("a.rs:4:1: error: a leak", Severity::Error),
        ("Found 2 warnings in all.", Severity::Warn),
        ("Here:\n```\n- ERROR: a leak\n```", Severity::Error),
        ("- P0: a leak", Severity::Other),
        ("It has no tests. Fix the leak, critical or otherwise.", Severity::Critical),
        ("🔴 A leak in the login", Severity::Other),
        (r#"{"vulnerabilities": [{"what": "a leak"}]}"#, Severity::Other),
        ("<li><b>High</b>: a leak</li>", Severity::Other),
        ("{\"findings\": [{\"severity\": \"INFO\"}]}\n\nAlso, CRITICAL: a leak", Severity::Critical),
        ("ERROR: a leak; ERROR: a race", Severity::Error),
        ("- INFO: a name\n  Also there is a CRITICAL leak.", Severity::Critical),
        ("There is one \x1b[31mERROR\x1b[0m here", Severity::Error),
        ("A leak (CVSS 9.8)", Severity::Other),
        ("findings:\n  - title: a leak", Severity::Other),
        ("{'Findings': [{'title': 'a leak'}]}", Severity::Other),
        (r#"[{"message": "a leak"}]"#, Severity::Other),
        (r#"{"findings": [{"severity": "INFO", "related": [{"severity": "ERROR"}]}]}"#, Severity::Error),
        ("<finding><title>a leak</title></finding>", Severity::Other),
        ("file,severity\na.rs,high", Severity::Other),
        ("::error file=a.py,line=3::A leak", Severity::Other),
        ("Risk: High", Severity::Other),
        (r#"{"summary": "One CRITICAL leak", "findings": [{"severity": "INFO"}]}"#, Severity::Critical),
        ("a.rs,critical,a leak", Severity::Critical),
        ("CRITICAL: 0, WARN: 2", Severity::Warn),
        (r#"{"findings": [], "issues": [{"level": "critical"}]}"#, Severity::Critical),
    ];
    for (reply, severity) in unread {
        assert_eq!(stray(reply), Some(severity), "{reply}");
    }
    let clear = [
        "There are no CRITICAL or ERROR issues, and nothing critical elsewhere.",
        "I did not find any **CRITICAL** issues. The critical path is fast, and error handling is of high quality.",
        "No CRITICAL, ERROR or WARN findings in this security-critical code. None of them are critical.",
        "It returns (error) values.",
        "**CRITICAL:** no vulnerabilities were detected",
        "🔴 Blockers: none\n🟡 No concerns",
        r#"{"issues": [ ], "files": ["a.rs"]}"#,
        "There are no security issues (critical or otherwise).",
        "I looked for CRITICAL and ERROR issues. CRITICAL issues were not found.",
        "| Severity | Count |\n|---|---|\n| CRITICAL | 0 |\n\n## ERROR\nNone.\n\n0 critical, 0 warnings",
        "It logs `ERROR` lines:\n```\nERROR from the log\n```",
        "One CRITICAL issue:\n- CRITICAL: a leak, which is worse than an ERROR",
        r#"{"findings": [], "summary": {"critical": 0}, "error": null}"#,
    ];
    for reply in clear {
        assert_eq!(stray(reply), None, "{reply}");
    }
    assert_eq!(stray("### WARN: slow\nSpeed is critical here.\n### INFO: a name"), None);
    assert_eq!(clear.map(letters).concat(), "C");
}

#[test]
fn what_cannot_be_counted_is_not_none() {
    for reply in [
        " \n",
        r#"{"findings": [{"severity": "CRIT"#,
        r#"{"findings": null}"#,
        "Error: rate limit exceeded",
        "Error: Reached max turns (5)",
        "ERROR: 429 Too Many Requests",
        "API Error: 500 Internal Server Error",
        "[ERROR] API Error: 529 overloaded",
        "HTTP Error 500: Internal Server Error",
        "Error code: 500 - {}",
        "503 UNAVAILABLE. {'error': {'code': 503}}",
        "500 Server Error: Internal Server Error for url: /v1",
        "Connection error.",
        "ERROR: Connection error while calling the model",
        "ERROR:root:Connection refused",
        "undefined",
        r#"{"detail":"Internal Server Error"}"#,
        r#"{"message":"Too Many Requests"}"#,
        "<html>\n<head><title>502 Bad Gateway</title></head>\n</html>",
        "no healthy upstream",
        "<urlopen error [Errno 111] Connection refused>",
        "An error occurred: Connection error.",
        r#"{"findings":[],"error":"model timed out"}"#,
        r#"{"status":"error","findings":[]}"#,
        "openai.APITimeoutError: Request timed out.",
        r#"{"error":{"message":"overloaded"}}"#,
        r#"{"type":"error","error":{}}"#,
        "Reviewing.\nTraceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 1",
        "TypeError: x is not a function\n    at main (a.js:1:1)",
        "thread 'main' panicked at src/main.rs:2:5:\noops",
        r#"{"findings": [{}]}"#,
        r#"{"findings": 3}"#,
        r#"[{"severity": "ERROR"}]"#,
    ] {
        assert!(read(reply).is_err(), "{reply}");
    }
}

#[test]
fn a_confidence_belongs_to_its_own_finding() {
    let reply = "- ERROR: a\n  **Confidence:** 85%\n- WARN: b\n- INFO: c (0.5 confidence)\n- INFO: d\n\nConfidence: 1";
    let stated: Vec<_> = read(reply).unwrap().iter().map(|finding| finding.confidence).collect();
    assert_eq!(stated, [Some(0.85), None, Some(0.5), None]);
    for stated in ["1 out of 5", "1 (of 5)", "1 (out of 5)"] {
        assert_eq!(read(&format!("- ERROR: a, confidence: {stated}")).unwrap()[0].confidence, Some(0.2));
    }
}

#[test]
fn findings_count_again_after_a_legend() {
    assert_eq!(letters("## Legend\n\n- CRITICAL: must fix\n\n- WARN: slow"), "W");
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn any_text_gives_at_most_a_finding_a_line(reply in r"(CRITICAL|warn|- |## |```|\*\*|\n|: |é|🔴|none| |\|){1,20}") {
        prop_assert!(read(&reply).unwrap_or_default().len() <= reply.lines().count());
    }

    #[test]
    fn each_listed_finding_is_counted(
        items in prop::collection::vec((r"(-|\*|1\.|###) (\*\*|\[)?", "CRITICAL|ERROR|WARN|INFO", "x[a-zé ]{0,20}"), 1..6),
    ) {
        let reply: String = items.iter().map(|(marker, label, text)| format!("{marker}{label}: {text}\n")).collect();
        prop_assert_eq!(letters(&reply), items.iter().map(|(_, label, _)| &label[..1]).collect::<String>());
    }
}
