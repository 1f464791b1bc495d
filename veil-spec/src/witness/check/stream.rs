//! Checks on a response that is an event stream.

use serde_json::Value;

use super::{Check, Need, listed, proves_nothing, require};
use crate::base::failure::Failure;
use crate::base::text::clip;
use crate::data::matcher::{Matcher, Subject};
use crate::data::response::StreamEvent;

/// Events of other names are passed over, and a run of one name counts once.
#[track_caller]
pub(crate) fn order(mut wanted: Vec<String>) -> Check {
    wanted.dedup();
    Check::new(format!("the events go {}", wanted.join(" → ")), 3, move |evidence| {
        if wanted.is_empty() {
            return Err(proves_nothing("it names no event"));
        }
        let events = evidence.response()?.events()?;
        let mut found: Vec<_> = events.iter().map(|event| &event.name).filter(|name| wanted.contains(name)).collect();
        found.dedup();
        require(found.into_iter().eq(&wanted), || names(&events))
    })
}

/// One event of this name is enough, but what a matcher denies must be absent from all of them.
#[track_caller]
pub(crate) fn event(name: String, wanted: Matcher) -> Check {
    Check::on_optional(&format!("the event `{name}`"), 3, wanted, move |evidence, wanted| {
        let events = evidence.response()?.events()?;
        let data: Vec<&Value> = events.iter().filter(|event| event.name == name).map(|event| &event.data).collect();
        if data.is_empty() {
            return Err(Failure::received(format!("no such event among {}", names(&events))));
        }
        // What is forbidden may come in pieces.
        let mut joined = Value::Null;
        data.iter().for_each(|data| crate::api::grow(&mut joined, data));
        let subjects: Vec<_> = data.iter().copied().chain([&joined]).map(Subject::Json).collect();
        let received = || listed(data.iter().map(|data| clip(&data.to_string(), 200).into_owned()), "\n", "");
        wanted.verify_among(&subjects, received)?;
        require(data.iter().any(|data| wanted.holds(Subject::Json(data))), received)
    })
}

#[track_caller]
pub(crate) fn no_event(name: String) -> Check {
    Check::new(format!("no event is `{name}`"), 3, move |evidence| {
        let events = evidence.response()?.events()?;
        if events.is_empty() {
            return Err(Failure::error("the stream has no event at all, so this could not have failed"));
        }
        let found = events.iter().find(|event| event.name == name);
        found.map_or(Ok(()), |event| Err(Failure::received(format!("{name} {}", clip(&event.text, 300)))))?;
        let is_named = |line: &String| line.to_lowercase().contains(&name.to_lowercase());
        if let Some(line) = crate::os::sse::dropped_lines(&evidence.response()?.body).into_iter().find(is_named) {
            return Err(Failure::error(format!("a line that is part of no event may be what is meant by `{name}`"))
                .with("the line", clip(&line, 300)));
        }
        events.iter().find(|event| may_be_named(event, &name)).map_or(Ok(()), |event| {
            Err(Failure::error(format!("an event goes by `{}`, and may be what is meant by `{name}`", event.name))
                .with("its data", clip(&event.text, 300))
                .with("hint", "forbid it by that name, or check its data with `event`"))
        })
    })
    .needing([Need::Body])
}

/// Many services name no event, and tell its kind in its data: `{"event": "error"}` or `{"error": {..}}`.
fn may_be_named(event: &StreamEvent, name: &str) -> bool {
    let is_name = |text: &str| text.eq_ignore_ascii_case(name);
    let is_filled = |value: &Value| ![Value::Null, false.into(), "".into(), Value::Array(Vec::new())].contains(value);
    // An event that was wrapped twice, or a record that is not JSON.
    let is_garbled =
        event.data.is_string() && ["event:", "data:", "{"].iter().any(|start| event.text.starts_with(start));
    is_name(&event.name)
        || event.name.rsplit('.').next().is_some_and(is_name)
        || ["type", "event", "kind"].iter().any(|key| event.data[key].as_str().is_some_and(is_name))
        || (event.name == "message" && is_filled(&event.data[name]))
        || (is_garbled && event.text.to_lowercase().contains(&name.to_lowercase()))
}

fn names(events: &[StreamEvent]) -> String {
    let shown = events.chunk_by(|a, b| a.name == b.name).map(|run| match run.len() {
        1 => run[0].name.clone(),
        times => format!("{} ×{times}", run[0].name),
    });
    listed(shown, " → ", "no events")
}
