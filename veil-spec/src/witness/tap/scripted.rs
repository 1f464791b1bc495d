//! Answering from a script or a recording.

use axum::response::Response;

use super::intake::Taken;
use super::{Core, deliver};
use crate::api::Envelope;
use crate::base::failure::Outcome;
use crate::base::text;
use crate::data::budget::Spend;
use crate::data::model::{Api, ModelReply, Usage};
use crate::data::script::{Breakage, Delivery, say};
use crate::witness::recording::Player;

const ASIDE: &str = "Scripted run";

impl Core {
    pub(super) async fn play_script(&self, mut taken: Taken, request_size: usize) -> Outcome<Response> {
        let turn = taken.assigned.take().map_or_else(|| Ok(say(ASIDE)), |assigned| assigned.turn)?;
        if let Some(gate) = &turn.delivery.gate {
            gate.pass().await;
        }
        if !turn.delivery.delay.is_zero() {
            tokio::time::sleep(turn.delivery.delay).await;
        }
        let mut reply = turn.reply_to(&taken.request);
        let prefix = if taken.request.api == Api::Anthropic { "toolu" } else { "call" };
        for call in &mut reply.calls {
            call.id = format!("{prefix}_{}", text::random(12));
            self.state.lock().tool_map.complete(call);
        }
        // Counts that differ with each request, so that a runtime cannot be right by accident.
        let size = reply.text.len() + reply.calls.iter().map(|call| call.argument_text().len()).sum::<usize>();
        reply
            .usage
            .get_or_insert(Usage::new((request_size / 4).min(50_000) as u64 + 1, (size / 4).min(4_000) as u64 + 3));
        Ok(self.send(&taken, reply, &turn.delivery))
    }

    pub(super) fn play_recording(&self, player: &Player, taken: Taken) -> Outcome<Response> {
        let reply = match taken.assigned {
            Some(_) => player.reply_to(&taken.agent, &taken.request)?,
            None => say(ASIDE).reply_to(&taken.request),
        };
        Ok(self.send(&taken, reply, &Delivery::default()))
    }

    fn send(&self, taken: &Taken, mut reply: ModelReply, delivery: &Delivery) -> Response {
        let request = &taken.request;
        let id = text::random(16);
        for call in &mut reply.calls {
            *call = self.state.lock().tool_map.to_own(call, &request.tools);
            if delivery.cut_arguments {
                call.arguments = call.argument_text().trim_end_matches('}').into();
            }
        }
        let envelope = Envelope { id: id.clone(), settings: &request.settings, order: delivery.order };
        let response = deliver::reply(request, &reply, &envelope, delivery);
        match delivery.breakage {
            None => {
                let spend = Spend::new(Some(reply.usage.unwrap_or_default()), Some(0.0));
                self.note_reply(
                    taken,
                    reply,
                    (request.api == Api::OpenAiResponses).then(|| format!("resp_{id}")),
                    spend,
                );
            }
            Some(Breakage::Status(status)) => self.note_breakage(taken, format!("HTTP {status}")),
            Some(Breakage::Reset) => self.note_breakage(taken, "a connection that was reset"),
            Some(Breakage::EndEarly) => self.note_breakage(taken, "a body that ended early"),
            Some(Breakage::ErrorInside) => self.note_breakage(taken, "an error under status 200"),
        }
        response
    }
}
