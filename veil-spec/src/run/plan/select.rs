//! Choosing specs by name, group and level.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use crate::base::text;
use crate::engine::spec::Spec;

#[derive(Clone, Default)]
pub(crate) struct Selection {
    /// A whole id selects that spec alone; anything else, each id that has it in it.
    pub(crate) filters: Vec<String>,
    /// Only whole ids match.
    pub(crate) exact: bool,
    pub(crate) skips: Vec<String>,
    pub(crate) groups: Vec<String>,
    pub(crate) level: Option<u8>,
    pub(crate) max_level: Option<u8>,
    /// `cargo test NAME` gives the name to every test binary, so there it need not match.
    pub(crate) may_be_empty: bool,
}

impl Selection {
    pub(crate) fn narrows(&self) -> bool {
        let by_name = [&self.filters, &self.skips, &self.groups].iter().any(|names| !names.is_empty());
        by_name || self.level.is_some() || self.max_level.is_some()
    }

    pub(crate) fn apply(&self, specs: Vec<Spec>) -> Result<Vec<Arc<Spec>>, String> {
        let ids: Vec<String> = specs.iter().map(Spec::id).collect();
        let mut places = HashMap::new();
        for (id, spec) in ids.iter().zip(&specs) {
            if let Some(first) = places.insert(id.as_str(), &spec.place) {
                return Err(format!("{}: there is already a spec named {id}, at {first}", spec.place));
            }
        }
        let groups: BTreeSet<&str> = specs.iter().map(|spec| spec.group.as_str()).collect();
        if let Some(unknown) = self.groups.iter().find(|group| !groups.contains(group.as_str())) {
            return Err(text::unknown("group", unknown, groups));
        }
        let matches = |filter: &String, id: &String| {
            if self.exact || places.contains_key(filter.as_str()) { id == filter } else { id.contains(filter) }
        };
        if let Some(filter) =
            self.filters.iter().find(|filter| !self.may_be_empty && !ids.iter().any(|id| matches(filter, id)))
        {
            let hint =
                text::nearest(filter, ids.iter().map(String::as_str)).map(|id| format!("; did you mean `{id}`?"));
            return Err(format!("no spec matches `{filter}`{}", hint.unwrap_or_default()));
        }
        let is_named = |id: &String| {
            (self.filters.is_empty() || self.filters.iter().any(|filter| matches(filter, id)))
                && !self.skips.iter().any(|skip| matches(skip, id))
        };
        let named: Vec<bool> = ids.iter().map(is_named).collect();
        let excused = self.may_be_empty && !specs.is_empty() && !named.contains(&true);
        let fits = |spec: &Spec| {
            (self.groups.is_empty() || self.groups.contains(&spec.group))
                && self.level.is_none_or(|level| spec.level == level)
                && self.max_level.is_none_or(|level| spec.level <= level)
        };
        let total = specs.len();
        let selected: Vec<_> = specs
            .into_iter()
            .zip(named)
            .filter(|(spec, is_named)| *is_named && fits(spec))
            .map(|(spec, _)| Arc::new(spec))
            .collect();
        match (selected.is_empty() && !excused, total) {
            (false, _) => Ok(selected),
            (true, 0) => Err("there are no specs here; write one with `#[veil_spec]`, or pass --cases PATH".to_owned()),
            (true, _) => Err(format!("the selection matches none of the {}", text::count(total, "spec"))),
        }
    }
}
