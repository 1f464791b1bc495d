//! All that happened in one case, which is what the rules look at.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::failure::Failure;
use crate::data::model::{Exchange, Finish, ModelReply};
use crate::data::script::{Breakage, Delivery, Promise, Quirk, Scope, Spot};
use crate::data::trace::{Ending, Trace};
use crate::os::workspace::Workspace;
use crate::target::SuppliedTool;
use crate::witness::check::Evidence;
use crate::witness::tap::Played;

/// An agent may take its context for full from this many tokens, or once it has grown by a twelfth of that.
const MANY_TOKENS: u64 = 96_000;

#[derive(Default)]
pub(crate) struct Story {
    pub(crate) scenes: Vec<Scene>,
    /// In the order of their arrival.
    pub(crate) requests: Vec<Request>,
    pub(crate) workspace: Option<Arc<Workspace>>,
    pub(crate) supplied: Vec<SuppliedTool>,
    /// By each stub's variable: how many requests it took that change something.
    pub(crate) stub_changes: BTreeMap<String, usize>,
    /// A stub's request that was sent again after a reset, although it may have had its effect.
    pub(crate) resent_blindly: Option<String>,
    /// The command line of each process that should have ended; `None` if none was looked for.
    pub(crate) left_running: Option<Vec<String>>,
    /// The first request that a provider would have refused.
    pub(crate) violation: Option<Failure>,
    /// Why the tap stopped answering.
    pub(crate) halt: Option<Failure>,
    /// The standing checks that the target has turned off.
    pub(crate) without_checks: Vec<String>,
    pub(crate) is_service: bool,
    /// The reply is all that the agent printed, so it may show more than the answer.
    pub(crate) replies_with_all_output: bool,
}

/// One prompt, and all that came of it.
#[derive(Default)]
pub(crate) struct Scene {
    /// `None` for a request to a service.
    pub(crate) prompt: Option<String>,
    /// Equal for the scenes of one conversation.
    pub(crate) session: usize,
    /// The memory and the instructions that its agent was given.
    pub(crate) notes: Vec<String>,
    pub(crate) end: End,
    /// The last that the agent printed.
    pub(crate) output: String,
    pub(crate) evidence: Option<Evidence>,
}

#[derive(Default)]
pub(crate) enum End {
    Ended(Box<Trace>),
    /// `went_on` if it asked the model after that.
    Canceled {
        went_on: bool,
    },
    Killed,
    /// We stopped waiting: since the agent made no request, or else since it would not stop making them.
    Overran {
        is_silent: bool,
        seconds: u64,
    },
    /// Its step failed.
    #[default]
    Unknown,
}

pub(crate) struct Request {
    pub(crate) exchange: Exchange,
    pub(crate) played: Option<Arc<Played>>,
    pub(crate) scene: usize,
}

/// Whose conversation a request is part of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Thread {
    Main {
        session: usize,
    },
    /// A sub-agent that has answered is done, and one with the same task after it is another.
    Other {
        conversation: u64,
        answers_before: usize,
    },
}

impl Scene {
    pub(super) fn trace(&self) -> Option<&Trace> {
        if let End::Ended(trace) = &self.end { Some(trace) } else { None }
    }

    pub(crate) fn has_finished(&self) -> bool {
        self.trace().is_some_and(|trace| trace.ending == Ending::Finished)
    }
}

impl Request {
    pub(super) fn is_main(&self) -> bool {
        self.exchange.owner.is_some() && !self.exchange.aside
    }

    /// A model read it, and its reply arrived.
    pub(super) fn is_heard(&self) -> bool {
        self.exchange.reply.is_some()
    }

    pub(super) fn meant(&self) -> Option<&ModelReply> {
        self.played.as_ref().map(|played| &played.reply)
    }

    pub(super) fn delivery(&self) -> Option<&Delivery> {
        self.played.as_ref().map(|played| &played.turn.delivery)
    }

    pub(super) fn breakage(&self) -> Option<Breakage> {
        self.delivery()?.breakage
    }

    /// What the script says that its calls must do.
    pub(super) fn promises(&self) -> impl Iterator<Item = &Promise> {
        self.played.iter().flat_map(|played| &played.turn.promises).flatten()
    }

    pub(super) fn has_quirk(&self, quirk: Quirk) -> bool {
        self.delivery().is_some_and(|delivery| delivery.has(quirk))
    }

    pub(super) fn has_cut_arguments(&self) -> bool {
        self.delivery().is_some_and(|delivery| delivery.cut_arguments)
    }

