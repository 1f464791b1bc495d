//! The two ways to write steps: Rust builders and case files.

pub(crate) mod case;
pub(crate) mod dsl;
