//! Setting a run up, and running it. Nothing here parses flags or prints.
//!
//! [`settings`] become a [`draft`] without starting anything. [`prepare`] questions the targets and
//! makes the [`plan`], which the [`runner`] runs.

pub(crate) mod app;
pub(crate) mod connect;
pub(crate) mod draft;
pub(crate) mod failed_list;
pub(crate) mod judge_if_needed;
pub(crate) mod plan;
pub(crate) mod prepare;
pub(crate) mod registry;
pub(crate) mod runner;
pub(crate) mod runtimes;
mod secrets;
pub(crate) mod settings;
mod signals;
pub(crate) mod tap;
pub(crate) mod targets;
pub(crate) mod vetting;
