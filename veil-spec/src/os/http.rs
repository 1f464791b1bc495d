//! HTTP clients, and bounded reading.

use std::net::IpAddr;
use std::sync::OnceLock;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Client, Url};

use crate::base::failure::{Doing, Failure, Outcome, with_causes};
use crate::base::limits;

/// A shared client for this URL. It follows no redirect, which could carry a key elsewhere.
pub(crate) fn client(url: &str) -> Outcome<Client> {
    static CLIENTS: [OnceLock<Client>; 4] = [const { OnceLock::new() }; 4];
    let url = Url::parse(url).doing("read a URL")?;
    let secure = url.scheme() == "https";
    let local = is_loopback(&url);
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

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// A name or an id as one segment of a path.
pub(crate) fn segment(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED).to_string()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_is_loopback() {
        let urls =
            ["HTTP://LocalHost", "http://127.0.0.9:1/", "https://[::1]", "http://127.example.com", "http://10.0.0.1"];
        assert_eq!(urls.map(|url| is_loopback(&Url::parse(url).unwrap())), [true, true, true, false, false]);
    }
}
