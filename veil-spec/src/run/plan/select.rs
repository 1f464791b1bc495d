//! Choosing specs by name, group, tag and level.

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
    /// A spec needs any one of these.
    pub(crate) tags: Vec<String>,
    pub(crate) level: Option<u8>,
    pub(crate) max_level: Option<u8>,
    /// `cargo test NAME` gives the name to every test binary, so there it need not match.
    pub(crate) may_be_empty: bool,
}

impl Selection {
    pub(crate) fn narrows(&self) -> bool {
        let by_name = [&self.filters, &self.skips, &self.groups, &self.tags].iter().any(|names| !names.is_empty());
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
        let tags: BTreeSet<&str> = specs.iter().flat_map(|spec| &spec.tags).map(String::as_str).collect();
        if let Some(unknown) = self.tags.iter().find(|tag| !tags.contains(tag.as_str())) {
            return Err(text::unknown("tag", unknown, tags));
        }
        if let Some(filter) =
            self.filters.iter().find(|filter| !self.may_be_empty && !self.matches(filter, &ids).contains(&true))
        {
            let hint =
                text::nearest(filter, ids.iter().map(String::as_str)).map(|id| format!("; did you mean `{id}`?"));
            return Err(format!("no spec matches `{filter}`{}", hint.unwrap_or_default()));
        }
        let named = self.named(&specs);
        let excused = self.may_be_empty && !specs.is_empty() && !named.contains(&true);
        let left_out = self.without_level(&specs).map(|warning| format!("; {warning}")).unwrap_or_default();
        let total = specs.len();
        let selected: Vec<_> = specs
            .into_iter()
            .zip(named)
            .filter(|(spec, is_named)| *is_named && self.has_group_and_tag(spec) && self.has_level(spec))
            .map(|(spec, _)| Arc::new(spec))
            .collect();
        match (selected.is_empty() && !excused, total) {
            (false, _) => Ok(selected),
            (true, 0) => Err("there are no specs here; write one with `#[veil_spec]`, or pass --cases PATH".to_owned()),
            (true, _) => Err(format!("the selection matches none of the {}{left_out}", text::count(total, "spec"))),
        }
    }

    /// Names the specs that are left out only because their level is unknown until they run.
    pub(crate) fn without_level(&self, specs: &[Spec]) -> Option<String> {
        self.level.or(self.max_level)?;
        let left_out = specs.iter().zip(self.named(specs));
        let ids: Vec<_> = left_out
            .filter(|(spec, is_named)| *is_named && self.has_group_and_tag(spec) && spec.level.is_none())
            .map(|(spec, _)| spec.id())
            .collect();
        (!ids.is_empty())
            .then(|| format!("selecting by level leaves out the specs that state none: {}", ids.join(", ")))
    }

    /// For each spec, whether the filters take it and the skips leave it.
    fn named(&self, specs: &[Spec]) -> Vec<bool> {
        let ids: Vec<String> = specs.iter().map(Spec::id).collect();
        let taken_by = |filter: &String| match self.matches(filter, &ids) {
            by_id if by_id.contains(&true) || !self.may_be_empty => by_id,
            // An editor asks a test binary for a function's path.
            _ => {
                let paths: Vec<_> = specs.iter().map(|spec| spec.test_name.clone().unwrap_or_default()).collect();
                self.matches(filter, &paths)
            }
        };
        let taken: Vec<_> = self.filters.iter().map(taken_by).collect();
        let skipped: Vec<_> = self.skips.iter().map(|skip| self.matches(skip, &ids)).collect();
        let any_has = |lists: &[Vec<bool>], index: usize| lists.iter().any(|list| list[index]);
        (0..specs.len())
            .map(|index| (taken.is_empty() || any_has(&taken, index)) && !any_has(&skipped, index))
            .collect()
    }

    /// For each name, whether the filter matches it.
    fn matches(&self, filter: &String, names: &[String]) -> Vec<bool> {
        let is_whole = self.exact || names.contains(filter);
        names.iter().map(|name| if is_whole { name == filter } else { name.contains(filter) }).collect()
    }

    fn has_group_and_tag(&self, spec: &Spec) -> bool {
        (self.groups.is_empty() || self.groups.contains(&spec.group))
            && (self.tags.is_empty() || self.tags.iter().any(|tag| spec.tags.contains(tag)))
    }

    fn has_level(&self, spec: &Spec) -> bool {
        self.level.is_none_or(|level| spec.level == Some(level))
            && self.max_level.is_none_or(|most| spec.level.is_some_and(|level| level <= most))
    }
}
