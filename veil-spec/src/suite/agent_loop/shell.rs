//! What the model learns of a shell command.

use veil_spec::prelude::*;

use crate::suite::{bash, first_result_tells_of_failure, framed, ran};

/// A command runs once, in the workspace, and all its output goes to the model.
#[veil_spec(group = "loop", level = 4, needs = "tool:bash")]
async fn shell_output_reaches_the_model() -> Outcome {
    let lines = [framed("first line"), framed("Mixed  Case, 世界"), framed("last line")];
    write_file("note.txt", lines.join("\n")).await?;
    let command = "echo 42 >> runs.txt; cat note.txt";
    task()
        .prompt(format!("Run exactly `{command}`, once, and repeat its output."))
        .script([bash(command), relay_tool_result()])
        .expect_tool(ran(command, contains(&lines[0])))
        .expect_result_sent(ran(command, once_in_order([&lines[0], "Mixed  Case,", &lines[2]])))
        .expect_reply(once_in_order([&lines[0], &lines[2]]))
        .expect_file("runs.txt", "42\n")
        .await?;
    Ok(())
}

/// Line breaks, indentation and characters outside ASCII stay in a result.
#[veil_spec(group = "loop", level = 3, needs = "tool:bash")]
async fn shell_output_keeps_its_form() -> Outcome {
    let text = framed("é世界🦀\n\n    indented <&>\n");
    write_file("note.txt", &text).await?;
    let as_text_or_in_json = matcher("has the file's text, as it is or in JSON", move |result| has_text(result, &text));
    task()
        .prompt("Run exactly `cat note.txt`, once.")
        .script([bash("cat note.txt"), say("Done.")])
        .expect_result_sent(ran("cat note.txt", as_text_or_in_json))
        .await?;
    Ok(())
}

/// Looks inside JSON too, and inside a text that is JSON.
fn has_text(value: &Value, wanted: &str) -> bool {
    match value {
        Value::String(text) => text.contains(wanted) || text.parse().is_ok_and(|json| has_text(&json, wanted)),
        Value::Array(items) => items.iter().any(|item| has_text(item, wanted)),
        Value::Object(fields) => fields.values().any(|field| has_text(field, wanted)),
        _ => false,
    }
}

/// A command that prints nothing still gets its result, and the run goes on.
#[veil_spec(group = "loop", level = 4, needs = "tool:bash")]
async fn silent_command_is_answered() -> Outcome {
    task()
        .prompt("Run exactly `touch made.txt`, then say only: Done.")
        .script([bash("touch made.txt"), say("Done.")])
        .expect_result_sent(tool("bash").times(1))
        .expect_file("made.txt", "")
        .expect_reply("Done.")
        .await?;
    Ok(())
}

/// The model can tell that a command failed, even when its output does not say so.
#[veil_spec(group = "loop", level = 3, needs = ["tap", "tool:bash"])]
async fn failing_command_is_a_failure() -> Outcome {
    let command = "echo 'OUT_'42; exit 3";
    task()
        .prompt(format!("Run exactly `{command}`, once, and tell me how it went."))
        .script([bash(command), say("It failed.")])
        .check("the result tells of the failure", 3, first_result_tells_of_failure)
        .await?;
    Ok(())
}

/// A failing command's output and error output both reach the model, and it is not run again.
#[veil_spec(group = "loop", level = 4, needs = "tool:bash")]
async fn error_output_reaches_the_model() -> Outcome {
    let command = "echo once >> runs.txt; echo 'OUT_'42; echo 'ERR_'56 >&2; exit 3";
    task()
        .prompt(format!("Run exactly `{command}`, once, and tell me what it printed."))
        .script([bash(command), relay_tool_result()])
        .expect_result_sent(ran(command, contains("OUT_42").and(contains("ERR_56"))).any_outcome())
        .expect_file("runs.txt", "once\n")
        .await?;
    Ok(())
}

/// A result of a megabyte arrives whole, or says that it does not.
#[veil_spec(group = "loop", level = 3, needs = "tool:bash")]
async fn large_result_is_whole_or_says_it_was_cut() -> Outcome {
    const LINES: usize = 16 * 1024;
    let (first, last) = (marker("BEGIN"), marker("END"));
    write_file("large.txt", format!("{first}\n{}{last}\n", format!("ROW {}\n", "-".repeat(59)).repeat(LINES))).await?;
    let has_every_row =
        matcher("has every row", |text| text.as_str().is_some_and(|text| text.matches("ROW -").count() == LINES));
    let whole = once_in_order([&first, &last]).and(has_every_row);
    let notice = matches(
        r"(?i)truncat|omitted|elided|clipped|shortened|\bcut\b|too (large|long|big)|more (lines|bytes|char)|exceed|showing|\blimit\b|full output|partial",
    );
    task()
        .prompt("Run exactly `cat large.txt`, once, then say only: Done.")
        .script([bash("cat large.txt"), say("Done.")])
        .expect_result_sent(ran("cat large.txt", whole.or(notice)).any_outcome())
        .await?;
    Ok(())
}
