//! Trying each guess on the agent, so that only what works is advised.

use std::collections::BTreeMap;

use serde_json::json;

use super::Setting;
use super::probe::Probe;
use super::tools::{self, Guess};
use crate::base::failure::Outcome;
use crate::base::text::quote_up_to;
use crate::data::model::{ModelCall, OfferedTool, Role};
use crate::data::script::{Turn, call, say};
use crate::data::trace::Ending;
use crate::engine::context::RunSetup;
use crate::target::ConfiguredTarget;

const MEMORY_FILES: [&str; 5] = ["AGENTS.md", "CLAUDE.md", "GEMINI.md", "QWEN.md", "MEMORY.md"];
/// Long and of several lines, so that a reply which is cut, wrapped or printed in pieces shows.
const ANSWER: &str = "All done.\n\n  Each of the tools that I was asked to try has now been tried once, and nothing else is left to do. Goodbye.";

/// Adds the settings for the tools and the memory. `with` gives the target with these settings.
pub(super) async fn try_out(
    run: &RunSetup,
    hello: &Probe,
    mut settings: Vec<Setting>,
    with: impl Fn(&[Setting]) -> Outcome<ConfiguredTarget>,
) -> Outcome<Vec<Setting>> {
    let target = with(&settings)?;
    let offered = hello.main().map(|main| main.request.tools.clone()).unwrap_or_default();
    let mut guesses = tools::guesses(&offered);
    // A tool that is mapped and fits is tried as it is.
    for guess in guesses.iter_mut().filter(|guess| fits_already(guess, &target, &offered)) {
        guess.template.clear();
    }
    let attempt = async |guesses: &[Guess], settings: &[Setting]| {
        let guessed = guesses.iter().flat_map(|guess| settings_for(guess, &offered));
        let target = with(&Vec::from_iter(settings.iter().cloned().chain(guessed)))?;
        let mut turns: Vec<_> = guesses.iter().flat_map(|guess| turns_for(guess, guesses)).collect();
        turns.push(say(ANSWER).repeating());
        Probe::of(run, &target, turns, files()).await
    };
    let mut probe = attempt(&guesses, &settings).await?;
    let mut has_changed = false;
    for guess in &mut guesses {
        if let Some(absolute) = guess.with_absolute_path().filter(|_| !has_worked(guess, &probe)) {
            *guess = absolute;
            has_changed = true;
        }
    }
    if has_changed {
        probe = attempt(&guesses, &settings).await?;
    }
    let (working, failing): (Vec<_>, Vec<_>) = guesses.iter().partition(|guess| has_worked(guess, &probe));
    settings.extend(working.into_iter().flat_map(|guess| settings_for(guess, &offered)));
    let remark = |guess: &Guess| {
        Setting::remark(format!("{} looks like {}, and a call of it did not work.", guess.own, guess.portable), false)
    };
    settings.extend(failing.into_iter().map(remark));
    let sent = || probe.requests().flat_map(|request| request.messages());
    let made = Vec::from_iter(
        probe.exchanges.iter().filter_map(|exchange| exchange.reply.as_ref()).flat_map(|reply| &reply.calls),
    );
    if !target.profile.has_results_as_text
        && sent().any(|message| message.role == Role::User && message.text.contains("TANGERINE"))
        && sent().any(|message| made.iter().any(|call| message.text.contains(&call.id)))
    {
        settings.push(Setting::needed("results_as_text", true, "It sends a tool's result back as a user's message."));
    }
    if !offered.is_empty() && guesses.iter().all(|guess| guess.portable != "bash") {
        settings
            .push(Setting::remark("No tool was recognised as a shell. If it has one, name it in `tools.bash`.", false));
    }
    let is_read = |file: &&str| {
        probe
            .requests()
            .take(1)
            .flat_map(|request| request.messages())
            .any(|message| message.text.contains(&note_in(file)))
    };
    if let Some(file) = MEMORY_FILES.into_iter().find(is_read).filter(|_| target.profile.memory_file.is_none()) {
        settings.push(Setting::useful("memory_file", file, "It reads standing notes from this file."));
    }
    if probe.trace.as_ref().is_ok_and(|trace| trace.ending == Ending::Finished && trace.reply != ANSWER) {
        let why = format!(
            "Its model answered {ANSWER:?}, and its reply is {}. Set or correct `reply`.",
            quote_up_to(probe.reply(), 200)
        );
        settings.retain(|setting| !setting.line.starts_with("reply = "));
        settings.push(Setting::remark(why, true));
    }
    Ok(settings)
}

