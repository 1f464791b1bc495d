//! Nothing outlives a run, nothing hangs it, its memory is bounded, and runs do not collide.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;
use testkit::{Project, Ran, Reply, Server};

use crate::{RUNNER, project, shell_target, veil_suite};

/// Leaves three stubborn processes, and notes their ids: one that ignores signals, one that has
/// left the process group, and one that has left it and cleared its environment.
const SCATTER: &str = r#"
trap '' TERM INT
sleep 600 & echo $! >> "$PROJECT/pids"
(setsid sleep 600 & echo $! >> "$PROJECT/pids")
setsid env -i sleep 600 & echo $! >> "$PROJECT/pids"
echo $$ >> "$PROJECT/pids"
wait
"#;

pub fn start(project: &Project, arguments: &[&str]) -> Child {
    project.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

pub fn signal(runner: Child, name: &str) -> Ran {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", runner.id())]).status().unwrap().success());
    runner.wait_with_output().unwrap().into()
}

#[track_caller]
pub fn until(holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn pids(project: &Project) -> Vec<String> {
    std::fs::read_to_string(project.path("pids")).unwrap_or_default().lines().map(str::to_owned).collect()
}

fn survivors(project: &Project) -> Vec<String> {
    let is_alive =
        |pid: &String| std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z"));
    assert!(!pids(project).is_empty());
    pids(project).into_iter().filter(is_alive).collect()
}

fn attached(url: &str) -> Project {
    project().config(format!("default_target = \"up\"\n[targets.up]\nkind = \"veil\"\nurl = \"{url}\""))
}

/// The runner under a shell's `ulimit`.
fn limited(project: &Project, limit: &str, arguments: &[&str]) -> Ran {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("trap '' XFSZ; ulimit {limit} && exec \"$0\" \"$@\""), RUNNER]).args(arguments);
    command
        .current_dir(project.path(""))
        .env("TMPDIR", project.path("tmp"))
        .env_remove("CARGO_MANIFEST_DIR")
        .output()
        .unwrap()
        .into()
}

