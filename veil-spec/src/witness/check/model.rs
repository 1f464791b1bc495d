//! Checks on what the model was sent.

use std::time::Duration;

use super::{Check, listed, require};
use crate::base::failure::{Failure, Outcome};
use crate::base::field::Names;
use crate::base::text;
use crate::data::matcher::{Matcher, Subject};
use crate::data::model::{Exchange, ModelRequest, Role};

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
    Check::on_optional(&format!("the model request's `{path}`"), 3, wanted, move |evidence, wanted| {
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

pub(super) fn position(index: usize, exchanges: &[Exchange]) -> String {
    format!("request {} of {}", index + 1, exchanges.len())
}
