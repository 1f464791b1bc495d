//! The runner for people who write no Rust: it runs case files and the portable suite.

#[cfg(feature = "suite")]
veil_spec::portable_suite!();

veil_spec::main!();
