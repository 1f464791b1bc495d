//! The suites as tests, for `cargo test` and cargo-nextest.

veil_spec::main!(specs; setup = specs::setup);
