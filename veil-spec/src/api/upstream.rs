//! Requests to a real provider.

use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder, Url};

use super::codec;
use crate::base::failure::{Doing, Outcome};
use crate::data::config::Endpoint;
use crate::data::model::ModelReply;
use crate::os::http;

/// The URL of a route below an endpoint. The endpoint's own query is kept, and wins over the route's and the agent's.
pub(crate) fn url(endpoint: &Endpoint, route: &str, agent_query: &str) -> Outcome<Url> {
    let (base, base_query) = endpoint.base_url.split_once('?').unwrap_or((&endpoint.base_url, ""));
    let (path, route_query) = route.split_once('?').unwrap_or((route, ""));
    let root = codec(endpoint.api).root(base.trim_end_matches('/'));
    // On Azure, a route such as embeddings is under a deployment of its own.
    let joined = match root.split_once("/openai/").zip(path.find("/openai/")) {
        Some(((origin, _), start)) => format!("{origin}{}", &path[start..]),
        None => format!("{root}{path}"),
    };
    let mut url = Url::parse(&joined).doing("make the provider's URL")?;
    let name = |pair: &str| pair.split('=').next().unwrap_or_default().to_owned();
    // A key in the agent's query is the dummy one.
    let mut taken = vec![String::new(), "key".to_owned()];
    let mut pairs = Vec::new();
    for query in [base_query, route_query, agent_query] {
        pairs.extend(query.split('&').filter(|pair| !taken.contains(&name(pair))));
        taken.extend(query.split('&').map(name));
    }
    url.set_query(Some(pairs.join("&")).filter(|query| !query.is_empty()).as_deref());
    Ok(url)
}

/// A request with these headers, and with the endpoint's key in place of any other.
pub(crate) fn request(
    endpoint: &Endpoint,
    method: Method,
    url: Url,
    mut headers: HeaderMap,
) -> Outcome<RequestBuilder> {
    for name in ["authorization", "api-key", "x-api-key", "x-goog-api-key"] {
        headers.remove(name);
    }
    for (name, value) in codec(endpoint.api).auth_headers(endpoint) {
        headers.entry(name).or_insert(value.parse().doing("put the key in a header")?);
    }
    Ok(http::client(url.as_str())?.request(method, url).headers(headers))
}

/// An unstreamed request for the next turn of a conversation.
pub(crate) fn question(endpoint: &Endpoint, model: &str) -> Outcome<RequestBuilder> {
    let url = url(endpoint, &codec(endpoint.api).route(model, false), "")?;
    request(endpoint, Method::POST, url, HeaderMap::new())
}

/// What a reply costs at an endpoint.
pub(crate) fn spend(endpoint: &Endpoint, reply: &ModelReply) -> crate::data::budget::Spend {
    endpoint.spend(reply, codec(endpoint.api).about().cache_read_share)
}
