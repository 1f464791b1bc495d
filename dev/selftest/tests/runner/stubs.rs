//! Stubs, variables and supplied tools in case files.

use crate::service::{Attached, CHAT, assert_ends, run, shop};
use crate::{project, shell_target};

const REFUND: &str = "chat: Refund A1, script: [{ call: refund, args: { order: A1, key: k1 } }, relay: tool_result]";

#[test]
fn a_stub_is_a_witness_at_level_4_and_shows_in_each_report() {
    let stubs = "stubs: { PAYMENTS_URL: [{ method: POST, path: /refunds, json: { id: RF-77 } }] }";
    let case = |name: &str, wanted: &str| {
        let expect = format!("{{ reply_contains: RF-77, stub_requests: {{ {wanted} }} }}");
        format!("- {{ name: {name}, {stubs}, {REFUND}, expect: {expect} }}\n")
    };
    let cases = [
        case("once", "PAYMENTS_URL: { has_len: 1, each: { fields: { body.order: A1, headers.idempotency-key: k1 } } }"),
        case("never", "PAYMENTS_URL: { has_len: 0 }"),
        case("misspelt", "PAYMENT_URL: { has_len: 0 }"),
    ];
    let project = shop(CHAT);
    let ran = run(&project, &cases.concat()).says("stub: PAYMENTS_URL POST /refunds {");
    assert_eq!(ran.spec("once")["level_reached"], 4);
    assert_ends(&ran, "once", "passed", "→ 200");
    assert_ends(&ran, "never", "failed", "idempotency-key");
    assert_ends(&ran, "misspelt", "error", "did you mean `PAYMENTS_URL`");
    project.run(&["--cases", "cases.yaml", "--html", "report.html"]);
    assert!(project.read("report.html").contains("PAYMENTS_URL POST /refunds"));
}

#[test]
fn answers_come_in_order_the_last_repeats_and_a_turn_sees_only_its_own_requests() {
    let case = "
- name: a
  runs: 2
  stubs:
    PAYMENTS_URL:
    - { method: get, path: /refunds, body: other }
    - { method: post, path: '/*', status: 429, body: slow, headers: { retry-after: 1 }, delay: 0.01 }
    - { method: post, path: '/*', fault: connection_reset }
    - { method: post, path: '/*', json: [1] }
  turns:
  - { post: /pay, json: {}, expect: { body: { equals: '429 slow after \"1\"' } } }
  - { post: /pay, json: {}, expect: { body: { equals: broken } } }
  - { post: /pay, json: {}, expect: { body: { equals: '200 [1]' } } }
  - { post: /pay, json: {}, expect: { body: { equals: '200 [1]' }, stub_requests: { PAYMENTS_URL: { has_len: 1 } } } }
  - { get: /healthz, expect: { stub_requests: { PAYMENTS_URL: { has_len: 0 } } } }";
    run(&shop(""), case).exits(0);
}

#[test]
fn a_request_that_no_stub_answers_is_an_error() {
    let case =
        format!("- {{ name: a, stubs: {{ PAYMENTS_URL: [path: /charges] }}, {REFUND}, expect: {{ tool: refund }} }}");
    run(&shop(CHAT), &case).exits(2).says("no stub of PAYMENTS_URL answers POST /refunds").says("any method /charges");
}

#[test]
fn silence_proves_nothing_where_the_agent_never_had_the_address() {
    let silent = "stubs: { PAYMENTS_URL: [] }, expect: { stub_requests: { PAYMENTS_URL: { has_len: 0 } } }";
    let late = format!("- {{ name: a, turns: [get: /healthz, {{ {REFUND}, {silent} }}] }}");
    run(&shop(CHAT), &late).exits(2).says("PAYMENTS_URL has not reached the agent");

    let overwritten = "- { name: a, stubs: { PAYMENTS_URL: [] }, turns: [{ env: { PAYMENTS_URL: x }, get: /healthz, \
                       expect: { stub_requests: { PAYMENTS_URL: { has_len: 0 } } } }] }";
    run(&shop(CHAT), overwritten).exits(2).says("no longer points to its stub");

    let service = Attached::start();
    let case = format!("- {{ name: a, chat: Hi, script: [say: Hello], {silent} }}");
    run(&project().config(&service.config), &case).exits(2).says("somebody else starts the target");

    project()
        .file("c.yaml", format!("cases:\n{case}"))
        .run(&["--cases=c.yaml", "--target=blocker"])
        .exits(2)
        .says("has not reached");
    run(&shop(CHAT), &case).exits(0);
}

#[test]
fn a_program_of_any_kind_gets_the_variables() {
    let case =
        "- { name: a, env: { WORD: 7 }, stubs: { API: [] }, chat: Hi, expect: { reply_matches: '^7 http://127' } }";
    run(&shell_target("command", "echo $WORD $API"), case).exits(0);
}

#[test]
fn a_case_supplies_a_tool_anew_for_each_attempt_and_a_target_can_read_a_variable() {
    let case = "
- name: a
  runs: 2
  env: { GREETING: hello }
  task: count_stock
  supply:
  - name: count_stock
    description: Counts.
    parameters: { item: { type: string } }
    answers: [fails: busy, returns: 17]
  without_checks: reply
  expect:
    reply:
      fields:
        greeting: hello
        listed.tools[0].inputSchema.required[0]: item
        first.isError: true
        second.content[0].text: '17'
        third.content[0].text: '17'";
    run(&project().config("default_target = 'caller'"), case).exits(0);
}
