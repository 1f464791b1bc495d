//! Starting, stopping and commanding one spec's service.

use std::time::{Duration, Instant};

use super::client::Client;
use super::request::HttpRequest;
use crate::base::failure::{Failure, Outcome};
use crate::base::shared::Backoff;
use crate::os::process::{Output, Process};
use crate::target::{Capability, Program};

const STOP_PATIENCE: Duration = Duration::from_secs(2);

impl Client<'_> {
    fn program(&self) -> Outcome<&Program> {
        let own = self.opened.service.own.as_ref().map(|(program, _)| program);
        own.ok_or_else(|| Failure::error("this server is not ours to control"))
    }

    fn spawn(&self, arguments: &[String], input: &str, log: &'static str) -> Outcome<Process> {
        let mut command = self.program()?.command(self.owner(), arguments)?;
        command.envs(self.opened.service.variables.iter().cloned());
        for name in &self.opened.service.unset_variables {
            command.env_remove(name);
        }
        command.envs(self.owner().variables());
        self.owner().spawn_logged(command, input, log)
    }

    /// Runs the service's program in the workspace, with these arguments.
    pub(crate) async fn cli(&self, arguments: &[String], input: &str) -> Outcome<Output> {
        self.site.require(Capability::Control)?;
        self.spawn(arguments, input, "cli.log")?.finish().await
    }

    pub(crate) async fn is_healthy(&self) -> bool {
        let service = &self.opened.service;
        let request = self.opened.http.get(format!("{}{}", service.url, service.health));
        let headers = service.headers.of(&HttpRequest::default()).unwrap_or_default();
        // A service with a header that it declared secret is meant to show its health without.
        let request = if service.headers.secret.is_some() { request } else { request.headers(headers) };
        let answer = request.timeout(Duration::from_secs(2)).send().await;
        answer.is_ok_and(|response| service.is_any_answer_healthy || response.status().is_success())
    }

    /// Fails unless a service that somebody else runs is there.
    pub(crate) async fn confirm_attached(&self) -> Outcome {
        let service = &self.opened.service;
        let request = HttpRequest::get(&service.health);
        let asked =
            async { if service.is_any_answer_healthy { self.send(&request).await } else { self.ask(request).await } };
        let silent = |_| Err(Failure::error(format!("GET {} got no answer in time", service.health)));
        let answer = tokio::time::timeout(self.site.profile().start_timeout, asked).await.unwrap_or_else(silent);
        answer
            .map(drop)
            .map_err(|failure| Failure::error(format!("no healthy server is at {}: {failure}", service.url)))
    }

    pub(crate) fn port(&self) -> Option<u16> {
        self.opened.service.own.as_ref().map(|(_, port)| *port)
    }

    pub(crate) fn pid(&self) -> Option<u32> {
        let file = self.opened.service.pid_file.as_ref()?;
        self.site.files_if_made()?.read(file).ok()??.trim().parse().ok()
    }

    /// Starts the service, and waits until it is healthy.
    pub(crate) async fn start(&self) -> Outcome {
        let service = &self.opened.service;
        if service.own.is_none() {
            self.site.require(Capability::Control)?;
        }
        let mut slot = self.opened.process.lock().await;
        let process = slot.insert(self.spawn(&service.start_arguments, "", "server.log")?);
        self.owner().deliver_variables();
        let patience = self.site.profile().start_timeout;
        let began = Instant::now();
        let mut backoff = Backoff::new();
        loop {
            backoff.pause().await;
            if self.is_healthy().await {
                self.owner().family.note_residents();
                return Ok(());
            }
            // A clean exit may be a server that detached, unless nothing is left of it.
            let has_died = process.status().is_some_and(|status| {
                !status.success() || self.owner().family.running().is_some_and(|left| left.is_empty())
            });
            let why = if has_died {
                format!("the server ended before it was healthy ({})", process.finish().await?.status)
            } else if began.elapsed() > patience {
                let status = if service.is_any_answer_healthy { "" } else { " with 200" };
                format!("the server did not answer {}{status} within {patience:?}", service.health)
            } else {
                continue;
            };
            return Err(Failure::error(why).with("its last output", self.last_output()));
        }
    }

    /// Stops the service as its user would, and waits until it is down.
    pub(crate) async fn stop(&self) -> Outcome {
        self.site.require(Capability::Control)?;
        match &self.opened.service.stop_arguments {
            Some(arguments) => {
                let output = self.cli(arguments, "").await?;
                if !output.succeeded() {
                    let command = arguments.join(" ");
                    return Err(Failure::failed(format!("`{command}` failed")).with("received", output.summary()));
                }
            }
            None => self.end_process().await?,
        }
        let began = Instant::now();
        let mut backoff = Backoff::new();
        while self.is_healthy().await {
            if began.elapsed() > 3 * STOP_PATIENCE {
                let health = &self.opened.service.health;
                return Err(Failure::failed(format!("the server still answers {health} after `stop`")));
            }
            backoff.pause().await;
        }
        if let Some(mut process) = self.opened.process.lock().await.take() {
            let _ = tokio::time::timeout(STOP_PATIENCE, process.finish()).await;
        }
        Ok(())
    }

    /// Kills the service and every other process of the spec.
    pub(crate) async fn crash(&self) {
        self.owner().family.crash().await;
        self.site.family.crash().await;
    }

    /// The quickest polite end, for teardown. A service that was only lent goes on.
    pub(crate) async fn end(&self) -> Outcome {
        if self.slot.lender.get().is_some() { Ok(()) } else { self.end_process().await }
    }

    async fn end_process(&self) -> Outcome {
        let Ok(mut slot) = self.opened.process.try_lock() else { return Ok(()) };
        let Some(process) = slot.as_mut() else { return Ok(()) };
        match (process.status(), &self.opened.service.stop_arguments) {
            (None, _) => process.stop(STOP_PATIENCE).await.map(drop),
            (Some(_), Some(arguments)) if self.is_healthy().await => {
                self.spawn(arguments, "", "cli.log")?.finish().await.map(drop)
            }
            (Some(_), _) => Ok(()),
        }
    }
}
