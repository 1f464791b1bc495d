//! The veil-spec suites: those for the Veil runtime, and the portable one for any agent.
//!
//! To run them from a runner of your own, name this crate in `main!`:
//!
//! ```no_run
//! veil_spec::main!(specs; setup = specs::setup);
//! # #[cfg(any())] fn main() {}
//! ```

mod reference;
mod veil;

pub use reference::setup;

veil_spec::portable_suite!();
