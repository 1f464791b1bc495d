//! Checks on what the model was sent.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Check, Evidence, Need, listed, require};
use crate::base::failure::{Failure, Outcome};
use crate::base::field::Names;
use crate::base::text;
use crate::data::matcher::{Matcher, Subject};
use crate::data::model::{Attachment, Exchange, Message, ModelRequest, Role};

const OF_ANOTHER: &str = "in another agent's request; to check one agent alone, look at its own requests";

#[track_caller]
pub(crate) fn system_prompt(wanted: Matcher) -> Check {
    Check::on_sent_text("the system prompt", wanted, &[Need::OwnTexts, Need::SubAgents], |evidence, wanted| {
        in_each(evidence.some_exchanges()?, |request, position| {
            wanted.verify(Subject::Text(&request.system_prompt()), position)
        })?;
        nor_in_others(evidence, wanted, ModelRequest::system_prompt)
    })
}

/// What a matcher forbids must be absent from the same part of every other agent's requests too.
fn nor_in_others(evidence: &Evidence, wanted: &Matcher, part: fn(&ModelRequest) -> String) -> Outcome {
    let Some(own) = evidence.exchanges()?.last().filter(|_| wanted.has_negation()).map(|last| part(&last.request))
    else {
        return Ok(());
    };
    evidence.others.iter().try_for_each(|other| {
        let text = part(&other.request);
        wanted.verify_among(&[Subject::Text(&own), Subject::Text(&text)], || {
            wanted.show(Subject::Text(&text), OF_ANOTHER)
        })
    })
}

#[track_caller]
pub(crate) fn prompt(wanted: Matcher) -> Check {
    Check::on_sent_text("the prompt that the model was sent", wanted, &[Need::OwnTexts], |evidence, wanted| {
        let exchanges = evidence.some_exchanges()?;
        wanted.verify(Subject::Text(exchanges[0].request.prompt()), &position(0, exchanges))?;
        // An agent may send a note of its own after the user's message.
        let latest = exchanges[0].request.history.newest_first().take_while(|message| message.role != Role::Assistant);
        among_users(latest, wanted, &position(0, exchanges))?;
        // No model read a request that was turned down. The retry may go on from half a reply, or from a summary.
        let retry = exchanges.iter().position(|exchange| exchange.reply.is_some()).filter(|index| *index > 0);
        let has_summary = evidence.asides.iter().any(|aside| aside.is_summary);
        let Some(index) = retry.filter(|_| !has_summary) else { return Ok(()) };
        let (history, position) = (&exchanges[index].request.history, position(index, exchanges));
        require(history.newest_first().any(|it| it.role == Role::User), || format!("no prompt ({position})"))?;
        // What is forbidden in this prompt may rightly be in an earlier one.
        let earlier = exchanges[0].request.messages().iter().rposition(|it| it.role == Role::Assistant);
        let start = earlier.filter(|_| wanted.has_negation()).unwrap_or(0);
        among_users(exchanges[index].request.messages().into_iter().skip(start), wanted, &position)
    })
}

fn among_users<'a>(messages: impl Iterator<Item = &'a Message>, wanted: &Matcher, position: &str) -> Outcome {
    let of_users = messages.filter(|message| message.role == Role::User);
    let texts: Vec<_> = of_users.map(|message| Subject::Text(&message.text)).collect();
    require(texts.is_empty() || wanted.holds_among(&texts), || {
        listed(texts.iter().map(|text| wanted.show(*text, position)), "\n", "")
    })
}

/// The last request, as one line per message: `user: …`, `assistant: …`, `tool: …`.
#[track_caller]
pub(crate) fn history(wanted: Matcher) -> Check {
    fn lines(request: &ModelRequest) -> String {
        let spoken = request.messages().into_iter().filter(|message| message.role != Role::System);
        spoken.map(|message| format!("{}: {}", message.role, message.text)).collect::<Vec<_>>().join("\n")
    }
    let subject = "the history that the model was sent";
    Check::on_sent_text(subject, wanted, &[Need::OwnTexts, Need::SubAgents], |evidence, wanted| {
        let exchanges = evidence.some_exchanges()?;
        let last = exchanges.len() - 1;
        wanted.verify(Subject::Text(&lines(&exchanges[last].request)), &position(last, exchanges))?;
        nor_in_others(evidence, wanted, lines)?;
        // The lines leave out the calls, which the model reads too.
        let request = &exchanges[last].request;
        let calls = request.history.newest_first().flat_map(|message| &message.calls).filter(|_| wanted.has_negation());
        let spoken = lines(request);
        calls.map(|call| call.argument_text()).try_for_each(|arguments| {
            let subjects = [Subject::Text(&spoken), Subject::Text(&arguments)];
            wanted.verify_among(&subjects, || wanted.show(subjects[1], "in a call's arguments"))
        })
    })
}

#[track_caller]
pub(crate) fn requests(wanted: Matcher) -> Check {
    // An agent that never ran keeps any upper bound.
    let need = (wanted.accepts(0) && (1..=100).any(|count| wanted.accepts(count))).then_some(Need::Requests);
    Check::matching("the number of model requests", 3, wanted, |evidence, wanted| {
        let made = evidence.exchanges()?.len();
        require(wanted.accepts(made), || text::count(made, "request"))
    })
    .needing(need)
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
    let check =
        Check::new(format!("the model is {}offered {tool}", if wanted { "" } else { "not " }), 3, move |evidence| {
            let in_request = |request: &ModelRequest, position: &str| {
                let names = request.tool_names();
                require(names.contains(&tool.as_str()) == wanted, || {
                    format!("{} ({position})", listed(&names, ", ", "no tools"))
                })
            };
            if !wanted {
                super::tool::refuse_slip(&tool, evidence)?;
                super::tool::refuse_unmapped_shell(&tool, evidence)?;
                evidence.others.iter().try_for_each(|other| in_request(&other.request, OF_ANOTHER))?;
            }
            let exchanges = evidence.some_exchanges()?;
            in_each(exchanges, in_request)?;
            let may_be_called = exchanges.iter().any(|it| super::calls::callable(&it.request).contains(tool.as_str()));
            require(!wanted || may_be_called, || {
                "that tool, but every request forbids the model to call one".to_owned()
            })
        });
    check.needing([Need::Tools, Need::SubAgents].into_iter().filter(|_| !wanted))
}

