//! What a stub answers, and to which requests.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

/// The requests that a list of answers is for.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Pattern {
    /// In capitals. `None` is any.
    pub(crate) method: Option<String>,
    /// `*` stands for one segment. A query counts only if this has one. `None` is any.
    pub(crate) path: Option<String>,
}

/// Requests get the answers in order, and the last one repeats.
#[derive(Clone, Default)]
pub(crate) struct Rule {
    pub(crate) pattern: Pattern,
    pub(crate) answers: Vec<Answer>,
}

#[derive(Clone)]
pub(crate) struct Answer {
    pub(crate) content: Content,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) delay: Duration,
}

/// From a request to the status and the body of its answer.
type Compute = Arc<dyn Fn(&Value) -> (u16, Value) + Send + Sync>;

#[derive(Clone)]
pub(crate) enum Content {
    Json(u16, Value),
    Text(u16, String),
    Computed(Compute),
    ConnectionReset,
}

impl From<Content> for Answer {
    fn from(content: Content) -> Self {
        Self { content, headers: Vec::new(), delay: Duration::ZERO }
    }
}

impl Pattern {
    pub(super) fn fits(&self, method: &str, path: &str, query: Option<&str>) -> bool {
        let fits_path = |wanted: &str| {
            let (wanted, wanted_query) =
                wanted.split_once('?').map_or((wanted, None), |(path, query)| (path, Some(query)));
            wanted_query.is_none_or(|wanted| query == Some(wanted))
                && wanted.split('/').count() == path.split('/').count()
                && wanted
                    .split('/')
                    .zip(path.split('/'))
                    .all(|(wanted, found)| (wanted == "*" && !found.is_empty()) || wanted == found)
        };
        self.method.as_deref().is_none_or(|wanted| wanted == method) && self.path.as_deref().is_none_or(fits_path)
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {}",
            self.method.as_deref().unwrap_or("any method"),
            self.path.as_deref().unwrap_or("at any path")
        )
    }
}

impl Rule {
    /// Why it cannot be served.
    pub(crate) fn flaw(&self) -> Option<String> {
        if self.pattern.path.as_ref().is_some_and(|path| !path.starts_with('/')) {
            return Some(format!("the path of `{}` must start with `/`", self.pattern));
        }
        if self.answers.is_empty() {
            return Some(format!(
                "`{}` has no answer; give it one with `returns`, `responds` or `computes`",
                self.pattern
            ));
        }
        let mut headers = self.answers.iter().flat_map(|answer| &answer.headers);
        headers.find_map(|(name, value)| crate::target::service::header(name, value).err()).map(|flaw| flaw.message)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn at(path: &str) -> Pattern {
        Pattern { method: Some("GET".to_owned()), path: Some(path.to_owned()) }
    }

    #[test]
    fn a_star_is_one_segment_and_a_query_counts_only_when_given() {
        assert!(at("/orders/*").fits("GET", "/orders/7", Some("full=1")));
        assert!(!at("/orders/*").fits("GET", "/orders/7/items", None));
        assert!(!at("/orders/*").fits("GET", "/orders/", None));
        assert!(!at("/orders/*").fits("POST", "/orders/7", None));
        assert!(at("/find?q=a").fits("GET", "/find", Some("q=a")));
        assert!(!at("/find?q=a").fits("GET", "/find", Some("q=b")));
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_plain_path_fits_only_itself(wanted in "[/aé]{0,5}", found in "[/aé]{0,5}") {
            prop_assert_eq!(at(&wanted).fits("GET", &found, None), wanted == found);
        }
    }
}
