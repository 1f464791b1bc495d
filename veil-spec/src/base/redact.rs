//! Taking keys out of everything that is shown or stored.

use regex::bytes::Regex;

use crate::base::shared::Shared;

const MASK: &[u8] = b"[redacted]";
/// Anything shorter is a placeholder such as "x", and masking it would shred ordinary text.
const SHORTEST: usize = 6;

/// The secrets known so far. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Redactor(Shared<Known>);

#[derive(Clone, Default)]
struct Known {
    secrets: Vec<String>,
    pattern: Option<Regex>,
}

impl Redactor {
    pub(crate) fn add(&self, secret: &str) {
        let secret = secret.trim();
        if secret.len() < SHORTEST {
            return;
        }
        let as_json = serde_json::Value::from(secret).to_string();
        let mut known = self.0.lock();
        known.secrets.extend([secret.to_owned(), as_json[1..as_json.len() - 1].to_owned()]);
        known.pattern = None;
    }

    /// A copy whose later secrets stay its own.
    pub(crate) fn fork(&self) -> Self {
        Self(Shared::new(self.0.lock().clone()))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.lock().secrets.is_empty()
    }

    pub(crate) fn text(&self, text: &str) -> String {
        let known = self.0.lock();
        let suspect = known.secrets.iter().any(|secret| text.contains(head(secret)));
        drop(known);
        if suspect { String::from_utf8_lossy(&self.bytes(text.as_bytes())).into_owned() } else { text.to_owned() }
    }

    pub(crate) fn bytes(&self, bytes: &[u8]) -> Vec<u8> {
        let mut known = self.0.lock();
        if known.secrets.is_empty() {
            return bytes.to_vec();
        }
        if known.pattern.is_none() {
            known.pattern = pattern(&known.secrets);
        }
        match &known.pattern {
            Some(pattern) => pattern.replace_all(bytes, MASK).into_owned(),
            None => MASK.to_vec(),
        }
    }

    /// Redacts every string in a JSON value, and leaves its keys alone.
    pub(crate) fn json_values(&self, value: &mut serde_json::Value) {
        use serde_json::Value;
        match value {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.json_values(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.json_values(field)),
            _ => {}
        }
    }
}

fn head(secret: &str) -> &str {
    &secret[..secret.ceil_char_boundary(SHORTEST)]
}

/// Matches each secret, longest first, and also its start where an excerpt cut it short.
fn pattern(secrets: &[String]) -> Option<Regex> {
    let mut forms: Vec<String> = secrets.to_vec();
    for secret in secrets {
        let ends = secret.char_indices().map(|(end, _)| end).filter(|end| *end >= SHORTEST);
        forms.extend(ends.take(200).map(|end| format!("{}…", &secret[..end])));
    }
    forms.sort_by_key(|form| std::cmp::Reverse(form.len()));
    let escaped: Vec<_> = forms.iter().map(|form| regex::escape(form)).collect();
    Regex::new(&escaped.join("|")).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_key_cut_by_an_excerpt_is_still_masked() {
        let redactor = Redactor::default();
        redactor.add("sk-live-0123456789");
        assert_eq!(redactor.text("key sk-live-01234…"), "key [redacted]");
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn no_secret_survives(secret in "sk-[ -~]{5,30}z", before in ".{0,20}", after in ".{0,20}") {
            let redactor = Redactor::default();
            redactor.add(&secret);
            let plain = format!("{before}{secret}{after}{secret}");
            prop_assert!(!redactor.text(&plain).contains(&secret));
            let json = redactor.text(&serde_json::json!([plain]).to_string());
            prop_assert_eq!(json.matches("[redacted]").count(), 2);
        }

        #[test]
        fn other_text_is_untouched(text in "[^k]{0,60}") {
            let redactor = Redactor::default();
            redactor.add("sk-0123456789");
            prop_assert_eq!(redactor.text(&text), text);
        }
    }
}
