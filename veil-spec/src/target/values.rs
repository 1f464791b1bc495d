//! What each placeholder in a program's `command`, `env` and `home_files` stands for.

use std::sync::OnceLock;

use serde_json::Value;

use super::{Capability, Job, ModelAccess, Session, Site};
use crate::base::failure::Outcome;
use crate::base::placeholders::Placeholders;

/// The placeholders that any program can use.
pub(crate) const OF_SITE: [&str; 9] =
    ["openai_url", "anthropic_url", "gemini_url", "api_key", "home", "workspace", "cache", "port", "fault"];

/// The placeholders of a program that is started for each prompt, with what using one says that it can do.
pub(crate) const OF_JOB: [(&str, Option<Capability>); 17] = [
    ("prompt", None),
    ("agent", None),
    ("instructions", Some(Capability::Instructions)),
    ("max_turns", Some(Capability::TurnLimit)),
    ("max_cost", Some(Capability::CostLimit)),
    ("model", Some(Capability::ModelSwitch)),
    ("permission_mode", Some(Capability::PermissionMode)),
    ("attachment", Some(Capability::Attachments)),
    ("allowed_tool", Some(Capability::AllowList)),
    ("allowed_tools", Some(Capability::AllowList)),
    ("denied_tool", Some(Capability::DenyList)),
    ("denied_tools", Some(Capability::DenyList)),
    ("mcp_url", Some(Capability::SuppliedTools)),
    ("session", Some(Capability::Resume)),
    ("new_session", None),
    ("resume", Some(Capability::Resume)),
    ("fork", Some(Capability::Fork)),
];

#[derive(Default)]
struct OwnPort(OnceLock<u16>);

impl Site {
    /// The port that `{port}` stands for, which stays the same over a spec.
    pub(crate) fn own_port(&self) -> Outcome<u16> {
        let own = self.state::<OwnPort>();
        match own.0.get() {
            Some(port) => Ok(*port),
            None => self.reserve_port().map(|port| *own.0.get_or_init(|| port)),
        }
    }

    /// `model` is the tap, as the program reaches it. `{port}` has a value once [`own_port`](Self::own_port) has.
    pub(crate) fn placeholders(&self, model: Option<&ModelAccess>) -> Outcome<Placeholders<'static>> {
        let files = self.files()?;
        let values = [
            ("openai_url", model.map(|model| model.openai_url.as_str()).into()),
            ("anthropic_url", model.map(|model| model.anthropic_url.as_str()).into()),
            ("gemini_url", model.map(|model| model.gemini_url.as_str()).into()),
            ("api_key", model.map(|model| model.api_key.as_str()).into()),
            ("home", files.home().to_string_lossy().into()),
            ("workspace", files.root().to_string_lossy().into()),
            ("cache", self.profile().cache.as_ref().map(|folder| folder.to_string_lossy()).into()),
            ("port", self.state::<OwnPort>().0.get().copied().into()),
            ("fault", self.fault().into()),
        ];
        Ok(Placeholders(values.into()))
    }
}

/// A list stands for an argument that is given once for each of its items.
pub(super) fn of_job(site: &Site, job: &Job, session_id: &str) -> [(&'static str, Value); OF_JOB.len()] {
    let live_model = site.model().and_then(|model| model.name.as_deref());
    let usual_model = site.profile().usual_model.as_deref().map(|usual| live_model.unwrap_or(usual));
    let attachments = job.attachments.iter().filter_map(|attachment| attachment.reference.as_deref());
    let denied = Some(&job.denied_tools).filter(|tools| !tools.is_empty());
    let (resumed, forked) = match &job.session {
        Session::New => (None, None),
        Session::Resume(id) => (Some(id.as_str()), None),
        Session::Fork(id) => (None, Some(id.as_str())),
    };
    [
        ("prompt", job.prompt.as_str().into()),
        ("agent", job.agent.as_deref().into()),
        ("instructions", job.instructions.as_deref().into()),
        ("max_turns", job.max_turns.into()),
        ("max_cost", job.max_cost.into()),
        ("model", job.model.as_deref().or(usual_model).into()),
        ("permission_mode", job.permission_mode.as_deref().into()),
        ("attachment", attachments.collect()),
        ("allowed_tool", job.allowed_tools.clone().into()),
        ("allowed_tools", job.allowed_tools.as_ref().map(|tools| tools.join(",")).into()),
        ("denied_tool", denied.cloned().into()),
        ("denied_tools", denied.map(|tools| tools.join(",")).into()),
        ("mcp_url", job.mcp_url().into()),
        ("session", session_id.into()),
        ("new_session", (job.session == Session::New).then_some(session_id).into()),
        ("resume", resumed.into()),
        ("fork", forked.into()),
    ]
}