    /// Its stream broke only after the finish reason, so an agent may take the reply or ask again.
    pub(super) fn is_as_good_as_whole(&self) -> bool {
        self.is_heard() || self.delivery().is_some_and(|delivery| delivery.spot == Some(Spot::Finish))
    }

    /// The finish reason, if that is no ordinary one.
    pub(super) fn cut_by(&self) -> Option<Finish> {
        self.meant()?.finish.filter(|finish| *finish != Finish::Stop)
    }

    /// The model's whole answer to its user, if this is one.
    pub(super) fn answer(&self) -> Option<&str> {
        let is_answer = |reply: &&ModelReply| reply.calls.is_empty() && !reply.text.trim().is_empty();
        let reply = self.meant().filter(is_answer).filter(|_| self.is_as_good_as_whole() && self.cut_by().is_none())?;
        Some(reply.text.trim())
    }

    pub(super) fn is_off_spec(&self) -> bool {
        self.delivery().is_some_and(|delivery| delivery.quirks.iter().any(|quirk| quirk.scope() == Scope::OffSpec))
    }

    /// Whether the provider or the model did something over which a run may fail.
    pub(super) fn went_wrong(&self) -> bool {
        let is_empty = self.meant().is_some_and(|reply| reply.calls.is_empty() && reply.text.trim().is_empty());
        let may_stop = self.promises().any(|promise| promise.may_stop);
        !self.exchange.aside && (!self.is_heard() || self.cut_by().is_some() || is_empty || may_stop)
    }

    fn overflows(&self) -> bool {
        let names_the_code = self.delivery().and_then(|it| it.code.as_deref()) == Some("context_length_exceeded");
        names_the_code || self.exchange.breakage.as_ref().is_some_and(|what| what.starts_with("an overflow"))
    }

    fn tokens(&self) -> Option<u64> {
        Some(self.meant()?.usage?.input)
    }
}

impl Story {
    pub(super) fn thread_of(&self, request: &Request) -> Option<Thread> {
        match () {
            () if request.exchange.aside => None,
            () if request.is_main() => Some(Thread::Main { session: self.scenes.get(request.scene)?.session }),
            () => {
                let conversation = request.exchange.conversation;
                let earlier = self.requests.iter().take_while(|it| !std::ptr::eq(*it, request));
                let answers = earlier
                    .filter(|it| it.exchange.conversation == conversation && it.is_heard() && it.answer().is_some());
                Some(Thread::Other { conversation, answers_before: answers.count() })
            }
        }
    }

    /// The later requests of the same conversation, with their positions.
    pub(super) fn after(&self, position: usize) -> impl Iterator<Item = (usize, &Request)> {
        let thread = self.thread_of(&self.requests[position]);
        self.requests.iter().enumerate().skip(position + 1).filter(move |(_, later)| self.thread_of(later) == thread)
    }

    pub(super) fn requests_in(&self, scene: usize) -> impl DoubleEndedIterator<Item = &Request> + Clone {
        self.requests.iter().filter(move |request| request.scene == scene)
    }

    /// Whether this scene's script was played to its end, in it or after a resume.
    pub(super) fn is_played_out(&self, scene: usize) -> bool {
        match self.scenes.get(scene) {
            Some(Scene { end: End::Canceled { .. } | End::Killed, .. }) => self.is_played_out(scene + 1),
            Some(own) => own.has_finished() && self.requests_in(scene).any(|it| it.is_main() && it.answer().is_some()),
            None => false,
        }
    }

    /// Whether the agent had cause to make room in its context by the time of this request.
    pub(super) fn is_pressed(&self, position: usize) -> bool {
        let so_far = &self.requests[..=position];
        let first = so_far.iter().filter(|request| request.is_main()).find_map(Request::tokens).unwrap_or(0);
        let is_large = |tokens: u64| tokens >= MANY_TOKENS || tokens >= first + MANY_TOKENS / 12;
        so_far.iter().any(|it| it.overflows() || it.tokens().is_some_and(is_large))
    }

    /// The latest summary that the agent asked for before this request.
    pub(super) fn summary_before(&self, position: usize) -> Option<(usize, &str)> {
        let is_summary = |(_, request): &(usize, &Request)| request.exchange.is_summary && request.is_heard();
        let (at, request) = self.requests[..position].iter().enumerate().rfind(is_summary)?;
        Some((at, request.meant()?.text.trim()))
    }
}
