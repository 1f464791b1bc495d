//! HTTP clients, and bounded reading.

use std::sync::OnceLock;

use reqwest::{Client, RequestBuilder};

use crate::base::failure::{Doing, Failure, Outcome, with_causes};
use crate::base::limits;
use crate::data::config::Endpoint;
use crate::data::model::Api;

/// A shared client for this URL. It follows no redirect, which could carry a key elsewhere.
pub(crate) fn client(url: &str) -> Outcome<Client> {
    static CLIENTS: [OnceLock<Client>; 4] = [const { OnceLock::new() }; 4];
    let secure = url.starts_with("https");
    let host = url.split("://").nth(1).unwrap_or_default();
    let local = ["127.", "localhost:", "localhost/", "[::1]"].iter().any(|start| host.starts_with(start))
        || host == "localhost";
    let slot = &CLIENTS[usize::from(secure) * 2 + usize::from(local)];
    if let Some(client) = slot.get() {
        return Ok(client.clone());
    }
    let client = builder(secure, local).build().doing("make an HTTP client")?;
    Ok(slot.get_or_init(|| client).clone())
}

/// A client of its own for a server of our own, so that its connections end with it.
pub(crate) fn loopback_client() -> Outcome<Client> {
    builder(false, true).build().doing("make an HTTP client")
}

fn builder(secure: bool, local: bool) -> reqwest::ClientBuilder {
    let builder = Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(std::time::Duration::from_secs(10));
    // Loading the system's certificates takes longer than most specs do.
    #[cfg(feature = "tls")]
    let builder = if secure { builder } else { builder.tls_certs_only([]) };
    #[cfg(not(feature = "tls"))]
    let _ = secure;
    if local { builder.no_proxy() } else { builder }
}

/// A request to a model, with its key.
pub(crate) fn post(endpoint: &Endpoint, url: &str) -> Outcome<RequestBuilder> {
    let request = client(url)?.post(url);
    Ok(match (endpoint.api, &endpoint.key) {
        (Api::Anthropic, key) => {
            let request = request.header("anthropic-version", "2023-06-01");
            key.iter().fold(request, |request, key| request.header("x-api-key", key))
        }
        (_, Some(key)) => request.bearer_auth(key),
        (_, None) => request,
    })
}

/// Why a body could not be read whole.
pub(crate) enum Unread {
    TooLarge,
    Broken(String),
}

impl From<Unread> for Failure {
    fn from(unread: Unread) -> Self {
        Self::error(match unread {
            Unread::TooLarge => format!("the response is larger than {}, so it was cut", limits::size(limits::BODY)),
            Unread::Broken(cause) => format!("the response broke off: {cause}"),
        })
    }
}

pub(crate) async fn read_body(mut response: reqwest::Response) -> Result<Vec<u8>, Unread> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| Unread::Broken(with_causes(&error)))? {
        if body.len() + chunk.len() > limits::BODY {
            return Err(Unread::TooLarge);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}
