//! Plain helpers that know nothing of agents or models.

pub(crate) mod failure;
pub(crate) mod feature;
pub(crate) mod field;
pub(crate) mod foreign_error;
pub(crate) mod limits;
pub(crate) mod markdown;
pub(crate) mod place;
pub(crate) mod placeholders;
pub(crate) mod redact;
pub(crate) mod shared;
pub(crate) mod text;
