//! The specs that `#[veil_spec]` registered in this binary.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::time::Duration;

use futures::future::LocalBoxFuture;

use crate::base::failure::Outcome;
use crate::base::place::Place;
use crate::base::text;
use crate::data::budget::Budget;
use crate::engine::context::Context;
use crate::engine::ledger::Statement;
use crate::engine::spec::{Body, Repeat, Spec};

/// Plain data, filled in by the attribute.
#[doc(hidden)]
pub struct Registration {
    pub group: Option<&'static str>,
    pub name: &'static str,
    pub level: Option<u8>,
    pub docs: &'static [&'static str],
    pub needs: &'static [&'static str],
    pub tags: &'static [&'static str],
    pub ignored: Option<&'static str>,
    pub timeout_ms: Option<u64>,
    pub non_blocking: bool,
    pub runs: Option<u32>,
    pub passes: Option<u32>,
    pub min_pass_rate: Option<f64>,
    pub max_tokens: Option<u64>,
    pub max_cost: Option<f64>,
    pub module: &'static str,
    pub package_folder: Option<&'static str>,
    pub place: (&'static str, u32, u32),
    pub body: fn() -> LocalBoxFuture<'static, Outcome>,
}

inventory::collect!(Registration);

/// Filled in by `side_by_side!`.
#[doc(hidden)]
pub struct SideBySide {
    pub groups: &'static [&'static str],
    pub module: &'static str,
    pub place: (&'static str, u32),
}

inventory::collect!(SideBySide);

/// Submitted by `portable_suite!`.
#[doc(hidden)]
pub struct WantsPortableSuite;

inventory::collect!(WantsPortableSuite);

impl Registration {
    fn is_portable(&self) -> bool {
        self.module.starts_with("veil_spec::suite::")
    }

    fn group(&self) -> &'static str {
        let module = self.module.rsplit("::").next().unwrap_or_default();
        self.group.unwrap_or(module.trim_start_matches("r#"))
    }
}

impl SideBySide {
    /// Another crate's group of the same name has not said so.
    fn covers(&self, spec: &Registration) -> bool {
        crate_of(self.module) == crate_of(spec.module) && self.groups.contains(&spec.group())
    }
}

fn crate_of(module: &str) -> &str {
    module.split("::").next().unwrap_or_default()
}

/// The spec behind one test of Rust's own harness. A library that is linked in may have a spec of the same path.
pub(crate) fn of_test(module: &str, test: &str) -> Vec<Spec> {
    let unraw = |path: &str| path.replace("r#", "");
    let is_it = |spec: &&Registration| spec.module == module && unraw(&test_name(module, spec.name)) == unraw(test);
    inventory::iter::<Registration>.into_iter().filter(is_it).map(to_spec).collect()
}

/// Every spec, by group and then in source order. Each of `packs` must have given one.
pub(crate) fn collect(packs: &[&str]) -> Result<Vec<Spec>, String> {
    let wants_portable = inventory::iter::<WantsPortableSuite>.into_iter().next().is_some();
    let registered = || inventory::iter::<Registration>.into_iter();
    if let Some(pack) = packs.iter().find(|pack| !registered().any(|spec| crate_of(spec.module) == **pack)) {
        return Err(format!("`main!` names the crate `{pack}`, and no spec comes from a crate of that name"));
    }
    for declared in inventory::iter::<SideBySide> {
        let own = registered().filter(|spec| crate_of(spec.module) == crate_of(declared.module));
        let groups: BTreeSet<_> = own.map(Registration::group).collect();
        if let Some(unknown) = declared.groups.iter().find(|group| !groups.contains(*group)) {
            let (file, line) = declared.place;
            return Err(format!("{file}:{line}: {}", text::unknown("group", unknown, groups)));
        }
    }
    let mut specs: Vec<_> = registered().filter(|spec| wants_portable || !spec.is_portable()).map(to_spec).collect();
    specs.sort_by(|a, b| (&a.group, &a.place, &a.name).cmp(&(&b.group, &b.place, &b.name)));
    Ok(specs)
}

/// The path of a function in its crate.
pub(crate) fn test_name(module: &str, name: &str) -> String {
    module.split("::").skip(1).chain([name]).collect::<Vec<_>>().join("::")
}

/// A spec's function calls this before each of its statements.
#[doc(hidden)]
pub fn reached((file, line, column): (&'static str, u32, u32), function: RangeInclusive<u32>) {
    if let Some(context) = Context::current() {
        context.ledger.lock().reach(Statement { place: Place { file: file.into(), line, column }, function });
    }
}

fn to_spec(registered: &Registration) -> Spec {
    let (file, line, column) = registered.place;
    let attempts = registered.runs.unwrap_or(1);
    Spec {
        group: registered.group().to_owned(),
        name: registered.name.to_owned(),
        level: registered.level,
        tags: registered.tags.iter().map(|tag| (*tag).to_owned()).collect(),
        ignored: registered.ignored.map(str::to_owned),
        test_name: Some(test_name(registered.module, registered.name)),
        description: registered.docs.iter().flat_map(|line| line.split_whitespace()).collect::<Vec<_>>().join(" "),
        place: Place { file: file.into(), line, column },
        source_folder: registered.package_folder,
        needs: registered.needs.iter().map(|need| (*need).to_owned()).collect(),
        timeout: registered.timeout_ms.map(Duration::from_millis),
        non_blocking: registered.non_blocking,
        side_by_side: inventory::iter::<SideBySide>.into_iter().any(|declared| declared.covers(registered)),
        is_portable: registered.is_portable(),
        repeat: match (registered.passes, registered.min_pass_rate) {
            (Some(passes), _) => Repeat::Some { passes, attempts },
            (None, Some(minimum)) => Repeat::Rate { minimum, attempts },
            (None, None) => Repeat::Every { attempts },
        },
        budget: Budget { tokens: registered.max_tokens, cost: registered.max_cost },
        case: None,
        body: Body::Function(registered.body),
    }
}
