//! An HTTP answer, as a spec sees it.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::base::failure::{Failure, Outcome};
use crate::base::field::Names;
use crate::base::text;

/// What an HTTP step received.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// let models = get("/models").expect_status(200).await?;
/// let first: String = models.field("models[0].id")?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default)]
pub struct Response {
    pub(crate) status: u16,
    pub(crate) headers: reqwest::header::HeaderMap,
    pub(crate) body: String,
    /// The body as JSON; for a stream, its closing event.
    pub(crate) json: Option<Value>,
    pub(crate) names: Arc<Names>,
}

impl Response {
    /// The status code.
    pub fn status(&self) -> u16 {
        self.status
    }

    /// A header's value.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The body.
    pub fn text(&self) -> &str {
        &self.body
    }

    /// The value at a path in the JSON body, such as `id`, `models[0].id` or `@sessions[*].id`.
    pub fn field<T: DeserializeOwned>(&self, path: &str) -> Outcome<T> {
        let json = self.json()?;
        serde_json::from_value(self.names.require(json, path)?)
            .map_err(|cause| self.names.missing(json, path).with("cause", cause.to_string()))
    }

    pub(crate) fn json(&self) -> Outcome<&Value> {
        self.json.as_ref().ok_or_else(|| Failure::failed("the response is not JSON").with("received", self.summary()))
    }

    pub(crate) fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub(crate) fn summary(&self) -> String {
        format!("{} {}", self.status, text::clip(self.body.trim(), 400)).trim_end().to_owned()
    }
}
