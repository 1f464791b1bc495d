//! The tap in ordinary tests.

mod agent;
mod checks;
mod routes;
mod scripts;
