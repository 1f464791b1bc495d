//! A run of a spec, as the pieces of a plot. A turn that was computed is written as what it came to.

use std::collections::BTreeSet;
use std::ops::Range;

use serde_json::{Value, json};

use super::own_steps;
use crate::analysis::explore::plot::{Kind, Piece};
use crate::analysis::explore::render::without_nulls;
use crate::analysis::explore::upsets;
use crate::base::field::merge;
use crate::data::model::{Exchange, ModelCall};
use crate::data::trace::Ending;
use crate::engine::step::Action;
use crate::engine::step::journal::{Entry, Journal};
use crate::engine::stubs::Served;
use crate::target::{JobKind, Session};
use crate::witness::tap::TapServer;

/// A result is known by this many of its words, which are taken from this many.
const KEPT_WORDS: usize = 3;
const CANDIDATE_WORDS: usize = 200;

#[derive(Default)]
pub(super) struct Transcript {
    pub(super) pieces: Vec<Piece>,
    /// One for each request that a turn answered whole.
    pub(super) sites: Vec<Site>,
    /// All of it is one conversation, with nothing done between its turns.
    pub(super) is_one_chat: bool,
    /// The keys of a prompt that would go on from its last.
    pub(super) last_chat: Option<Value>,
    endings: Vec<Option<Ending>>,
}

pub(super) struct Site {
    /// The piece before which an upset goes.
    pub(super) piece: usize,
    pub(super) within: Option<(String, usize)>,
    pub(super) target: upsets::Target,
    /// The supplied tools that its calls reach, each with the number of calls before.
    pub(super) supplied: Vec<(String, usize)>,
    pub(super) stubs: Vec<StubSite>,
}

pub(super) struct StubSite {
    pub(super) variable: String,
    pub(super) position: usize,
    pub(super) answer: Value,
    pub(super) is_a_change: bool,
}

/// What the witnesses saw over the whole spec.
struct Seen<'a> {
    tap: &'a TapServer,
    exchanges: Vec<Exchange>,
    served: Vec<Served>,
}

impl Transcript {
    pub(super) fn of(journal: &Journal) -> Result<Self, String> {
        let tap = journal.tap.as_deref().filter(|tap| tap.request_count() > 0).ok_or("it asks no model")?;
        let served = journal.stubs.as_ref().map(|stubs| stubs.served()).unwrap_or_default();
        let seen = Seen { tap, exchanges: tap.exchanges_from(0), served };
        let mut transcript = Self { is_one_chat: true, ..Self::default() };
        let mut setting = json!({});
        let mut session: Option<String> = None;
        for (index, entry) in journal.entries.iter().enumerate() {
            let is_first = transcript.endings.is_empty();
            let mut keys = match &entry.step.action {
                Action::Prompt(run) => {
                    let mut keys = own_steps::prompt(run, &entry.step)?;
                    let is_chat = run.job.kind == JobKind::Chat;
                    let goes_on = matches!(&run.job.session, Session::Resume(id) if Some(id) == session.as_ref());
                    if matches!(run.job.session, Session::Resume(_)) && !goes_on {
                        return own_steps::unfit("goes back to an earlier session");
                    }
                    transcript.is_one_chat &= is_first || (goes_on && setting == json!({}));
                    transcript.last_chat = is_chat
                        .then(|| json!({ "agent": keys["agent"], "user": keys["user"], "streamed": keys["streamed"] }));
                    keys["new_session"] = (is_chat && !goes_on && !is_first).then_some(true).into();
                    keys
                }
                Action::Http(request) if request.method != "GET" => {
                    transcript.is_one_chat = false;
                    own_steps::request(request, &entry.step, session.as_deref())
                }
                _ => {
                    merge(&mut setting, own_steps::preparation(entry)?);
                    continue;
                }
            };
            let run = entry.seen.iter().flatten().find_map(|evidence| evidence.run.as_ref());
            session = run.and_then(|run| run.trace.session_id.clone()).or(session);
            transcript.endings.push(run.map(|run| run.trace.ending));
            keys = without_nulls(keys);
            let end = journal.entries.get(index + 1).map_or(seen.exchanges.len(), |next| next.first_request);
            transcript.add_prompt(
                keys,
                std::mem::replace(&mut setting, json!({})),
                entry,
                entry.first_request..end,
                &seen,
            );
        }
        if transcript.sites.is_empty() {
            return Err("no prompt of its own asks the model".to_owned());
        }
        Ok(transcript)
    }