#[track_caller]
pub(crate) fn offered_exactly(mut tools: Vec<String>) -> Check {
    tools.sort();
    let name = if tools.is_empty() { "no tools".to_owned() } else { format!("exactly {}", tools.join(", ")) };
    Check::new(format!("the model is offered {name}"), 3, move |evidence| {
        // The program's other agents may rightly have fewer.
        for branch in evidence.others.iter().filter(|other| other.is_branch) {
            let names = branch.request.tool_names();
            let is_within = names.iter().all(|name| tools.iter().any(|tool| tool == name));
            require(is_within, || format!("{} ({OF_ANOTHER})", listed(&names, ", ", "no tools")))?;
        }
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
        let pauses = evidence.exchanges()?.windows(2).map(|pair| pair[0].pause_before(&pair[1]));
        let shortest = pauses.min().ok_or_else(|| Failure::received("fewer than two requests"))?;
        require(shortest >= least, || format!("a pause of {shortest:.1?}"))
    })
}

#[track_caller]
pub(crate) fn tool_schema(tool: String, wanted: Matcher) -> Check {
    Check::on_optional(&format!("the schema of {tool}"), 3, wanted, move |evidence, wanted| {
        let exchanges = evidence.some_exchanges()?;
        let schemas = exchanges
            .iter()
            .enumerate()
            .filter_map(|(index, exchange)| Some((index, exchange.request.tool_schema(&tool)?)));
        let mut schemas = schemas.peekable();
        require(schemas.peek().is_some(), || {
            format!("no such tool, among {}", listed(exchanges[0].request.tool_names(), ", ", "no tools"))
        })?;
        schemas.try_for_each(|(index, schema)| {
            wanted.verify(Subject::Json(schema), &position(index, exchanges))?;
            let mut keys = wanted.sought().into_iter().filter_map(|sought| sought.keys.into_iter().next());
            let misplaced = keys.find(|key| schema.get(key).is_none() && schema["properties"].get(key).is_some());
            misplaced
                .map_or(Ok(()), |key| Err(super::proves_nothing(&format!("that parameter is at `properties.{key}`"))))
        })
    })
}

#[track_caller]
pub(crate) fn reasoning(wanted: Matcher) -> Check {
    Check::on_sent_text("the reasoning that the model was sent back", wanted, &[Need::OwnTexts], |evidence, wanted| {
        let exchanges = evidence.some_exchanges()?;
        let last = exchanges.len() - 1;
        let messages = exchanges[last].request.messages();
        let parts: Vec<_> =
            messages.iter().map(|message| message.reasoning.as_str()).filter(|part| !part.is_empty()).collect();
        wanted.verify(Subject::Text(&parts.join("\n")), &position(last, exchanges))
    })
}

#[track_caller]
pub(crate) fn streamed(wanted: bool) -> Check {
    Check::new(format!("{} model request asks for a stream", if wanted { "every" } else { "no" }), 3, move |evidence| {
        in_each(evidence.some_exchanges()?, |request, position| {
            require(request.is_streamed() == wanted, || {
                format!("{position} {}", if wanted { "does not" } else { "does" })
            })
        })
    })
}

/// The attachments of the last request, as a list of `{media_type, size, text, reference}`.
#[track_caller]
pub(crate) fn attachments(wanted: Matcher) -> Check {
    let check = Check::matching("the list of attachments that the model was sent", 3, wanted, |evidence, wanted| {
        let exchanges = evidence.some_exchanges()?;
        let describe = |found: &Attachment| {
            let text = std::str::from_utf8(&found.bytes).ok();
            json!({ "media_type": found.media_type, "size": found.bytes.len(), "text": text, "reference": found.reference })
        };
        let all: Value = exchanges[exchanges.len() - 1].request.attachments().into_iter().map(describe).collect();
        wanted.verify(Subject::Json(&all), "")
    });
    check.needing([Need::OwnTexts])
}

#[track_caller]
pub(crate) fn attachment_sent(bytes: Vec<u8>) -> Check {
    Check::new(
        format!("the model is sent this attachment of {} unchanged", text::count(bytes.len(), "byte")),
        3,
        move |evidence| {
            if bytes.is_empty() {
                return Err(super::proves_nothing("the attachment is empty"));
            }
            let mut seen = HashSet::new();
            let heard = evidence.as_heard();
            let messages =
                heard.some_exchanges()?.iter().flat_map(|exchange| exchange.request.history.unseen(&mut seen));
            let sent: Vec<_> = messages.flat_map(|message| &message.attachments).collect();
            require(sent.iter().any(|sent| sent.bytes == bytes), || {
                listed(sent.iter().map(|sent| format!("{sent:?}")), ", ", "no attachment")
            })
        },
    )
}

fn in_each(exchanges: &[Exchange], check: impl Fn(&ModelRequest, &str) -> Outcome) -> Outcome {
    exchanges.iter().enumerate().try_for_each(|(index, exchange)| check(&exchange.request, &position(index, exchanges)))
}

pub(super) fn position(index: usize, exchanges: &[Exchange]) -> String {
    format!("request {} of {}", index + 1, exchanges.len())
}
