//! Claude Code, run as `claude -p` with its stream of JSON events.

mod conversation;
pub(super) mod events;
mod hook;
mod requests;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tokio::process::Command;

use super::{Program, SUPPLY_SERVER, WORKER, is_scripted, json_lines};
use crate::base::failure::Outcome;
use crate::data::model::{Api, ModelRequest};
use crate::data::trace::Trace;
use crate::os::loopback::Listener;
use crate::target::{Capability, Job, Profile, Route, Session, Site, Steering, Target};

pub(super) const TOOLS: [(&str, &str); 9] = [
    ("read_file", "Read"),
    ("write_file", "Write"),
    ("edit_file", "Edit"),
    ("bash", "Bash"),
    ("grep", "Grep"),
    ("glob", "Glob"),
    ("web_search", "WebSearch"),
    ("web_fetch", "WebFetch"),
    ("agent_spawn", "Agent"),
];

/// The portable name of the tool by which the model asks the user.
const QUESTION: &str = "user_question";

const QUIET: [&str; 4] =
    ["DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DISABLE_AUTOUPDATER", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"];

pub(super) struct Claude(pub(super) Program);

impl Target for Claude {
    fn profile(&self) -> Profile {
        use Capability as C;
        let mut profile = Profile::new()
            .api(Api::Anthropic)
            .own_tools(&TOOLS)
            .argument("agent_spawn", "agent", "subagent_type")
            .argument("agent_spawn", "instruction", "prompt")
            .argument("agent_spawn", "wait", "")
            .default_argument("agent_spawn", "description", "Delegated work")
            .default_argument("agent_spawn", "run_in_background", false)
            .default_argument("web_fetch", "prompt", "Give the text of the page.")
            .memory_file("CLAUDE.md")
            .can([C::Attachments, C::Resume, C::Fork, C::Cancel, C::Instructions, C::ModelSwitch, C::SuppliedTools])
            .can([C::AllowList, C::DenyList, C::Hook, C::PermissionMode, C::TurnLimit, C::CostLimit])
            .can([C::ToolEvents, C::Denials, C::Usage, C::CachedUsage, C::TotalUsage, C::Cost])
            .can([C::Stream, C::ForkPoint, C::Queue, C::AddMessage])
            .can([C::Approvals, C::ChangedCalls, C::Questions, C::ToolHooks])
            .tool(QUESTION, requests::QUESTION_TOOL)
            .conversation_header("x-claude-code-agent-id")
            .conversation_header("x-claude-code-session-id")
            .volatile(r"x-anthropic-billing-header:.*")
            .volatile(r"OS Version: .*")
            .volatile(r"duration_ms: \d+");
        let options = ["Yes", "No"].map(|label| json!({ "label": label, "description": label }));
        let asked = json!({ "question": "{question}", "header": "Question", "options": options, "multiSelect": false });
        profile.tool_map.alias(QUESTION).set("questions", json!([asked]));
        std::sync::Arc::make_mut(profile.tools.get_or_insert_default()).insert(QUESTION.to_owned());
        profile
    }

    async fn version(&self, site: &Site) -> Outcome<Option<String>> {
        self.0.version(site).await
    }

    async fn run(&self, site: &Site, job: &Job) -> Outcome<Trace> {
        let (mut command, _hook) = self.command(site, job)?;
        command.args(job.mcp_url().map(|_| format!("--mcp-config={}", json!({ "mcpServers": servers(job) }))));
        if job.attachments.is_empty() {
            return json_lines::run(site, job, command, &job.prompt, events::read).await;
        }
        command.arg("--input-format=stream-json");
        json_lines::run(site, job, command, &format!("{}\n", message(job)), events::read).await
    }

    async fn converse(&self, site: &Site, job: &Job, steering: &mut Steering) -> Outcome {
        let (mut command, _hook) = self.command(site, job)?;
        command.arg("--input-format=stream-json").env("CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS", "1");
        command.args(job.with_approvals.then_some("--permission-prompt-tool=stdio"));
        // The tools that are supplied later are approved as the first ones are.
        command.args(approves_all(job).then(|| format!("--allowedTools=mcp__{SUPPLY_SERVER}")));
        conversation::converse(site, job, command, steering).await
    }

    fn route(&self, request: &ModelRequest) -> Route {
        // It tries a model with one token before it switches to it.
        if request.settings["max_tokens"] == 1 {
            return Route::Aside;
        }
        if request.header("x-claude-code-agent-id").is_some() { Route::SubAgent } else { Route::Main }
    }
}

impl Claude {
    /// With the server of the job's hook, which must outlive the run.
    fn command(&self, site: &Site, job: &Job) -> Outcome<(Command, Option<Listener>)> {
        let mut command = self.0.command(site, ["-p", "--output-format=stream-json", "--verbose"])?;
        command.args(flags(job));
        let hook = job.blocked_command.clone().map(hook::serve).transpose()?;
        command.args(hook.as_ref().map(|(settings, _)| format!("--settings={settings}")));
        if let Some(model) = site.model() {
            command.env("ANTHROPIC_BASE_URL", &model.anthropic_url).env("ANTHROPIC_API_KEY", &model.api_key);
            command.args(model.name.as_ref().filter(|_| job.model.is_none()).map(|name| format!("--model={name}")));
        }
        if is_scripted(site) && !site.files()?.exists(&format!(".claude/agents/{WORKER}.md"))? {
            let worker = json!({ "description": "Does one piece of work.", "prompt": "Do as you are told." });
            command.arg(format!("--agents={}", json!({ WORKER: worker })));
        }
        site.default_variables(&mut command, default_variables(site));
        Ok((command, hook.map(|(_, server)| server)))
    }
}

/// What Claude Code is given, unless the target's `env` says otherwise.
pub(super) fn default_variables(site: &Site) -> Vec<(&'static str, &'static str)> {
    let mut variables = QUIET.map(|name| (name, "1")).to_vec();
    if is_scripted(site) {
        // Its own ten retries take three minutes, and a script calls a tool without searching for it first.
        variables.extend([("CLAUDE_CODE_MAX_RETRIES", "3"), ("ENABLE_TOOL_SEARCH", "false")]);
    }
    variables
}

/// Nobody is there to approve a call, so all is approved unless the step tests just that.
fn approves_all(job: &Job) -> bool {
    job.allowed_tools.is_none() && job.permission_mode.is_none() && !job.with_approvals
}

fn servers(job: &Job) -> Value {
    let server = job.mcp_url().map(|url| (SUPPLY_SERVER, json!({ "type": "http", "url": url, "alwaysLoad": true })));
    server.into_iter().collect()
}

fn message(job: &Job) -> Value {
    let blocks = job.attachments.iter().map(|file| {
        let encoded =
            json!({ "type": "base64", "media_type": file.media_type, "data": BASE64_STANDARD.encode(&file.bytes) });
        match std::str::from_utf8(&file.bytes) {
            _ if file.media_type.starts_with("image/") => json!({ "type": "image", "source": encoded }),
            Ok(text) if file.media_type != "application/pdf" => {
                json!({ "type": "document", "source": { "type": "text", "media_type": "text/plain", "data": text } })
            }
            _ => json!({ "type": "document", "source": encoded }),
        }
    });
    let content: Vec<_> = blocks.chain([json!({ "type": "text", "text": job.prompt })]).collect();
    json!({ "type": "user", "message": { "role": "user", "content": content } })
}

/// Each is one word, `--flag=value`, so that no value can be taken for a flag.
fn flags(job: &Job) -> Vec<String> {
    let supplied = |name: &str| format!("mcp__{SUPPLY_SERVER}__{name}");
    let spelled = |name: &String| if job.supplies(name) { supplied(name) } else { name.clone() };
    let listed = |names: Vec<String>| Some(names.join(",")).filter(|list| !list.is_empty());
    let supplied_names = || job.supplied_tools().map(str::to_owned);
    let approved = if approves_all(job) {
        TOOLS.iter().map(|(_, own)| (*own).to_owned()).chain(supplied_names()).collect()
    } else {
        job.allowed_tools.clone().filter(|_| !job.with_approvals).unwrap_or_default()
    };
    // `--allowedTools` alone leaves the tools that only read, and `--tools` covers no MCP tool.
    let built_in = job.allowed_tools.as_ref().map(|allowed| {
        allowed.iter().filter(|name| !job.supplies(name)).map(String::as_str).collect::<Vec<_>>().join(",")
    });
    let unlisted = supplied_names().filter(|name| job.allowed_tools.as_ref().is_some_and(|list| !list.contains(name)));
    let denied: Vec<_> = job.denied_tools.iter().cloned().chain(unlisted).collect();
    let values = [
        ("agent", job.agent.clone()),
        ("append-system-prompt", job.instructions.clone()),
        ("tools", built_in),
        ("allowedTools", listed(approved.iter().map(spelled).collect())),
        ("disallowedTools", listed(denied.iter().map(spelled).collect())),
        ("permission-mode", job.permission_mode.clone()),
        ("max-turns", job.max_turns.map(|turns| turns.to_string())),
        ("max-budget-usd", job.max_cost.map(|dollars| dollars.to_string())),
        ("model", job.model.clone()),
        ("resume-session-at", job.fork_point.clone()),
    ];
    let mut flags: Vec<_> =
        values.into_iter().filter_map(|(flag, value)| Some(format!("--{flag}={}", value?))).collect();
    flags.extend(job.streamed.then(|| "--include-partial-messages".to_owned()));
    match &job.session {
        Session::New => {}
        Session::Resume(id) => flags.push(format!("--resume={id}")),
        Session::Fork(id) => flags.extend([format!("--resume={id}"), "--fork-session".to_owned()]),
    }
    flags
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::SuppliedTool;

    #[test]
    fn an_allow_list_also_shuts_out_supplied_tools() {
        let supplied = ["a", "b"].map(|name| SuppliedTool::new(name.into(), String::new())).into();
        let job = Job { allowed_tools: Some(vec!["Read".into(), "a".into()]), supplied, ..Job::default() };
        assert_eq!(flags(&job), ["--tools=Read", "--allowedTools=Read,mcp__spec__a", "--disallowedTools=mcp__spec__b"]);
    }

    #[test]
    fn a_permission_mode_approves_nothing_in_advance() {
        let job = Job { permission_mode: Some("plan".into()), session: Session::Fork("-x".into()), ..Job::default() };
        assert_eq!(flags(&job), ["--permission-mode=plan", "--resume=-x", "--fork-session"]);
    }
}
