//! A recording's placeholders, for any other text that is stored and compared with a later run.

use std::collections::HashSet;

use chrono::{Days, NaiveDate, Utc};

use super::Volatile;
use super::masks::{self, Bindings, Masks};

impl Volatile {
    /// The text as it is stored. Nothing rehearses it, so every id counts as made anew.
    pub(crate) fn mask(&self, text: &str) -> String {
        let masked = Masks::new(self).in_request(text);
        let ids = masked.split("{{id:").skip(1).filter_map(|rest| Some(rest.split_once("}}")?.0.to_owned()));
        masks::settle_ids(&masked, &ids.filter(|id| !is_a_dated_name(id)).collect::<HashSet<_>>())
    }

    /// Unless the text fits the stored one, gives both in a form in which only the real changes differ.
    pub(crate) fn misfit(&self, stored: &str, text: &str) -> Option<(String, String)> {
        let now = self.hide(text);
        let fits = Bindings::default().fit_text(stored.trim_end_matches('\n'), now.trim_end_matches('\n'));
        (!fits).then(|| (Bindings::default().aligned(stored, &now), now))
    }
}

/// A model's version, such as `sonnet-20250514`, looks like an id. One with a recent date may be made from the clock.
fn is_a_dated_name(id: &str) -> bool {
    let digits = id.rsplit(['-', '_']).next().filter(|digits| digits.len() == 8 && digits.starts_with("20"));
    let date = digits.and_then(|digits| NaiveDate::parse_from_str(digits, "%Y%m%d").ok());
    date.is_some_and(|date| date + Days::new(1) < Utc::now().date_naive())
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

    #[test]
    fn a_models_dated_version_is_no_id() {
        let volatile = Volatile::default();
        let stored = volatile.mask("claude-sonnet-20240620");
        assert_eq!(volatile.misfit(&stored, "claude-sonnet-20240620"), None);
        assert!(volatile.misfit(&stored, "claude-sonnet-20241022").is_some());
        assert_eq!(volatile.mask(&Utc::now().format("log-%Y%m%d").to_string()), "{{id:1}}");
    }
}
