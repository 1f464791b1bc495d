//! The rules that the readers of agents' events keep on any input.

use super::{claude, codex, json_lines};
use crate::data::trace::Ending;

/// No run has finished unless an event says so.
pub(crate) fn events(stdout: &str) {
    let (events, _) = json_lines::parse(stdout);
    let readers: [(json_lines::Reader, &str); 2] =
        [(claude::events::read, "result"), (codex::events::read, "turn.completed")];
    for (read, last) in readers {
        let trace = read(&events);
        assert!(trace.ending != Ending::Finished || events.iter().any(|event| event["type"] == last));
        assert!(trace.tool_calls().len() <= trace.events.len());
    }
    #[cfg(feature = "acp")]
    {
        let mut updates = super::acp::updates::Updates::default();
        updates.begin("s".to_owned());
        events.iter().for_each(|event| updates.note(&event["params"]));
        assert!(updates.into_trace().tool_calls().len() <= events.len());
    }
}
