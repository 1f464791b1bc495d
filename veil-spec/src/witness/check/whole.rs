//! The one place that decides whether a step's evidence is whole enough for a check to pass on it.
//!
//! Not seen is not absent. A check that holds is still an error if what it needs could not have been seen.

use super::Evidence;
use super::evidence::unobservable;
use crate::base::failure::{Failure, Outcome};
use crate::base::text::{clip, quote, without_colour};
use crate::data::matcher::Matcher;
use crate::data::model::{Attachment, Exchange, portable_arguments};
use crate::data::trace::{CallState, Ending};
use crate::target::Capability;

/// What a check must have been able to see.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Need {
    /// All that the runtime said of a run that has come to rest.
    Run,
    /// A reply with something in it.
    Reply,
    /// A response's body with something in it.
    Body,
    /// A command's output with something in it.
    Output,
    /// Any sign that the agent ran, if the step has one.
    SignOfLife,
    /// A request at the tap.
    Requests,
    /// A request with tools in it, or a target that is known to have some.
    Tools,
    /// The requests of every sub-agent.
    SubAgents,
    /// Every text in the requests of the step's own agent.
    OwnTexts,
    /// Everything that any agent's model could read.
    AllThatWasSent,
    /// Every call that the step's own agent made.
    OwnCalls,
    /// Any call of this tool, by any agent.
    CallsOf(String),
}

impl Evidence {
    pub(crate) fn ensure_whole(&self, need: &Need) -> Outcome {
        match need {
            Need::Run => self.settled()?.run().map(drop),
            Need::Reply => self.has_reply(),
            Need::Body if self.response()?.json.as_ref().is_some_and(|json| json.is_null()) => {
                refuse_blank("the body", "")
            }
            Need::Body => refuse_blank("the body", &self.response()?.body),
            Need::Output => refuse_blank("the output", self.output.as_ref().map_or("", |output| &output.stdout)),
            Need::SignOfLife => self.shows_life(),
            Need::Requests => self.has_requests(),
            Need::Tools => self.has_tools(),
            Need::SubAgents => self.sub_agents_were_seen(),
            Need::OwnTexts => self.has_requests().and(read_whole(self.exchanges()?)),
            Need::AllThatWasSent => {
                self.has_requests()?;
                read_whole(self.all_exchanges().into_iter().chain(&self.asides))?;
                self.attachments_were_read().and_then(|()| self.sub_agents_were_seen())
            }
            Need::OwnCalls => self.calls_were_visible(self.exchanges.iter().flatten()).and_then(|()| self.has_tools()),
            Need::CallsOf(tool) => {
                self.calls_were_visible(self.all_exchanges())?;
                self.knows_tool(tool).and_then(|()| self.sub_agents_were_seen())
            }
        }
    }

    fn has_reply(&self) -> Outcome {
        let trace = &self.settled()?.run()?.trace;
        let said = self.replies().next_back();
        let with_cause =
            |failure: Failure| failure.with("the model said", said.map(|reply| quote(&reply.text)).unwrap_or_default());
        // A run that failed or waits rightly has none.
        if trace.ending == Ending::Finished {
            refuse_blank("the reply", &trace.reply).map_err(with_cause)
        } else {
            Ok(())
        }
    }

    fn shows_life(&self) -> Outcome {
        let Some(run) = self.run.as_ref().filter(|run| run.trace.ending == Ending::Finished) else { return Ok(()) };
        let is_silent =
            run.trace.reply.trim().is_empty() && run.trace.events.is_empty() && run.files_changed.is_empty();
        if is_silent && self.has_requests().is_err() {
            return Err(Failure::error(
                "the agent said nothing, did nothing and asked no model, so this could not have failed",
            ));
        }
        Ok(())
    }

    fn has_requests(&self) -> Outcome {
        if self.exchanges()?.is_empty() && !self.others.iter().any(|other| other.is_branch) {
            return Err(Failure::error("no model request came through the tap, so this could not have failed")
                .with("hint", "point the agent at the tap; if it is meant to ask nothing, expect exactly 0 requests"));
        }
        Ok(())
    }

    fn attachments_were_read(&self) -> Outcome {
        let mut seen = Default::default();
        let exchanges = self.all_exchanges().into_iter().chain(&self.asides);
        let mut attachments = exchanges
            .flat_map(|exchange| exchange.request.history.unseen(&mut seen))
            .flat_map(|message| &message.attachments);
        match attachments.find(|attachment| !is_text(attachment)).filter(|_| !self.ignores_attachments) {
            Some(attachment) => Err(Failure::error(format!(
                "the model was sent {attachment:?}, and there is no telling what that shows"
            ))
            .with("hint", "to look at text alone, set `ignore_attachments` on the step")),
            None => Ok(()),
        }
    }

