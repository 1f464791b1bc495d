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
        ("| Severity | What |\n|---|---|\n| ERROR | a leak |\n| INFO | 0 |", "E"),
        ("```markdown\n- ERROR: a leak\n```", "E"),
        ("```\n- [HIGH] a leak\n- High load is fine\n```", "O"),
        ("- ERROR: 内存泄漏", "E"),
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
        "- No CRITICAL issues found",
        "- CRITICAL: 0\n- ERROR: none found\n- WARN: 2",
        "- 0 critical, 0 errors, 0 warnings",
        "- Error handling is sound\n- error.rs is tidy\n- ERROR_CODE is used\n## Error handling\n- fine",
        "The log has:\n```\n- ERROR: from the log\n```",
        "## CRITICAL\nNo issues found.",
        r#"{"findings": []}"#,
    ];
    for reply in replies {
        assert_eq!(letters(reply), "", "{reply}");
    }
}

#[test]
fn what_cannot_be_counted_is_not_none() {
    for reply in [
        " \n",
        r#"{"findings": [{"severity": "CRIT"#,
        r#"{"findings": null}"#,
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
