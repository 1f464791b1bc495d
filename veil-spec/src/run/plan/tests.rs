use std::sync::Arc;

use super::{Offer, Selection, entries, slips};
use crate::base::failure::Outcome;
use crate::base::place::Place;
use crate::data::config::{Config, Mode};
use crate::data::model::Api;
use crate::data::trace::Trace;
use crate::engine::spec::{Body, Spec};
use crate::target::{ConfiguredTarget, Job, Profile, Site, Target, erase};

fn spec(id: &str, level: u8) -> Spec {
    let (group, name) = id.split_once("::").unwrap();
    Spec {
        group: group.into(),
        name: name.into(),
        level: Some(level),
        tags: Vec::new(),
        ignored: None,
        test_name: None,
        description: String::new(),
        place: Place { file: "specs.rs".into(), line: level.into(), column: 1 },
        source_folder: None,
        needs: Vec::new(),
        timeout: None,
        non_blocking: false,
        side_by_side: false,
        is_portable: false,
        repeat: Default::default(),
        budget: Default::default(),
        case: None,
        body: Body::Function(|| Box::pin(async { Ok(()) })),
    }
}

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(ToString::to_string).collect()
}

/// The selected ids, or the refusal.
fn select(selection: Selection) -> String {
    let specs = vec![spec("files::read", 1), spec("files::read_twice", 2), spec("memory::read", 3)];
    match selection.apply(specs) {
        Ok(specs) => specs.iter().map(|spec| spec.id()).collect::<Vec<_>>().join(" "),
        Err(problem) => problem,
    }
}

#[test]
fn each_way_of_selecting_keeps_its_specs() {
    let all = Selection::default;
    let table = [
        (all(), "files::read files::read_twice memory::read"),
        (Selection { filters: words(&["files::read"]), ..all() }, "files::read"),
        (Selection { filters: words(&["twice", "mem"]), ..all() }, "files::read_twice memory::read"),
        (Selection { skips: words(&["files::read"]), ..all() }, "files::read_twice memory::read"),
        (Selection { groups: words(&["memory"]), ..all() }, "memory::read"),
        (Selection { level: Some(2), ..all() }, "files::read_twice"),
        (Selection { max_level: Some(2), ..all() }, "files::read files::read_twice"),
        (Selection { filters: words(&["other"]), may_be_empty: true, ..all() }, ""),
    ];
    for (selection, wanted) in table {
        assert_eq!(select(selection), wanted);
    }
}

#[test]
fn a_selection_of_nothing_is_refused() {
    let all = Selection::default;
    let table = [
        (Selection { filters: words(&["files::raed"]), ..all() }, "no spec matches `files::raed`; did you mean"),
        (Selection { filters: words(&["twice"]), exact: true, ..all() }, "no spec matches `twice`"),
        (Selection { groups: words(&["memroy"]), ..all() }, "unknown group `memroy`; did you mean `memory`?"),
        (Selection { level: Some(5), may_be_empty: true, ..all() }, "the selection matches none of the 3 specs"),
    ];
    for (selection, start) in table {
        let problem = select(selection);
        assert!(problem.starts_with(start), "{problem}");
    }
    let twice = all().apply(vec![spec("a::b", 1), spec("a::b", 2)]).err().unwrap();
    assert_eq!(twice, "specs.rs:2:1: there is already a spec named a::b, at specs.rs:1:1");
}

struct Idle;

impl Target for Idle {
    fn profile(&self) -> Profile {
        let mut profile = Profile::new();
        profile.api = Some(Api::default());
        profile.tools = Some(Arc::new(["bash".to_owned()].into()));
        profile
    }

    async fn run(&self, _: &Site, _: &Job) -> Outcome<Trace> {
        Ok(Trace::finished(""))
    }
}

fn idle() -> ConfiguredTarget {
    ConfiguredTarget {
        name: "idle".into(),
        profile: Idle.profile(),
        adapter: erase(Idle),
        version: None,
        shows_version: false,
        fault: None,
        slips: Vec::new(),
    }
}

fn skip(need: &str, mode: Mode, has_tap: bool) -> Option<String> {
    let target = Arc::new(idle());
    let offer = Offer { target: &target, config: &Config::default(), mode, has_tap, has_judge: false };
    entries(&[Arc::new(Spec { needs: words(&[need]), ..spec("a::b", 1) })], &offer).remove(0).skip
}

#[test]
fn a_spec_is_skipped_for_exactly_the_needs_that_the_run_lacks() {
    let own_api = format!("api:anthropic|{}", Api::default());
    for need in ["tool:bash", "tool:vfs.bash", "env:CARGO_PKG_NAME", &own_api, "script", "tap", "cargo"] {
        assert_eq!(skip(need, Mode::Scripted, true), None, "{need}");
    }
    assert_eq!(skip("model", Mode::Replay, true), None);
    let lacking = [
        ("resume", Mode::Scripted, true, "`resume`, which idle lacks"),
        ("tool:grep", Mode::Scripted, true, "the tool grep"),
        ("env:VEIL_SPEC_NEVER_SET", Mode::Scripted, true, "the environment variable"),
        ("api:anthropic", Mode::Scripted, true, "an agent that speaks anthropic"),
        ("script", Mode::Live, true, "this run is in live mode"),
        ("tap", Mode::Live, false, "uses its own model"),
        ("model", Mode::Scripted, true, "a live or recorded model"),
        ("judge", Mode::Scripted, true, "a judge"),
        ("program-that-nobody-has", Mode::Scripted, true, "not on PATH"),
    ];
    for (need, mode, has_tap, reason) in lacking {
        let skip = skip(need, mode, has_tap).unwrap_or_default();
        assert!(skip.contains(reason), "{need}: {skip}");
    }
}

#[test]
fn a_misspelt_need_is_refused_and_an_absent_one_is_not() {
    let check =
        |need| slips::refuse_in_needs(&[Arc::new(Spec { needs: words(&[need]), ..spec("a::b", 1) })], &[idle()]);
    let slips = [
        ("api:claude", "unknown API `claude`"),
        ("api:anthropic|openai", "unknown API `openai`"),
        ("tools:bash", "did you mean `tool`?"),
        ("tool: bash", "with no space"),
        ("env:", "a name must follow"),
        ("tool:bahs", "did you mean `bash`?"),
        ("tool:readFile", "did you mean `read_file`?"),
        ("read_file", "did you mean `tool:read_file`?"),
        ("model_switch", "did you mean `model-switch`?"),
        ("Judge", "did you mean `judge`?"),
        ("resum", "did you mean `resume`?"),
    ];
    for (need, hint) in slips {
        let problem = check(need).unwrap_err();
        assert!(problem.starts_with("specs.rs:1:1: a::b needs") && problem.contains(hint), "{problem}");
    }
    for need in ["resume", "tool:read_file", "tool:vfs.apply_patch", "env:UNSET", "api:anthropic", "host", "stress"] {
        assert_eq!(check(need), Ok(()));
    }
}
