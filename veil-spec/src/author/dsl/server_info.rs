//! What a step on the server gives back.

use serde::Deserialize;
use serde_json::Value;

/// Where a server runs, as far as is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ServerInfo {
    /// The port that it was given.
    pub port: Option<u16>,
    /// The process id in its pid file.
    pub pid: Option<u32>,
}

impl ServerInfo {
    pub(super) fn new(seen: &Value) -> Self {
        Self { port: u16::deserialize(&seen["port"]).ok(), pid: u32::deserialize(&seen["pid"]).ok() }
    }
}
