//! What watches a run, and the checks on what it saw.

pub(crate) mod check;
pub(crate) mod judge;
pub(crate) mod recording;
pub(crate) mod rules;
pub(crate) mod tap;
