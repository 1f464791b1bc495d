//! Each of the 24 built-in tools, and a custom one.
//!
//! That each call has one start and one end, and that the model is sent the result in the end
//! event, is checked on every run without being asked for here.

mod agents;
mod edges;
mod files;
mod notes;
mod system;
mod tasks;