#[test]
#[cfg(target_os = "linux")]
fn an_interrupted_run_writes_its_report_and_leaves_nothing() {
    for (kind, name, code) in [("command", "INT", 130), ("veil", "TERM", 143)] {
        let project = shell_target(kind, SCATTER);
        let runner = start(&project, &["shell::says_", "--json", "report.json"]);
        until(|| pids(&project).len() == 4);
        signal(runner, name).exits(code).says("not run: shell::says_goodbye");
        let report: serde_json::Value = serde_json::from_str(&project.read("report.json")).unwrap();
        assert_eq!((&report["exit_code"], &report["specs"][0]["status"]), (&json!(code), &json!("error")));
        assert_eq!((survivors(&project), project.files("tmp")), (vec![], vec![]));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_runner_that_is_killed_outright_takes_everything_with_it() {
    let project = shell_target("veil", SCATTER);
    let runner = start(&project, &["shell::says_hello"]);
    until(|| pids(&project).len() == 4);
    signal(runner, "KILL");
    until(|| survivors(&project).is_empty() && project.files("tmp").is_empty());
}

#[test]
#[cfg(target_os = "linux")]
fn a_time_out_leaves_nothing() {
    let project = shell_target("command", SCATTER);
    project.run(&["shell::says_hello", "--timeout", "3"]).exits(1).says("timed out after 3s");
    assert_eq!(survivors(&project), [""; 0]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_child_that_holds_the_pipe_does_not_hold_the_run() {
    let project = shell_target(
        "command",
        "sleep 600 & echo $! >> \"$PROJECT/pids\"\n(setsid env -i sleep 600 & echo $! >> \"$PROJECT/pids\")\necho hello",
    );
    project.run(&["shell::says_hello"]).exits(0).says("a process that it left running was ended");
    project.run(&["shell::leaves_nothing_running"]).exits(1).says("received: sleep 600");
    assert_eq!(survivors(&project), [""; 0]);
}

#[test]
fn a_server_that_accepts_and_never_answers_ends_at_the_deadline() {
    let server = Server::start(|request| {
        Reply::json(200, json!({})).after(Duration::from_secs(if request.line == "GET /health" { 0 } else { 600 }))
    });
    attached(&server.url).run(&["shell::says_hello", "--timeout", "0.5"]).exits(1).says("timed out after 500ms");
}

#[test]
fn an_endless_stream_ends_at_its_limit_or_its_deadline() {
    for (pause, timeout, code, words) in [(0, "60", 2, "larger than 32 MiB"), (20, "1", 1, "timed out")] {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten().take(2) {
                let mut request = [0; 4096];
                let is_health = stream.read(&mut request).is_ok_and(|_| request.starts_with(b"GET /health"));
                let _ = stream
                    .write_all(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n");
                let event = format!("event: chunk\ndata: {{\"content\": \"{}\"}}\n\n", "x".repeat(50_000));
                while !is_health && stream.write_all(event.as_bytes()).is_ok() {
                    std::thread::sleep(Duration::from_millis(pause));
                }
            }
        });
        attached(&url).run(&["shell::streams", "--timeout", timeout]).exits(code).says(words);
        server.join().unwrap();
    }
}

#[test]
fn no_check_passes_on_output_that_was_cut() {
    let project = shell_target("command", "head -c 100000000 /dev/zero | tr '\\0' x && touch \"$PROJECT/drained\"");
    project.run(&["shell::keeps_quiet"]).exits(2).says("printed more than 16 MiB");
    assert!(project.path("drained").exists());
}

#[test]
fn json_that_is_nested_too_deep_is_an_error() {
    let server = Server::start(|request| {
        Reply::raw(
            200,
            "application/json",
            if request.line == "GET /health" { String::new() } else { "[".repeat(100_000) },
        )
    });
    attached(&server.url).run(&["shell::says_hello"]).exits(2).says("nested more than 128 deep");
}

#[test]
fn two_runs_of_many_jobs_in_one_folder_share_nothing() {
    let project = project();
    let runners = [(); 2].map(|()| start(&project, &veil_suite(&["--jobs", "64", "--keep", "--quiet"])));
    for runner in runners {
        Ran::from(runner.wait_with_output().unwrap()).exits(0);
    }
    assert_eq!(std::fs::read_dir(project.path("target/veil-spec")).unwrap().count(), 2);
}

#[test]
fn too_few_file_descriptors_is_a_clear_error() {
    for limit in [8, 12, 16, 20, 24] {
        limited(&project(), &format!("-n {limit}"), &["--group", "memory"])
            .exits(2)
            .says("Too many open files")
            .never_says("panicked");
    }
}

#[test]
fn a_disk_that_takes_no_more_is_a_clear_error() {
    limited(&project(), "-f 0", &["--group", "memory"]).exits(2).says("cannot write .veil/").never_says("panicked");
}

#[test]
fn a_disk_that_fills_under_the_agent_is_not_its_failure() {
    let project = shell_target("command", "head -c 200000 /dev/zero >notes && echo hello");
    project.run(&["shell::says_hello"]).exits(0);
    limited(&project, "-f 128", &["shell::says_hello"]).exits(2).says("the workspace's disk is full");
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_an_error() {
    let full = std::fs::File::create("/dev/full").unwrap();
    let listed: Ran = project().command(&["--list"]).stdout(full).output().unwrap().into();
    listed.exits(2).says("cannot write to standard output: No space left");
}

#[test]
#[cfg(target_os = "linux")]
fn a_panic_leaves_nothing() {
    let project = shell_target("command", &SCATTER.replace("\nwait", "\necho hello"));
    project.run(&["shell::panics_afterwards"]).exits(1).says("the spec panicked");
    assert_eq!((pids(&project).len(), survivors(&project)), (4, vec![]));
}

#[test]
fn a_reader_that_is_stuck_does_not_make_the_runner_deaf() {
    let cases = (0..2000).map(|n| format!("- {{name: {n:0100}, chat: Hi, needs: absent, expect: {{reply: Hi}}}}\n"));
    let project = shell_target("command", "").file("c.yaml", format!("cases:\n{}", cases.collect::<String>()));
    let mut runner = start(&project, &["--cases", "c.yaml"]);
    runner.stdout.as_mut().unwrap().read_exact(&mut [0; 1000]).unwrap();
    let id = runner.id().to_string();
    let runner = std::cell::RefCell::new(runner);
    until(|| Command::new("kill").arg(&id).status().is_ok() && runner.borrow_mut().try_wait().unwrap().is_some());
    assert_eq!(runner.borrow_mut().wait().unwrap().code(), Some(143));
}

/// More of them than the shared runtime has threads.
#[test]
fn targets_and_turns_that_block_their_threads_hold_up_no_other() {
    let case = |n| {
        format!("---\ngroup: g{n}\ncases: {{name: a, chat: Hi, script: {{say: Hello}}, expect: {{reply: Hello}}}}\n")
    };
    let project = project().file("c.yaml", (0..20).map(case).collect::<String>());
    project.run(&["--cases", "c.yaml", "--target", "blocker", "--jobs", "20"]).exits(0).says("20 passed");
    project.run(&["shell::turns_block"]).exits(0);
}

#[test]
fn sixty_four_jobs_at_once_each_have_their_own_port_workspace_and_script() {
    let project = project();
    let meeting = project.path("meeting");
    // Each waits until all are running.
    let command = format!(
        "echo $(cat .veil/runtime.port) $PWD > {0}/$(cat own); until [ $(ls {0} | wc -l) = 64 ]; do sleep 1; done; cat own",
        meeting.display()
    );
    let case = |n| {
        let script = json!([{ "call": "bash", "args": { "command": command } }, { "say": format!("said {n}") }]);
        let expect = json!({ "reply": format!("said {n}"), "tool": { "name": "bash", "result": format!("word{n}x") } });
        let case = json!({ "name": "a", "task": "Go", "files": { "own": format!("word{n}x") }, "script": script, "expect": expect });
        format!("---\n{}\n", json!({ "group": format!("g{n}"), "cases": [case] }))
    };
    project.write("c.yaml", (0..64).map(case).collect::<String>());
    std::fs::create_dir(&meeting).unwrap();
    project.run(&["--cases", "c.yaml", "--jobs", "64"]).exits(0).says("64 passed");
    let noted: String = project.files("meeting").iter().map(|file| project.read(file)).collect();
    assert_eq!(noted.split_whitespace().collect::<std::collections::HashSet<_>>().len(), 2 * 64);
}

#[test]
fn no_check_on_changes_passes_when_there_are_too_many_files_to_list() {
    let project = shell_target("command", "seq 20001 | xargs touch")
        .file("c.yaml", "cases: {name: a, chat: Go, expect: {changed_files: []}}");
    project.run(&["--cases", "c.yaml"]).exits(2).says("more than 20000 files");
    assert!(project.files("target").iter().any(|file| file.ends_with("left-out.txt")));
}

#[test]
fn a_command_whose_errors_were_cut_gives_a_spec_nothing() {
    let script =
        format!("[ \"$1\" = agents ] && exec head -c 17000000 /dev/zero >&2\nexec '{RUNNER}' __reference \"$@\"");
    shell_target("veil", &script).run(&["shell::lists_agents"]).exits(2).says("printed more than 16 MiB");
}

#[test]
fn a_read_only_folder_is_removed_too() {
    let project =
        shell_target("command", "mkdir -p ~/a/b && touch ~/a/b/c && chmod 500 ~/a/b && chmod 0 ~/a && echo hello");
    project.run(&["shell::says_hello"]).exits(0);
    assert_eq!(std::fs::read_dir(project.path("tmp")).unwrap().count(), 0);
}
