//! The values that the layers above pass around.

pub(crate) mod budget;
pub(crate) mod config;
pub(crate) mod event;
pub(crate) mod findings;
pub(crate) mod matcher;
pub(crate) mod model;
pub(crate) mod pending;
pub(crate) mod response;
pub(crate) mod results;
pub(crate) mod script;
pub(crate) mod trace;
