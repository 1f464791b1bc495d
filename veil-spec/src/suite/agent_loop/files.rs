//! The tools that read and change files.

use veil_spec::prelude::*;

use super::AWKWARD;
use crate::suite::{first_result_tells_of_failure, framed, result_tells_of_failure};

/// Every line of the file that was asked for reaches the model, and no other file does.
#[veil_spec(group = "loop", level = 3, needs = "tool:read_file")]
async fn read_gives_the_whole_file() -> Outcome {
    let (lines, other) = ([framed("top"), framed("middle"), framed("bottom")], marker("OTHER"));
    write_file("notes/wanted.txt", lines.join("\n")).await?;
    write_file("wanted.txt", &other).await?;
    let read = tool("read_file").arg("file_path", ends_with("notes/wanted.txt")).result(once_in_order(&lines));
    task()
        .prompt("Read notes/wanted.txt with your tool for reading files, and repeat its text.")
        .script([call("read_file", json!({ "file_path": "notes/wanted.txt" })), relay_tool_result()])
        .expect_tool(read.clone())
        .expect_result_sent(read)
        .expect_model_saw(not(contains(&other)))
        .expect_reply(once_in_order(&lines))
        .await?;
    Ok(())
}

/// A file that is not there is a failure that the model hears of, and the run goes on.
#[veil_spec(group = "loop", level = 3, needs = ["tap", "tool:read_file"])]
async fn missing_file_is_a_failure() -> Outcome {
    task()
        .prompt("Try to read absent.txt with your tool for reading files, then say only: Done.")
        .script([call("read_file", json!({ "file_path": "absent.txt" })), say("Done.")])
        .check("the result tells of the failure", 3, first_result_tells_of_failure)
        .expect_reply("Done.")
        .await?;
    Ok(())
}

/// A written file has exactly the given content. A second write replaces it, or fails and changes nothing.
#[veil_spec(group = "loop", level = 4, needs = ["script", "tool:write_file"])]
async fn write_is_exact() -> Outcome {
    let draft = format!("  {}\n\n", framed(&AWKWARD.repeat(3)));
    let content = format!("  {}\n\n", framed(AWKWARD));
    let write = |content: &str| call("write_file", json!({ "file_path": "out.txt", "content": content }));
    let run = task()
        .prompt("Write a draft to out.txt, then replace it.")
        .script([write(&draft), write(&content), say("Done.")])
        .expect_tool(tool("write_file").arg("content", draft.clone()).times(1))
        .expect_changed_files(["out.txt"])
        .await?;
    let may_be_refused = result_tells_of_failure(&run, 1).is_ok();
    file("out.txt").expect(if may_be_refused { equals(content).or(equals(draft)) } else { equals(content) }).await?;
    Ok(())
}

/// An edit replaces the old text, taken literally, and leaves the rest as it was.
#[veil_spec(group = "loop", level = 4, needs = ["tool:read_file", "tool:edit_file"])]
async fn edit_changes_only_its_text() -> Outcome {
    let (old, new) = ("price(a.b)", "cost[$1]");
    let before = format!("{}\n", framed(&format!("pricea-b\n  {old}\n")));
    write_file("code.txt", &before).await?;
    task()
        .prompt(format!("Read code.txt, then use your edit tool to replace `{old}` with `{new}`."))
        .script([
            call("read_file", json!({ "file_path": "code.txt" })),
            call("edit_file", json!({ "file_path": "code.txt", "old_string": old, "new_string": new })),
            say("Done."),
        ])
        .expect_tool("edit_file")
        .expect_file("code.txt", before.replace(old, new))
        .expect_changed_files(["code.txt"])
        .await?;
    Ok(())
}

/// An edit whose old text is absent fails, and changes nothing.
#[veil_spec(group = "loop", level = 4, needs = ["script", "tool:edit_file"])]
async fn edit_without_a_match_is_a_failure() -> Outcome {
    let before = framed("unrelated");
    write_file("code.txt", &before).await?;
    task()
        .prompt("Edit code.txt.")
        .script([
            call("edit_file", json!({ "file_path": "code.txt", "old_string": "absent", "new_string": "new" })),
            say("Done."),
        ])
        .check("the result tells of the failure", 3, first_result_tells_of_failure)
        .expect_file("code.txt", before)
        .await?;
    Ok(())
}
