//! Answering from a script or a recording.

use std::sync::Arc;

use axum::response::Response;
use serde_json::{Value, json};

use super::intake::Taken;
use super::{Core, deliver};
use crate::api::{self, Assembled, Envelope, Forced, codec};
use crate::base::failure::{Failure, Outcome};
use crate::base::text;
use crate::data::budget::Spend;
use crate::data::config::FinalTool;
use crate::data::model::{Answer, BodyEnd, ModelCall, ModelReply, ModelRequest, Payload, ProviderError, Usage};
use crate::data::script::{Breakage, CallOrder, Delivery, Turn, say, say_json};
use crate::witness::recording::{Played, Player};

const ASIDE: &str = "Scripted run";
const PROVIDER_ERROR: &str = "The scripted provider failed.";

impl Core {
    pub(super) async fn play_script(&self, taken: Taken) -> Outcome<Response> {
        let turn = taken.assigned.as_ref().map_or_else(|| Ok(aside(&taken)), |assigned| assigned.turn.clone())?;
        if let Some(gate) = &turn.delivery.gate {
            gate.pass().await;
        }
        if !turn.delivery.delay.is_zero() {
            tokio::time::sleep(turn.delivery.delay).await;
        }
        if (turn.delivery.order != CallOrder::OneByOne || turn.delivery.needs_stream) && !taken.request.is_streamed() {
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
                .unwrap_or_else(|| Played::Reply(aside(taken).reply_to(&taken.request))),
        };
        let answer = match played {
            Played::Reply(reply) => return self.compose(taken, reply, &Delivery::default()),
            Played::Answer(answer) => Arc::new(answer),
        };
        let Assembled { whole, flaw } = api::assemble(taken.request.api, &answer.payload);
        let flaw = flaw.or_else(|| (!answer.is_success()).then(|| format!("HTTP {}", answer.status)));
        self.conclude(taken, answer.clone(), whole, flaw);
        Ok(self.send(taken, &answer, false))
    }

    /// Writes a reply, whose calls have portable names, as the agent's API would.
    fn compose(&self, taken: &Taken, mut reply: ModelReply, delivery: &Delivery) -> Outcome<Response> {
        let request = &taken.request;
        for call in &mut reply.calls {
            *call = self.state.lock().tool_map.to_own(call, &request.tools);
            if delivery.cut_arguments {
                call.arguments = call.argument_text().trim_end_matches('}').into();
            }
        }
        let envelope = Envelope { id: text::random(16), settings: &request.settings, order: delivery.order };
        let whole = codec(request.api).write_reply(&reply, &envelope).map_err(|cause| {
            Failure::skipped(format!("the script cannot be played on the {} API: {cause}", request.api))
        })?;
        let answer = Arc::new(answer_with(taken, &whole, &envelope, delivery));
        let flaw = delivery.breakage.map(|breakage| match breakage {
            Breakage::Status(status) => format!("HTTP {status}"),
            Breakage::Overflow => "an overflow".to_owned(),
            Breakage::Reset => "a connection that was reset".to_owned(),
            Breakage::EndEarly => "a body that ended early".to_owned(),
            Breakage::ErrorInside => "an error under status 200".to_owned(),
            Breakage::Stall => "a reply that stalled".to_owned(),
        });
        self.conclude(taken, answer.clone(), whole, flaw);
        Ok(self.send(taken, &answer, delivery.split_characters))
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

/// A whole reply, streamed or not, and broken as its turn says.
fn answer_with(taken: &Taken, whole: &Value, envelope: &Envelope<'_>, delivery: &Delivery) -> Answer {
    let api = taken.request.api;
    let error = |status| deliver::as_scripted(ProviderError::new(status, PROVIDER_ERROR), delivery);
    let payload = match delivery.breakage {
        Some(Breakage::Status(status)) => return deliver::error(api, &error(status)),
        Some(Breakage::Overflow) => return deliver::overflow(taken, taken.tokens * 3 / 4, delivery),
        breakage if taken.request.is_streamed() => {
            let mut frames = codec(api).write_stream(whole, envelope);
            match breakage {
                None => frames.content.append(&mut frames.ending),
                Some(Breakage::ErrorInside) => frames.content.push(codec(api).write_stream_error(&error(500))),
                Some(_) => {}
            }
            Payload::Events(frames.content)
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
    Answer { end, ..Answer::new(200, payload) }
}