    fn add_prompt(&mut self, keys: Value, mut setting: Value, entry: &Entry, requests: Range<usize>, seen: &Seen<'_>) {
        let prompt = self.pieces.len();
        let files = setting.as_object_mut().and_then(|keys| keys.remove("files")).unwrap_or_default();
        for (variable, answers) in setting.get_mut("stubs").and_then(Value::as_object_mut).into_iter().flatten() {
            let own = seen.served.iter().filter(|served| served.variable == *variable);
            let given: Vec<_> = own.map(|served| own_steps::stub_answer(&served.rule)).collect();
            *answers = if given.is_empty() { json!([{ "status": 404 }]) } else { given.into() };
        }
        merge(&mut setting, keys);
        self.pieces.push(Piece::own(setting, Kind::Prompt));
        // Each is a piece of its own, so that a finding can do without it.
        let files = files.as_object().into_iter().flatten();
        self.pieces
            .extend(files.map(|(path, content)| Piece::own(json!({ "files": { path: content } }), Kind::Setting)));
        let mut made: Vec<&str> = Vec::new();
        for position in requests.clone() {
            let exchange = &seen.exchanges[position];
            let Some(played) = seen.tap.played(position).filter(|_| !exchange.aside) else { continue };
            let is_other = exchange.owner.is_none();
            // Another agent's script starts anew with each of its conversations.
            let is_repeat = |earlier: &Exchange| {
                earlier.agent == exchange.agent
                    && earlier.conversation != exchange.conversation
                    && earlier.owner.is_none()
                    && !earlier.aside
            };
            if is_other && seen.exchanges[requests.start..position].iter().any(is_repeat) {
                continue;
            }
            let mut turn = own_steps::turn(&played);
            let stubs = seen.stubs_after(position);
            for (index, call) in
                played.reply.calls.iter().enumerate().filter(|_| turn.get("calls").is_some()).collect::<Vec<_>>()
            {
                let first_stubs = if index == 0 { &stubs[..] } else { &[] };
                seen.promise(position, call, entry, first_stubs)
                    .into_iter()
                    .for_each(|must| turn["calls"][index]["must"] = must);
            }
            let (piece, within) = if is_other {
                (prompt + 1, Some(add_to_other_script(&mut self.pieces[prompt].with, exchange, turn, seen)))
            } else {
                self.pieces.push(Piece::own(Value::Null, Kind::Turns(vec![turn])));
                (self.pieces.len() - 1, None)
            };
            let mut supplied = Vec::new();
            for call in exchange.reply.iter().flat_map(|reply| &reply.calls) {
                if self.pieces[prompt].with["supply"].get(&call.name).is_some() {
                    supplied.push((call.name.clone(), made.iter().filter(|name| **name == call.name).count()));
                    made.push(&call.name);
                }
            }
            let request = &exchange.request;
            let has_calls = !played.reply.calls.is_empty();
            let target = upsets::Target {
                api: request.api,
                is_streamed: request.is_streamed(),
                has_calls,
                can_interrupt: false,
                can_kill: false,
            };
            let stubs = if has_calls { stubs } else { Vec::new() };
            self.sites.extend(exchange.reply.is_some().then_some(Site { piece, within, target, supplied, stubs }));
        }
    }

    /// Keeps of each promise what held in both runs. Gives whether they went the same way at all.
    pub(super) fn keep_what_agrees_with(&mut self, other: &Self) -> bool {
        if self.endings != other.endings || self.sites.len() != other.sites.len() {
            return false;
        }
        let scripts = |piece: &&Piece| !matches!(piece.kind, Kind::Setting);
        let own = self.pieces.iter_mut().filter(|piece| !matches!(piece.kind, Kind::Setting));
        for (own, other) in own.zip(other.pieces.iter().filter(scripts)) {
            match (&mut own.kind, &other.kind) {
                (Kind::Turns(own), Kind::Turns(other)) => {
                    own.iter_mut().zip(other).for_each(|(own, other)| agree(own, other))
                }
                _ => ["script_for", "script_when"]
                    .iter()
                    .for_each(|key| own.with.get_mut(key).into_iter().for_each(|own| agree(own, &other.with[key]))),
            }
        }
        true
    }
}

fn agree(own: &mut Value, other: &Value) {
    match own {
        Value::Array(items) => items.iter_mut().enumerate().for_each(|(index, item)| agree(item, &other[index])),
        Value::Object(fields) => {
            for (key, field) in fields.iter_mut().filter(|(key, _)| *key != "args" && *key != "json") {
                if key == "must" { agree_on_promise(field, &other[key]) } else { agree(field, &other[key]) }
            }
        }
        _ => {}
    }
}

fn agree_on_promise(own: &mut Value, other: &Value) {
    let Some(keys) = own.as_object_mut() else { return };
    keys.retain(|key, field| match field {
        Value::Array(words) => {
            words.retain(|word| other[key].as_array().is_some_and(|others| others.contains(word)));
            words.truncate(KEPT_WORDS);
            !words.is_empty()
        }
        Value::Object(entries) => {
            entries.retain(|name, entry| other[key][name] == *entry);
            !entries.is_empty()
        }
        _ => true,
    });
}

