//! Fuzzes the parser that `PARSER` names. `dev/run fuzz` builds and runs this.

#![no_main]

use std::sync::LazyLock;

static PARSER: LazyLock<fn(&[u8])> = LazyLock::new(|| {
    let wanted = std::env::var("PARSER").unwrap_or_default();
    let mut parsers = veil_spec::fuzz::PARSERS.into_iter().chain([("runtime-stream", veil_reference::fuzz as _)]);
    parsers.find(|(name, _)| *name == wanted).expect("PARSER must name a parser").1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| PARSER(bytes));
