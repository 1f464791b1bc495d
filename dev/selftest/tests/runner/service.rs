//! `kind = "http"`, on the small shop that the runner can start.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};

use testkit::{Project, Ran};

use crate::{RUNNER, project};

pub const CHAT: &str = r#"
[targets.mine.chat]
path = "/chat"
body = { message = "{prompt}", session_id = "{session}", stream = "{stream}" }
reply = "answer"
event = "token"
"#;

/// `settings` follows the target's `command`.
pub fn shop(settings: &str) -> Project {
    let project = project();
    let starts = project.path("starts");
    let command = format!("command = [{RUNNER:?}, '__shop', '{{port}}']\nenv = {{ STARTS = {starts:?} }}");
    project.config(format!("default_target = 'mine'\n[targets.mine]\nkind = 'http'\n{command}\n{settings}"))
}

/// Runs these items of `cases`.
pub fn run(project: &Project, cases: &str) -> Ran {
    project.write("cases.yaml", format!("cases:\n{cases}"));
    project.report(&["--cases", "cases.yaml", "--strict"])
}

/// Asserts the status of a spec, and words in its part of the report.
#[track_caller]
pub fn assert_ends(ran: &Ran, id: &str, status: &str, words: &str) {
    let spec = ran.spec(id);
    assert!(spec["status"] == status && spec.to_string().contains(words), "{id}, {words:?}:\n{}", ran.text);
}

const CONVERSATION: &str = "
- name: remembers
  turns:
  - { chat: 'My name is {session} Ada.', script: [say: Hello there.], expect: { reply: Hello there. } }
  - chat: Who am I?
    streamed: true
    script: [quote_earlier_line: My name]
    expect: { reply_contains: '{session} Ada', chunks_join_to_reply: true }
  - { chat: Again, new_session: true, script: [say: Who?], expect: { model_saw: { not: Ada } } }
  - { task: Work, script: [say: Done], expect: { reply: Done, status: 200 } }
";

#[test]
fn a_conversation_works_with_our_sessions_with_the_services_and_with_openais_api() {
    for settings in [CHAT, &format!("{CHAT}session = 'session_id'"), ""] {
        run(&shop(settings), CONVERSATION).exits(0);
    }
}

#[test]
fn a_service_is_not_its_own_leftover() {
    let case = "- { name: a, chat: Hi, script: [say: Hello], expect: { nothing_left_running: true } }";
    run(&shop(CHAT), case).exits(0);
}

#[test]
fn chunks_that_are_not_the_models_answer_are_no_pass() {
    let case = "- { name: a, chat: Hi, streamed: true, script: [say: Hello], expect: { chunks_join_to_reply: true } }";
    let wrong_event = CHAT.replace("event = \"token\"", "event = \"done\"").replace("reply = \"answer\"", "");
    assert_ends(&run(&shop(&wrong_event), case), "cases::a", "error", "not just what the model said");
}

#[test]
fn a_session_is_a_uuid_or_the_services_own_and_a_later_path_can_use_it() {
    let case = |pattern: &str| {
        format!(
            "- name: a\n  turns:\n  - {{ chat: Hi, script: [say: Hello] }}\n  \
             - {{ get: '/echo/{{session}}', expect: {{ fields: {{ path: {{ matches: '^/echo/{pattern}$' }} }} }} }}"
        )
    };
    run(&shop(CHAT), &case("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")).exits(0);
    run(&shop(&format!("{CHAT}session = 'session_id'")), &case("s0")).exits(0);
}

#[test]
fn no_turn_is_quietly_sent_without_its_session_or_left_out() {
    let users = "default_user = 'ada'\nusers.ada = { x-user = 'Ada' }\nusers.bo = { x-user = 'Bo' }";
    let cases = r#"
- name: in-a-body
  turns:
  - { chat: Hi, script: [say: Hello] }
  - { post: /echo/a, json: { id: '{session}' }, expect: { fields: { body: { matches: '"id":"s\d+"' } } } }
- name: comes-back
  turns:
  - { chat: I like quinces, script: [say: Good] }
  - { chat: Hi, user: bo, script: [say: Hello] }
  - { chat: Again, script: [say: Yes], expect: { history: quinces } }
- name: two-names
  turns:
  - { chat: Hi, script: [say: Hello] }
  - { chat: Again, user: ada, script: [say: Yes], expect: { reply: 'Yes' } }
- name: left-out
  rules: all
  turns:
  - { chat: Hi, script: [http_error: 500] }
  - { chat: Again, script: [say: Yes], expect: { reply: 'No' } }"#;
    let ran = run(&shop(&format!("{users}{CHAT}session = 'session_id'")), cases);
    assert_ends(&ran, "in-a-body", "passed", "");
    assert_ends(&ran, "comes-back", "passed", "");
    assert_ends(&ran, "two-names", "error", "is the default user");
    assert_ends(&ran, "left-out", "error", "gave no session");
}

