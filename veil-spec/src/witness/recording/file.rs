//! A recording's file, in format 2: each request and its answer as they were on the wire.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::answer::{StoredAnswer, is_default, on_one_line, parsed};
use super::masks::Masks;
use super::shape::Shape;
use super::volatile::{each_string, map_reply};
use super::{FORMAT, Taped, Verdict};
use crate::data::model::{Api, SideExchange};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct File {
    format: u32,
    spec: String,
    pub(super) model: String,
    /// A judge's check was skipped when it was made.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) without_judge: bool,
    exchanges: Vec<Recorded>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) other_routes: Vec<OtherRoute>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) verdicts: Vec<Verdict>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Recorded {
    agent: String,
    api: Api,
    /// It is beside the conversation, and a replay may do without it.
    #[serde(default, skip_serializing_if = "is_default")]
    aside: bool,
    /// The earlier exchange, counted from 0, whose request this one starts from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    continues: Option<usize>,
    /// The fields that differ from that one's. A field that is gone is `null`.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    request: Map<String, Value>,
    /// How many of that one's entries come before these.
    #[serde(default, skip_serializing_if = "is_default")]
    earlier: usize,
    entries: Vec<Value>,
    answer: StoredAnswer,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct OtherRoute {
    pub(super) route: String,
    pub(super) body: Value,
    /// Absent where the tap answered by itself.
    #[serde(default, skip_serializing_if = "Option::is_none", serialize_with = "on_one_line")]
    pub(super) answer: Option<StoredAnswer>,
}

/// One exchange, with all of its request.
pub(super) struct Expanded {
    pub(super) shape: Shape,
    pub(super) is_aside: bool,
    pub(super) answer: StoredAnswer,
}

impl File {
    pub(super) fn new(taped: &Taped<'_>) -> Self {
        let mut masks = Masks::new(taped.volatile);
        let mut shapes: Vec<Shape> = Vec::new();
        let mut exchanges = Vec::new();
        for (exchange, answer) in
            taped.exchanges.iter().filter_map(|exchange| Some((exchange, exchange.answer.as_ref()?)))
        {
            let mut shape = Shape::of(&exchange.agent, &exchange.request, &mut |text| masks.in_request(text));
            let shared = |other: &Shape| other.entries.iter().zip(&shape.entries).take_while(|(a, b)| a == b).count();
            let alike =
                shapes.iter().enumerate().filter(|(_, other)| (&other.agent, other.api) == (&shape.agent, shape.api));
            let start =
                alike.rev().take(8).max_by_key(|(index, other)| (shared(other), other.head == shape.head, *index));
            let earlier = start.map_or(0, |(_, start)| shared(start));
            exchanges.push(Recorded {
                agent: shape.agent.clone(),
                api: shape.api,
                aside: exchange.aside,
                continues: start.map(|(index, _)| index),
                request: start.map_or_else(|| Map::clone(&shape.head), |(_, start)| changes(&start.head, &shape.head)),
                earlier,
                entries: shape.entries[earlier..].iter().map(|entry| Value::clone(entry)).collect(),
                answer: StoredAnswer::new(shape.api, answer, &mut |text| masks.in_answer(text)),
            });
            // Sharing them keeps the memory linear.
            start.inspect(|(_, start)| shape.entries[..earlier].clone_from_slice(&start.entries[..earlier]));
            shapes.push(shape);
        }
        let other_routes = taped.side_exchanges.iter().map(|side| OtherRoute::new(side, &mut masks)).collect();
        let hide = |verdict: &Verdict| Verdict {
            question: masks.in_request(&verdict.question),
            answer: map_reply(&verdict.answer, &mut |text| masks.in_answer(text)),
        };
        Self {
            format: FORMAT,
            spec: taped.spec.to_owned(),
            model: taped.model.to_owned(),
            without_judge: taped.lacks_verdicts,
            exchanges,
            other_routes,
            verdicts: taped.verdicts.iter().map(hide).collect(),
        }
    }

    pub(super) fn links(&self) -> Vec<Option<usize>> {
        self.exchanges.iter().map(|recorded| recorded.continues).collect()
    }

    pub(super) fn take_exchanges(&mut self) -> Vec<Expanded> {
        let mut expanded: Vec<Expanded> = Vec::new();
        for recorded in std::mem::take(&mut self.exchanges) {
            let start = recorded.continues.map(|index| expanded[index].shape.clone()).unwrap_or_default();
            let mut shape = Shape { agent: recorded.agent, api: recorded.api, ..start };
            if !recorded.request.is_empty() {
                let head = Arc::make_mut(&mut shape.head);
                head.extend(recorded.request);
                head.retain(|_, value| !value.is_null());
                head.sort_keys();
            }
            shape.entries.truncate(recorded.earlier);
            shape.entries.extend(recorded.entries.into_iter().map(Arc::new));
            expanded.push(Expanded { shape, is_aside: recorded.aside, answer: recorded.answer });
        }
        expanded
    }
}

impl OtherRoute {
    fn new(side: &SideExchange, masks: &mut Masks<'_>) -> Self {
        let mut body = parsed(&side.body);
        each_string(&mut body, &mut |text| masks.in_request(text));
        let route = masks.in_request(&side.route);
        let answer = side
            .answer
            .as_ref()
            .map(|answer| StoredAnswer::new(Api::default(), answer, &mut |text| masks.in_answer(text)));
        Self { route, body, answer }
    }
}

fn changes(before: &Map<String, Value>, after: &Map<String, Value>) -> Map<String, Value> {
    let gone = before.keys().filter(|key| !after.contains_key(*key)).map(|key| (key.clone(), Value::Null));
    let changed = after.iter().filter(|(key, value)| before.get(*key) != Some(value));
    changed.map(|(key, value)| (key.clone(), value.clone())).chain(gone).collect()
}
