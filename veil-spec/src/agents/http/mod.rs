//! `kind = "http"`: any service that is chatted with over HTTP.

mod chat;
mod configure;
mod conversation;
mod launch;
mod placeholders;
mod reply;
mod shared;

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;

pub(super) use self::configure::configured;
use self::conversation::Conversation;
use self::launch::{Launch, Launcher};
pub(super) use self::placeholders::PLACEHOLDER_NAMES;
use self::shared::SharedService;
use crate::base::failure::{Failure, Outcome};
use crate::data::config::{ChatConfig, RouteConfig};
use crate::data::trace::Trace;
use crate::target::service::{Client, Headers};
use crate::target::{Capability, Job, Profile, Program, Site, Steering, Target};

/// An HTTP service as a [`Target`]: in Rust, what `kind = "http"` is in `veil-spec.toml`.
///
/// With no [`chat`](Self::chat), the service is taken to have OpenAI's `/v1/chat/completions`.
///
/// ```
/// use veil_spec::prelude::json;
/// use veil_spec::{App, HttpTarget};
///
/// fn setup(app: App) -> App {
///     let support = HttpTarget::command(["support-service", "--port={port}"])
///         .health("/healthz")
///         .header("authorization", "Bearer test-token")
///         .chat("/chat", json!({ "message": "{prompt}", "session_id": "{session}" }))
///         .reply("answer")
///         .session("session_id");
///     app.target("support", support).default_target("support")
/// }
/// ```
#[must_use]
pub struct HttpTarget {
    launcher: Launcher,
    chat: ChatConfig,
    /// Headers with a placeholder that only a chat has, such as `{session}`.
    chat_headers: BTreeMap<String, String>,
    shared: Option<SharedService>,
    profile: Profile,
    /// Why a route that was given in Rust cannot be used.
    unknown_route: Option<String>,
}

impl HttpTarget {
    /// A service that is started for each spec. It must listen on `{port}`, which is also in `PORT`.
    pub fn command(words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::new(Launch::Command(words.into_iter().map(|word| vec![word.into()]).collect()))
    }

    /// A service that is already running at this base URL.
    pub fn attached(url: impl Into<String>) -> Self {
        Self::new(Launch::Attach(url.into()))
    }

    fn new(launch: Launch) -> Self {
        Self {
            launcher: Launcher { launch, health: None, headers: Headers::default(), tap_port: None },
            chat: ChatConfig::default(),
            chat_headers: BTreeMap::new(),
            shared: None,
            profile: Profile::new(),
            unknown_route: None,
        }
    }

    /// The path that answers with a success once the service is ready. Without one, any answer to `/` will do.
    pub fn health(mut self, path: impl Into<String>) -> Self {
        self.launcher.health = Some(path.into());
        self
    }

    /// A header that every request carries.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        let value = value.into();
        let is_for_chats = placeholders::ONLY_IN_CHATS.iter().any(|placeholder| value.contains(placeholder));
        let headers = if is_for_chats { &mut self.chat_headers } else { &mut self.launcher.headers.common };
        headers.insert(name.into(), value);
        self
    }

    /// A header that the requests of this user carry. See [`as_user`](crate::Step::as_user).
    pub fn user(mut self, user: impl Into<String>, header: impl Into<String>, value: impl Into<String>) -> Self {
        self.launcher.headers.users.entry(user.into()).or_default().insert(header.into(), value.into());
        self
    }

    /// The user of a step that names none.
    pub fn default_user(mut self, user: impl Into<String>) -> Self {
        self.launcher.headers.default_user = Some(user.into());
        self
    }

    /// A variable for the service. Its value may have the same placeholders as the command.
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.profile.env.insert(name.into(), value.into());
        self
    }

    /// The port of loopback on which the service looks for its model. Specs then take turns.
    pub fn tap_port(mut self, port: u16) -> Self {
        self.launcher.tap_port = Some(port);
        self.profile.turns.get_or_insert_default();
        self
    }

    /// Starts the service once, and not for each spec. Specs then take turns, and have no workspace.
    pub fn shared(mut self) -> Self {
        self.shared = Some(SharedService::default());
        self.profile.turns.get_or_insert_default();
        self
    }

    /// How long the service may take to become healthy; 15 seconds by default.
    pub fn start_timeout(mut self, patience: Duration) -> Self {
        self.profile.start_timeout = patience;
        self
    }

    /// Where a chat is posted, and its JSON body, with placeholders such as `{prompt}` and `{session}`.
    pub fn chat(mut self, path: impl Into<String>, body: Value) -> Self {
        self.chat.path = Some(path.into());
        self.chat.body = Some(body);
        self
    }

    /// The field that has the reply. In an event stream, the pieces are joined.
    pub fn reply(mut self, field: impl Into<String>) -> Self {
        self.chat.reply = Some(field.into());
        self
    }

    /// The field in which the service names its own sessions. A new chat then leaves `{session}` out.
    pub fn session(mut self, field: impl Into<String>) -> Self {
        self.chat.session = Some(field.into());
        self
    }

    /// In an event stream, only events of this name are pieces of the reply.
    pub fn event(mut self, name: impl Into<String>) -> Self {
        self.chat.event = Some(name.into());
        self
    }

    /// The field that an answer has only while a call waits for approval. The run then ends as waiting.
    pub fn waiting(mut self, field: impl Into<String>) -> Self {
        self.chat.waiting = Some(field.into());
        self
    }

    /// The field that has the service's question to its user, while it waits for the answer.
    pub fn question(mut self, field: impl Into<String>) -> Self {
        self.chat.question = Some(field.into());
        self
    }

    /// Where a live conversation posts one of `queue`, `add`, `interrupt`, `approve`, `refuse` and `answer`.
    pub fn chat_route(mut self, name: &str, path: impl Into<String>, body: Value) -> Self {
        match serde_json::from_value(name.into()) {
            Ok(name) => drop(self.chat.routes.insert(name, RouteConfig { path: path.into(), body: Some(body) })),
            Err(error) => self.unknown_route = Some(error.to_string().replace("variant", "route")),
        }
        self
    }

    fn for_its_user(&self, job: &Job) -> Job {
        Job { user: job.user.clone().or_else(|| self.launcher.headers.default_user.clone()), ..job.clone() }
    }

    /// Changes what the target declares, such as its faults, which reach the service as `{fault}`.
    pub fn with_profile(self, change: impl FnOnce(Profile) -> Profile) -> Self {
        Self { profile: change(self.profile), ..self }
    }

    fn is_attached(&self) -> bool {
        matches!(self.launcher.launch, Launch::Attach(_))
    }

    fn template(&self) -> chat::Template<'_> {
        let has_version =
            matches!(&self.launcher.launch, Launch::Attach(url) if url.trim_end_matches('/').ends_with("/v1"));
        chat::Template::new(&self.chat, &self.chat_headers, has_version)
    }

    /// Why these settings cannot work.
    fn flaw(&self) -> Option<String> {
        if self.is_attached() && self.shared.is_some() {
            return Some("`shared` goes with `command`; a service at a `url` is shared already".to_owned());
        }
        self.unknown_route.clone().or_else(|| self.launcher.flaw()).or_else(|| self.template().flaw())
    }
}

