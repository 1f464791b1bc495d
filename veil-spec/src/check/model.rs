//! Checks on what the model was sent.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use super::{Check, Evidence, listed, require};
use crate::failure::{Failure, Outcome};
use crate::field::Names;
use crate::matcher::{Matcher, Subject};
use crate::model::{Exchange, Message, ModelRequest, Role};
use crate::text;

/// Leaves out what the model itself said in these exchanges: a script that says the expected
/// text must not satisfy the check.
#[track_caller]
pub(crate) fn saw(wanted: Matcher) -> Check {
    Check::matching("what the model was sent", 3, wanted, |evidence, wanted| {
        let exchanges = evidence.some_exchanges()?;
        let own_words: HashSet<&str> =
            exchanges.iter().filter_map(|exchange| Some(exchange.reply.as_ref()?.text.as_str())).collect();
        let mut seen = HashSet::new();
        let mut messages: Vec<(usize, &Message)> = Vec::new();
        for (index, exchange) in exchanges.iter().enumerate() {
            let from_outside = |message: &&Message| {
                index == 0 || message.role != Role::Assistant || !own_words.contains(message.text.as_str())
            };
            messages.extend(
                exchange
                    .request
                    .history
                    .unseen(&mut seen)
                    .into_iter()
                    .filter(from_outside)
                    .map(|message| (index, message)),
            );
        }
        let subjects: Vec<_> = messages.iter().map(|(_, message)| Subject::Text(&message.text)).collect();
        if wanted.holds_among(&subjects) {
            return nowhere_else(evidence, wanted, subjects);
        }
        let concerned: Vec<_> = messages.iter().filter(|(_, message)| wanted.concerns(&message.text)).collect();
        let latest: Vec<_> = messages
            .iter()
            .filter(|(_, message)| !message.text.is_empty() || message.role != Role::Assistant)
            .collect();
        let shown = if concerned.is_empty() {
            &latest[latest.len().saturating_sub(4)..]
        } else {
            &concerned[..concerned.len().min(4)]
        };
        let lines = shown.iter().map(|(index, message)| {
            format!("{} {}", message.role, wanted.show(Subject::Text(&message.text), &position(*index, exchanges)))
        });
        Err(Failure::received(listed(lines, "\n", "no message")))
    })
}

/// What must not reach the model must not be in a tool's description or a side request either.
/// More texts can only break a negation, so this changes nothing for a plain condition.
fn nowhere_else(evidence: &Evidence, wanted: &Matcher, messages: Vec<Subject<'_>>) -> Outcome {
    let (exchanges, mut tool_lists) = (evidence.exchanges()?, HashSet::new());
    let asides = evidence.run.iter().flat_map(|run| &run.asides).flat_map(|aside| aside.request.history.newest_first());
    let mut texts: Vec<_> = asides.map(|message| ("a side request", message.text.clone())).collect();
    for tools in
        exchanges.iter().map(|exchange| &exchange.request.tools).filter(|tools| tool_lists.insert(Arc::as_ptr(tools)))
    {
        texts.extend(
            tools.iter().map(|tool| ("a tool's description", format!("{} {}", tool.description, tool.parameters))),
        );
    }
    let earlier_calls = exchanges
        .iter()
        .take(1)
        .flat_map(|first| first.request.history.newest_first())
        .flat_map(|message| &message.calls);
    texts.extend(earlier_calls.map(|call| ("an earlier call", call.argument_text())));
    let all: Vec<_> = messages.into_iter().chain(texts.iter().map(|(_, text)| Subject::Text(text))).collect();
    require(wanted.holds_among(&all), || {
        let concerned = texts.iter().filter(|(_, text)| wanted.concerns(text)).take(4);
        listed(
            concerned.map(|(place, text)| wanted.show(Subject::Text(text), place)),
            "\n",
            "a match in a tool's description, a side request or an earlier call",
        )
    })
}

