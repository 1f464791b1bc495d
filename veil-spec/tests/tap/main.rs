//! The tap in ordinary tests.

mod agent;
mod checks;
mod readme;
mod routes;
mod scripts;
