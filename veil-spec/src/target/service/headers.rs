//! The headers of a request: the service's own, then its user's, then the step's.

use std::collections::BTreeMap;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use super::request::HttpRequest;
use crate::base::failure::{Doing, Failure, Outcome};
use crate::base::text;

/// What a service is sent with every request.
#[derive(Clone, Default)]
pub(crate) struct Headers {
    /// `{user}` in a value stands for the step's user. With none, that header is left out.
    pub(crate) common: BTreeMap<String, String>,
    /// By user.
    pub(crate) users: BTreeMap<String, BTreeMap<String, String>>,
    /// The user of a step that names none.
    pub(crate) default_user: Option<String>,
    /// A header that holds a secret, although its name may not say so.
    pub(crate) secret: Option<String>,
}

impl Headers {
    /// Whether these headers can say who is asking.
    pub(crate) fn tell_users_apart(&self) -> bool {
        !self.users.is_empty() || self.common.values().any(|value| value.contains("{user}"))
    }

    /// What must stay out of reports. Of `Bearer abc`, that is `abc`.
    pub(crate) fn secrets(&self) -> impl Iterator<Item = &str> {
        let all = self.users.values().flatten().chain(&self.common);
        all.filter(|(name, value)| self.is_secret(name) && !value.contains("{user}"))
            .map(|(_, value)| value.strip_prefix("Bearer ").unwrap_or(value))
    }

    fn is_secret(&self, header: &str) -> bool {
        let name = header.to_lowercase();
        self.secret.as_deref() == Some(header)
            || ["auth", "key", "token", "secret", "cookie"].iter().any(|word| name.contains(word))
    }

    pub(super) fn of(&self, request: &HttpRequest) -> Outcome<HeaderMap> {
        let mut headers = HeaderMap::new();
        if request.body.is_some() {
            headers.insert("content-type", HeaderValue::from_static("application/json"));
        }
        for (name, template) in self.common.iter().chain(self.of_user(request)?.into_iter().flatten()) {
            let value = match self.user_of(request) {
                Some(user) => template.replace("{user}", user),
                None if template.contains("{user}") => continue,
                None => template.clone(),
            };
            let sent = if self.is_secret(name) { request.secret.in_place_of(&value) } else { Some(value) };
            if let Some(sent) = sent {
                let (name, value) = header(name, &sent)?;
                headers.insert(name, value);
            }
        }
        let own: HeaderMap = request.headers.iter().map(|(name, value)| header(name, value)).collect::<Outcome<_>>()?;
        headers.extend(own);
        Ok(headers)
    }

    fn user_of<'a>(&'a self, request: &'a HttpRequest) -> Option<&'a String> {
        request.user.as_ref().or(self.default_user.as_ref())
    }

    fn of_user(&self, request: &HttpRequest) -> Outcome<Option<&BTreeMap<String, String>>> {
        let Some(user) = self.user_of(request) else { return Ok(None) };
        match self.users.get(user) {
            None if !self.users.is_empty() => {
                Err(Failure::error(text::unknown("user", user, self.users.keys().map(String::as_str))))
            }
            None if request.user.is_some() && !self.tell_users_apart() && !request.names_user => {
                Err(Failure::error(format!("nothing in this request would say that it is from {user}"))
                    .with("hint", "give the target `users`, or put `{user}` in one of its `headers`"))
            }
            own => Ok(own),
        }
    }
}

/// The error never shows the value, which may be a key.
pub(crate) fn header(name: &str, value: &str) -> Outcome<(HeaderName, HeaderValue)> {
    let doing = format!("send the header {}", text::quote(name));
    Ok((name.parse().doing(&doing)?, value.parse().doing(&doing)?))
}
