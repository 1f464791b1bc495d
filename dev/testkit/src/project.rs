//! Running a runner as a user would, in a folder of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;

/// An empty folder, and the runner to start in it.
pub struct Project {
    folder: tempfile::TempDir,
    runner: PathBuf,
    env: Vec<(String, String)>,
}

/// What a run printed and reported.
pub struct Ran {
    /// The exit code; -1 when a signal ended it.
    pub code: i32,
    /// Standard output, then standard error.
    pub text: String,
    /// The JSON report; null unless the run came from [`Project::report`].
    pub json: Value,
}

impl Project {
    /// A project for this runner binary.
    pub fn new(runner: impl Into<PathBuf>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("tmp")).unwrap();
        Self { folder, runner: runner.into(), env: Vec::new() }
    }

    /// Writes a file in the project.
    pub fn file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(path, content);
        self
    }

    /// Writes `veil-spec.toml`.
    pub fn config(self, content: impl AsRef<[u8]>) -> Self {
        self.file("veil-spec.toml", content)
    }

    /// Sets a variable for every run. All others but `PATH` are cleared.
    pub fn env(mut self, name: &str, value: impl Into<String>) -> Self {
        self.env.push((name.to_owned(), value.into()));
        self
    }

    /// Writes a file between runs.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    /// A file's text.
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// A path in the project. The runner's temporary folder is `tmp`.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(path)
    }

    /// Every file below a folder of the project.
    pub fn files(&self, below: &str) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(self.path(below)).sort_by_file_name().into_iter().flatten();
        entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
    }

    /// The runner with these arguments, not yet started.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.runner);
        command.args(arguments).current_dir(self.folder.path()).stdin(Stdio::null()).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default()).env("TMPDIR", self.path("tmp"));
        command.envs(self.env.iter().cloned());
        command
    }

    /// Runs the runner to its end.
    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::from(self.command(arguments).output().unwrap())
    }

    /// Runs the runner with `--json report.json`, and reads that too.
    pub fn report(&self, arguments: &[&str]) -> Ran {
        let _ = fs::remove_file(self.path("report.json"));
        let ran = self.run(&[arguments, &["--json", "report.json"]].concat());
        assert!(self.path("report.json").exists(), "no report was written:\n{}", ran.text);
        Ran { json: serde_json::from_str(&self.read("report.json")).unwrap(), ..ran }
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        Self { code: output.status.code().unwrap_or(-1), text, json: Value::Null }
    }
}

impl Ran {
    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.text);
        self
    }

    /// Asserts that the run printed this.
    #[track_caller]
    pub fn says(self, part: &str) -> Self {
        assert!(self.text.contains(part), "{part:?} is not in:\n{}", self.text);
        self
    }

    /// Asserts that the run did not print this.
    #[track_caller]
    pub fn never_says(self, part: &str) -> Self {
        assert!(!self.text.contains(part), "{part:?} is in:\n{}", self.text);
        self
    }

    /// Every spec in the report.
    #[track_caller]
    pub fn specs(&self) -> &[Value] {
        self.json["specs"].as_array().expect("the run has no report")
    }

    /// The report's entry for the spec whose id ends like this.
    #[track_caller]
    pub fn spec(&self, id: &str) -> &Value {
        let found = self.specs().iter().find(|spec| spec["id"].as_str().is_some_and(|own| own.ends_with(id)));
        found.unwrap_or_else(|| panic!("{id} is not in the report:\n{}", self.text))
    }
}
