//! The veil-spec suites: nine groups for the Veil runtime, and five portable ones for any agent.
//!
//! To run them from a runner of your own, name this crate in `main!`:
//!
//! ```no_run
//! veil_spec::main!(specs; setup = specs::setup);
//! # #[cfg(any())] fn main() {}
//! ```

mod portable;
mod reference;
mod veil;

pub use reference::setup;
