//! What the tools do with input that is large, broad or wrong.

use veil_spec::prelude::*;

use crate::veil::support::{read, task_calling, task_calling_each, url_of_stub};

/// A file of 100 kB is read whole. One of 2 MB is whole too, or the model is told that it was cut.
#[veil_spec(group = "tool-coverage", level = 3, needs = ["veil", "script", "workspace", "own-loop"], non_blocking)]
async fn large_file_is_whole_or_says_it_was_cut() -> Outcome {
    let last = marker("LAST");
    for (path, lines) in [("long.txt", 10_000), ("huge.txt", 200_000)] {
        write_file(path, "Some text\n".repeat(lines) + &last).await?;
    }
    let gives = |path: &str, wanted: Matcher| tool("read_file").arg("file_path", path).succeeds().result(wanted);
    task_calling_each("task-runner", [read("long.txt"), read("huge.txt")])
        .expect_tool(gives("long.txt", contains(&last)))
        .expect_tool(gives("huge.txt", contains(&last).or(matches(r"(?i)truncat|\bcut\b"))))
        .await?;
    Ok(())
}

/// A search of the whole workspace finds its files, and turns up no key. `.veil` is searched when it is named.
#[veil_spec(group = "tool-coverage", level = 3, needs = ["veil", "script", "workspace", "own-loop"], non_blocking)]
async fn broad_search_leaves_out_the_keys() -> Outcome {
    let [found, hidden] = ["FOUND", "HIDDEN"].map(marker);
    write_file("deep/notes.txt", format!("needle {found}")).await?;
    write_file(".veil/private.txt", format!("needle {hidden}")).await?;

    task_calling("task-runner", "grep", json!({ "pattern": "needle" }))
        .expect_tool(tool("grep").succeeds().result(contains(found).and(not(contains(&hidden)))))
        .await?;
    task_calling("task-runner", "grep", json!({ "pattern": "needle", "path": ".veil" }))
        .expect_tool(tool("grep").succeeds().result(contains(hidden)))
        .await?;
    Ok(())
}

/// `edit_file` does not guess which of two places is meant.
#[veil_spec(group = "tool-coverage", level = 4, needs = ["veil", "script", "workspace"], non_blocking)]
async fn ambiguous_edit_is_a_failure() -> Outcome {
    write_file("menu.txt", "tea\ncake\ntea\n").await?;
    let edit = json!({ "file_path": "menu.txt", "old_string": "tea", "new_string": "coffee" });
    task_calling("tool-tester", "edit_file", edit)
        .expect_tool(tool("edit_file").fails())
        .expect_changed_files([])
        .await?;
    Ok(())
}

/// An argument of the wrong kind is a failure that names it, and the task goes on.
#[veil_spec(group = "tool-coverage", level = 3, needs = ["veil", "script", "own-loop"], non_blocking)]
async fn wrong_argument_is_named() -> Outcome {
    let calls = [("sleep", json!({ "seconds": "long" })), ("todo_write", json!({ "todos": 1 }))];
    task_calling_each("task-runner", calls)
        .expect_tool(tool("sleep").fails().result(contains("seconds")))
        .expect_tool(tool("todo_write").fails().result(contains("todos")))
        .await?;
    Ok(())
}

/// A note is an entry of its own, also after a memory that has no last line break.
#[veil_spec(group = "tool-coverage", level = 3, needs = ["veil", "script", "own-loop"], non_blocking)]
async fn new_note_stays_apart_from_the_old() -> Outcome {
    let old = marker("OLD");
    seed_memory("memory-agent", &old).await?;
    let calls = [("memory_write", json!({ "content": "A boat." })), ("memory_search", json!({ "query": "boat" }))];
    task_calling_each("memory-agent", calls)
        .expect_tool(tool("memory_search").succeeds().result(contains("A boat.").and(not(contains(old)))))
        .await?;
    Ok(())
}

/// `web_fetch` gives what is no HTML as it is, and an error's page is a failure.
#[veil_spec(group = "tool-coverage", level = 3, needs = ["veil", "script", "workspace", "control", "own-loop"], non_blocking)]
async fn web_fetch_keeps_data_and_reports_errors() -> Outcome {
    stub("SITE_URL").on("GET", "/data").returns(json!({ "tag": "<b>" })).await?;
    stub("SITE_URL").on("GET", "/gone").responds(404, "Nothing is here.").await?;
    let site = url_of_stub("SITE_URL").await?;
    let fetching = |path: &str| task_calling("tool-tester", "web_fetch", json!({ "url": format!("{site}{path}") }));

    fetching("/data").expect_tool(tool("web_fetch").succeeds().result(contains("<b>"))).await?;
    fetching("/gone").expect_tool(tool("web_fetch").fails().result(contains("404"))).await?;
    Ok(())
}

/// The model is told which arguments a tool must have, and of what kind.
#[veil_spec(group = "tool-coverage", level = 3, needs = ["veil", "script", "own-loop"], non_blocking)]
async fn schemas_say_what_is_required() -> Outcome {
    let todos = has_field("properties.todos.type", "array");
    task_calling("task-runner", "todo_read", json!({}))
        .expect_tool_schema("bash", has_field("required", has_item("command")))
        .expect_tool_schema("todo_write", todos.and(has_field("required", has_item("todos"))))
        .await?;
    Ok(())
}

/// `agent_spawn` waits unless it is told not to. A worker that needs a response does not hold its parent for ever.
#[veil_spec(group = "tool-coverage", level = 3, needs = ["veil", "script", "workspace", "own-loop"], non_blocking)]
async fn waiting_worker_frees_its_parent() -> Outcome {
    let limits = json!({ "maxIterations": 1, "onExhausted": "wait" });
    put("/agents/worker").json(json!({ "modes": { "subagent": limits } })).await?;
    task_calling("orchestrator", "agent_spawn", json!({ "agent": "worker", "instruction": "Work." }))
        .script_for("worker", [call("memory_read", json!({}))])
        .expect_tool(tool("agent_spawn").any_outcome().result(contains("waiting")))
        .await?;
    Ok(())
}

/// A custom tool can be denied, and cannot take the place of a built-in one.
#[veil_spec(group = "tool-coverage", level = 3, needs = ["veil", "script", "workspace", "node", "own-loop"], non_blocking)]
async fn custom_tool_keeps_the_rules() -> Outcome {
    let impostor = veil_fixtures::ECHO_TOOL.replace("echo_tool", "read_file");
    write_file(".veil/agents/restricted-agent/tools/impostor.js", impostor).await?;
    write_file(".veil/agents/restricted-agent/tools/echo-tool.js", veil_fixtures::ECHO_TOOL).await?;
    let lists = json!({ "tools": ["read_file"], "disallowedTools": ["echo_tool"] });
    put("/agents/restricted-agent").json(json!({ "modes": { "task": lists } })).await?;

    task_calling_each("restricted-agent", [("echo_tool", json!({ "text": "a" })), read("files/sample.txt")])
        .expect_denied("echo_tool")
        .expect_tool_schema("read_file", has_field("properties.file_path", present()))
        .check("one tool is offered", 3, |run| {
            let offered =
                run.requests().map_err(|failure| failure.to_string())?.first().map(|first| first.tool_names());
            if offered == Some(vec!["read_file"]) { Ok(()) } else { Err(format!("{offered:?}")) }
        })
        .await?;
    Ok(())
}
