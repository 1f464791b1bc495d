//! Work on whole runs: what they catch, and how they change.

pub(crate) mod experiment;
pub(crate) mod explore;
pub(crate) mod instructions;
pub(crate) mod mutation;
pub(crate) mod review;
pub(crate) mod snapshot;
