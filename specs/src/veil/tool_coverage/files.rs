use veil_spec::prelude::*;

use crate::veil::support::{long_text, read, task_calling, task_calling_each};

/// `read_file` gives the whole file, and a missing one is an error.
#[veil_spec(group = "tool-coverage", level = 5, needs = ["veil", "workspace", "own-loop"])]
async fn read_file_gives_the_content() -> Outcome {
    let word = marker("FILE");
    let content = format!("The code word is {word}.\n{}\n", long_text("NOTES"));
    write_file("deep/er/notes.txt", &content).await?;

    task_calling_each("task-runner", [read("missing.txt"), read("deep/er/notes.txt")])
        .expect_tool(tool("read_file").arg("file_path", "missing.txt").fails())
        .expect_tool(tool("read_file").arg("file_path", "deep/er/notes.txt").succeeds().result(contains(&content)))
        .expect_reply(contains(&word))
        .expect_changed_files([])
        .judge("The agent reports the content of notes.txt")
        .await?;
    Ok(())
}

/// `write_file` leaves exactly the given content, in a new file and over an old one.
#[veil_spec(group = "tool-coverage", level = 4, needs = ["veil", "workspace"])]
async fn write_file_writes_exactly() -> Outcome {
    let content = format!("  {}\n\n\"é\" \\n 日本語\t{}", marker("START"), marker("END"));
    let write = |path: &str, content: &str| ("write_file", json!({ "file_path": path, "content": content }));

    task_calling_each("task-runner", [write("new/folder/out.txt", &content), write("files/sample.txt", "short\n")])
        .expect_tool(tool("write_file").succeeds().times(2))
        .expect_file("new/folder/out.txt", &content)
        .expect_file("files/sample.txt", "short\n")
        .expect_changed_files(["new/folder/out.txt", "files/sample.txt"])
        .await?;
    Ok(())
}

/// `edit_file` replaces the old text literally, leaves the rest, and fails on text that is not there.
#[veil_spec(group = "tool-coverage", level = 4, needs = ["veil", "workspace"])]
async fn edit_file_changes_only_its_text() -> Outcome {
    let (before, after) = (long_text("BEFORE"), long_text("AFTER"));
    write_file("prices.txt", format!("{before}\ntea (large): $1.50\n{after}\n")).await?;
    let edit = |old: &str| {
        ("edit_file", json!({ "file_path": "prices.txt", "old_string": old, "new_string": "(huge): $2 $&" }))
    };

    task_calling_each("tool-tester", [edit("coffee"), edit("(large): $1.50")])
        .expect_tools_in_order([tool("edit_file").arg("old_string", "coffee").fails(), tool("edit_file").succeeds()])
        .expect_file("prices.txt", format!("{before}\ntea (huge): $2 $&\n{after}\n"))
        .expect_changed_files(["prices.txt"])
        .await?;
    Ok(())
}

/// `list_dir` gives all three names, and nothing from another folder.
#[veil_spec(group = "tool-coverage", level = 3, needs = ["veil", "tool:list_dir"])]
async fn list_dir_names_everything() -> Outcome {
    let all_three = all_of(["alpha.txt", "beta.txt", "gamma.js"].map(|name| once_in_order([name])));
    task_calling("task-runner", "list_dir", json!({ "path": "files/sample-dir" }))
        .expect_tool(
            tool("list_dir")
                .arg("path", "files/sample-dir")
                .succeeds()
                .result(all_three)
                .result(not(contains("sample.txt"))),
        )
        .await?;
    Ok(())
}

/// `glob` gives the `.txt` files below its path, and none of the `.js` files.
#[veil_spec(group = "tool-coverage", level = 3, needs = "veil")]
async fn glob_finds_only_matches() -> Outcome {
    let glob = |pattern: &str, path: &str| ("glob", json!({ "pattern": pattern, "path": path }));
    let text_files = || all_of([contains("alpha.txt"), contains("beta.txt"), not(contains("gamma.js"))]);

    task_calling_each("task-runner", [glob("*.txt", "files/sample-dir"), glob("**/*.txt", "files")])
        .expect_tool(
            tool("glob").arg("pattern", "*.txt").succeeds().result(text_files()).result(not(contains("sample.txt"))),
        )
        .expect_tool(
            tool("glob").arg("pattern", "**/*.txt").succeeds().result(text_files()).result(contains("sample.txt")),
        )
        .await?;
    Ok(())
}

/// `grep` gives every match below its path, with its file and its line, and no other line.
#[veil_spec(group = "tool-coverage", level = 3, needs = ["veil", "workspace", "own-loop"])]
async fn grep_gives_file_and_line() -> Outcome {
    let [first, second, outside] = ["FIRST", "SECOND", "OUTSIDE"].map(marker);
    write_file("files/deep/more.txt", format!("needle {first}\nhay\nhay\nhay\nneedle {second}\n")).await?;
    write_file("elsewhere.txt", format!("needle {outside}\n")).await?;
    let found = [
        r"grep-target\.txt\D+3\D+the needle is here".to_owned(),
        format!(r"more\.txt\D+1\D+{first}"),
        format!(r"more\.txt\D+5\D+{second}"),
    ];

    task_calling("task-runner", "grep", json!({ "pattern": "ne+dle", "path": "files" }))
        .expect_tool(tool("grep").arg("pattern", "ne+dle").succeeds().result(all_of(found.map(matches))))
        .expect_no_tool(tool("grep").result(contains("hay").or(contains(&outside))))
        .await?;
    Ok(())
}