#[test]
fn a_field_that_the_answer_lacks_is_named_with_its_key() {
    let case = "- { name: a, chat: Hi, script: [say: Hello], expect: { reply_excludes: secret } }";
    run(&shop(&CHAT.replace("\"answer\"", "'text'")), case).exits(1).says("has no `text`").says("set `reply`");
    run(&shop(&format!("{CHAT}session = 'id'")), case).exits(1).says("has no `id`").says("set `session`");
}

#[test]
fn a_service_that_fails_or_dies_shows_its_last_output_and_no_check_reads_that() {
    let ran = run(
        &shop(CHAT),
        "
- { name: dies, post: /crash, expect: { status: 200 } }
- { name: fails, chat: Hi, script: [http_error: 400], expect: { reply: Hello } }
- { name: expected, chat: Hi, script: [http_error: 400], expect: { error: 502 no model } }
- { name: not-in-the-answer, chat: Hi, script: [http_error: 400], expect: { error: the model said } }",
    );
    assert_ends(&ran, "dies", "error", "the ledger is on fire");
    assert_ends(&ran, "dies", "error", "exit status: 3");
    assert_ends(&ran, "fails", "failed", "the model said 400");
    assert_ends(&ran, "expected", "passed", "");
    assert_ends(&ran, "not-in-the-answer", "failed", "");
}

#[test]
fn a_case_calls_routes_as_a_user_and_keys_stay_out_of_what_is_kept() {
    let users = "headers = { authorization = 'Bearer {secret}' }\nsecret_env = 'SHOP'\n\
                 users.ada = { x-user = 'Ada', authorization = 'Bearer adas-token' }\nusers.bo = { x-user = 'Bo' }";
    let project = shop(&format!("{users}{CHAT}")).env("SHOP", "house-token");
    let ran = run(
        &project,
        "
- name: routes
  turns:
  - { patch: /echo/a, json: { n: 1 }, expect: { fields: { method: PATCH, body: '{\"n\":1}' } } }
  - { put: /echo/a, body: 'a,b', headers: { Authorization: mine }, expect: { fields: { headers.authorization: mine } } }
  - { delete: /echo/a, user: bo, expect: { fields: { headers.x-user: Bo } } }
  - { get: /nowhere, expect: { status: 404 } }
- name: users
  turns:
  - { chat: I am Ada, user: ada, script: [say: Hi], expect: { system_prompt: Ada } }
  - { chat: And I?, user: bo, script: [say: Hi], expect: { model_saw: { not: Ada } } }
- name: restart
  turns:
  - { chat: I am Ada, script: [say: Hi] }
  - { restart_server: true, chat: Who am I?, script: [say: Hi], expect: { model_saw: I am Ada } }
- { name: no-success, get: /nowhere, expect: { body: { not: secret } } }
- { name: stranger, get: /echo/a, user: adda, expect: { status: 200 } }
- { name: house, get: /echo/a, expect: { body: absent } }
- { name: own-token, get: /echo/a, user: ada, expect: { body: absent } }",
    );
    assert_ends(&ran, "routes", "passed", "");
    assert_ends(&ran, "users", "passed", "");
    assert_ends(&ran, "restart", "failed", "I am Ada");
    assert_ends(&ran, "no-success", "failed", "the status is a success");
    assert_ends(&ran, "stranger", "error", "did you mean `ada`");
    assert_ends(&ran, "house", "failed", "Bearer [redacted]");
    assert_ends(&ran, "own-token", "failed", "Bearer [redacted]");
    let kept: String = project.files("target").iter().map(|path| project.read(path)).collect();
    assert!(kept.contains("/echo/a") && !kept.contains("house-token") && !kept.contains("adas-token"));
}

