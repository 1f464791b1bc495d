//! Running native cases: selection, failures, turns, and the judge.

use testkit::{Reply, Server};

use crate::{PARROT, parrot, project, statuses};

#[test]
fn a_failure_points_at_its_line_and_its_rerun_command_works() {
    let cases = "cases:\n  - name: greets\n    chat: Hello\n    expect:\n      reply_contains:\n        - Hello\n        - Goodbye\n";
    let project = parrot().file("my cases/smoke.yml", cases);
    let ran = project.report(&["--cases", "my cases"]).exits(1).says("--> my cases/smoke.yml:7:11").says("- Goodbye");
    let rerun = ran.spec("smoke::greets")["rerun"].as_str().unwrap();
    let again = std::process::Command::new("sh")
        .args(["-c", rerun])
        .current_dir(project.path(""))
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .output()
        .unwrap();
    testkit::Ran::from(again).exits(1).says("smoke::greets");
}

#[test]
fn a_list_starts_nothing_and_an_agent_selects_its_cases() {
    let case = |name, agent| {
        format!(
            "- {{name: {name}, {agent} chat: Hi, script: {{quote_system_line: You are}}, expect: {{reply_contains: tool-tester}}}}\n"
        )
    };
    let project = project().file("c.yaml", format!("cases:\n{}{}", case("a", ""), case("b", "agent: basic-chat,")));
    project.run(&["--cases", "c.yaml", "--list"]).exits(0).says("2 specs in 1 group");
    assert!(!project.path("target").exists());
    let run = |agent| project.report(&["--cases", "c.yaml", "--agent", agent]);
    assert_eq!(statuses(&run("tool-tester")), [("a", "passed")]);
    assert_eq!(statuses(&run("basic-chat")), [("b", "failed")]);
    project.run(&["--cases", "c.yaml", "--agent", "basic-cat"]).exits(2).says("did you mean `basic-chat`?");
}

#[test]
fn a_chat_goes_on_from_the_one_before_unless_it_is_new() {
    let case = |name, is_new| {
        format!(
            "- name: {name}\n  turns:\n  - {{chat: My word is kiwi, script: {{say: OK}}, expect: {{reply: OK}}}}\n  \
             - {{chat: Which?, new_session: {is_new}, script: {{quote_earlier_line: My word}}, expect: {{reply_contains: kiwi}}}}\n"
        )
    };
    let project = project().file("c.yaml", format!("cases:\n{}{}", case("same", false), case("new", true)));
    assert_eq!(statuses(&project.report(&["--cases", "c.yaml"])), [("same", "passed"), ("new", "failed")]);
}

#[test]
fn the_judge_is_asked_only_about_an_agent_whose_plain_cases_did_not_pass() {
    let judge = Server::start(|request| Reply::say(request, "TEST_PASS: fine"));
    let cases = "cases:
- {name: good-judged, agent: good, chat: one, judge: Fine}
- {name: good-plain, agent: good, chat: two, expect: {reply: two}}
- {name: good-mixed, agent: good, chat: three, expect: {reply: other}, judge: Fine}
- {name: good-both, agent: good, chat: three, expect: {reply: three}, judge: Fine}
- {name: bad-judged, agent: bad, chat: four, judge: Fine}
- {name: bad-plain, agent: bad, chat: five, expect: {reply: other}}
- {name: lone-judged, agent: lone, chat: six, judge: Fine}";
    let project = project().config(format!("{PARROT}{}", judge.table("judge"))).file("c.yaml", cases);
    let ran = project.report(&["--cases", "c.yaml", "--judge-if-needed"]).exits(1);
    let found: Vec<_> = statuses(&ran).into_iter().map(|(_, status)| status).collect();
    assert_eq!(found, ["skipped", "passed", "failed", "passed", "passed", "failed", "passed"]);
    assert_eq!(judge.requests().len(), 2);
    project.run(&["--cases", "c.yaml"]).exits(1);
    assert_eq!(judge.requests().len(), 2 + 4);
}

#[test]
fn checks_see_all_of_an_error_and_a_change_of_permissions() {
    let cases = r#"cases:
- { name: early, task: "echo SECRET >&2; seq 20 >&2; exit 1", expect: { error: SECRET } }
- { name: not-early, task: "echo SECRET >&2; seq 20 >&2; exit 1", expect: { error: { not: SECRET } } }
- { name: cut, task: "head -c 17000000 /dev/zero >&2; exit 1", expect: { error: { not: SECRET } } }
- { name: chmod, task: chmod +x a, files: { a: b }, expect: { changed_files: [] } }
- { name: wildcard, task: touch a.log, expect: { no_file: "*.log" } }
"#;
    let project = crate::project().config(crate::PARROT.replace("cat", "sh")).file("c.yaml", cases);
    assert_eq!(
        crate::statuses(&project.report(&["--cases", "c.yaml"])),
        [("early", "passed"), ("not-early", "failed"), ("cut", "error"), ("chmod", "failed"), ("wildcard", "error")]
    );
}

#[test]
fn a_run_of_one_file_loses_neither_the_file_nor_the_failures_of_another() {
    let case = "cases: [{ name: n, chat: Hello, expect: { reply_contains: Goodbye } }]";
    let project = parrot().file("cases/a.yaml", case).file("cases/b.yaml", case);
    project.run(&["--cases", "cases/a.yaml"]).exits(1);
    project.run(&["--cases", "cases/b.yaml"]).exits(1);
    project.run(&["--cases", "cases", "--rerun-failed"]).exits(1).says("0 passed, 2 failed");

    project.run(&["--cases", "cases", "--json", "./cases/a.yaml"]).exits(2).says("which this run reads");
    assert_eq!(project.read("cases/a.yaml"), case);
}
