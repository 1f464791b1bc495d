//! Answering from a script or a recording.

use std::sync::Arc;

use axum::response::Response;
use serde_json::{Value, json};

use super::intake::Taken;
use super::{Core, deliver};
use crate::api::{self, Assembled, Envelope, Forced, codec, quirks};
use crate::base::failure::{Failure, Outcome};
use crate::base::text;
use crate::data::budget::Spend;
use crate::data::config::FinalTool;
use crate::data::model::{Answer, BodyEnd, ModelCall, ModelReply, ModelRequest, Payload, ProviderError, Usage};
use crate::data::script::{Breakage, Delivery, Quirk, Spot, Turn, say, say_json};
use crate::os::sse::Event;
use crate::witness::recording::{self, Player};

const ASIDE: &str = "Scripted run";
const PROVIDER_ERROR: &str = "The scripted provider failed.";

/// A turn that answered a request.
pub(crate) struct Played {
    /// As the script meant it, whether or not it arrived. Tools have their portable names.
    pub(crate) reply: ModelReply,
    pub(crate) turn: Turn,
}

impl Core {
    pub(super) async fn play_script(&self, taken: Taken) -> Outcome<Response> {
        let turn = taken.assigned.as_ref().map_or_else(|| Ok(aside(&taken)), |assigned| assigned.turn.clone())?;
        if !turn.delivery.delay.is_zero() {
            self.state.lock().exchanges[taken.index].delay = turn.delivery.delay;
            tokio::time::sleep(turn.delivery.delay).await;
        }
        if let Some(gate) = &turn.delivery.gate {
            gate.pass().await;
        }
        // The two that a spec can ask for by a method of their own are harmless on any other API.
        let is_foreign = |quirk: &&Quirk| {
            !quirk.exists_on(taken.request.api) && !matches!(quirk, Quirk::Interleaved | Quirk::SameIndex)
        };
        if let Some(quirk) = turn.delivery.quirks.iter().find(is_foreign) {
            return Err(Failure::skipped(format!("the {} API has no quirk `{quirk}`", taken.request.api)));
        }
        if turn.delivery.is_about_streams() && !taken.request.is_streamed() {
            return Err(Failure::skipped(
                "its script is about how a reply is streamed, and the agent asked for no stream",
            ));
        }
        let mut reply = turn.reply_to(&taken.request);
        for call in &reply.calls {
            self.state.lock().tool_map.ensure_fit(call, &taken.request.tools)?;
        }
        let is_answer = reply.calls.is_empty() && taken.assigned.as_ref().is_some_and(|assigned| assigned.is_last);
        let final_tool = self.settings.target.profile.final_tool.as_ref().filter(|_| is_answer);
        let structured = turn.is_structured.then(|| structured_call(&taken.request, &reply.text)).flatten();
        let ends_in_shell = structured.is_none() && final_tool.is_some_and(|tool| tool.command.is_some());
        let answer = ends_in_shell.then(|| reply.text.clone());
        let structured = structured.or_else(|| final_call(final_tool?, &taken.request, &reply.text));
        let final_text = structured.as_ref().map(|_| reply.text.clone());
        if let Some(call) = structured.clone() {
            reply.text.clear();
            reply.calls.insert(0, call);
        }
        let prefix = codec(taken.request.api).about().call_prefix;
        let has_window = {
            let mut state = self.state.lock();
            for call in &mut reply.calls {
                if call.id.is_empty() {
                    call.id = format!("{prefix}_{}", text::random(12));
                }
                state.tool_map.complete(call);
            }
            state.structured.extend(structured.map(|_| reply.calls[0].id.clone()));
            state.claims.context_window().is_some()
        };
        // Counts that differ with each request, so that a runtime cannot be right by accident. Without a window
        // they are capped, so that a long prompt does not make an agent compact its history.
        let input = if has_window { taken.tokens } else { (taken.size / 4).min(50_000) as u64 + 1 };
        let size = reply.text.len() + reply.calls.iter().map(|call| call.argument_text().len()).sum::<usize>();
        reply.usage.get_or_insert(Usage::new(input, (size / 4).min(4_000) as u64 + 3));
        let meant =
            final_text.map_or_else(|| reply.clone(), |text| ModelReply { text, calls: Vec::new(), ..reply.clone() });
        self.state.lock().played.insert(taken.index, Arc::new(Played { reply: meant, turn: turn.clone() }));
        let response = self.compose(&taken, reply, &turn.delivery)?;
        // The command that ends a run is the model's answer, and no check may count it as a use of the shell.
        if let (Some(text), Some(seen)) = (answer, &mut self.state.lock().exchanges[taken.index].reply) {
            *seen = Arc::new(ModelReply { text, calls: Vec::new(), ..ModelReply::clone(seen) });
        }
        Ok(response)
    }

