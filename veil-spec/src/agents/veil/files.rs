//! The `.veil` folder of a workspace.

use std::collections::HashMap;
use std::path::Path;

use serde_json::{Value, json};

use super::{DEFAULT_MODEL, claude_cli};
use crate::base::failure::{Failure, Outcome};
use crate::base::field::merge;
use crate::base::shared::Shared;
use crate::os::disk;
use crate::os::http::segment;
use crate::target::service::{Client, HttpRequest};
use crate::target::{Capability, Job, JobKind, Site};

const SETTINGS: &str = ".veil/settings.json";
const AUTH: &str = ".veil/auth.json";
/// The name of the provider that is the tap.
const PROVIDER: &str = "tap";

/// Writes `settings.json`, brings the project's keys, and points every agent at the tap.
pub(super) fn write_settings(site: &Site, port: u16, secret: &str, project: Option<&Path>) -> Outcome {
    let files = site.files()?;
    let names = &site.profile().names;
    let from_project = |file: &str| project.map(|project| project.join(file)).filter(|path| path.is_file());
    if let Some(auth) = from_project(AUTH) {
        let text = disk::read_text(&auth).map_err(Failure::error)?;
        note_keys(site, &parse(&auth.display().to_string(), &text)?, true);
        files.write(AUTH, text)?;
    } else if let Some(text) = files.read(AUTH)? {
        note_keys(site, &parse(AUTH, &text)?, true);
    }
    let mut settings = json!({});
    // Without a tap the runtime uses its own model, which the project's settings name.
    if let Some(own) = from_project(SETTINGS).filter(|_| site.model().is_none()) {
        settings = parse(&own.display().to_string(), &disk::read_text(&own).map_err(Failure::error)?)?;
    }
    if let Some(fixture) = files.read(SETTINGS)? {
        merge(&mut settings, parse(SETTINGS, &fixture)?);
    }
    note_keys(site, &settings, false);
    merge(&mut settings, names.spell_keys(&json!({ "@port": port, "secret": secret })));
    if let Some(model) = site.model() {
        let provider = if site.profile().has(Capability::ClaudeEngine) {
            claude_cli::provider(site, model)
        } else {
            json!({ "type": "openai", "base_url": model.openai_url, "api_key": model.api_key })
        };
        merge(&mut settings, json!({ "providers": null }));
        merge(
            &mut settings,
            names.spell_keys(
                &json!({ "@model": format!("{PROVIDER}/{DEFAULT_MODEL}"), "providers": { PROVIDER: provider } }),
            ),
        );
        let agents = std::fs::read_dir(files.root().join(".veil/agents")).into_iter().flatten().flatten();
        let mut agents: Vec<_> =
            agents.filter(|entry| entry.path().join("agent.json").is_file()).map(|entry| entry.file_name()).collect();
        agents.sort();
        agents.iter().try_for_each(|agent| configure_agent(site, &agent.to_string_lossy(), &json!({})))?;
    }
    files.write(SETTINGS, format!("{settings:#}\n"))
}

/// Merges changes into an agent's `agent.json`, making it if need be. The agent's model is named
/// after the agent, which is how the tap knows whose request it has.
pub(super) fn configure_agent(site: &Site, agent: &str, changes: &Value) -> Outcome {
    let files = site.files()?;
    let names = &site.profile().names;
    let path = agent_file(agent, "agent.json");
    let mut config = files.read(&path)?.map_or_else(|| Ok(json!({ "name": agent })), |text| parse(&path, &text))?;
    merge(&mut config, names.spell_keys(changes));
    if let Some(model) = site.model() {
        merge(&mut config, names.spell_keys(&json!({ "@agent_model": format!("{PROVIDER}/{agent}") })));
        model.list_model(agent);
    }
    files.renew(&path, format!("{config:#}\n"))
}

pub(super) fn agent_file(agent: &str, file: &str) -> String {
    format!(".veil/agents/{agent}/{file}")
}

fn parse(path: &str, text: &str) -> Outcome<Value> {
    let parsed: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| Failure::error(format!("{path}:{}: {error}", error.line())))?;
    if parsed.is_object() { Ok(parsed) } else { Err(Failure::error(format!("{path}:1: it must hold a JSON object"))) }
}

/// In `auth.json` every string counts as a key, except those that plainly describe one.
fn note_keys(site: &Site, json: &Value, is_secret: bool) {
    match json {
        Value::String(text) if is_secret => site.keep_secret(text),
        Value::Array(items) => items.iter().for_each(|item| note_keys(site, item, is_secret)),
        Value::Object(fields) => {
            for (key, value) in
                fields.iter().filter(|(key, _)| !["type", "name", "provider", "base_url"].contains(&key.as_str()))
            {
                note_keys(
                    site,
                    value,
                    is_secret || ["key", "secret", "token"].iter().any(|word| key.to_lowercase().contains(word)),
                );
            }
        }
        _ => {}
    }
}

/// An agent's files as they were before a step changed them.
pub(super) type Originals = Vec<(String, String)>;

/// By the id of each task in the background: its agent, and what to restore once the task has been followed.
#[derive(Default)]
pub(super) struct Borrowed(pub(super) Shared<HashMap<String, (String, Originals)>>);

/// Veil takes these settings from an agent's files, not from the request.
pub(super) async fn apply_settings(client: &Client<'_>, agent: &str, job: &Job) -> Outcome<Originals> {
    let chat_limit = job.max_turns.filter(|_| job.kind == JobKind::Chat);
    let has_lists = job.allowed_tools.is_some() || !job.denied_tools.is_empty();
    if job.instructions.is_none() && !has_lists && chat_limit.is_none() && job.max_cost.is_none() {
        return Ok(Vec::new());
    }
    let files = client.site.files()?;
    let config_path = agent_file(agent, "agent.json");
    let notes_path = agent_file(agent, "AGENT.md");
    let config = files.read(&config_path)?.ok_or_else(|| Failure::error(format!("there is no {config_path}")))?;
    let notes = files.read(&notes_path)?.unwrap_or_default();
    let mode = if job.kind == JobKind::Chat { "chat" } else { "task" };
    let mut denied =
        parse(&config_path, &config)?["modes"][mode]["disallowedTools"].as_array().cloned().unwrap_or_default();
    let listed = |tool: &String| json!(claude_cli::name_in_lists(client.site.profile(), tool));
    denied.extend(job.denied_tools.iter().map(listed));
    let changes = [
        ("disallowedTools", Some(json!(denied))),
        ("tools", job.allowed_tools.as_ref().map(|tools| tools.iter().map(listed).collect())),
        ("maxIterations", chat_limit.map(Value::from)),
        ("@max_cost", job.max_cost.map(Value::from)),
    ];
    let changes: Value = changes.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
    configure_agent(client.site, agent, &json!({ "modes": { mode: changes } }))?;
    if let Some(instructions) = &job.instructions {
        files.write(&notes_path, format!("{notes}\n{instructions}\n"))?;
    }
    reload(client, agent).await?;
    Ok(vec![(config_path, config), (notes_path, notes)])
}

pub(super) async fn restore(client: &Client<'_>, agent: &str, originals: Originals) -> Outcome {
    for (path, content) in &originals {
        client.site.files()?.write(path, content)?;
    }
    if originals.is_empty() { Ok(()) } else { reload(client, agent).await }
}

async fn reload(client: &Client<'_>, agent: &str) -> Outcome {
    client.ask(HttpRequest::post(format!("/agents/{}/reload", segment(agent)))).await.map(drop)
}
