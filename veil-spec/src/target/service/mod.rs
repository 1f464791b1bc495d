//! An HTTP service that a spec starts, or attaches to.

mod client;
mod control;
mod headers;
mod request;

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, OnceLock};

pub(crate) use self::client::Client;
pub(crate) use self::headers::{Headers, header};
pub(crate) use self::request::{HttpRequest, Secret};
use super::{Program, Site};
use crate::base::failure::Outcome;
use crate::os::http;
use crate::os::process::Process;

/// An agent's HTTP service. Open one in [`Target::start`](crate::Target::start), and declare
/// [`Capability::HttpService`](crate::Capability::HttpService): `get`, `post` and `server` then work on it.
/// With [`Capability::Control`](crate::Capability::Control), so do `restart_server` and `cli`.
///
/// ```
/// use veil_spec::{Outcome, Program, Service, Site};
///
/// async fn start(site: &Site) -> Outcome {
///     let port = site.reserve_port()?;
///     Service::managed(Program::new(["my-service"]), port)
///         .start_with(["serve".to_owned(), format!("--port={port}")])
///         .variables(site.model().iter().flat_map(|model| model.variables()))
///         .health("/healthz")
///         .open(site)
///         .await
/// }
/// ```
#[derive(Clone)]
#[must_use = "a service does nothing until it is opened"]
pub struct Service {
    url: String,
    /// The program and its port; `None` for a service that somebody else runs.
    own: Option<(Program, u16)>,
    health: String,
    /// It has no route for its health, so any status from `health` will do.
    is_any_answer_healthy: bool,
    headers: Headers,
    start_arguments: Vec<String>,
    stop_arguments: Option<Vec<String>>,
    variables: Vec<(String, String)>,
    unset_variables: Vec<String>,
    pid_file: Option<String>,
}

/// A service that a spec has opened.
struct Opened {
    service: Service,
    http: reqwest::Client,
    /// The program that started it, which has ended if the service detached.
    process: tokio::sync::Mutex<Option<Process>>,
}

#[derive(Default)]
struct Slot {
    opened: OnceLock<Arc<Opened>>,
    /// The site that runs the service, if that is not the spec's own.
    lender: OnceLock<Arc<Site>>,
    /// Requests whose answer the spec has not read to its end.
    unanswered: AtomicUsize,
}

impl Service {
    /// A program that listens on this port of loopback. It is stopped when the spec ends.
    pub fn managed(program: Program, port: u16) -> Self {
        Self { own: Some((program, port)), ..Self::attached(format!("http://127.0.0.1:{port}")) }
    }

    /// A service that is already running at this base URL.
    pub fn attached(url: impl AsRef<str>) -> Self {
        Self {
            url: url.as_ref().trim_end_matches('/').to_owned(),
            own: None,
            health: "/health".to_owned(),
            is_any_answer_healthy: false,
            headers: Headers::default(),
            start_arguments: Vec::new(),
            stop_arguments: None,
            variables: Vec::new(),
            unset_variables: Vec::new(),
            pid_file: None,
        }
    }

    /// The path that answers with a success once it is ready; `/health` by default.
    pub fn health(self, path: impl Into<String>) -> Self {
        Self { health: path.into(), ..self }
    }

    /// The one header that every request carries, and whose value is kept out of reports. A second call replaces it.
    pub fn secret(mut self, header: impl Into<String>, value: impl Into<String>) -> Self {
        let header = header.into();
        self.headers.common = [(header.clone(), value.into())].into();
        self.headers.secret = Some(header);
        self
    }

    pub(crate) fn headers(self, headers: Headers) -> Self {
        Self { headers, ..self }
    }

    pub(crate) fn without_health_route(self) -> Self {
        Self { health: "/".to_owned(), is_any_answer_healthy: true, ..self }
    }

    pub(crate) fn without_variable(mut self, name: &str) -> Self {
        self.unset_variables.push(name.to_owned());
        self
    }

    /// The arguments with which the program starts the service.
    pub fn start_with(self, arguments: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { start_arguments: arguments.into_iter().map(Into::into).collect(), ..self }
    }

    /// The arguments with which the program stops the service. Without them, it is sent a signal.
    pub fn stop_with(self, arguments: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { stop_arguments: Some(arguments.into_iter().map(Into::into).collect()), ..self }
    }

    /// Adds environment variables for the program.
    pub fn variables(mut self, variables: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        self.variables.extend(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
        self
    }

    /// The file in the workspace to which it writes its process id.
    pub fn pid_file(self, path: impl Into<String>) -> Self {
        Self { pid_file: Some(path.into()), ..self }
    }

    /// Makes it the site's service. One of our own is started, and waited for until it is healthy.
    pub async fn open(self, site: &Site) -> Outcome {
        let is_own = self.own.is_some();
        let http = if is_own { http::loopback_client() } else { http::client(&self.url) }?;
        self.headers.secrets().for_each(|secret| site.keep_secret(secret));
        let opened = Opened { service: self, http, process: None.into() };
        let _ = site.state::<Slot>().opened.set(opened.into());
        if is_own { Client::of(site)?.start().await } else { Ok(()) }
    }

    /// Lets a spec use the service that another site runs, which then outlives the spec.
    pub(crate) fn lend(lender: &Arc<Site>, site: &Site) -> Outcome {
        let slot = site.state::<Slot>();
        let _ = slot.opened.set(Client::of(lender)?.opened);
        let _ = slot.lender.set(lender.clone());
        Ok(())
    }

    /// The base URL of the service that this site has opened.
    pub fn url(site: &Site) -> Outcome<String> {
        Ok(Client::of(site)?.opened.service.url.clone())
    }
}
