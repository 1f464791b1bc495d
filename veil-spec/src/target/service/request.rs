//! A request to a service.

use reqwest::Method;
use serde_json::Value;

/// A request whose path and body may use `@names`.
#[derive(Clone, Debug, Default)]
pub(crate) struct HttpRequest {
    pub(crate) method: Method,
    pub(crate) path: String,
    pub(crate) body: Option<Value>,
    /// Sent as it is, in place of a JSON body.
    pub(crate) raw_body: Option<Vec<u8>>,
    pub(crate) user: Option<String>,
    /// The path or the body says who the user is, so no header has to.
    pub(crate) names_user: bool,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) secret: Secret,
}

#[derive(Clone, Debug, Default)]
pub(crate) enum Secret {
    #[default]
    Right,
    Absent,
    /// The right one with its last character changed, which a sloppy comparison lets through.
    Wrong,
    /// Only the first half of the right one.
    Partial,
}

impl HttpRequest {
    pub(crate) fn new(method: Method, path: impl Into<String>) -> Self {
        Self { method, path: path.into(), ..Self::default() }
    }

    pub(crate) fn get(path: impl Into<String>) -> Self {
        Self::new(Method::GET, path)
    }

    pub(crate) fn post(path: impl Into<String>) -> Self {
        Self::new(Method::POST, path)
    }

    pub(crate) fn json(self, body: Value) -> Self {
        Self { body: Some(body), ..self }
    }
}

impl Secret {
    /// What is sent in the place of the right secret.
    pub(super) fn in_place_of(&self, right: &str) -> Option<String> {
        let start = |length: usize| &right[..right.floor_char_boundary(length)];
        match self {
            Self::Right => Some(right.to_owned()),
            Self::Absent => None,
            Self::Wrong => {
                let last = if right.ends_with('~') { '-' } else { '~' };
                Some(format!("{}{last}", start(right.len().saturating_sub(1))))
            }
            Self::Partial => Some(start(right.len() / 2).to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_secret_differs_only_in_its_last_character() {
        assert_eq!(["abc", "ab~"].map(|right| Secret::Wrong.in_place_of(right).unwrap()), ["ab~", "ab-"]);
    }
}
