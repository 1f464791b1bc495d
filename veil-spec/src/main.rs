//! The runner for people who have case files and no Rust specs.

veil_spec::main!();
