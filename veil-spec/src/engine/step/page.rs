//! A web page on loopback, for an agent to fetch.

use std::sync::{Arc, OnceLock};

use axum::Router;
use axum::http::Uri;
use axum::response::Html;

use crate::base::failure::{Failure, Outcome};
use crate::base::limits;
use crate::base::shared::Shared;
use crate::os::loopback::{self, Listener};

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

    /// `overflow` is set when a visit can no longer be noted.
    pub(super) fn serve(&self, overflow: Shared<Option<Failure>>) -> Outcome<Listener> {
        let page = self.clone();
        let (url, server) = loopback::serve(Router::new().fallback(async move |uri: Uri| {
            let mut visits = page.visits.lock();
            if visits.len() < limits::CALLS {
                visits.push(uri.to_string());
            } else {
                let why = format!("a page had more than {} visits, so their list was cut", limits::CALLS);
                *overflow.lock() = Some(Failure::error(why));
            }
            Html(page.html.to_string())
        }))?;
        let _ = self.url.set(url);
        Ok(server)
    }
}
