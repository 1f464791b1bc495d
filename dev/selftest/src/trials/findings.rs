//! The checks on a reply's findings and structure: all of them holding, and each one failing.

use veil_spec::prelude::*;

#[track_caller]
fn review() -> Step<kind::Chat> {
    let findings = json!({ "findings": [{ "severity": "WARN", "description": "slow loop", "confidence": 0.8 }] });
    chat().prompt("Review.").script([say(format!("## Summary\n```json\n{findings}\n```"))])
}

/// passed: level 2
#[veil_spec(group = "wrong", level = 2)]
async fn findings_as_expected() -> Outcome {
    review()
        .expect_findings(1)
        .expect_severity(["WARN"])
        .expect_no_severity(["ERROR"])
        .expect_confidence(0.8)
        .expect_findings_text(contains("slow"))
        .expect_section("Summary")
        .expect_json_schema(json!({ "required": ["findings"] }))
        .await?;
    Ok(())
}

/// failed: slow loop
#[veil_spec(group = "wrong", level = 2)]
async fn findings_counted() -> Outcome {
    review().expect_findings(2).await?;
    Ok(())
}

/// failed: WARN
#[veil_spec(group = "wrong", level = 2)]
async fn severity() -> Outcome {
    review().expect_severity(["ERROR"]).await?;
    Ok(())
}

/// failed: slow loop
#[veil_spec(group = "wrong", level = 2)]
async fn no_severity() -> Outcome {
    review().expect_no_severity(["WARN"]).await?;
    Ok(())
}

/// failed: 0.8
#[veil_spec(group = "wrong", level = 2)]
async fn confidence() -> Outcome {
    review().expect_confidence(0.9).await?;
    Ok(())
}

/// failed: slow loop
#[veil_spec(group = "wrong", level = 2)]
async fn findings_text() -> Outcome {
    review().expect_findings_text(contains("Summary")).await?;
    Ok(())
}

/// failed: received: "Summary"
#[veil_spec(group = "wrong", level = 2)]
async fn section() -> Outcome {
    review().expect_section("Risks").await?;
    Ok(())
}

/// failed: is a required property
#[veil_spec(group = "wrong", level = 2)]
async fn json_schema() -> Outcome {
    review().expect_json_schema(json!({ "required": ["risks"] })).await?;
    Ok(())
}

/// error: the schema cannot be used
#[veil_spec(group = "wrong", level = 2)]
async fn broken_schema() -> Outcome {
    review().expect_json_schema(json!({ "type": 5 })).await?;
    Ok(())
}
