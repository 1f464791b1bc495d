//! Requests to one spec's service, each of which goes into its HTTP log.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::request::HttpRequest;
use super::{Opened, Slot};
use crate::base::failure::{Failure, Outcome, with_causes};
use crate::base::field::Names;
use crate::base::text;
use crate::data::response::Response;
use crate::os::http;
use crate::target::Site;

/// The way to a site's service.
pub(crate) struct Client<'a> {
    pub(crate) site: &'a Site,
    pub(crate) names: &'a Arc<Names>,
    pub(super) opened: Arc<Opened>,
    pub(super) slot: Arc<Slot>,
}

impl<'a> Client<'a> {
    pub(crate) fn of(site: &'a Site) -> Outcome<Self> {
        let slot = site.state::<Slot>();
        let opened = slot.opened.get().cloned();
        let opened = opened.ok_or_else(|| Failure::error("the target has opened no HTTP service"))?;
        Ok(Self { site, names: &site.profile().names, opened, slot })
    }

    /// The site whose process the service is.
    pub(super) fn owner(&self) -> &Site {
        self.slot.lender.get().map_or(self.site, |lender| lender)
    }

    pub(crate) fn last_output(&self) -> String {
        self.owner().last_output()
    }

    /// Whether a step was stopped while it waited for the service.
    pub(crate) fn has_unanswered_request(&self) -> bool {
        self.slot.unanswered.load(Ordering::Relaxed) > 0
    }

    /// Any status is an answer.
    pub(crate) async fn send(&self, request: &HttpRequest) -> Outcome<Response> {
        self.slot.unanswered.fetch_add(1, Ordering::Relaxed);
        let answer = async { self.read(self.open(request).await?).await }.await;
        self.slot.unanswered.fetch_sub(1, Ordering::Relaxed);
        answer
    }

    /// An answer that must be a success.
    pub(crate) async fn ask(&self, request: HttpRequest) -> Outcome<Response> {
        let response = self.send(&request).await?;
        if response.is_success() {
            return Ok(response);
        }
        let refused = Failure::failed(format!("{} {} was refused", request.method, self.names.spell(&request.path)?));
        Err(refused.with("received", response.summary()).with("hint", self.names.hint(&request.path)))
    }

    /// Sends a request, and leaves the body unread.
    pub(crate) async fn open(&self, request: &HttpRequest) -> Outcome<reqwest::Response> {
        let path = self.names.spell(&request.path)?;
        if !path.starts_with('/') {
            return Err(Failure::error(format!("the path `{path}` must start with `/`")));
        }
        let service = &self.opened.service;
        if service.own.is_some() {
            // Without a stub's address, it might call the real API.
            self.site.confirm_all_delivered()?;
        }
        let url = format!("{}{path}", service.url);
        let mut builder = self.opened.http.request(request.method.clone(), url).headers(service.headers.of(request)?);
        let json = request.body.as_ref().map(|body| self.names.spell_keys(body));
        let body = json.map(|json| json.to_string().into_bytes()).or_else(|| request.raw_body.clone());
        self.log(&format!(
            "> {} {path} {}",
            request.method,
            String::from_utf8_lossy(body.as_deref().unwrap_or_default())
        ));
        if let Some(body) = body {
            builder = builder.body(body);
        }
        match builder.send().await {
            Ok(response) => Ok(response),
            Err(error) => Err(self
                .lost(Failure::error(format!(
                    "{} {path} got no answer: {}",
                    request.method,
                    with_causes(&error.without_url())
                )))
                .await),
        }
    }

    pub(crate) async fn read(&self, response: reqwest::Response) -> Outcome<Response> {
        let status = response.status().as_u16();
        let headers = response.headers().clone();
        let bytes = match http::read_body(response).await {
            Ok(bytes) => bytes,
            Err(unread) => return Err(self.lost(unread.into()).await),
        };
        let body = String::from_utf8_lossy(&bytes).into_owned();
        self.log(&format!("< {status} {body}"));
        let json = match serde_json::from_str(body.trim_start_matches('\u{feff}')) {
            Err(error) if error.to_string().starts_with("recursion limit") => {
                return Err(Failure::error("the response is JSON that is nested more than 128 deep"));
            }
            json => json.ok(),
        };
        Ok(Response { status, headers, json, body, names: self.names.clone() })
    }

    pub(crate) fn log(&self, line: &str) {
        self.site.log_to("http.log", &text::clip(line, 20_000));
    }

    /// Adds to a broken request what became of the service.
    pub(crate) async fn lost(&self, failure: Failure) -> Failure {
        let mut ended = String::new();
        if let Ok(mut slot) = self.opened.process.try_lock()
            && let Some(process) = slot.as_mut()
            && let Ok(Ok(output)) = tokio::time::timeout(Duration::from_millis(200), process.finish()).await
        {
            ended = format!("has ended ({})", output.status);
        }
        failure.with("the server", ended).with("its last output", self.last_output())
    }
}