    pub(super) fn play_recording(&self, player: &Player, taken: &Taken) -> Outcome<Response> {
        let played = match taken.assigned {
            Some(_) => player.play(&taken.agent, &taken.request)?,
            None => player
                .play_aside(&taken.request)
                .unwrap_or_else(|| recording::Played::Reply(aside(taken).reply_to(&taken.request))),
        };
        let answer = match played {
            recording::Played::Reply(reply) => return self.compose(taken, reply, &Delivery::default()),
            recording::Played::Answer(answer) => Arc::new(answer),
        };
        let Assembled { whole, flaw } = api::assemble(taken.request.api, &answer.payload);
        let flaw = flaw.or_else(|| (!answer.is_success()).then(|| format!("HTTP {}", answer.status)));
        self.conclude(taken, answer.clone(), whole, flaw);
        Ok(self.send(taken, &answer, &Delivery::default()))
    }

    /// Writes a reply, whose calls have portable names, as the agent's API would.
    fn compose(&self, taken: &Taken, mut reply: ModelReply, delivery: &Delivery) -> Outcome<Response> {
        let request = &taken.request;
        for call in &mut reply.calls {
            *call = self.state.lock().tool_map.to_own(call, &request.tools);
            if delivery.cut_arguments {
                call.arguments = cut_short(call, delivery.spot).into();
            }
        }
        let envelope = Envelope { id: text::random(16), settings: &request.settings, order: delivery.order() };
        let mut whole = codec(request.api).write_reply(&reply, &envelope).map_err(|cause| {
            Failure::skipped(format!("the script cannot be played on the {} API: {cause}", request.api))
        })?;
        delivery.quirks.iter().for_each(|quirk| quirks::vary_reply(&mut whole, *quirk));
        let answer = Arc::new(answer_with(taken, &whole, &envelope, delivery)?);
        let flaw = delivery.breakage.map(|breakage| match breakage {
            Breakage::Status(status) => format!("HTTP {status}"),
            Breakage::Overflow => "an overflow".to_owned(),
            Breakage::Reset => "a connection that was reset".to_owned(),
            Breakage::EndEarly => "a body that ended early".to_owned(),
            Breakage::ErrorInside => "an error under status 200".to_owned(),
            Breakage::Stall => "a reply that stalled".to_owned(),
        });
        self.conclude(taken, answer.clone(), whole, flaw);
        Ok(self.send(taken, &answer, delivery))
    }

    fn conclude(&self, taken: &Taken, answer: Arc<Answer>, whole: Value, flaw: Option<String>) {
        let reply = flaw.map_or_else(|| codec(taken.request.api).read_reply(&whole), Err);
        self.note_answer(taken, answer, whole);
        match reply {
            Ok(reply) => {
                self.settings.meter.add(Spend::new(Some(reply.usage.unwrap_or_default()), Some(0.0)));
                self.note_reply(taken, reply);
            }
            Err(flaw) => self.note_breakage(taken, flaw),
        }
    }
}

/// The answer to a request beside the conversation, which may demand it in a call. It costs no tokens, since an
/// agent is right both to count it and to leave it out.
fn aside(taken: &Taken) -> Turn {
    let words = taken.aside_answer.as_deref().unwrap_or(ASIDE);
    words.parse().ok().filter(Value::is_object).map_or_else(|| say(words), say_json).usage(Usage::new(0, 0))
}

