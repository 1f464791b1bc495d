//! opencode: ACP, with its model and permissions set through its configuration.

use serde_json::{Map, Value, json};

use super::client;
use super::session::Choices;
use crate::agents::{Program, SUPPLY_SERVER, WORKER, is_scripted};
use crate::base::failure::{Doing, Outcome};
use crate::data::model::{Api, ModelRequest};
use crate::data::trace::Trace;
use crate::target::{Capability, Job, ModelAccess, Profile, Route, Site, Steering, Target};

const TOOLS: [(&str, &str); 8] = [
    ("read_file", "read"),
    ("write_file", "write"),
    ("edit_file", "edit"),
    ("bash", "bash"),
    ("grep", "grep"),
    ("glob", "glob"),
    ("web_fetch", "webfetch"),
    ("agent_spawn", "task"),
];

const ARGUMENTS: [(&str, &str, &str); 8] = [
    ("read_file", "file_path", "filePath"),
    ("write_file", "file_path", "filePath"),
    ("edit_file", "file_path", "filePath"),
    ("edit_file", "old_string", "oldString"),
    ("edit_file", "new_string", "newString"),
    ("agent_spawn", "agent", "subagent_type"),
    ("agent_spawn", "instruction", "prompt"),
    ("agent_spawn", "wait", ""),
];

/// Without these it goes to the network as it starts.
const OFFLINE: [(&str, &str); 6] = [
    ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
    ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
    ("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1"),
    ("OPENCODE_DISABLE_LSP_DOWNLOAD", "1"),
    ("OPENCODE_DISABLE_SHARE", "1"),
    ("npm_config_offline", "true"),
];

pub(in crate::agents) struct Opencode(pub(in crate::agents) Program);

impl Target for Opencode {
    /// It has no `usage`, since over ACP it reports the tokens of a turn's last request only.
    fn profile(&self) -> Profile {
        use Capability as C;
        let profile = Profile::new()
            .api(Api::OpenAiChat)
            .own_tools(&TOOLS)
            .default_argument("agent_spawn", "description", "Delegated work")
            .memory_file("AGENTS.md")
            .can([C::Attachments, C::Resume, C::Fork, C::Cancel, C::Instructions, C::ModelSwitch, C::SuppliedTools])
            .can([C::AllowList, C::DenyList, C::TurnLimit, C::ToolEvents, C::Approvals])
            .mcp_prefix(format!("{SUPPLY_SERVER}_"))
            .conversation_header("x-opencode-session-id");
        ARGUMENTS.into_iter().fold(profile, |profile, (tool, portable, own)| profile.argument(tool, portable, own))
    }

    async fn version(&self, site: &Site) -> Outcome<Option<String>> {
        self.0.version(site).await
    }

    async fn run(&self, site: &Site, job: &Job) -> Outcome<Trace> {
        client::run(site, job, self.command(site, job)?, &|job| choices(site, job)).await
    }

    async fn converse(&self, site: &Site, job: &Job, steering: &mut Steering) -> Outcome {
        client::converse(site, job, self.command(site, job)?, &|job| choices(site, job), steering).await
    }

    fn route(&self, request: &ModelRequest) -> Route {
        if request.header("x-opencode-parent-session-id").is_some() { Route::SubAgent } else { Route::Main }
    }
}

impl Opencode {
    fn command(&self, site: &Site, job: &Job) -> Outcome<tokio::process::Command> {
        let mut command = self.0.command(site, ["acp"])?;
        let mut config = json!({ "autoupdate": false, "share": "disabled", "permission": permissions(job) });
        if let Some(tap) = site.model() {
            let name = model_name(job, tap);
            let options = json!({ "baseURL": tap.openai_url, "apiKey": tap.api_key });
            config["provider"]["tap"] =
                json!({ "npm": "@ai-sdk/openai-compatible", "options": options, "models": { name: {} } });
            config["enabled_providers"] = json!(["tap"]);
            config["model"] = format!("tap/{name}").into();
            site.default_variables(&mut command, OFFLINE);
        }
        if is_scripted(site) {
            config["agent"][WORKER] = json!({ "mode": "subagent", "description": "Does one piece of work." });
        }
        if let Some(turns) = job.max_turns {
            config["agent"][job.agent.as_deref().unwrap_or("build")]["steps"] = turns.into();
        }
        if let Some(instructions) = &job.instructions {
            let path = site.files()?.temp().join("instructions.md");
            std::fs::write(&path, instructions).doing("write the appended instructions")?;
            config["instructions"] = json!([path.to_string_lossy()]);
        }
        command.env("OPENCODE_CONFIG_CONTENT", config.to_string());
        Ok(command)
    }
}

fn model_name<'a>(job: &'a Job, tap: &'a ModelAccess) -> &'a str {
    job.model.as_deref().or(tap.name.as_deref()).unwrap_or("scripted")
}

/// Its agents are the session's modes.
fn choices(site: &Site, job: &Job) -> Choices {
    let model = site.model().map(|tap| format!("tap/{}", model_name(job, tap))).or_else(|| job.model.clone());
    Choices { mode: job.agent.clone(), model, instructions: None }
}

/// The last rule that fits a tool counts. One rule, `edit`, covers writing and editing.
fn permissions(job: &Job) -> Map<String, Value> {
    let rule = |tool: &String, action: &str| {
        let key = match tool.as_str() {
            name if job.supplies(name) => format!("{SUPPLY_SERVER}_{name}"),
            "write" => "edit".to_owned(),
            name => name.to_owned(),
        };
        (key, action.into())
    };
    let usual = if job.with_approvals { "ask" } else { "allow" };
    let the_rest = if job.allowed_tools.is_some() { Some("deny") } else { job.with_approvals.then_some(usual) };
    let the_rest = the_rest.map(|action| ("*".to_owned(), action.into()));
    let allowed = job.allowed_tools.iter().flatten().map(|tool| rule(tool, usual));
    the_rest.into_iter().chain(allowed).chain(job.denied_tools.iter().map(|tool| rule(tool, "deny"))).collect()
}
