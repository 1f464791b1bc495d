//! A recording's placeholders, for any other text that is stored and compared with a later run.

use std::collections::HashSet;

use super::Volatile;
use super::masks::{self, Bindings, Masks};

impl Volatile {
    /// The text as it is stored. Nothing rehearses it, so every id counts as made anew.
    pub(crate) fn mask(&self, text: &str) -> String {
        let masked = Masks::new(self).in_request(text);
        let ids = masked.split("{{id:").skip(1).filter_map(|rest| Some(rest.split_once("}}")?.0.to_owned()));
        masks::settle_ids(&masked, &ids.collect::<HashSet<_>>())
    }

    /// Unless the text fits the stored one, gives both in a form in which only the real changes differ.
    pub(crate) fn misfit(&self, stored: &str, text: &str) -> Option<(String, String)> {
        let now = self.hide(text);
        let fits = Bindings::default().fit_text(stored.trim_end_matches('\n'), now.trim_end_matches('\n'));
        (!fits).then(|| (Bindings::default().aligned(stored, &now), now))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_and_the_clock_may_change_and_nothing_else() {
        let volatile = Volatile::default();
        let text = |id: &str, time: i64, date: &str| format!("session {}\nat {time}\ndue {date}\n", id.repeat(16));
        let now = chrono::Utc::now().timestamp();
        let stored = volatile.mask(&text("a", now - 5, "2001-02-03"));
        assert!(stored.starts_with("session {{id:1}}\n"), "{stored}");
        assert_eq!(volatile.misfit(&stored, &text("b", now, "2001-02-03")), None);
        let changed = text("b", now, "2001-02-04");
        assert_eq!(volatile.misfit(&stored, &changed), Some((text("b", now, "2001-02-03"), changed.clone())));
    }
}
