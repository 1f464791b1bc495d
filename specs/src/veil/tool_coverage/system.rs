use std::time::Duration;

use veil_spec::prelude::*;

use crate::veil::support::task_calling;

/// The shell's output, not its command line, comes back to the model.
#[veil_spec(group = "tool-coverage", level = 3, needs = "veil")]
async fn bash_output_reaches_the_model() -> Outcome {
    let command = "echo BASH_$((6*7))";
    task()
        .agent("task-runner")
        .prompt(format!("Run `{command}` and report the output."))
        .script([call("bash", json!({ "command": command })), relay_tool_result()])
        .expect_tool(tool("bash").arg("command", command).succeeds().result(contains("BASH_42")))
        .expect_model_saw(contains("BASH_42"))
        .await?;
    Ok(())
}

/// `bash` runs once, in the workspace, and a failure comes with both of its output streams.
#[veil_spec(group = "tool-coverage", level = 4, needs = ["veil", "workspace"])]
async fn bash_reports_a_failure() -> Outcome {
    let command = "echo ran >> count.txt; echo OUT_$((6*7)); echo ERR_$((7*8)) >&2; exit 3";
    task_calling("task-runner", "bash", json!({ "command": command }))
        .expect_tool(tool("bash").fails().result(contains("OUT_42").and(contains("ERR_56"))))
        .expect_file("count.txt", "ran\n")
        .await?;
    Ok(())
}

/// `web_search` sends its whole query to the search page, and gives that page's results.
#[veil_spec(group = "tool-coverage", level = 3, needs = ["veil", "control", "own-loop"], non_blocking)]
async fn web_search_gives_results() -> Outcome {
    let [first, last] = ["FIRST", "LAST"].map(marker);
    let page = serve_page(format!("<ol><li>{first}</li><li>{last}</li></ol>")).await?;
    put("/settings").json(json!({ "@search_url": page.url() })).await?;

    task_calling("tool-tester", "web_search", json!({ "query": "tea & biscuits" }))
        .expect_tool(tool("web_search").arg("query", "tea & biscuits").succeeds().result(once_in_order([first, last])))
        .await?;
    verify("the search page's visits", page.visits(), each(matches(r"=tea(\+|%20)%26(\+|%20)biscuits"))).await?;
    Ok(())
}

/// `web_fetch` gives the whole of a page's text, without its markup or its scripts.
#[veil_spec(group = "tool-coverage", level = 3, needs = ["veil", "workspace", "own-loop"])]
async fn web_fetch_gives_plain_text() -> Outcome {
    let [first, last, code] = ["FIRST", "LAST", "CODE"].map(marker);
    let body =
        format!("<h1>{first}</h1><script>let x = '{code}'</script><p class=\"menu\">Fish &amp; chips</p><p>{last}</p>");
    let page = serve_page(format!("<html><body>{body}</body></html>")).await?;

    task_calling("tool-tester", "web_fetch", json!({ "url": format!("{}/menu?day=1", page.url()) }))
        .expect_tool(tool("web_fetch").succeeds().result(once_in_order([&first, "Fish & chips", &last])))
        .expect_no_tool(tool("web_fetch").result(matches("</?[a-z]").or(contains(code))))
        .await?;
    verify("the page's visits", page.visits(), json!(["/menu?day=1"])).await?;
    Ok(())
}

/// A task that sleeps lasts at least that long.
#[veil_spec(group = "tool-coverage", level = 3, needs = ["veil", "tool:sleep"])]
async fn sleep_takes_its_time() -> Outcome {
    task_calling("task-runner", "sleep", json!({ "seconds": 2 }))
        .expect_tool(tool("sleep").arg("seconds", 2).succeeds())
        .expect_seconds(at_least(2))
        .expect_pause_between_requests(Duration::from_secs(2))
        .await?;
    Ok(())
}

/// `log_write` leaves a log event with its whole text.
#[veil_spec(group = "tool-coverage", level = 3, needs = "veil")]
async fn log_write_leaves_an_event() -> Outcome {
    let message = format!("{} was \"noted\" {}", marker("START"), marker("END"));
    task_calling("task-runner", "log_write", json!({ "message": message }))
        .expect_tool(tool("log_write").arg("message", &message).succeeds())
        .expect_log(&message)
        .await?;
    Ok(())
}

/// `tool_search` finds the three memory tools, and not the others.
#[veil_spec(group = "tool-coverage", level = 3, needs = ["veil", "tool:tool_search"])]
async fn tool_search_finds_the_memory_tools() -> Outcome {
    let memory_tools = all_of(["memory_write", "memory_read", "memory_search"].map(contains));
    task_calling("tool-tester", "tool_search", json!({ "query": "memory" }))
        .expect_tool(
            tool("tool_search")
                .arg("query", "memory")
                .succeeds()
                .result(memory_tools)
                .result(not(contains("web_fetch"))),
        )
        .await?;
    Ok(())
}

/// An agent's custom tool is listed under its skills, is offered to its model, and runs.
#[veil_spec(group = "tool-coverage", level = 3, needs = ["veil", "workspace", "node"])]
async fn custom_tool_is_listed_and_runs() -> Outcome {
    write_file(".veil/agents/tool-tester/tools/echo-tool.js", veil_fixtures::ECHO_TOOL).await?;
    get("/agents/tool-tester/skills")
        .expect_field("@skills[*].@skill_name", has_item("echo_tool").and(has_item("bash")))
        .await?;
    get("/agents/restricted-agent/skills").expect_field("@skills[*].@skill_name", json!(["read_file"])).await?;

    task_calling("tool-tester", "echo_tool", json!({ "text": "say \"é\"" }))
        .expect_offered("echo_tool")
        .expect_tool(tool("echo_tool").succeeds().result("ECHO: SAY \"É\""))
        .await?;
    Ok(())
}
