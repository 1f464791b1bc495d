//! Runs the suites, on the reference runtime unless another target is named.

veil_spec::main!(specs; setup = specs::setup);