#[test]
fn a_request_in_a_case_takes_a_script_and_checks_on_the_model() {
    let case = |name: &str, more: &str| {
        let script = "script: [call: refund, say: Done]";
        format!("- {{ name: {name}, post: /chat, json: {{ message: Refund A1 }}, {script}, {more} }}\n")
    };
    let cases = [
        case("holds", "expect: { tool: refund, model_saw: Refund A1, fields: { answer: Done } }"),
        case("fails", "expect: { no_tool: refund }"),
        case(
            "too-late",
            "stubs: { PAYMENTS_URL: [json: 1] }, \
             requests_of: { offering: refund, expect: { stub_requests: { PAYMENTS_URL: { has_len: 0 } } } }",
        ),
    ];
    let ran = run(&shop(""), &cases.concat());
    assert_ends(&ran, "holds", "passed", "");
    assert_ends(&ran, "fails", "failed", "refund");
    assert_ends(&ran, "too-late", "error", "may have missed a request");
}

#[test]
fn a_user_whom_no_header_would_name_is_an_error() {
    let case = "- { name: a, get: /echo/a, user: ada, expect: { fields: { headers.x-user: ada } } }";
    run(&shop("headers = { x-user = '{user}' }"), case).exits(0);
    run(&shop("headers = { x-user = '{user}' }\ndefault_user = 'bo'"), case).exits(0);
    run(&shop("headers = { x-user = '{user}' }\ndefault_user = 'ada'"), &case.replace("user: ada, ", "")).exits(0);
    run(&shop(""), case).exits(2).says("nothing in this request would say that it is from ada");
}

/// Six groups, which would run side by side, each with a script and a reply of its own.
fn write_groups(project: &Project, more: &str) {
    for group in 0..6 {
        let script = format!("[{{ call: refund, args: {{ n: {group} }}, delay: 0.05 }}, say: R{group}]");
        let case = format!("{{ name: a, chat: Hi, script: {script}, {} }}", more.replace('#', &group.to_string()));
        project.write(&format!("cases/g{group}.yaml"), format!("cases: [{case}]"));
    }
}

#[test]
fn a_shared_service_starts_once_and_each_spec_has_its_own_script_and_stubs() {
    let project = shop(&format!("shared = true{CHAT}"));
    let stubbed = "stubs: { PAYMENTS_URL: [body: P#] }, expect: { reply: R#, model_saw: 200 P#, \
                   stub_requests: { PAYMENTS_URL: { equals: [{ method: POST, path: /refunds, body: { n: # } }] } } }";
    write_groups(&project, stubbed);
    project.run(&["--cases", "cases", "--strict"]).exits(0).says("6 passed");
    assert_eq!(project.read("starts"), "start\n");
}

#[test]
fn a_shared_service_starts_anew_when_it_died_is_still_busy_or_needs_other_variables() {
    let project = shop(&format!("shared = true{CHAT}"));
    let ran = run(
        &project,
        "
- { name: first, get: /echo/a, expect: { no_field: greeting } }
- { name: dies, post: /crash, expect: { status: 200 } }
- { name: second, get: /healthz, expect: { status: 200 } }
- { name: busy, timeout: 2, chat: Hi, script: [{ say: Late, delay: 60 }], expect: { reply: Late } }
- { name: third, chat: Hi, script: [say: Mine], expect: { reply: Mine } }
- { name: fourth, env: { GREETING: hello }, get: /echo/a, expect: { fields: { greeting: hello } } }
- { name: fifth, turns: [{ restart_server: true, get: /echo/a, expect: { no_field: greeting } }] }
- { name: files, chat: Hi, script: [say: Hi], expect: { no_file: out.txt } }",
    );
    assert_ends(&ran, "dies", "error", "the ledger is on fire");
    assert_ends(&ran, "files", "error", "does not show its workspace");
    for name in ["first", "second", "third", "fourth", "fifth"] {
        assert_ends(&ran, name, "passed", "");
    }
    assert_eq!(project.read("starts").lines().count(), 6);
}

#[test]
fn a_shared_service_ends_with_the_run() {
    let ran = run(&shop("shared = true"), "- { name: a, get: /echo/a, expect: { fields: { headers.host: x } } }");
    let address = regex::Regex::new(r"127\.0\.0\.1:\d+").unwrap().find(&ran.text).unwrap().as_str();
    wait_until(|| TcpStream::connect(address).is_err());
}

fn wait_until(holds: impl Fn() -> bool) {
    let pause = || std::thread::sleep(std::time::Duration::from_millis(20));
    assert!(std::iter::repeat_with(pause).take(1000).any(|()| holds()));
}

/// A shop that the test has started, and that looks for its model at `tap_port`.
pub struct Attached {
    process: Child,
    pub config: String,
}

