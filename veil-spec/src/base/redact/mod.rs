//! Taking keys out of everything that is shown or stored.

mod escapes;
mod search;

use self::search::SHORTEST;
use crate::base::shared::Shared;
use crate::base::text::inside_quotes;

const MASK: &[u8] = b"[redacted]";

/// The secrets known so far. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Redactor(Shared<Vec<String>>);

impl std::fmt::Debug for Redactor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Redactor")
    }
}

impl Redactor {
    pub(crate) fn add(&self, secret: &str) {
        let secret = secret.trim();
        if secret.len() < SHORTEST {
            return;
        }
        // Undoing a text's escapes would also undo whatever looks like one in the secret itself.
        let as_json = inside_quotes(secret);
        let in_a_form = secret.replace(' ', "+");
        let mut known = self.0.lock();
        for spelling in [secret, as_json.as_str(), in_a_form.as_str()] {
            if known.iter().all(|known| known != spelling) {
                known.push(spelling.to_owned());
            }
        }
    }

    /// A copy whose later secrets stay its own.
    pub(crate) fn fork(&self) -> Self {
        Self(Shared::new(self.0.lock().clone()))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }

    pub(crate) fn text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.bytes(text.as_bytes())).into_owned()
    }

    pub(crate) fn bytes(&self, bytes: &[u8]) -> Vec<u8> {
        let mut places = search::places(bytes, &self.0.lock());
        places.sort_by_key(|place| place.start);
        let mut shown = Vec::with_capacity(bytes.len());
        let mut done = 0;
        for place in places {
            if place.start >= done {
                shown.extend(&bytes[done..place.start]);
                // Half of an escape would break the JSON around it.
                if shown.iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1 {
                    shown.pop();
                }
                shown.extend(MASK);
            }
            done = done.max(place.end);
        }
        shown.extend(&bytes[done..]);
        shown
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

/// Whether a variable's name says that it holds a key.
pub(crate) fn looks_secret(variable: &str) -> bool {
    let name = variable.to_uppercase();
    ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|word| name.contains(word))
        || name.split('_').any(|word| word == "PAT" || word == "AUTH")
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

    #[test]
    fn a_key_is_masked_however_it_is_written_or_cut() {
        let redactor = Redactor::default();
        redactor.add("Qk7/mZ2+pX9wLd4Rt8Yv3Bn6==");
        let spellings = [
            r"Qk7\/mZ2\u002BpX9wLd4Rt8Yv3Bn6\u003d\u003d",
            r"Qk7\\\\/mZ2+pX9wLd4Rt8Yv3Bn6\\\\u003d\\\\u003d",
            "Qk7%2fmZ2%2BpX9wLd4Rt8Yv3Bn6%3D%3D",
            "Qk7%252FmZ2%252BpX9wLd4Rt8Yv3Bn6%253D%253D",
            "Qk7&#x2F;mZ2&#43;pX9wLd4Rt8Yv3Bn6&#61;&#61;",
            r"\x51k7/mZ2+pX9wLd4Rt8Yv3Bn6==",
            r"Qk7\/mZ2\u00…",
            "Qk7%2FmZ2%2Bp...",
            "…8Yv3Bn6==",
            "Qk7/mZ2+pX9wLd4Rt8",
            "mZ2+pX9wLd4Rt8Yv3",
        ];
        for spelling in spellings {
            assert_eq!(redactor.text(&format!("é%41 <{spelling}> \\n")), "é%41 <[redacted]> \\n", "{spelling}");
        }
    }

    #[test]
    fn what_a_secret_shares_with_ordinary_text_stays() {
        let redactor = Redactor::default();
        redactor.add("/home/someone/project/agent.sock");
        redactor.add("sk-ant-api03-Zm9vYmFyYmF6cXV4");
        let text = "/home/someone/project/notes.txt says that keys begin with sk-ant-api03-";
        assert_eq!(redactor.text(text), text);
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
        fn no_percent_encoded_secret_survives(secret in "sk-[ -~]{5,30}z") {
            let redactor = Redactor::default();
            redactor.add(&secret);
            let encoded: String = secret.bytes().map(|byte| format!("%{byte:02X}")).collect();
            prop_assert_eq!(redactor.text(&format!("?key={encoded}&a")), "?key=[redacted]&a");
        }

        #[test]
        fn other_text_is_untouched(text in "[^k]{0,60}") {
            let redactor = Redactor::default();
            redactor.add("sk-0123456789");
            prop_assert_eq!(redactor.text(&text), text);
        }
    }
}
