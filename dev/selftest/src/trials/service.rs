//! Specs on a service that is described in Rust. Those in `service-wrong` must not pass.

use std::time::{Duration, Instant};

use veil_spec::HttpTarget;
use veil_spec::prelude::*;

pub fn target() -> HttpTarget {
    let runner = std::env::current_exe().unwrap().display().to_string();
    HttpTarget::command([&runner, "__shop", "{port}"])
        .health("/healthz")
        .header("authorization", "Bearer shop-token")
        .user("ada", "x-user", "Ada")
        .env("GREETING", "from {port}")
        .chat("/chat", json!({ "message": "{prompt}", "session_id": "{session}", "stream": "{stream}" }))
        .reply("answer")
        .event("token")
        .session("session_id")
}

#[veil_spec(group = "service", level = 2, needs = "users")]
async fn sends_what_a_step_says() -> Outcome {
    let echoed = patch("/echo/@me").body(*b"a,b").header("content-type", "text/csv").as_user("ada").await?;
    let wanted = json!({ "method": "PATCH", "path": "/echo/@me", "body": "a,b", "headers": { "x-user": "Ada" } });
    verify("the request", echoed.json::<Value>()?, includes(wanted)).await?;
    get("/echo/a").without_secret().expect_no_field("headers.authorization").await?;
    get("/echo/a").with_wrong_secret().expect_field("headers.authorization", "Bearer shop-toke~").await?;
    Ok(())
}

#[veil_spec(group = "service", level = 2, needs = "users")]
async fn restarts_with_a_new_variable() -> Outcome {
    let port = server().await?.port.unwrap_or_default();
    let before: u32 = get("/echo/a").expect_field("greeting", format!("from {port}")).await?.field("pid")?;
    set_env("GREETING", "hello").await?;
    restart_server().await?;
    get("/echo/a").expect_field("greeting", "hello").expect_field("pid", not(before)).await?;
    Ok(())
}

#[veil_spec(group = "service", level = 4, needs = "users")]
async fn finds_its_workspace() -> Outcome {
    std::fs::write(workspace()?.join("note"), "here")?;
    file("note").expect("here").await?;
    Ok(())
}

#[veil_spec(group = "service", level = 3, needs = "users")]
async fn checks_a_stream() -> Outcome {
    chat()
        .as_user("ada")
        .prompt("Hi")
        .streamed()
        .script([quote_system_line("serve")])
        .expect_reply("You serve Ada.")
        .expect_events(["token", "done"])
        .expect_event("done", has_field("session_id", "s0"))
        .expect_no_event("error")
        .await?;
    Ok(())
}

#[veil_spec(group = "service", level = 4, needs = "users")]
async fn a_stub_answers_in_order() -> Outcome {
    let delay = Duration::from_millis(200);
    stub("PAYMENTS_URL")
        .on("post", "/refunds")
        .responds(503, "busy")
        .with_header("retry-after", "2")
        .delayed(delay)
        .connection_reset()
        .computes(|request| (201, json!({ "paid": request["body"]["order"] })))
        .await?;
    let pay = |order: &str| post("/pay").json(json!({ "order": order }));
    server().await?;
    let began = Instant::now();
    pay("A1").expect_body("503 busy after \"2\"").await?;
    verify("the delay", began.elapsed() >= delay, true).await?;
    pay("A1").expect_body("broken").await?;
    pay("A1").expect_body(r#"201 {"paid":"A1"}"#).await?;
    pay("B2").expect_body(r#"201 {"paid":"B2"}"#).expect_stub_requests("PAYMENTS_URL", has_len(1)).await?;
    stub("PAYMENTS_URL").returns(json!("later")).await?;
    pay("C3").expect_body(r#"200 "later""#).await?;
    let all = stub_requests("PAYMENTS_URL").expect(has_len(5)).await?;
    verify("the last", all[4].clone(), json!({ "method": "POST", "path": "/refunds", "body": { "order": "C3" } }))
        .await?;
    Ok(())
}

#[veil_spec(group = "service-wrong", level = 4, needs = "users")]
async fn stubs_too_late() -> Outcome {
    server().await?;
    stub("PAYMENTS_URL").await?;
    stub_requests("PAYMENTS_URL").expect(has_len(0)).await?;
    Ok(())
}

#[veil_spec(group = "service-wrong", level = 2)]
async fn sets_what_nobody_reads() -> Outcome {
    set_env("GREETING", "hello").await?;
    verify("one", 1, 1).await?;
    Ok(())
}

#[veil_spec(group = "service-wrong", level = 4, needs = "users")]
async fn counts_wrongly() -> Outcome {
    stub("PAYMENTS_URL").returns(json!({})).await?;
    post("/pay").json(json!({})).await?;
    stub_requests("PAYMENTS_URL").expect(has_len(0)).await?;
    Ok(())
}

#[veil_spec(group = "service-wrong", level = 1, needs = "users")]
async fn delays_no_answer() -> Outcome {
    stub("PAYMENTS_URL").on("POST", "/refunds").delayed(Duration::from_secs(1)).returns(json!({})).await?;
    get("/healthz").expect_status(200).await?;
    Ok(())
}

#[veil_spec(group = "service-wrong", level = 1, needs = "users")]
async fn computes_with_a_panic() -> Outcome {
    stub("PAYMENTS_URL").computes(|_| panic!("no such order")).await?;
    post("/pay").json(json!({})).expect_status(200).await?;
    Ok(())
}

#[veil_spec(group = "service-wrong", level = 1, needs = "users")]
async fn reads_another_shape() -> Outcome {
    get("/echo/a").expect_status(200).await?.json::<Vec<u8>>()?;
    Ok(())
}
