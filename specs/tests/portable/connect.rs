//! `doctor` and `init` connect an agent that they have not seen. It needs Python, so `dev/run small-agent` runs these.

use testkit::Project;

const CASES: &str = r#"
cases:
  - name: tools
    files: { note.txt: QUINCE }
    task: Look.
    script:
      - { call: bash, args: { command: "echo 'RAN_'42" } }
      - { call: read_file, args: { file_path: note.txt } }
      - { say: "Two\nlines." }
    expect:
      reply: "Two\nlines."
      result_sent:
        - { name: bash, args: { command: "echo 'RAN_'42" }, result: { contains: RAN_42 } }
        - { name: read_file, args: { file_path: note.txt }, result: { contains: QUINCE } }
"#;

fn project() -> Project {
    Project::new(env!("CARGO_BIN_EXE_specs")).file("odd.py", include_str!("odd_agent.py")).file("own.yaml", CASES)
}

fn config(oddity: &str) -> String {
    format!("default_target = 'odd'\n[targets.odd]\nkind = 'command'\ncommand = ['python3', 'odd.py', '{oddity}']\n")
}

#[test]
#[ignore = "needs python3"]
fn each_mismatch_gets_one_diagnosis_which_mends_it() {
    let keys = [
        ("banner", "reply"),
        ("json", "events"),
        ("aside", "asides"),
        ("final", "final_tool"),
        ("tools", "templates.read_file"),
        ("text-results", "results_as_text"),
    ];
    for (oddity, key) in keys {
        let project = project().config(config(oddity));
        assert_ne!(project.run(&["--cases=own.yaml"]).code, 0, "{oddity}");
        let ran = project.run(&["doctor"]).exits(1).says("breaks: its description").says(&format!("    {key} = "));
        let advice = ran.text.lines().filter_map(|line| line.strip_prefix("    ")).skip(1);
        project.write("veil-spec.toml", config(oddity) + &Vec::from_iter(advice).join("\n"));
        project.run(&["--cases=own.yaml"]).exits(0);
        project.run(&["doctor"]).exits(0).says("it fits the agent");
    }
}

#[test]
#[ignore = "needs python3"]
fn init_writes_the_configuration_for_all_of_them_at_once() {
    let project = project();
    project.run(&["init", "--", "python3", "odd.py", "json", "aside", "final", "tools"]).exits(0);
    assert!(project.read("veil-spec.toml").contains("memory_file = \"CLAUDE.md\""));
    project.run(&["--cases=own.yaml", "--cases=cases"]).exits(0);
    project.run(&["--strict", "tokens_add_up_over_a_run", "memory_file_reaches_the_model"]).exits(0);
}

#[test]
#[ignore = "needs python3"]
fn a_mismatch_stops_the_suite_and_not_a_single_spec() {
    let project = project().config(config("banner"));
    project.run(&["--group=loop"]).exits(2).says("reply = { pattern").never_says("FAIL");
    project.run(&["read_gives_the_whole_file", "prompt_and_reply_pass_unchanged"]).exits(1).says("FAIL");
}

#[test]
#[ignore = "needs python3"]
fn a_corrupted_reply_is_not_described_away() {
    let project = project();
    project.run(&["init", "--", "python3", "odd.py", "corrupt"]).exits(0).says("looks like a bug");
    project.run(&["prompt_and_reply_pass_unchanged"]).exits(1);
}

#[test]
#[ignore = "needs python3"]
fn a_call_that_does_not_fit_is_an_error_that_says_what_to_map() {
    let project = project().config(config("tools") + "tools.bash = 'RunCommands'");
    project.run(&["--cases=own.yaml"]).exits(2).says("does not fit the tool RunCommands").says("`templates.bash`");
}

#[test]
fn init_writes_nothing_for_an_agent_that_it_cannot_reach() {
    let project = Project::new(env!("CARGO_BIN_EXE_specs"));
    project.run(&["init", "--", "echo", "hello"]).exits(2).says("never called the model");
    assert!(!project.path("veil-spec.toml").exists());
    project.run(&["init", "--", "gemini"]).exits(0);
    assert!(project.read("veil-spec.toml").starts_with("default_target = \"gemini\"\n"));
}