impl Target for HttpTarget {
    fn profile(&self) -> Profile {
        let mut profile = self.profile.clone().can([Capability::HttpService]).can(self.template().capabilities());
        profile.default_user.clone_from(&self.launcher.headers.default_user);
        if !self.template().uses("{agent}") {
            profile = profile.with_one_agent();
        }
        // An id of our choosing looks the same to the service, whether it is new or old.
        if self.chat.session.is_none() {
            profile = profile.cannot([Capability::KnownSessions]);
        }
        if self.launcher.headers.tell_users_apart() {
            profile = profile.can([Capability::Users]);
        }
        if !self.is_attached() {
            profile = profile.can([Capability::Control]);
        }
        if self.is_attached() || self.shared.is_some() {
            profile = profile.cannot([Capability::Workspace]);
        }
        if self.launcher.tap_port.is_some() {
            profile = profile.without_own_model();
        }
        profile
    }

    async fn version(&self, site: &Site) -> Outcome<Option<String>> {
        self.flaw().map_or(Ok(()), |flaw| Err(Failure::error(flaw)))?;
        match &self.launcher.launch {
            Launch::Command(words) => Program::new(words.concat()).ensure_installed()?,
            Launch::Attach(_) => {
                self.start(site).await?;
                Client::of(site)?.confirm_attached().await?;
            }
        }
        Ok(None)
    }

    async fn start(&self, site: &Site) -> Outcome {
        site.wait_for_turn().await;
        self.launcher.headers.secrets().for_each(|secret| site.keep_secret(secret));
        let tap = self.launcher.relay_tap_port(site).await?;
        match &self.shared {
            Some(shared) => shared.lend(&self.launcher, site, tap).await,
            None => self.launcher.open(site, tap.as_ref().or(site.model())).await,
        }
    }

    async fn run(&self, site: &Site, job: &Job) -> Outcome<Trace> {
        let template = self.template();
        let client = Client::of(site)?;
        let job = self.for_its_user(job);
        let session = template.session_of(&job);
        let mut chat = std::pin::pin!(template.chat(&client, &job, session.clone()));
        tokio::select! {
            trace = &mut chat => return trace,
            () = job.canceled() => {}
        }
        conversation::interrupt(&template, &client, &job, session.as_deref(), chat).await
    }

    async fn converse(&self, site: &Site, job: &Job, steering: &mut Steering) -> Outcome {
        let template = &self.template();
        let session = template.session_of(job);
        let job = self.for_its_user(job);
        Conversation { template, client: &Client::of(site)?, job, session, waiting: None }.hold(steering).await
    }

    /// A service that is still at work for this spec must not go on into the next one's script.
    async fn stop(&self, site: &Site) {
        let is_busy = Client::of(site).is_ok_and(|client| client.has_unanswered_request());
        match &self.shared {
            Some(shared) => shared.take_back(site, is_busy).await,
            // The closed tap refuses what it still asks.
            None if is_busy && self.is_attached() && self.launcher.tap_port.is_some() => {
                tokio::time::sleep(Duration::from_secs(3)).await;
            }
            None => {}
        }
    }
}
