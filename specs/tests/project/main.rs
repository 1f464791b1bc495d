//! The runner in a user's project and CI: reports, the daily loop, `init` and `doctor`.

mod daily;
mod doctor;
mod init;
mod reports;

use testkit::Project;

/// This spec fails under [`FAULT`], and [`OTHER`] does not.
const SPEC: &str = "memory::seeded_note_reaches_next_session";
const OTHER: &str = "flows::task_runs_to_its_end";
const FAULT: &str = "forget-memory";

fn project() -> Project {
    Project::new(env!("CARGO_BIN_EXE_specs"))
}
