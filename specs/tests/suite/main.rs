//! The `specs` binary, as its user runs it.

mod claude_engine;
mod console;
mod evidence;
mod usage;

fn project() -> testkit::Project {
    testkit::Project::new(env!("CARGO_BIN_EXE_specs"))
}