/// The call that gives an agent its answer, unless this request is of one that lacks the tool.
fn final_call(tool: &FinalTool, request: &ModelRequest, answer: &str) -> Option<ModelCall> {
    let offered = request.tools.iter().find(|offered| offered.name == tool.name || offered.own_name == tool.name)?;
    let in_command = |command: &String| command.replace("{reply}", &text::shell_word(answer));
    let value = tool.command.as_ref().map_or_else(|| answer.to_owned(), in_command);
    Some(ModelCall { name: offered.name.clone(), arguments: json!({ &tool.argument: value }), ..ModelCall::default() })
}

/// The call in which a request demands its answer, if it does.
fn structured_call(request: &ModelRequest, json: &str) -> Option<ModelCall> {
    let tool = match (codec(request.api).forced_tool(&request.settings), &request.tools[..]) {
        (Forced::Named(name), tools) => tools.iter().find(|tool| tool.own_name == name)?,
        (Forced::Any, [only]) => only,
        _ => return None,
    };
    Some(ModelCall { name: tool.name.clone(), arguments: ModelCall::parse_arguments(json), ..ModelCall::default() })
}

/// A call's arguments without their closing brace, or up to the middle of their longest text.
fn cut_short(call: &ModelCall, spot: Option<Spot>) -> String {
    let whole = call.argument_text();
    let values = call.arguments.as_object().into_iter().flat_map(|fields| fields.values());
    let longest = values.map(Value::to_string).max_by_key(String::len).filter(|_| spot == Some(Spot::Argument));
    match longest.and_then(|longest| Some(whole.find(&longest)? + longest.len() / 2)) {
        Some(middle) => whole[..whole.floor_char_boundary(middle)].to_owned(),
        None => whole.trim_end_matches('}').to_owned(),
    }
}

/// A whole reply, streamed or not, and broken as its turn says.
fn answer_with(taken: &Taken, whole: &Value, envelope: &Envelope<'_>, delivery: &Delivery) -> Outcome<Answer> {
    let api = taken.request.api;
    let error = |status| deliver::as_scripted(ProviderError::new(status, PROVIDER_ERROR), delivery);
    let payload = match delivery.breakage {
        Some(Breakage::Status(status)) => return Ok(deliver::scripted_error(api, status, PROVIDER_ERROR, delivery)),
        Some(Breakage::Overflow) => return Ok(deliver::overflow(taken, taken.tokens * 3 / 4, delivery)),
        breakage if taken.request.is_streamed() => {
            let mut frames = codec(api).write_stream(whole, envelope);
            delivery.quirks.iter().for_each(|quirk| quirks::vary_stream(api, &mut frames, *quirk));
            let mut events = match (breakage, delivery.spot) {
                (None, _) => [frames.content, frames.ending].concat(),
                (Some(_), None) => frames.content,
                (Some(_), Some(spot)) => quirks::up_to(api, frames, spot)
                    .ok_or_else(|| Failure::skipped(format!("this reply's stream has no `{spot}` to break at")))?,
            };
            if breakage == Some(Breakage::ErrorInside) {
                events.push(codec(api).write_stream_error(&error(500)));
                events.extend(
                    delivery.has(Quirk::DoneAfterError).then(|| Event { data: "[DONE]".into(), ..Event::default() }),
                );
            }
            Payload::Events(events)
        }
        None => Payload::Whole(whole.to_string()),
        Some(Breakage::ErrorInside) => Payload::Whole(codec(api).write_error(&error(500)).to_string()),
        Some(_) => {
            let mut body = whole.to_string();
            body.truncate(body.floor_char_boundary(body.len() / 2));
            Payload::Whole(body)
        }
    };
    let end = match delivery.breakage {
        Some(Breakage::Reset) => BodyEnd::Reset,
        Some(Breakage::Stall) => BodyEnd::Open,
        _ => BodyEnd::Closed,
    };
    Ok(Answer { end, ..Answer::new(200, payload) })
}
