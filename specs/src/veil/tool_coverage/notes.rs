use veil_spec::prelude::*;

use crate::veil::support::{task_calling, task_calling_each};

/// What `memory_write` saves shows through the API, and `memory_read` gives it in a new session.
#[veil_spec(group = "tool-coverage", level = 5, needs = "veil")]
async fn memory_write_then_read() -> Outcome {
    let [first, second] = ["FIRST", "SECOND"].map(|label| format!("The {label} code word is {}.", marker(label)));
    let save = |note: &str| ("memory_write", json!({ "content": note }));
    task_calling_each("memory-agent", [save(&first), save(&second)])
        .expect_tool(tool("memory_write").succeeds().times(2))
        .await?;
    memory("memory-agent").expect(once_in_order([&first, &second])).await?;
    memory("worker").expect(not(contains(&first))).await?;

    task_calling("memory-agent", "memory_read", json!({}))
        .expect_tool(tool("memory_read").succeeds().result(once_in_order([&first, &second])))
        .expect_reply(contains(&second))
        .judge("The agent reports two code words from its memory")
        .await?;
    Ok(())
}

/// `memory_search` gives each matching entry, and not the others.
#[veil_spec(group = "tool-coverage", level = 3, needs = "veil")]
async fn memory_search_finds_only_matches() -> Outcome {
    let [boat, bike, dock, foreign] = ["BOAT", "BIKE", "DOCK", "FOREIGN"].map(marker);
    seed_memory(
        "memory-agent",
        format!("The harbour boat is {boat}.\n\nThe bike is {bike}.\n\nThe harbour dock is {dock}."),
    )
    .await?;
    seed_memory("worker", format!("The harbour crane is {foreign}.")).await?;

    task_calling("memory-agent", "memory_search", json!({ "query": "harbour" }))
        .expect_tool(
            tool("memory_search").arg("query", "harbour").succeeds().result(contains(boat).and(contains(dock))),
        )
        .expect_no_tool(tool("memory_search").result(contains(bike).or(contains(foreign))))
        .await?;
    Ok(())
}

/// The latest `todos` read back with their structure, and another task sees none.
#[veil_spec(group = "tool-coverage", level = 3, needs = "veil")]
async fn todos_belong_to_their_task() -> Outcome {
    let [old, first, second] = ["OLD", "FIRST", "SECOND"].map(marker);
    let todos = json!([{ "content": first, "status": "completed" }, { "content": second, "status": "pending" }]);
    let write = |todos: &Value| ("todo_write", json!({ "todos": todos }));

    task_calling_each(
        "task-runner",
        [write(&json!([{ "content": old, "status": "pending" }])), write(&todos), ("todo_read", json!({}))],
    )
    .expect_tools_in_order([
        tool("todo_write").arg("todos", todos.clone()).succeeds(),
        tool("todo_read").succeeds().result(todos),
    ])
    .await?;
    task_calling("task-runner", "todo_read", json!({}))
        .expect_tool(tool("todo_read").succeeds().result(not(contains(first).or(contains(second)))))
        .await?;
    Ok(())
}
