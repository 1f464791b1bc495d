//! The group `steering`: what a user does while the agent works.

mod approvals;
mod changes;
mod interrupts;
mod kills;
mod messages;

use veil_spec::Conversation;
use veil_spec::prelude::*;

use super::framed;

/// Notes each of its starts in `runs.txt`, waits until `go.txt` is there, and then leaves `finished.txt`.
const WAITING_COMMAND: &str =
    "echo once >> runs.txt; until test -e go.txt; do sleep 0.05; done; touch finished.txt; expr 7000 + 42";

/// A conversation with one turn behind it, so that every target has given its session an id.
struct Begun {
    talk: Conversation,
    question: String,
    answer: String,
}

impl Begun {
    async fn by(opening: Step<kind::Opening>) -> Outcome<Self> {
        let question = framed("Say a word.");
        let answer = marker("ANSWER");
        let talk = opening.prompt(&question).script([say(&answer)]).await?;
        talk.wait().expect_reply(contains(&answer)).await?;
        Ok(Self { talk, question, answer })
    }

    /// The history has the first turn, and then these texts, once each and in order.
    fn followed_by<const N: usize>(&self, later: [&str; N]) -> Matcher {
        once_in_order([self.question.as_str(), &self.answer].into_iter().chain(later))
    }

    /// Starts a turn whose reply is held back, and gives its gate once the agent has asked for it.
    async fn hold_a_request(&self, prompt: &str, reply: &str) -> Outcome<Gate> {
        let gate = Gate::new();
        self.talk.send(prompt).script([say(reply).held_by(&gate)]).await?;
        held_at(&gate, 1).await?;
        Ok(gate)
    }

    /// Starts a turn, and returns while [`WAITING_COMMAND`] runs.
    async fn hold_a_command(&self, prompt: &str) -> Outcome {
        self.talk.send(prompt).script([super::bash(WAITING_COMMAND)]).await?;
        eventually(file("runs.txt").expect("once\n")).await?;
        Ok(())
    }
}
