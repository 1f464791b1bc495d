//! Codex, run as `codex exec --json`.

pub(super) mod events;

use super::{Program, SUPPLY_SERVER, json_lines, refuse_agent};
use crate::base::failure::Outcome;
use crate::data::model::{Api, ModelRequest};
use crate::data::trace::Trace;
use crate::target::{Capability, Job, ModelAccess, Profile, Route, Session, Site, Target};

const KEY_VARIABLE: &str = "VEIL_SPEC_API_KEY";

/// The tools that Codex offers depend on the model. One that it does not know gets plain functions.
const SCRIPTED_MODEL: &str = "scripted";

pub(super) struct Codex(pub(super) Program);

impl Target for Codex {
    fn profile(&self) -> Profile {
        use Capability as C;
        Profile::new()
            .api(Api::OpenAiResponses)
            .own_tools(&[("bash", "exec_command")])
            .argument("bash", "command", "cmd")
            .memory_file("AGENTS.md")
            .can([C::Resume, C::Fork, C::Cancel, C::Instructions, C::ModelSwitch, C::PermissionMode, C::SuppliedTools])
            .can([C::Attachments, C::ToolEvents, C::Usage, C::CachedUsage])
            .with_silent_tools()
            .conversation_header("thread-id")
            .volatile(r"Chunk ID: \w+")
            .volatile(r"Wall time: [\d.]+")
            .volatile(r"<timezone>[^<]*")
    }

    async fn version(&self, site: &Site) -> Outcome<Option<String>> {
        self.0.version(site).await
    }

    async fn run(&self, site: &Site, job: &Job) -> Outcome<Trace> {
        refuse_agent(job, "Codex")?;
        let mut command = self.0.command(site, arguments(job, site.model()))?;
        command.envs(site.model().map(|model| (KEY_VARIABLE, &model.api_key)));
        json_lines::run(site, job, command, &job.prompt, events::read).await
    }

    fn route(&self, request: &ModelRequest) -> Route {
        if request.header("x-codex-parent-thread-id").is_some() { Route::SubAgent } else { Route::Main }
    }
}

fn arguments(job: &Job, tap: Option<&ModelAccess>) -> Vec<String> {
    let sandbox = job.permission_mode.as_deref().unwrap_or("workspace-write");
    let mut words =
        ["exec", "--json", "--skip-git-repo-check", &format!("--sandbox={sandbox}")].map(String::from).to_vec();
    let mut set = |key: &str, value: toml::Value| words.push(format!("--config={key}={value}"));
    for key in ["check_for_update_on_startup", "analytics.enabled", "feedback.enabled"] {
        set(key, false.into());
    }
    if let Some(tap) = tap {
        set("features.plugins", false.into());
        set("features.apps", false.into());
        set("model_provider", "tap".into());
        let provider =
            [("name", "tap"), ("base_url", &tap.openai_url), ("env_key", KEY_VARIABLE), ("wire_api", "responses")];
        for (key, value) in provider {
            set(&format!("model_providers.tap.{key}"), value.into());
        }
    }
    if let Some(instructions) = &job.instructions {
        set("developer_instructions", instructions.as_str().into());
    }
    if let Some(url) = job.mcp_url() {
        for (key, value) in
            [("url", url.into()), ("required", true.into()), ("default_tools_approval_mode", "approve".into())]
        {
            set(&format!("mcp_servers.{SUPPLY_SERVER}.{key}"), value);
        }
    }
    let model = job.model.as_deref().or(tap.map(|tap| tap.name.as_deref().unwrap_or(SCRIPTED_MODEL)));
    words.extend(model.map(|model| format!("--model={model}")));
    words.extend(job.attachments.iter().filter_map(|image| Some(format!("--image={}", image.reference.as_ref()?))));
    let session: &[&str] = match &job.session {
        Session::New => &["-"],
        Session::Resume(id) => &["resume", "--", id, "-"],
        Session::Fork(id) => &["fork", "--", id, "-"],
    };
    words.extend(session.iter().copied().map(String::from));
    words
}
