//! A web page on loopback, for an agent to fetch.

use std::sync::{Arc, OnceLock};

use axum::Router;
use axum::http::Uri;
use axum::response::Html;

use crate::failure::Outcome;
use crate::shared::Shared;
use crate::wire::http;

/// A page that [`serve_page`](crate::prelude::serve_page) has put on loopback until the spec ends.
#[derive(Clone, Debug, Default)]
pub struct Page {
    pub(crate) html: Arc<str>,
    url: Arc<OnceLock<String>>,
    visits: Shared<Vec<String>>,
}

impl Page {
    pub(crate) fn new(html: String) -> Self {
        Self { html: html.into(), ..Self::default() }
    }

    /// Its address. Any path below it gives the same page.
    pub fn url(&self) -> &str {
        self.url.get().map_or("", String::as_str)
    }

    /// The path and query of each request so far.
    pub fn visits(&self) -> Vec<String> {
        self.visits.lock().clone()
    }

    pub(super) fn serve(&self) -> Outcome<http::Server> {
        let page = self.clone();
        let (url, server) = http::serve(Router::new().fallback(async move |uri: Uri| {
            let mut visits = page.visits.lock();
            if visits.len() < crate::limits::REQUESTS {
                visits.push(uri.to_string());
            }
            Html(page.html.to_string())
        }))?;
        let _ = self.url.set(url);
        Ok(server)
    }
}
