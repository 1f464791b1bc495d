//! Turning results into what people and programs read.

pub(crate) mod console;
pub(crate) mod json;
mod source;
