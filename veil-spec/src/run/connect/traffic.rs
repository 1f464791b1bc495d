//! What the requests of a greeting show: side requests, and a tool that must carry the answer.

use regex::Regex;
use toml::{Value, toml};

use super::Setting;
use super::probe::{GREETING, PROMPT, Probe};
use super::tools::{text_argument, words_of};
use crate::base::text::quote_up_to;
use crate::data::model::{Exchange, ModelRequest, Role};
use crate::target::ConfiguredTarget;

pub(super) fn mismatches(hello: &Probe, target: &ConfiguredTarget) -> Vec<Setting> {
    let Some(main) = hello.main() else { return Vec::new() };
    let others = Vec::from_iter(hello.exchanges.iter().filter(|other| !std::ptr::eq(*other, main)));
    let is_going_on = |other: &&&Exchange| {
        other.at > main.at
            && other.request.system_prompt() == main.request.system_prompt()
            && other.request.messages().len() > main.request.messages().len()
    };
    let going_on = Vec::from_iter(others.iter().filter(is_going_on));
    if !going_on.is_empty() && target.profile.final_tool.is_none() {
        if let Some(settings) = final_tool(&main.request) {
            return settings;
        }
        if going_on.len() > 2 {
            let why = "It asks its model again after each plain text. If it takes its answer through a tool, set `final_tool`.";
            return vec![Setting::remark(why, true)];
        }
    }
    let mut asides: Vec<_> =
        target.profile.asides.iter().map(|aside| (aside.when.0.to_string(), aside.say.clone())).collect();
    let mut seen = Vec::new();
    // A request that has nothing of its own is the same one again, which is for the specs to report.
    for (other, words) in others.iter().filter_map(|other| Some((other, own_words(&other.request, &main.request)?))) {
        let when = regex::escape(&words).replace(r"\-", "-");
        if asides.iter().all(|(known, _)| *known != when) {
            let settings = other.request.settings().to_string();
            let wants_json = settings.contains("json") || settings.contains("required");
            asides.push((when, if wants_json { "{}" } else { "Nothing." }.to_owned()));
            seen.push(quote_up_to(&words, 80));
        }
    }
    if seen.is_empty() {
        return Vec::new();
    }
    let asides: Vec<Value> = asides.into_iter().map(|(when, say)| toml! { when = when say = say }.into()).collect();
    let why = format!("It makes requests beside the conversation, which would use up a script: {}.", seen.join(", "));
    vec![Setting::needed("asides", asides, why)]
}

fn final_tool(request: &ModelRequest) -> Option<Vec<Setting>> {
    const WHY: &str = "It takes the model's answer only through a tool.";
    const ENDINGS: [&str; 9] =
        ["final", "finish", "submit", "complete", "completion", "done", "answer", "respond", "terminate"];
    let ending = |word: &str| request.tools.iter().find(|tool| words_of(&tool.own_name).iter().any(|own| own == word));
    if let Some(tool) = ENDINGS.into_iter().find_map(ending) {
        let name = tool.own_name.clone();
        let (argument, constants) = text_argument(&tool.parameters)?;
        let others = toml::Table::try_from(constants).ok().filter(|constants| !constants.is_empty());
        let others =
            others.map(|constants| Setting::needed(&format!("templates.{}", Value::from(&*name)), constants, ""));
        let setting = Setting::needed("final_tool", toml! { name = name argument = argument }, WHY);
        return Some([setting].into_iter().chain(others).collect());
    }
    // An agent with nothing but a shell tells its model which command ends the run.
    let [shell] = &request.tools[..] else { return None };
    let signal = Regex::new(r"echo [A-Z_]{8,}").ok()?;
    let signal = request.messages().into_iter().find_map(|message| signal.find(&message.text))?;
    let name = shell.own_name.clone();
    let (argument, _) = text_argument(&shell.parameters)?;
    let command = format!("{}; printf %s {{reply}}", signal.as_str());
    Some(vec![Setting::needed("final_tool", toml! { name = name argument = argument command = command }, WHY)])
}

/// The first words of a request's instructions, or else of its latest message, that the main request lacks.
fn own_words(request: &ModelRequest, main: &ModelRequest) -> Option<String> {
    let latest = request.history.newest_first().take_while(|message| message.role != Role::Assistant);
    let latest: Vec<_> =
        latest.filter(|message| message.role == Role::User).map(|message| message.text.as_str()).collect();
    let text = format!("{}\n{}", request.system_prompt(), latest.join("\n")).replace(PROMPT, "\n");
    let is_in_main = |words: &str| main.messages().iter().any(|message| message.text.contains(words));
    // Numbers and paths may be others next time.
    let fixed = text.split(|c: char| c.is_control() || c.is_ascii_digit() || "/\\\"'".contains(c));
    let mut openings = fixed.map(|words| words.trim().split(' ').take(9).collect::<Vec<_>>().join(" "));
    openings.find(|words| words.len() >= 8 && words.contains(' ') && !words.contains(GREETING) && !is_in_main(words))
}
