//! Selection, and bad input.

use crate::project;

#[test]
fn a_slip_exits_2_with_the_nearest_name() {
    let cases: [(&[&str], &str); 7] = [
        (&["--group", "memroy"], "unknown group `memroy`; did you mean `memory`?"),
        (&["--group", "Memory"], "did you mean `memory`?"),
        (&["--target", "refrence"], "unknown target `refrence`; did you mean `reference`?"),
        (&["--fault", "forget-memry"], "did you mean `forget-memory`?"),
        (&["notes_round_trip", "no_such_spec"], "no spec matches `no_such_spec`"),
        (&["--group", "memory", "--level", "1"], "the selection matches none"),
        (&["--level", "7"], "7 is not in 1..=5"),
    ];
    for (arguments, words) in cases {
        project().run(arguments).exits(2).says(words).never_says("running");
    }
}

#[test]
fn a_bad_configuration_gives_the_file_the_line_and_the_cause() {
    let cases = [
        (
            "\n[targets.a]\nkind = \"veil\"\nfixture = []",
            "veil-spec.toml:4: unknown key `fixture`; did you mean `fixtures`?",
        ),
        ("default_target = \"refrence\"", "veil-spec.toml:1: unknown target `refrence`"),
        ("default_target = \"a\"\n[targets.a]\nkind = \"command\"", "veil-spec.toml:2: [targets.a] needs a `command`"),
        ("[targets.reference]\nfixtures = [\"../x\"]", "veil-spec.toml:2: the path `../x` has `..` in it"),
        (
            "[targets.reference.names]\n\nagent_cuont = \"n\"",
            "veil-spec.toml:3: unknown assumed name `agent_cuont`; did you mean `agent_count`?",
        ),
        ("[judge]\nbase_url = 3", "veil-spec.toml:2: invalid type"),
    ];
    for (config, words) in cases {
        project().config(config).run(&["--group", "memory"]).exits(2).says(words);
    }
    project().run(&["--config", "absent.toml"]).exits(2).says("absent.toml: No such file");
}

#[test]
fn a_configuration_saved_on_windows_works() {
    let text = "\u{feff}default_target = \"veil\"\r\n";
    for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        project().config(bytes).env("PATH", "").run(&["--group", "memory"]).exits(2).says("the target veil");
    }
}

#[test]
fn levels_and_names_select() {
    let listed = |arguments: &[&str]| {
        project().run(&[arguments, &["--list", "--format", "terse"]].concat()).exits(0).text.lines().count()
    };
    assert_eq!(listed(&["--group", "memory", "--level", "5"]), 2);
    assert_eq!(listed(&["--group", "memory", "--max-level", "4"]), 1);
    assert_eq!(listed(&["memory::", "--skip", "global"]), 2);
}

#[test]
fn the_users_own_agents_come_in_as_fixtures() {
    let project = project()
        .config("[targets.reference]\nfixtures = [\".veil/agents\"]")
        .file(".veil/agents/basic-chat/AGENT.md", "You are mine.");
    project.run(&["reload_takes_effect"]).exits(1).says("received: \"You are mine.");
}
