//! Giving a case's steps the conversation and the gates of one attempt.

use std::collections::VecDeque;

use crate::base::failure::{Failure, Outcome};
use crate::data::script::Gate;
use crate::engine::step::{Action, Live, StepData, What};
use crate::target::SuppliedTool;
use crate::witness::tap::Script;

#[derive(Default)]
pub(super) struct Attempt {
    conversation: Live,
    /// One for each `held` turn that no step has waited for, in the scripts' order.
    gates: VecDeque<Gate>,
    /// That of the turn which was last waited for.
    reached: Option<Gate>,
}

impl Attempt {
    pub(super) fn bind(&mut self, step: &mut StepData) -> Outcome {
        match &mut step.action {
            Action::Converse(made) => {
                made.conversation = self.conversation.clone();
                made.script.iter_mut().for_each(|script| self.give_gates(script));
                match &mut made.what {
                    What::Open(run) => {
                        run.script.iter_mut().for_each(|script| self.give_gates(script));
                        run.job.supplied = run.job.supplied.iter().map(SuppliedTool::anew).collect();
                    }
                    What::SetTools(tools) => *tools = tools.iter().map(SuppliedTool::anew).collect(),
                    _ => {}
                }
            }
            Action::HeldAt { gate, .. } => {
                let none_left = || Failure::error("no `held` turn of the scripts above is left for `until_held`");
                *gate = self.reached.insert(self.gates.pop_front().ok_or_else(none_left)?).clone();
            }
            Action::OpenGate(gate) => {
                *gate = self.reached.take().ok_or_else(|| Failure::error("`release` must follow an `until_held`"))?;
            }
            _ => {}
        }
        step.other_scripts.iter_mut().for_each(|(_, script)| self.give_gates(script));
        Ok(())
    }

    fn give_gates(&mut self, script: &mut Script) {
        for gate in script.turns.iter_mut().filter_map(|turn| turn.delivery.gate.as_mut()) {
            *gate = Gate::new();
            self.gates.push_back(gate.clone());
        }
    }
}
