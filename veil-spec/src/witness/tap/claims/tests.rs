use super::*;
use crate::data::model::{Message, Role, Store};
use crate::data::script::say;

/// A step that prompts `agent`, and whose turns say these words.
fn step(agent: &str, prompt: &str, words: &[&str]) -> Claim {
    Claim { prompt: Some(prompt.to_owned()), whose: Whose::StepsAgent, ..script_for(agent, words) }
}

fn script_for(agent: &str, words: &[&str]) -> Claim {
    let script = Script { turns: words.iter().copied().map(say).collect(), place: Place::default() };
    Claim { agent: agent.to_owned(), whose: Whose::Named, script: Some(script), ..Claim::default() }
}

fn named(agent: &str) -> Sender {
    Sender::Named(agent.to_owned())
}

fn request(text: &str) -> ModelRequest {
    let history = Store::default().history(vec![Message::new(Role::User, text)]);
    ModelRequest { history, ..ModelRequest::default() }
}

/// The sender, the conversation, the user's text, and the words of the turn that must answer.
type Asked = (Sender, u64, &'static str, Option<&'static str>);

#[test]
fn each_request_gets_the_turn_of_the_claim_that_fits_it_best() {
    let rows: Vec<(&str, Vec<Claim>, Vec<Asked>)> = vec![
        (
            "the prompt decides, and not the order of arrival",
            vec![step("", "left", &["L"]), step("", "right", &["R"])],
            vec![(Sender::Main, 1, "left", Some("L")), (Sender::Main, 2, "right", Some("R"))],
        ),
        (
            "a conversation stays with its step when its prompt is gone",
            vec![step("", "one", &["1", "2"]), step("", "two", &["other"])],
            vec![(Sender::Main, 1, "one", Some("1")), (Sender::Main, 1, "a summary", Some("2"))],
        ),
        (
            "of two steps with one prompt, a conversation keeps the one that it began with",
            vec![step("", "same", &["1", "a2"]), step("", "same", &["1", "b2"])],
            vec![
                (Sender::Main, 1, "same", Some("1")),
                (Sender::Main, 2, "same", Some("1")),
                (Sender::Main, 1, "same", Some("b2")),
            ],
        ),
        (
            "a rewritten prompt goes to the step that has had no request",
            vec![step("", "new", &["N"]), step("", "old", &["O", "O2"])],
            vec![(Sender::Main, 1, "old", Some("O")), (Sender::Main, 2, "rewritten", Some("N"))],
        ),
        (
            "a named agent gets no other agent's script",
            vec![step("boss", "go", &["B"]), script_for("worker", &["W"])],
            vec![(named("worker"), 1, "go", Some("W")), (named("stranger"), 2, "go", None)],
        ),
        (
            "a sub-agent never gets the step's script",
            vec![step("", "go", &["main"])],
            vec![(Sender::SubAgent(None), 1, "go", None)],
        ),
        (
            "the main agent never gets a sub-agent's script",
            vec![script_for("worker", &["W"])],
            vec![(Sender::Main, 1, "go", None)],
        ),
        (
            "a sub-agent gets the script with the name that the model asked for",
            vec![script_for("a", &["A"]), script_for("b", &["B"])],
            vec![(Sender::SubAgent(Some("a".to_owned())), 1, "go", Some("A"))],
        ),
        (
            "each conversation of another agent starts its script anew",
            vec![script_for("worker", &["1", "2"])],
            vec![
                (named("worker"), 1, "x", Some("1")),
                (named("worker"), 2, "y", Some("1")),
                (named("worker"), 1, "x", Some("2")),
                (named("worker"), 1, "x", None),
            ],
        ),
        (
            "a second conversation of the step's agent prefers that agent's other script",
            vec![script_for("boss", &["other"]), step("boss", "go", &["1", "2"])],
            vec![(named("boss"), 1, "go", Some("1")), (named("boss"), 2, "a child task", Some("other"))],
        ),
        (
            "a claim with a turn left comes before a closer one with none",
            vec![script_for("boss", &["other"]), step("boss", "go", &["1"])],
            vec![(named("boss"), 1, "go", Some("1")), (named("boss"), 1, "go", Some("other"))],
        ),
        (
            "with nothing better, a second conversation takes the step's next turn",
            vec![step("", "go", &["1", "2"])],
            vec![(Sender::Main, 1, "go", Some("1")), (Sender::Main, 2, "else", Some("2"))],
        ),
        (
            "a prompt that is inside another does not take the other's request",
            vec![step("", "order 12", &["long"]), step("", "order 1", &["short"])],
            vec![(Sender::Main, 1, "order 12", Some("long")), (Sender::Main, 2, "order 1", Some("short"))],
        ),
        (
            "two different scripts that fit equally are not guessed between",
            vec![script_for("a", &["A"]), script_for("b", &["B"])],
            vec![(Sender::SubAgent(None), 1, "go", None)],
        ),
        (
            "a later script for an agent replaces the earlier",
            vec![script_for("a", &["old"]), script_for("a", &["new"])],
            vec![(named("a"), 1, "go", Some("new"))],
        ),
    ];
    for (rule, open, requests) in rows {
        let mut claims = Claims::default();
        for claim in open {
            claims.add(claim);
        }
        for (sender, conversation, text, wanted) in requests {
            let turn = claims.assign(&sender, conversation, &request(text), true).turn;
            assert_eq!(turn.ok().map(|turn| turn.label), wanted.map(|words| say(words).label), "{rule}");
        }
    }
}

#[test]
fn a_released_claim_gets_no_request_and_names_its_unused_turn() {
    let mut claims = Claims::default();
    let claim = claims.add(step("", "go", &["1", "2"]));
    assert_eq!(claims.assign(&Sender::Main, 1, &request("go"), true).owner, Some(claim));
    assert!(claims.release(claim).unwrap().failure.message.starts_with("turn 2 of"));
    assert_eq!(claims.assign(&Sender::Main, 1, &request("go"), true).owner, None);
}
