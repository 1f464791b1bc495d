//! The JSON report.

use crate::data::results::RunResult;

pub(crate) fn render(run: &RunResult) -> Vec<u8> {
    let mut bytes = serde_json::to_vec_pretty(run).unwrap_or_default();
    bytes.push(b'\n');
    bytes
}
