//! The Veil suite: a module for each of its groups, and some more for parts of the larger ones.
//!
//! Three rules keep these specs from passing on a broken runtime:
//! - A marker that is expected back is never in that step's own prompt or script.
//! - To show that a tool is blocked, the model really calls it, and its effect is looked for.
//! - Whatever a judge is asked is also checked without one.

mod agent_behaviors;
mod basic_api;
mod claude_engine;
mod cli;
mod daemon;
mod debuggability;
mod flows;
mod memory;
mod multi_agent;
mod providers;
mod refusals;
mod restarts;
mod routes;
mod support;
mod tool_coverage;