/// Gives the script's place in the prompt, and the turn's place in it.
fn add_to_other_script(prompt: &mut Value, exchange: &Exchange, turn: Value, seen: &Seen<'_>) -> (String, usize) {
    let pointer = if exchange.is_branch {
        let sign = seen.sign_of(exchange);
        let mut branches = prompt["script_when"].as_array().cloned().unwrap_or_default();
        let is_it = |branch: &Value| ["system_prompt", "offering"].iter().all(|key| branch[key] == sign[key]);
        let index = branches.iter().position(is_it).unwrap_or(branches.len());
        branches.extend((index == branches.len()).then_some(sign));
        prompt["script_when"] = branches.into();
        format!("/script_when/{index}/script")
    } else {
        let script = &mut prompt["script_for"][&exchange.agent];
        *script = script.take().as_array().cloned().unwrap_or_default().into();
        format!("/script_for/{}", exchange.agent.replace('~', "~0").replace('/', "~1"))
    };
    let script = prompt.pointer_mut(&pointer).and_then(Value::as_array_mut);
    let position = script.map_or(0, |script| {
        script.push(turn);
        script.len() - 1
    });
    (pointer, position)
}

impl Seen<'_> {
    /// What tells this agent's requests from all the others.
    fn sign_of(&self, exchange: &Exchange) -> Value {
        let is_own = |other: &&Exchange| other.agent == exchange.agent;
        let (own, others): (Vec<_>, Vec<_>) = self.exchanges.iter().filter(|it| !it.aside).partition(is_own);
        let only_own =
            |has: &dyn Fn(&Exchange) -> bool| own.iter().all(|it| has(it)) && !others.iter().any(|it| has(it));
        let first = &own.first().unwrap_or(&exchange).request;
        let instructions = first.system_prompt();
        let is_distinct = |line: &&str| !line.is_empty() && only_own(&|it| it.request.system_prompt().contains(*line));
        let tool =
            || first.tool_names().into_iter().find(|name| only_own(&|it| it.request.tool_names().contains(name)));
        match instructions.lines().map(str::trim).find(is_distinct) {
            Some(line) => json!({ "system_prompt": line, "script": [] }),
            None => json!({ "offering": tool(), "script": [] }),
        }
    }

    /// What the stubs were asked between this request and the next.
    fn stubs_after(&self, position: usize) -> Vec<StubSite> {
        let next = self.exchanges[position + 1..].iter().find(|next| !next.aside).map(|next| next.at);
        let is_between =
            |served: &Served| served.at > self.exchanges[position].at && next.is_some_and(|next| served.at < next);
        let site = |(index, served): (usize, &Served)| StubSite {
            variable: served.variable.clone(),
            position: self.served[..index].iter().filter(|earlier| earlier.variable == served.variable).count(),
            answer: own_steps::stub_answer(&served.rule),
            is_a_change: served.is_a_change,
        };
        self.served.iter().enumerate().filter(|(_, served)| is_between(served)).map(site).collect()
    }

    /// `None` for a call that got no result, as a structured answer does.
    fn promise(&self, position: usize, call: &ModelCall, entry: &Entry, stubs: &[StubSite]) -> Option<Value> {
        let own = &self.exchanges[position];
        let mut later = self.exchanges[position + 1..].iter().filter(|later| later.agent == own.agent && !later.aside);
        let result =
            later.next()?.request.history.newest_first().find(|message| message.call_id.as_ref() == Some(&call.id))?;
        let arguments = call.arguments.to_string();
        // A time or a count may be the same twice by chance.
        let is_telling = |word: &&str| {
            (4..60).contains(&word.len())
                && !word.starts_with(|c: char| c.is_ascii_digit())
                && !arguments.contains(*word)
        };
        let words = result.text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').filter(is_telling);
        let mut words = Vec::from_iter(BTreeSet::from_iter(words));
        words.sort_by_key(|word| std::cmp::Reverse(word.len()));
        words.truncate(CANDIDATE_WORDS);
        // The agent's own files, such as a log, are not the model's doing.
        let calls = self.exchanges.iter().filter_map(|it| it.reply.as_ref()).flat_map(|reply| &reply.calls);
        let all_arguments: String = calls.map(|call| call.arguments.to_string()).collect();
        let named = entry.files.iter().filter(|(path, _)| all_arguments.contains(path.as_str()));
        let leaves: Value = named.map(|(path, bytes)| (path.as_str(), own_steps::content(bytes))).collect();
        let changes =
            |variable: &str| self.served.iter().filter(|it| it.is_a_change && it.variable == variable).count();
        let in_calls = |variable: &str| {
            let has_calls =
                |at: &usize| self.exchanges[*at].reply.as_ref().is_some_and(|reply| !reply.calls.is_empty());
            let sites = (0..self.exchanges.len()).filter(has_calls).flat_map(|at| self.stubs_after(at));
            sites.filter(|site| site.is_a_change && site.variable == variable).count()
        };
        // Where the agent also writes to a stub of its own accord, no count is known.
        let counted =
            stubs.iter().filter(|site| site.is_a_change && changes(&site.variable) == in_calls(&site.variable));
        let share = |variable: &str| counted.clone().filter(|site| site.variable == variable).count();
        let sends: Value = counted.clone().map(|site| (site.variable.as_str(), share(&site.variable))).collect();
        Some(json!({ "give": words, "leave": leaves, "send": sends }))
    }
}
