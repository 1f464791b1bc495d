//! What `init` writes and refuses. `dev/run new-user` runs the starters, whose agent needs Python.

use crate::project;

const WORKFLOW: &str = ".github/workflows/veil-spec.yml";

#[test]
fn the_case_starter_loads() {
    let project = project();
    project.run(&["init"]).exits(0).says("--cases cases").says("VEIL_SPEC_GIT");
    project.run(&["--cases", "cases", "--list"]).exits(0).says("3 specs in 1 group");
}

#[test]
fn the_settings_that_are_commented_out_load_too() {
    let project = project().file("prompts/a.txt", "");
    project.run(&["init"]).exits(0);
    let setting = regex::Regex::new(r"(?m)^# (\[\w+\]$|\w+ = )").unwrap();
    let config = setting.replace_all(&project.read("veil-spec.toml"), "$1").into_owned();
    assert!(config.contains("\n[judge]\n") && config.contains("\nfixtures = "));
    project.config(config).run(&["--list"]).exits(0);
}

#[test]
fn nothing_is_written_when_a_file_is_in_the_way() {
    let project = project().file("agent.py", "mine").file(".gitignore", "mine");
    project.run(&["init"]).exits(2).says("Already there: agent.py\n");
    assert_eq!(project.files("").len(), 2);

    std::fs::remove_file(project.path("agent.py")).unwrap();
    project.run(&["init"]).exits(0).says(".gitignore is left as it is");
    assert_eq!(project.read(".gitignore"), "mine");
}

#[test]
fn a_write_that_fails_takes_the_others_back() {
    let project = project().file("cases", "a file, where a folder must go");
    project.run(&["init"]).exits(2).says("cannot write cases/starter.yaml");
    assert_eq!(project.files("").len(), 1);
}

#[test]
fn the_rust_starter_depends_on_the_chosen_source() {
    let checkout = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().canonicalize().unwrap();
    let own = format!("path = {:?}", checkout.join("veil-spec"));
    for (flags, source) in [
        (&[][..], own.as_str()),
        (&["--path", checkout.to_str().unwrap()], &own),
        (
            &["--git", "https://example.com/v.git", "--rev", "a\"b"],
            r#"git = "https://example.com/v.git", rev = "a\"b""#,
        ),
        (&["--crate-version", "0.3"], r#"version = "0.3""#),
    ] {
        let project = project();
        project.run(&[&["init", "--rust"], flags].concat()).exits(0);
        assert!(
            project.read("Cargo.toml").contains(&format!("veil-spec = {{ {source}, default-features = false,")),
            "{source}"
        );
    }
}

#[test]
fn a_bad_source_is_refused() {
    let project = project();
    for (flag, value, cause) in [
        ("--path", "tmp", "is no checkout of veil-spec"),
        ("--git", "example.com/v", "takes a whole URL"),
        ("--git", "https://me:hunter2@example.com/v", "cannot have a login"),
        ("--git", "https://example.com/${{ secrets.KEY }}", "cannot be empty, or have"),
        ("--crate-version", "latest", "takes a version"),
    ] {
        project.run(&["init", flag, value]).exits(2).says(cause).never_says("hunter2");
    }
    assert!(project.files("").is_empty());
}

#[test]
fn in_a_repository_the_workflow_goes_to_the_top() {
    let project = project().file(".git/HEAD", "").file("vendor/v/Cargo.toml", "[package]\nname = \"veil-spec\"");
    project
        .run(&["init", "qa/specs", "--path", "vendor/v"])
        .exits(0)
        .says("cd qa/specs && ")
        .never_says("VEIL_SPEC_GIT");
    let workflow = project.read(WORKFLOW);
    assert!(workflow.contains("working-directory: \"qa/specs\"") && workflow.contains("--path ../../vendor/v\n"));
}

#[test]
fn completions_know_the_flags_and_the_subcommands() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        project().run(&["completions", shell]).exits(0).says("rerun-failed").says("doctor").says("specs");
    }
}
