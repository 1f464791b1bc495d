//! A program that is described as data, and the presets.

use testkit::Project;

fn project(table: &str, cases: &str) -> Project {
    let config = format!("default_target = 'mine'\n[targets.mine]\n{table}");
    Project::new(env!("CARGO_BIN_EXE_specs")).config(config).file("own.yaml", cases)
}

fn shell(script: &str, arguments: &str) -> String {
    format!("kind = 'command'\ncommand = ['sh', '-c', '''{script}''', 'sh', {arguments}]\n")
}

#[test]
fn placeholders_reach_the_command_the_environment_and_the_home() {
    let table = shell(r#"echo "$# $OPENAI_API_KEY ${MY_URL##*/}"; cat ~/.my/a.json"#, "['--system', '{instructions}']")
        + r#"env = { MY_URL = "{openai_url}", OPENAI_API_KEY = "own" }
             home_files = { ".my/a.json" = '{"ask": "{prompt}"}' }"#;
    let cases = r#"cases: [{ name: a, chat: 'Say "{home}"', expect: { reply: "0 own v1\n{\"ask\": \"Say \\\"{home}\\\"\"}" } }]"#;
    project(&table, cases).run(&["--cases=own.yaml", "--strict"]).exits(0);
}

#[test]
fn a_session_keeps_its_id_and_a_new_one_gets_another() {
    let table = shell(
        r#"echo x >> ~/"$1"; shift; echo $(cat ~/*-*-4* | wc -l) $(ls ~ | wc -l) ${1%%=*}"#,
        "'{session}', 'new={new_session}', 'old={resume}'",
    );
    let cases = "cases: [{ name: a, turns: [
        { chat: A, expect: { reply: 1 1 new } },
        { chat: B, expect: { reply: 2 1 old } },
        { chat: C, new_session: true, expect: { reply: 3 2 new } } ] }]";
    project(&table, cases).run(&["--cases=own.yaml"]).exits(0);
}

#[test]
fn what_will_not_happen_gets_a_warning() {
    let table = shell("echo $1", "'{base_url}'") + "env = { OPENAI_BASE_URL = 'http://127.0.0.1:9/v1' }";
    let project = project(&table, "cases: [{ name: a, chat: A, expect: { reply: '{base_url}' } }]");
    let ran = project.run(&["--cases=own.yaml"]).exits(0).says("veil-spec.toml:2: [targets.mine] `{base_url}` stays");
    ran.says("takes the place of OPENAI_BASE_URL");
    project.run(&["--cases=own.yaml", "--strict"]).exits(2);
}

#[test]
fn a_mistake_in_a_description_gives_its_line_and_cause() {
    let mistakes = [
        ("reply = { pattern = '(' }", "5: regex parse error"),
        ("events = [{ replay = 'a' }]", "5: unknown key `replay`; did you mean `reply`?"),
        ("home_files = { '../a' = '' }", "5: the path `../a` has `..` in it"),
        ("asides = [{ when = '.*', say = 'a' }]", "5: this `when` fits every request"),
        ("templates.bash = { line = '{comand}' }", "5: unknown argument of bash `comand`; did you mean `command`?"),
        ("preset = 'gemnii'", "5: unknown preset `gemnii`; did you mean `gemini`?"),
    ];
    for (line, problem) in mistakes {
        project(&(shell("true", "") + line), "").run(&["--list"]).exits(2).says(&format!("veil-spec.toml:{problem}"));
    }
}

#[test]
fn a_table_is_laid_over_its_preset() {
    let table = "preset = 'pi'\nevents = []\nenv = { MORE = 'b' }\ncommand = ['sh', '-c', 'echo $PI_TELEMETRY$MORE; ls ~/.pi/agent']";
    let project = project(table, r#"cases: [{ name: a, chat: A, expect: { reply: "0b\nmodels.json" } }]"#);
    project.run(&["--cases=own.yaml"]).exits(0);
    project.env("PATH", "/nonexistent").run(&["--target=qwen", "--group=loop"]).exits(2).says("`qwen` is not on PATH");
}

/// Each case waits for the other's file, so they can pass only together.
#[test]
fn cases_run_side_by_side_only_where_their_file_says_so() {
    let table = shell("cd {cache}; touch $1; until [ -e a ] && [ -e b ]; do sleep 0.02; done; echo met", "'{prompt}'");
    let cases = "cases: [{ name: a, chat: a, expect: { reply: met } }, { name: b, chat: b, expect: { reply: met } }]";
    let together = format!("side_by_side: true\n{cases}");
    project(&table, &together).run(&["--cases=own.yaml"]).exits(0);
    project(&table, &together).run(&["--cases=own.yaml", "--jobs=1", "--timeout=1"]).exits(1);
    project(&table, cases).run(&["--cases=own.yaml", "--timeout=1"]).exits(1);
}