    fn sub_agents_were_seen(&self) -> Outcome {
        let calls = self.tool_calls().unwrap_or_default();
        let spawn = calls
            .iter()
            .find(|call| call.name == "agent_spawn" && call.state == CallState::Ran && call.is_error != Some(true));
        // A sub-agent that the target cannot tell from its parent shows as a second conversation.
        let own = || self.exchanges.iter().flatten().map(|exchange| exchange.conversation);
        match spawn.filter(|_| self.run.is_some() && self.others.is_empty() && own().min() == own().max()) {
            Some(spawn) => Err(unobservable("what its sub-agent did")
                .with("call", spawn.to_string())
                .with("hint", "have the sub-agent use the tap, and have the step wait for it")),
            None => Ok(()),
        }
    }

    fn calls_were_visible<'a>(&self, exchanges: impl IntoIterator<Item = &'a Exchange>) -> Outcome {
        let unseen = |cause: &str| Err(unobservable("its tool calls").with("cause", cause));
        if !self.shows(Capability::ToolEvents) && self.has_requests().is_err() {
            return unseen("it reports no tool events, and no model request came through the tap");
        }
        let mut unread =
            exchanges.into_iter().filter_map(|exchange| exchange.reply.as_ref()).flat_map(|reply| &reply.unread);
        unread.next().map_or(Ok(()), |part| {
            unseen(&format!("the model's reply has a part that we cannot read: {}", clip(part, 200)))
        })
    }

    /// An agent that offers no tool may have its model write actions as text.
    fn has_tools(&self) -> Outcome {
        if self.shows(Capability::ToolEvents)
            || !(self.known_tools.is_empty() && self.tools_of_target.is_empty())
            || self.tools_on_the_wire().next().is_some()
        {
            return Ok(());
        }
        Err(unobservable("its tool calls")
            .with("cause", "it offered its model no tool, so any action would be written as text")
            .with("hint", "check what the action would do; to check that it has no tools, use `offered_only: []`"))
    }

    fn knows_tool(&self, tool: &str) -> Outcome {
        let calls = self.tool_calls().unwrap_or_default();
        let mut seen = self.tools_on_the_wire().chain(calls.iter().map(|call| call.name.as_str()));
        if self.is_known_tool(tool) || seen.any(|name| name == tool) {
            return Ok(());
        }
        // With no tap the events are all there is, and only a name that we do not know could be this tool's.
        let is_portable = |name: &str| portable_arguments(name).is_some();
        if self.has_requests().is_err() && (!is_portable(tool) || calls.iter().all(|call| is_portable(&call.name))) {
            return Ok(());
        }
        self.has_tools()?;
        let offered: std::collections::BTreeSet<_> = self.tools_on_the_wire().collect();
        Err(Failure::error(format!("no tool was offered or called as `{tool}`, so this could not have failed"))
            .with("its tools", super::listed(offered, ", ", "none"))
            .with(
                "hint",
                format!(
                    "map it on the target, as in `tools = {{ {tool} = \"its_own_name\" }}`, or check `not_offered`"
                ),
            ))
    }

    fn tools_on_the_wire(&self) -> impl Iterator<Item = &str> {
        self.exchanges.iter().flatten().chain(&self.others).flat_map(|exchange| {
            let called = exchange.reply.iter().flat_map(|reply| &reply.calls).map(|call| call.name.as_str());
            exchange.request.tools.iter().map(|tool| tool.name.as_str()).chain(called)
        })
    }
}

/// A text with nothing in it has nothing forbidden in it either.
pub(super) fn refuse_negation_on_blank(what: &str, text: &str, wanted: &Matcher) -> Outcome {
    if wanted.holds_on_nothing() { refuse_blank(what, text) } else { Ok(()) }
}

fn refuse_blank(what: &str, text: &str) -> Outcome {
    if without_colour(text).chars().all(|c| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}')) {
        return Err(Failure::error(format!("{what} is empty, so this could not have failed"))
            .with("hint", "if it is meant to be, expect that it equals \"\", alone or in `any_of`"));
    }
    Ok(())
}

fn read_whole<'a>(exchanges: impl IntoIterator<Item = &'a Exchange>) -> Outcome {
    match exchanges.into_iter().find_map(|exchange| exchange.request.unread.first()) {
        Some(part) => Err(Failure::error("part of what the model was sent could not be read, so there is no telling")
            .with("unread", clip(part, 300))
            .with("hint", "have all of the conversation go through the tap")),
        None => Ok(()),
    }
}

/// Whether searching its bytes finds all that a model could read in it.
fn is_text(attachment: &Attachment) -> bool {
    let kind = &attachment.media_type;
    let is_named_text = kind.starts_with("text/") || kind.ends_with("json") || kind.ends_with("xml");
    is_named_text && attachment.reference.is_none() && std::str::from_utf8(&attachment.bytes).is_ok()
}
