//! Steps as data, their one executor, and the verdict on a spec.

pub(crate) mod context;

pub(crate) mod ledger;
mod prompt_snapshot;
pub(crate) mod shelf;
pub(crate) mod spec;
pub(crate) mod step;
pub(crate) mod stubs;
pub(crate) mod supply;
