//! Each call that the model made, or began to make, with what came back for it.

use super::story::{Request, Story};
use crate::data::matcher::same;
use crate::data::model::{Message, ModelCall, ModelRequest, Role};
use crate::data::script::{Breakage, Promise, Spot};

pub(super) struct Asked<'a> {
    pub(super) call: &'a ModelCall,
    pub(super) promise: Option<&'a Promise>,
    pub(super) request: &'a Request,
    pub(super) position: usize,
    /// All of its arguments arrived, even if the reply broke after them.
    pub(super) is_whole: bool,
    /// The request that had to have its result, if the conversation went on.
    pub(super) next: Option<usize>,
    /// The call as that request has it.
    pub(super) sent_back: Option<&'a ModelCall>,
    pub(super) result: Option<&'a Message>,
}

impl Asked<'_> {
    /// It came in a whole, ordinary reply, so the agent had to answer it.
    pub(super) fn is_owed(&self) -> bool {
        self.is_whole && self.request.is_heard() && self.request.cut_by().is_none()
    }

    pub(super) fn shown(&self) -> String {
        shown(self.call)
    }
}

pub(super) fn shown(call: &ModelCall) -> String {
    format!("{}({})", call.name, crate::base::text::clip(&call.arguments.to_string(), 120))
}

pub(super) fn all(story: &Story) -> Vec<Asked<'_>> {
    let mut all = Vec::new();
    for (position, request) in story.requests.iter().enumerate().filter(|(_, request)| !request.exchange.aside) {
        let Some(played) = &request.played else { continue };
        let delivery = &played.turn.delivery;
        let calls = &played.reply.calls;
        let mut later = story.after(position);
        // A reply that broke is asked for again at once. The result of any other may meet an error first.
        let next = if request.is_heard() { story.after(position).find(|(_, it)| it.is_heard()) } else { None };
        let next = next.filter(|(_, next)| next.scene == request.scene).or_else(|| later.next());
        for (index, call) in calls.iter().enumerate() {
            let is_last = index + 1 == calls.len();
            let is_whole = match (delivery.breakage, delivery.spot) {
                (Some(Breakage::Status(_) | Breakage::Overflow), _) => continue,
                (Some(_), Some(Spot::Start | Spot::Thinking | Spot::Text)) => continue,
                (None, Some(Spot::Argument)) => false,
                (Some(_), Some(Spot::Name | Spot::Argument | Spot::Event)) => !is_last,
                (Some(_), _) => request.exchange.request.is_streamed(),
                (None, _) => true,
            };
            let equals_before = calls[..index].iter().filter(|earlier| is_alike(earlier, call)).count();
            let found =
                next.and_then(|(_, next)| find(call, equals_before, &request.exchange.request, &next.exchange.request));
            all.push(Asked {
                call,
                promise: played.turn.promises.get(index).and_then(Option::as_ref),
                request,
                position,
                is_whole,
                next: next.map(|(position, _)| position),
                sent_back: found.map(|(call, _)| call),
                result: found.and_then(|(_, result)| result),
            });
        }
    }
    all
}

/// By its id, or else by its arguments, since some agents give a call an id of their own. An id may have been used
/// before, so the calls that the earlier request had already are passed over.
fn find<'a>(
    call: &ModelCall,
    equals_before: usize,
    earlier: &ModelRequest,
    next: &'a ModelRequest,
) -> Option<(&'a ModelCall, Option<&'a Message>)> {
    let (before, now) = (with_results(earlier), with_results(next));
    let new = |is_it: &dyn Fn(&ModelCall) -> bool, skipped: usize| {
        let old = before.iter().filter(|(sent, _)| is_it(sent)).count();
        now.iter().filter(|(sent, _)| is_it(sent)).nth(old + skipped).copied()
    };
    new(&|sent| sent.id == call.id, 0).or_else(|| new(&|sent| is_alike(sent, call), equals_before))
}

/// An agent may add the defaults of its tool.
fn is_alike(sent: &ModelCall, call: &ModelCall) -> bool {
    let mut given = call.arguments.as_object().into_iter().flatten();
    sent.name == call.name && given.all(|(key, value)| same(value, &sent.arguments[key]))
}

fn with_results(request: &ModelRequest) -> Vec<(&ModelCall, Option<&Message>)> {
    let messages = request.messages();
    let mut calls: Vec<(&ModelCall, Option<&Message>)> = Vec::new();
    for message in messages {
        calls.extend(message.calls.iter().map(|call| (call, None)));
        if message.role == Role::Tool {
            let is_open = |(call, result): &&mut (&ModelCall, Option<&Message>)| {
                result.is_none() && message.call_id.as_ref() == Some(&call.id)
            };
            calls.iter_mut().find(is_open).into_iter().for_each(|(_, result)| *result = Some(message));
        }
    }
    calls
}
