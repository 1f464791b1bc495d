//! The rules that the loaders keep on any input.

use std::path::Path;

use super::load;
use super::reader::{File, Notes};

/// A file gives a problem with its line, or cases that each have a name and can fail.
pub(crate) fn fuzz(text: &str) {
    let notes = Notes::default();
    let cases = load::read(&File { name: "c.yaml", path: Path::new("absent/c.yaml"), notes: &notes }, text, true);
    let problems = notes.problems.take();
    assert!(problems.iter().all(|(place, cause)| place.line > 0 && !cause.is_empty()));
    if problems.is_empty() {
        assert!(!cases.is_empty());
        for case in cases {
            assert!(case.checks().count() > 0 && !case.into_spec().name.is_empty());
        }
    }
}
