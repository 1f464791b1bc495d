//! Conversations in case files. `dev/run steering` runs every key on an agent that can do it all.

use crate::{parrot, project, statuses};

const PAGE: &str = include_str!("../../../docs/conversations.md");

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```").filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
fn the_manuals_cases_run_where_the_target_has_what_they_need() {
    let project = project();
    for (index, cases) in blocks(PAGE, "yaml").into_iter().enumerate() {
        project.write(&format!("cases/{index}.yaml"), cases);
    }
    let ran = project.report(&["--cases", "cases"]).exits(0).says("needs `queue`");
    assert_eq!(statuses(&ran), [("queued-message-arrives", "skipped"), ("nothing-runs-twice", "passed")]);
}

#[test]
fn the_page_on_settings_shows_the_example_as_it_is() {
    let page = include_str!("../../../docs/claude-settings.md");
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/claude-settings");
    for (language, file) in
        [("json", ".claude/settings.json"), ("toml", "veil-spec.toml"), ("yaml", "cases/settings.yaml")]
    {
        let stored = std::fs::read_to_string(format!("{example}/{file}")).unwrap();
        assert!(stored.contains(blocks(page, language)[0]), "{file}");
    }
}

#[test]
fn a_conversation_that_cannot_be_meant_is_refused_with_its_line() {
    let last = "{ expect: { reply: Hi } }";
    for (case, cause) in [
        (format!("conversation: [{{ add: Hi }}, {last}]"), "a conversation begins with `send`"),
        (format!("conversation: [{{ send: Hi, kill: true }}, {last}]"), "`kill` cannot go with `send`"),
        (
            format!("conversation: [{{ send: Hi }}, {{ send: Ho, model: m }}, {last}]"),
            "belongs on the conversation's first",
        ),
        (format!("conversation: [{{ send: Hi }}, {{ kill: false }}, {last}]"), "`kill` can only be true"),
        (
            format!("conversation: [{{ send: Hi }}, {{ release: true, script: [say: a] }}, {last}]"),
            "cannot go with `release`",
        ),
        (format!("chat: Hi, conversation: [{{ send: Hi }}, {last}]"), "`chat` belongs in the `conversation`"),
        ("conversation: [{ send: Hi }, { until_file: a }]".to_owned(), "has nothing to check"),
        ("chat: Hi, script: [{ say: a, held: true }], expect: { reply: a }".to_owned(), "needs a `conversation`"),
        ("turns: [{ chat: Hi, fork_after: 1, expect: { reply: a } }]".to_owned(), "a `chat` that follows another"),
    ] {
        let project = parrot().file("c.yaml", format!("cases: [{{ name: a, {case} }}]"));
        project.run(&["--cases", "c.yaml"]).exits(2).says("c.yaml:1:").says(cause);
    }
}

#[test]
fn a_target_that_takes_one_prompt_at_a_time_says_what_it_lacks() {
    let twice = "conversation: [{ send: Hi, expect: { reply: Hi } }, { send: Ho, expect: { reply: Ho } }]";
    let project = parrot().file("c.yaml", format!("cases: [{{ name: a, {twice} }}]"));
    project.run(&["--cases", "c.yaml"]).exits(2).says("needs `resume`");
    project.write("veil-spec.toml", crate::PARROT.replace(r#"["cat"]"#, r#"["sh", "-c", "cat", "{session}"]"#));
    project.run(&["--cases", "c.yaml"]).exits(0);
}

#[test]
fn routes_that_cannot_work_together_are_refused() {
    for (routes, cause) in [
        ("approve = { path = '/a' }", "`approve` and `refuse` go together"),
        ("answer = { path = '/a' }", "goes with the chat's `question`"),
        ("queue = { path = 'a' }", "must start with `/`"),
        ("qeue = { path = '/a' }", "qeue"),
    ] {
        let config = format!("[targets.a]\nkind = 'http'\ncommand = ['cat']\n[targets.a.chat.routes]\n{routes}");
        project().config(config).run(&["--target=a", "--list"]).exits(2).says(cause);
    }
}
