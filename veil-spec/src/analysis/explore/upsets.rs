//! All that can go wrong with one request to the model.

use serde_json::{Value, json};

use super::plot::{Kind, Piece, Upset};
use crate::data::model::Api;
use crate::data::script::{Quirk, Spot};

const STATUSES: [u16; 11] = [400, 401, 403, 404, 408, 413, 429, 500, 502, 503, 529];
/// The official SDKs try three times, so it takes this many errors for an agent's own code to see one.
const PAST_AN_SDK: usize = 3;
pub(super) const SUMMARY: &str = "SUMMARY_sofar The work is going well.";

/// The request, and the turn that answers it.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub(super) api: Api,
    pub(super) is_streamed: bool,
    pub(super) has_calls: bool,
    pub(super) can_interrupt: bool,
    pub(super) can_kill: bool,
}

impl Target {
    /// Elsewhere a call's arguments come as an object, which cannot be cut.
    pub(super) fn has_arguments_as_text(self) -> bool {
        self.api != Api::Gemini && (self.api != Api::Anthropic || self.is_streamed)
    }
}

/// Each is made anew for its place in a plot.
pub(super) fn all(target: Target) -> Vec<Piece> {
    let stops = [
        (target.can_interrupt, "interrupt", "the user interrupts a request, and goes on"),
        (target.can_kill, "kill", "the agent is killed during a request, and resumed"),
    ];
    let stops = stops.into_iter().filter(|(is_possible, ..)| *is_possible);
    let stops = stops.map(|(_, how, when)| piece(&format!("{how}/request"), when, Upset::Stop(how)));
    [statuses(), breaks(target), finishes(target), overflows(), stops.collect()].concat()
}

pub(super) fn piece(name: &str, when: impl Into<String>, upset: Upset) -> Piece {
    Piece::named(name, when, Kind::Upset { upset, within: None })
}

fn instead(name: &str, when: impl Into<String>, turn: Value) -> Piece {
    piece(name, when, Upset::Instead(vec![turn]))
}

fn statuses() -> Vec<Piece> {
    let mut all = Vec::new();
    for status in STATUSES {
        let error = json!({ "http_error": status, "retry_after": 0 });
        let lasting = json!({ "http_error": status, "retry_after": 0, "repeating": true });
        let (name, when) = (format!("status/{status}"), format!("the provider answers {status}"));
        all.push(instead(&format!("{name}/once"), format!("{when} once"), error.clone()));
        let several = Upset::Instead(vec![error; PAST_AN_SDK]);
        all.push(piece(&format!("{name}/thrice"), format!("{when} three times"), several));
        all.push(instead(&format!("{name}/lasting"), format!("{when} for good"), lasting));
    }
    let throttled = "Too many tokens per minute. Please wait before trying again.";
    all.extend([
        instead(
            "error-page",
            "a gateway answers 502 with a web page",
            json!({ "http_error": 502, "retry_after": 0, "quirks": ["error-page"] }),
        ),
        instead(
            "retry-after/seconds",
            "the provider answers 429 and asks for 2 s",
            json!({ "http_error": 429, "retry_after": 2 }),
        ),
        instead(
            "retry-after/date",
            "the provider answers 429 with a date to wait for",
            json!({ "http_error": 429, "retry_after": 0, "quirks": ["retry-date"] }),
        ),
        with_summary(
            instead(
                "throttled",
                "a 429 speaks of too many tokens",
                json!({ "http_error": 429, "retry_after": 0, "message": throttled }),
            ),
            SUMMARY,
        ),
    ]);
    all
}