#[track_caller]
pub(crate) fn system_prompt(wanted: Matcher) -> Check {
    Check::matching("the system prompt", 3, wanted, |evidence, wanted| {
        in_each(evidence.some_exchanges()?, |request, position| {
            wanted.verify(Subject::Text(&request.system_prompt()), position)
        })
    })
}

#[track_caller]
pub(crate) fn prompt(wanted: Matcher) -> Check {
    Check::matching("the prompt that the model was sent", 3, wanted, |evidence, wanted| {
        let exchanges = evidence.some_exchanges()?;
        wanted.verify(Subject::Text(exchanges[0].request.prompt()), &position(0, exchanges))
    })
}

/// The last request, as one line per message: `user: …`, `assistant: …`, `tool: …`.
#[track_caller]
pub(crate) fn history(wanted: Matcher) -> Check {
    Check::matching("the history that the model was sent", 3, wanted, |evidence, wanted| {
        let exchanges = evidence.some_exchanges()?;
        let last = exchanges.len() - 1;
        let spoken = exchanges[last].request.messages().into_iter().filter(|message| message.role != Role::System);
        let lines: Vec<_> = spoken.map(|message| format!("{}: {}", message.role, message.text)).collect();
        wanted.verify(Subject::Text(&lines.join("\n")), &position(last, exchanges))
    })
}

#[track_caller]
pub(crate) fn requests(wanted: Matcher) -> Check {
    Check::matching("the number of model requests", 3, wanted, |evidence, wanted| {
        let made = evidence.exchanges()?.len();
        require(wanted.accepts(made), || text::count(made, "request"))
    })
}

#[track_caller]
pub(crate) fn setting(path: String, wanted: Matcher) -> Check {
    Check::matching(&format!("the model request's `{path}`"), 3, wanted, move |evidence, wanted| {
        in_each(evidence.some_exchanges()?, |request, position| {
            let missing = || {
                Failure::received(format!(
                    "no such field in {} ({position})",
                    text::clip(&request.settings.to_string(), 400)
                ))
            };
            wanted
                .verify(Subject::Json(&Names::default().find(&request.settings, &path)?.ok_or_else(missing)?), position)
        })
    })
}

#[track_caller]
pub(crate) fn offered(tool: String, wanted: bool) -> Check {
    Check::new(format!("the model is {}offered {tool}", if wanted { "" } else { "not " }), 3, move |evidence| {
        if !wanted {
            super::tool::refuse_slip(&tool, evidence)?;
        }
        in_each(evidence.some_exchanges()?, |request, position| {
            let names = request.tool_names();
            require(names.contains(&tool.as_str()) == wanted, || {
                format!("{} ({position})", listed(&names, ", ", "no tools"))
            })
        })
    })
}

#[track_caller]
pub(crate) fn offered_exactly(mut tools: Vec<String>) -> Check {
    tools.sort();
    let name = if tools.is_empty() { "no tools".to_owned() } else { format!("exactly {}", tools.join(", ")) };
    Check::new(format!("the model is offered {name}"), 3, move |evidence| {
        in_each(evidence.some_exchanges()?, |request, position| {
            let mut names = request.tool_names();
            names.sort_unstable();
            require(names == tools, || format!("{} ({position})", listed(&names, ", ", "no tools")))
        })
    })
}

#[track_caller]
pub(crate) fn pause(least: Duration) -> Check {
    Check::new(format!("the agent waits at least {least:?} between model requests"), 3, move |evidence| {
        let pauses = evidence.exchanges()?.windows(2).map(|pair| pair[1].at.saturating_duration_since(pair[0].at));
        let shortest = pauses.min().ok_or_else(|| Failure::received("fewer than two requests"))?;
        require(shortest >= least, || format!("a pause of {shortest:.1?}"))
    })
}

fn in_each(exchanges: &[Exchange], check: impl Fn(&ModelRequest, &str) -> Outcome) -> Outcome {
    exchanges.iter().enumerate().try_for_each(|(index, exchange)| check(&exchange.request, &position(index, exchanges)))
}

fn position(index: usize, exchanges: &[Exchange]) -> String {
    format!("request {} of {}", index + 1, exchanges.len())
}