impl Attached {
    pub fn start() -> Self {
        // Below the ports that the system hands out, and that the runner reserves.
        let free = |port: &u16| TcpListener::bind(("127.0.0.1", *port)).is_ok();
        static NEXT: std::sync::atomic::AtomicU16 = std::sync::atomic::AtomicU16::new(0);
        let next = || {
            10_000 + (std::process::id() % 900) as u16 * 10 + NEXT.fetch_add(1, std::sync::atomic::Ordering::Relaxed)
        };
        let [port, tap_port] = [(); 2].map(|()| std::iter::repeat_with(next).find(free).unwrap());
        let mut command = Command::new(RUNNER);
        command.args(["__shop", &port.to_string()]).env_clear().env("OPENAI_API_KEY", "veil-spec-dummy-key");
        let process = command.env("OPENAI_BASE_URL", format!("http://127.0.0.1:{tap_port}/v1")).spawn().unwrap();
        let target = format!("kind = 'http'\nurl = 'http://127.0.0.1:{port}'\ntap_port = {tap_port}{CHAT}");
        let attached = Self { process, config: format!("default_target = 'mine'\n[targets.mine]\n{target}") };
        wait_until(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
        attached
    }
}

impl Drop for Attached {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn two_runs_of_parallel_groups_take_turns_at_an_attached_service() {
    let service = Attached::start();
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                let project = project().config(&service.config);
                write_groups(&project, "expect: { reply: R#, tool: { name: refund, args: { n: # } } }");
                project.run(&["--cases", "cases", "--strict"]).exits(0).says("6 passed");
            });
        }
    });
    let project = project().config(&service.config);
    drop(service);
    project.write("cases.yaml", "cases: [{ name: a, get: /healthz, expect: { status: 200 } }]");
    project.run(&["--cases", "cases.yaml"]).exits(2).says("no healthy server is at");
}

#[test]
fn settings_that_cannot_work_are_refused_with_their_line() {
    let mistakes = [
        ("url = 'http://127.0.0.1:1'", "either a `command`"),
        ("users.ada = {}\ndefault_user = 'adda'", "did you mean `ada`"),
        ("health = 'healthz'", "`health` must start with `/`"),
        ("headers = { 'a b' = 'c' }", "the header \"a b\""),
        ("headers = { authorization = '{secret}' }", "give both or neither"),
        ("chat = { path = '/chat', body = { message = '{promt}' } }", "has no `{prompt}`"),
        ("chat = { reply = 'a[' }", "the path `a[`"),
        ("chat = { replay = 'a' }", "did you mean `reply`"),
    ];
    for (setting, cause) in mistakes {
        shop(setting).run(&["--list"]).exits(2).says("veil-spec.toml:").says(cause);
    }
    let other_kind = project().config("[targets.claude]\nshared = true");
    other_kind.run(&["--list", "--target=claude"]).exits(2).says("`shared` goes with `kind = \"http\"`");
}

#[test]
fn keys_that_do_not_go_together_are_refused() {
    let mistakes = [
        ("chat: Hi, json: {}", "`json` cannot go with `chat`"),
        ("get: /a, streamed: true", "`streamed` cannot go with `get`"),
        ("get: /a, post: /a", "`post` cannot go with `get`"),
        ("post: /a, json: 1, body: a", "`body` cannot go with `json`"),
        ("get: a", "a path that starts with `/`"),
        ("get: /a, stubs: { A: [{ json: 1, body: a }] }", "only one of"),
        ("get: /a, stubs: { A: [path: a] }", "must start with `/`"),
    ];
    for (keys, cause) in mistakes {
        let project = shop("").file("c.yaml", format!("cases:\n- {{ name: a, {keys}, expect: {{ status: 200 }} }}"));
        project.run(&["--cases", "c.yaml"]).exits(2).says("c.yaml:2").says(cause);
    }
}

#[test]
fn the_same_works_from_rust() {
    project().run(&["--target=shop", "--group=service", "--strict"]).exits(0).says("5 passed");
    let ran = project().report(&["--target=shop", "--group=service-wrong"]);
    assert_ends(&ran, "stubs_too_late", "error", "PAYMENTS_URL has not reached the agent");
    assert_ends(&ran, "sets_what_nobody_reads", "error", "GREETING has not reached the agent");
    assert_ends(&ran, "counts_wrongly", "failed", "/refunds");
    assert_ends(&ran, "delays_no_answer", "error", "has no answer");
    assert_ends(&ran, "computes_with_a_panic", "error", "no such order");
    assert_ends(&ran, "reads_another_shape", "failed", "another shape");
}