fn breaks(target: Target) -> Vec<Piece> {
    let faults = [
        ("reset", "connection_reset", "the connection is reset"),
        ("early-end", "ends_early", "the reply ends early"),
        ("stall", "stall", "the reply stalls"),
        ("error-inside", "error_inside", "an error comes under status 200"),
    ];
    let streams_arguments = target.has_calls && target.api != Api::Gemini;
    let places = Spot::ALL.into_iter().filter(|_| target.is_streamed).filter_map(|spot| match spot {
        Spot::Start => Some((spot, "before its first event")),
        Spot::Thinking => Some((spot, "inside its reasoning")),
        Spot::Text => Some((spot, "inside its text")),
        Spot::Name => streams_arguments.then_some((spot, "after a call's name")),
        Spot::Argument => streams_arguments.then_some((spot, "inside a call's arguments")),
        Spot::Event => Some((spot, "inside an event")),
        Spot::Finish => {
            matches!(target.api, Api::OpenAiChat | Api::Anthropic).then_some((spot, "after its finish reason"))
        }
    });
    let mut all = Vec::new();
    for (name, fault, when) in faults {
        let place = if target.is_streamed { " after its content" } else { "" };
        all.push(piece(&format!("{name}/end"), format!("{when}{place}"), Upset::Broken(json!({ "fault": fault }))));
        // An error is an event of its own, and comes before the finish reason or not at all.
        for (spot, place) in
            places.clone().filter(|(spot, _)| fault != "error_inside" || !matches!(spot, Spot::Event | Spot::Finish))
        {
            let mut keys = json!({ "fault": fault, "at": spot.to_string() });
            if spot == Spot::Thinking {
                keys["thinking"] = "THOUGHT_halfway about what to do next, and in which order.".into();
            }
            all.push(piece(&format!("{name}/{spot}"), format!("{when} {place}"), Upset::Broken(keys)));
        }
    }
    let lasting = json!({ "fault": "ends_early", "repeating": true });
    all.extend(
        (!target.has_calls).then(|| piece("early-end/lasting", "every reply ends early", Upset::Broken(lasting))),
    );
    if target.is_streamed && Quirk::DoneAfterError.exists_on(target.api) {
        let keys = json!({ "fault": "error_inside", "quirks": ["done-after-error"] });
        all.push(piece(
            "error-inside/done",
            "an error comes under status 200, and `[DONE]` after it",
            Upset::Broken(keys),
        ));
    }
    all
}

fn finishes(target: Target) -> Vec<Piece> {
    let finish = |reason: &str, when: &str| {
        piece(&format!("finish-{reason}"), when, Upset::Broken(json!({ "finish": reason, "calls": [] })))
    };
    let mut all = vec![
        finish("length", "a text is cut at the limit on tokens"),
        finish("filter", "a content filter stops a text"),
        finish("refusal", "the model refuses"),
        instead("empty/reply", "the model's reply is empty", json!({ "say": "" })),
        instead(
            "empty/but-reasoning",
            "the model reasons and says nothing",
            json!({ "say": "", "thinking": "THOUGHT_alone and no more." }),
        ),
    ];
    all.extend((target.api == Api::Anthropic).then(|| finish("pause", "the provider pauses a turn")));
    if target.has_calls && target.has_arguments_as_text() {
        let cut = json!({ "finish": "length", "fault": "cut_arguments", "at": "argument" });
        all.push(piece("cut-call", "a call is cut at the limit on tokens, inside a string", Upset::Broken(cut)));
    }
    all
}

fn overflows() -> Vec<Piece> {
    let once = || instead("overflow/once", "the context overflows", json!({ "overflow": true }));
    let lasting =
        instead("overflow/lasting", "the context overflows for good", json!({ "overflow": true, "repeating": true }));
    let empty = Piece {
        name: "overflow/empty-summary".to_owned(),
        when: "the context overflows and the summary is empty".to_owned(),
        ..once()
    };
    vec![with_summary(once(), SUMMARY), with_summary(lasting, SUMMARY), with_summary(empty, "")]
}

fn with_summary(piece: Piece, summary: &str) -> Piece {
    Piece { with: json!({ "summary": summary }), ..piece }
}
