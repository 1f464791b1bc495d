//! Files as people write and save them.

use std::os::unix::fs::symlink;

use crate::{parrot, statuses};

const CLEAN: &str = "cases:\n  - name: 1\n    chat: |\n      no\n      café 1.10\n    expect:\n      reply_contains: [no, 1.10, \"no\\ncafé\"]\n";

#[test]
fn every_problem_in_every_file_is_reported_before_anything_runs() {
    let native = "cases:
  - name: a
    chat: Hi
    chat: Ho
    expect: {reply_contain: x}
  - {name: b, chat: Hi}
  - name: b
    chat: Hi
    allowed_tools: []
    files: {/etc/x: y, ../x: y}
    expect: {reply_matches: '(', reply_contains: ''}
";
    let project = parrot()
        .file("cases/a.yaml", native)
        .file("cases/b.json", "{\"id\": \"x\", \"prompt\": \"Hi\",\n\"run\": {\"allowed_tools\": []}}")
        .file("cases/c.yaml", "cases: [\n")
        .file("cases/d.yaml", CLEAN);
    let problems = [
        "a.yaml:4:5: the key `chat` is repeated",
        "a.yaml:5:14: unknown key `reply_contain`; did you mean `reply_contains`?",
        "a.yaml:6:5: the case `b` has nothing to check",
        "a.yaml:7:5: the case name a::b is repeated",
        "a.yaml:9:5: `allowed_tools` is an empty list",
        "a.yaml:10:13: the path `/etc/x` is absolute",
        "a.yaml:10:24: the path `../x` has `..` in it",
        "a.yaml:11:14: the regular expression is not valid: unclosed group",
        "a.yaml:11:34: `reply_contains` proves nothing",
        "b.json:2:9: `allowed_tools` is an empty list",
        "c.yaml:",
        "11 problems",
    ];
    for flags in [&["--cases", "cases"][..], &["--cases", "cases", "--list"]] {
        problems.iter().fold(project.run(flags).exits(2).never_says("PASS"), |ran, problem| ran.says(problem));
    }
}

#[test]
fn a_file_that_was_saved_another_way_means_the_same() {
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let json =
        "{\n\t\"cases\": [{\"name\": 1, \"chat\": \"\\ud83d\\ude00\\/\",\n\t\"expect\": {\"reply\": \"😀/\"}}]\n}";
    let project = parrot()
        .file("cases/a.yaml", CLEAN)
        .file("cases/b.YML", format!("\u{feff}# A comment\n---\n{CLEAN}...\n").replace('\n', "\r\n"))
        .file("cases/c.yaml", utf16)
        .file("cases/d.json", json);
    assert_eq!(statuses(&project.report(&["--cases", "cases", "--cases", "cases/a.yaml"])), [("1", "passed"); 4]);
}

#[test]
fn what_is_too_large_or_too_deep_is_refused() {
    let bomb: String =
        (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(", "))).collect();
    let project = parrot()
        .file("cases/bomb.yaml", format!("a0: &a0 x\n{bomb}"))
        .file("cases/deep.json", "[".repeat(100_000))
        .file("cases/just.yaml", format!("{}{}", "[".repeat(65), "]".repeat(65)))
        .file("cases/huge.yaml", vec![b'#'; (16 << 20) + 1]);
    let ran = project.run(&["--cases", "cases"]).exits(2).says("huge.yaml: it is larger than 16 MiB");
    let ran = ran.says("its aliases expand to more than 16 MiB");
    assert_eq!(ran.text.matches("nested more than 64 deep").count(), 2, "{}", ran.text);
}

#[test]
fn nothing_is_read_from_outside_the_folder() {
    let eval = |input| {
        format!(
            "persona_under_test: p\ncases:\n- {{name: '{input}', input_file: {input}, persona_prompt: x, expect: {{overall: pass}}}}"
        )
    };
    let project = parrot()
        .file("outside.yaml", CLEAN)
        .file("cases/a.eval.yaml", eval("link.txt"))
        .file("cases/b.eval.yaml", eval("../outside.yaml"));
    for link in ["link.txt", "link.yaml", "a.eval.script.yaml"] {
        symlink("../outside.yaml", project.path("cases").join(link)).unwrap();
    }
    project
        .run(&["--cases", "cases"])
        .exits(2)
        .says("the path `link.txt` goes through a symbolic link")
        .says("the path `a.eval.script.yaml` goes through a symbolic link")
        .says("link.yaml: this symbolic link leads outside")
        .says("has `..` in it");
}

#[test]
fn a_folder_may_hold_reports_and_inputs_but_no_stray_file() {
    let eval = "persona_under_test: p\ncases:\n- {name: e, input_file: input.json, persona_prompt: x, expect: {overall: pass}}";
    let project = parrot().file("c.yaml", CLEAN).file("e.yaml", eval).file("input.json", "{\"name\": \"a package\"}");
    project.report(&["--cases", "."]).exits(0);
    project.run(&["--cases", "."]).exits(0);
    project.write("stray.yaml", "tests: []");
    project.run(&["--cases", "."]).exits(2).says("stray.yaml:1:1: this is not a case file");
    project.run(&["--cases", "tmp"]).exits(2).says("has no .yaml, .yml or .json file");
}

#[test]
fn an_input_is_found_from_the_project_s_root_too() {
    let eval = |input: &str| {
        format!(
            "persona_under_test: p\ncases: [{{name: e, input_file: {input}, persona_prompt: x, expect: {{overall: pass}}}}]"
        )
    };
    let project = parrot()
        .file("app/agentboot.config.json", "{}")
        .file("app/.env", "KEY=sk-123456")
        .file("app/tests/fixtures/y.ts", "let inner")
        .file("app/tests/eval/x.eval.yaml", eval("tests/fixtures/y.ts"));
    let ran = project.report(&["--cases", "app/tests/eval"]);
    assert_eq!(ran.spec("e")["steps"][0]["run"]["prompt"], "x\n\nlet inner");
    for (input, cause) in [(".env", "may hold the project's keys"), ("tests/z.ts", "nor in the project's root")] {
        project.write("app/tests/eval/x.eval.yaml", eval(input));
        project.run(&["--cases", "app/tests/eval"]).exits(2).says(cause);
    }
}
