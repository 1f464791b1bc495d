//! Starting, stopping and commanding one spec's server.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::{Client, Launch, Program, Request, files};
use crate::base::failure::{Failure, Outcome};
use crate::base::shared::Backoff;
use crate::base::text;
use crate::os::http;
use crate::os::process::{Output, Port, Process};
use crate::target::{Capability, Site};

const STOP_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Slot(pub(super) OnceLock<Arc<Server>>);

pub(super) struct Server {
    pub(super) url: String,
    pub(super) secret: Option<String>,
    pub(super) http: reqwest::Client,
    /// `None` for a server that somebody else runs.
    own: Option<Own>,
}

struct Own {
    program: Program,
    port: Port,
    /// `veil start`, which has ended if the server detached.
    process: tokio::sync::Mutex<Option<Process>>,
}

impl Server {
    pub(super) async fn set_up(site: &Site, launch: &Launch) -> Outcome {
        let server = match launch {
            Launch::Attach { url, secret } => {
                Self { url: url.clone(), secret: secret.clone(), http: http::client(url)?, own: None }
            }
            Launch::Start { program, project } => {
                let port = Port::reserve()?;
                let secret = text::random(32);
                files::write_settings(site, port.number, &secret, project.as_deref())?;
                let url = format!("http://127.0.0.1:{}", port.number);
                Self {
                    url,
                    secret: Some(secret),
                    http: http::loopback_client()?,
                    own: Some(Own { program: program.clone(), port, process: None.into() }),
                }
            }
        };
        server.secret.iter().for_each(|secret| site.redactor().add(secret));
        let is_own = server.own.is_some();
        let _ = site.state::<Slot>().0.set(Arc::new(server));
        if is_own { Client::of(site)?.start_server().await } else { Ok(()) }
    }
}

impl Client<'_> {
    fn own(&self) -> Outcome<&Own> {
        self.site.require(Capability::Control)?;
        self.server.own.as_ref().ok_or_else(|| Failure::error("this server is not ours to control"))
    }

    fn spawn(&self, arguments: &[String], input: &str, log: &'static str) -> Outcome<Process> {
        let program =
            &self.server.own.as_ref().ok_or_else(|| Failure::error("this server is not ours to control"))?.program;
        let fault = self.site.fault().into_iter().flat_map(|fault| ["--fault", fault]);
        self.site.spawn(program.command(self.site, fault.chain(arguments.iter().map(String::as_str)))?, input, log)
    }

    /// Runs the `veil` command in the workspace.
    pub(crate) async fn cli(&self, arguments: &[String], input: &str) -> Outcome<Output> {
        self.own()?;
        self.spawn(arguments, input, "cli.log")?.finish().await
    }

    pub(crate) async fn is_healthy(&self) -> bool {
        let request = self.server.http.get(format!("{}/health", self.server.url)).timeout(Duration::from_secs(2));
        request.send().await.is_ok_and(|response| response.status().is_success())
    }

    pub(super) async fn confirm_attached(&self) -> Outcome {
        let health = tokio::time::timeout(self.site.profile().start_timeout, self.ask(Request::get("/health"))).await;
        let silent = || Err(Failure::error("GET /health got no answer in time"));
        health
            .unwrap_or_else(|_| silent())
            .map(drop)
            .map_err(|failure| Failure::error(format!("no healthy server is at {}: {failure}", self.server.url)))
    }

    /// The port and the process id, as far as they are known.
    pub(crate) fn whereabouts(&self) -> (Option<u16>, Option<u32>) {
        let pid =
            self.site.files_if_made().and_then(|files| files.read(".veil/runtime.pid").ok()??.trim().parse().ok());
        (self.server.own.as_ref().map(|own| own.port.number), pid)
    }

    pub(crate) async fn start_server(&self) -> Outcome {
        let Some(own) = &self.server.own else { return self.own().map(drop) };
        let mut slot = own.process.lock().await;
        let process = slot.insert(self.spawn(&["start".to_owned()], "", "server.log")?);
        let patience = self.site.profile().start_timeout;
        let began = Instant::now();
        let mut backoff = Backoff::new();
        loop {
            backoff.pause().await;
            if self.is_healthy().await {
                return Ok(());
            }
            // A clean exit may be a server that detached, unless nothing is left of it.
            let has_died = process.status().is_some_and(|status| {
                !status.success() || self.site.family.running().is_some_and(|left| left.is_empty())
            });
            let why = match has_died {
                true => format!("the server ended before it was healthy ({})", process.finish().await?.status),
                false if began.elapsed() > patience => {
                    format!("the server did not answer /health with 200 within {patience:?}")
                }
                false => continue,
            };
            return Err(Failure::error(why).with("its last output", self.site.last_output()));
        }
    }

    /// Stops the server as its user would, and waits until it is down.
    pub(crate) async fn stop_server(&self) -> Outcome {
        let output = self.cli(&["stop".to_owned()], "").await?;
        if !output.succeeded() {
            return Err(Failure::failed("`stop` failed").with("received", output.summary()));
        }
        let began = Instant::now();
        let mut backoff = Backoff::new();
        while self.is_healthy().await {
            if began.elapsed() > 3 * STOP_PATIENCE {
                return Err(Failure::failed("the server still answers /health after `stop`"));
            }
            backoff.pause().await;
        }
        if let Some(mut process) = self.own()?.process.lock().await.take() {
            let _ = tokio::time::timeout(STOP_PATIENCE, process.finish()).await;
        }
        Ok(())
    }

    /// The quickest polite end, for teardown.
    pub(super) async fn end_server(&self) -> Outcome {
        let Some(Ok(mut slot)) = self.server.own.as_ref().map(|own| own.process.try_lock()) else { return Ok(()) };
        let Some(process) = slot.as_mut() else { return Ok(()) };
        match process.status() {
            None => process.stop(STOP_PATIENCE).await.map(drop),
            Some(_) if self.is_healthy().await => {
                self.spawn(&["stop".to_owned()], "", "cli.log")?.finish().await.map(drop)
            }
            Some(_) => Ok(()),
        }
    }

    /// Adds to a broken request what became of the server.
    pub(super) async fn lost(&self, failure: Failure) -> Failure {
        let mut ended = String::new();
        if let Some(Ok(mut slot)) = self.server.own.as_ref().map(|own| own.process.try_lock())
            && let Some(process) = slot.as_mut()
            && let Ok(Ok(output)) = tokio::time::timeout(Duration::from_millis(200), process.finish()).await
        {
            ended = format!("has ended ({})", output.status);
        }
        failure.with("the server", ended).with("its last output", self.site.last_output())
    }
}
