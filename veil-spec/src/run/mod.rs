//! Collecting, selecting and scheduling specs. Nothing here prints.

pub(crate) mod plan;
pub(crate) mod registry;
pub(crate) mod runner;
