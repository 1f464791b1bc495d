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
