//! Calling the judge, with bounded retries.

use std::time::{Duration, SystemTime};

use backon::{ExponentialBuilder, Retryable};
use reqwest::header::HeaderMap;

use super::prompt::Prompt;
use crate::api::codec;
use crate::api::upstream;
use crate::base::failure::{Failure, Outcome, with_causes};
use crate::base::text;
use crate::data::budget::Spend;
use crate::data::config::Endpoint;
use crate::data::model::ModelReply;
use crate::os::http;

/// A provider that asks for a longer wait is treated as down.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

struct Setback {
    cause: String,
    may_pass: bool,
    retry_after: Option<Duration>,
}

impl Setback {
    fn new(cause: String, may_pass: bool) -> Self {
        Self { cause, may_pass, retry_after: None }
    }
}

pub(super) async fn ask(endpoint: &Endpoint, model: &str, prompt: &Prompt) -> Outcome<(ModelReply, Spend)> {
    let body = codec(endpoint.api).write_question(model, &prompt.system, &prompt.user);
    let attempt = || async {
        let silent = |_| Err(Setback::new(format!("no answer within {:?}", endpoint.timeout), false));
        tokio::time::timeout(endpoint.timeout, ask_once(endpoint, model, &body)).await.unwrap_or_else(silent)
    };
    let reply = attempt
        .retry(ExponentialBuilder::new().with_min_delay(Duration::from_millis(250)).with_max_times(3))
        .when(|setback| setback.may_pass && setback.retry_after.is_none_or(|wait| wait <= LONGEST_WAIT))
        .adjust(|setback, planned| planned.map(|planned| setback.retry_after.map_or(planned, |wait| wait.max(planned))))
        .await
        .map_err(|setback| Failure::error(setback.cause).with("endpoint", &endpoint.base_url))?;
    let spend = upstream::spend(endpoint, &reply);
    Ok((reply, spend))
}

async fn ask_once(endpoint: &Endpoint, model: &str, body: &serde_json::Value) -> Result<ModelReply, Setback> {
    let codec = codec(endpoint.api);
    let request = upstream::question(endpoint, model).map_err(|failure| Setback::new(failure.message, false))?;
    let response =
        request.json(body).send().await.map_err(|error| Setback::new(with_causes(&error), !error.is_timeout()))?;
    let status = response.status().as_u16();
    let retry_after = retry_after(response.headers());
    let bytes = http::read_body(response).await.map_err(|unread| Setback::new(Failure::from(unread).message, true))?;
    let said = || format!("HTTP {status} {}", text::clip(String::from_utf8_lossy(&bytes).trim(), 400));
    if !(200..300).contains(&status) {
        return Err(Setback { retry_after, ..Setback::new(said(), matches!(status, 408 | 409 | 429 | 500..)) });
    }
    let body: serde_json::Value = serde_json::from_slice(&bytes).unwrap_or_default();
    codec.read_reply(&body).map_err(|cause| Setback::new(format!("{cause} ({})", said()), !body["error"].is_null()))
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok().map(str::trim);
    let seconds = |text: &str, scale: f64| Duration::try_from_secs_f64(text.parse::<f64>().ok()? * scale).ok();
    let until = |date| httpdate::parse_http_date(date).ok()?.duration_since(SystemTime::now()).ok();
    header("retry-after-ms")
        .and_then(|text| seconds(text, 0.001))
        .or_else(|| header("retry-after").and_then(|text| seconds(text, 1.0).or_else(|| until(text))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let wait =
            |value: &str| retry_after(&HeaderMap::from_iter([(reqwest::header::RETRY_AFTER, value.parse().unwrap())]));
        assert_eq!(wait("2"), Some(Duration::from_secs(2)));
        assert!(wait(&httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(600))).unwrap() > LONGEST_WAIT);
        assert_eq!([wait("-1"), wait("NaN"), wait("soon")], [None; 3]);
    }
}