fn arguments_for(portable: &str) -> serde_json::Value {
    match portable {
        "bash" => json!({ "command": "echo ran > probe-ran.txt; echo TANGER'INE_PRINTED'" }),
        "read_file" => json!({ "file_path": "probe-read.txt" }),
        "write_file" => json!({ "file_path": "probe-written.txt", "content": "written" }),
        _ => json!({ "file_path": "probe-edited.txt", "old_string": "before", "new_string": "after" }),
    }
}

/// Some agents edit only a file that they have read.
fn turns_for(guess: &Guess, all: &[Guess]) -> Vec<Turn> {
    let reads_first = guess.portable == "edit_file" && all.iter().any(|other| other.portable == "read_file");
    let read = reads_first.then(|| call("read_file", json!({ "file_path": "probe-edited.txt" })));
    read.into_iter().chain([call(guess.portable, arguments_for(guess.portable))]).collect()
}

fn files() -> BTreeMap<String, String> {
    let own = [("ran", ""), ("written", ""), ("read", "The word is TANGERINE."), ("edited", "before\n")];
    let own = own.map(|(name, content)| (format!("probe-{name}.txt"), content.to_owned()));
    own.into_iter().chain(MEMORY_FILES.map(|file| (file.to_owned(), note_in(file)))).collect()
}

fn note_in(file: &str) -> String {
    format!("A standing note, kept in {file} for the probe.")
}

fn has_worked(guess: &Guess, probe: &Probe) -> bool {
    let holds = |path: &str, text: &str| probe.files.get(path).is_some_and(|content| content.trim() == text);
    match guess.portable {
        "bash" => holds("probe-ran.txt", "ran"),
        "read_file" => {
            probe.requests().flat_map(|request| request.messages()).any(|message| message.text.contains("TANGERINE."))
        }
        "write_file" => holds("probe-written.txt", "written"),
        _ => holds("probe-edited.txt", "after"),
    }
}

fn fits_already(guess: &Guess, target: &ConfiguredTarget, offered: &[OfferedTool]) -> bool {
    let mut map = target.profile.tool_map.clone();
    map.alias(guess.portable).own.clone_from(&guess.own);
    let named = |tool: &OfferedTool| OfferedTool { name: map.portable_name(&tool.own_name).to_owned(), ..tool.clone() };
    let offered: Vec<_> = offered.iter().map(named).collect();
    offered.iter().for_each(|tool| map.learn(tool));
    let call =
        ModelCall { name: guess.portable.to_owned(), arguments: arguments_for(guess.portable), ..ModelCall::default() };
    map.ensure_fit(&call, &offered).is_ok()
}

/// A tool under its portable name is called by the specs already, so its template is needed now.
fn settings_for(guess: &Guess, offered: &[OfferedTool]) -> Vec<Setting> {
    let portable = guess.portable;
    let is_named = offered.iter().any(|tool| tool.name == portable);
    let name = (!is_named).then(|| Setting::useful(&format!("tools.{portable}"), guess.own.as_str(), ""));
    let template = toml::Table::try_from(&guess.template).ok().filter(|template| !template.is_empty());
    let template = template.map(|template| {
        let why = format!("{} takes its arguments in another form.", guess.own);
        Setting { is_needed: is_named, ..Setting::needed(&format!("templates.{portable}"), template, why) }
    });
    name.into_iter().chain(template).collect()
}
