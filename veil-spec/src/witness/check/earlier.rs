//! What a step must know of the requests before it, kept from step to step so that each request is read once.

use std::collections::BTreeSet;

use super::calls::Pairs;
use crate::data::model::Exchange;
use crate::data::trace::ToolCall;

#[derive(Default)]
pub(crate) struct Earlier {
    read: usize,
    /// A request was read before its reply came, so the next step must read it again.
    has_open_request: bool,
    tools: BTreeSet<String>,
    pairs: Pairs,
}

impl Earlier {
    /// Reads the exchanges before the one at `end`, and gives back the rest.
    pub(crate) fn advance_to(&mut self, end: usize, exchanges_from: impl Fn(usize) -> Vec<Exchange>) -> Vec<Exchange> {
        // Steps that run side by side may end in any order.
        if self.has_open_request || end < self.read {
            *self = Self::default();
        }
        let mut unread = exchanges_from(self.read);
        for exchange in unread.drain(..end - self.read) {
            self.has_open_request |= exchange.reply.is_none() && exchange.breakage.is_none();
            self.tools.extend(exchange.request.tools.iter().map(|tool| tool.name.clone()));
            // A sub-agent's calls are its own affair.
            if exchange.owner.is_some() || exchange.is_branch {
                self.pairs.take(&exchange, true);
            }
        }
        self.read = end;
        unread
    }

    /// The tools that any request offered.
    pub(crate) fn tools(&self) -> impl Iterator<Item = &String> {
        self.tools.iter()
    }

    pub(crate) fn unanswered_calls(&self) -> Vec<ToolCall> {
        self.pairs.unanswered()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::data::model::{Message, ModelCall, ModelReply, ModelRequest, Role, Store};

    #[test]
    fn a_call_is_carried_until_its_result_even_if_its_reply_came_late() {
        let mut store = Store::default();
        let mut exchange = |message: Message, calls: Vec<ModelCall>| Exchange {
            owner: Some(0),
            reply: Some(Arc::new(ModelReply { calls, ..ModelReply::default() })),
            ..Exchange::new(ModelRequest { history: store.history(vec![message]), ..ModelRequest::default() })
        };
        let asks = exchange(Message::new(Role::User, "Go"), vec![ModelCall { id: "c".into(), ..ModelCall::default() }]);
        let answers = exchange(Message { call_id: Some("c".into()), ..Message::new(Role::Tool, "ok") }, Vec::new());
        let mut earlier = Earlier::default();
        let mut carried = |all: &[Exchange], end: usize| {
            assert_eq!(earlier.advance_to(end, |first| all[first..].to_vec()).len(), all.len() - end);
            earlier.unanswered_calls().len()
        };
        assert_eq!(carried(&[Exchange { reply: None, ..asks.clone() }], 1), 0);
        let all = [asks, answers];
        assert_eq!([1, 2, 1].map(|end| carried(&all, end)), [1, 0, 1]);
    }
}
