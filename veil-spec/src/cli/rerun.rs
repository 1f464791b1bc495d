//! The command that runs one spec again.

use std::path::Path;

use crate::base::text::shell_word;
use crate::data::config::Mode;
use crate::run::app::Build;
use crate::run::draft::Draft;
use crate::run::settings::Settings;

/// Has every flag that bears on the result, and none that only selects or reports.
pub(super) fn command(draft: &Draft<'_>, id: &str, target: &str) -> String {
    with_settings(draft, &draft.settings, Some(id), target)
}

/// The command that runs a case file on the same target.
pub(super) fn of_case_file(draft: &Draft<'_>, path: &Path, target: &str) -> String {
    let settings = Settings { case_paths: vec![path.to_owned()], no_judge: false, ..draft.settings.clone() };
    with_settings(draft, &settings, None, target)
}

fn with_settings(draft: &Draft<'_>, settings: &Settings, id: Option<&str>, target: &str) -> String {
    let default_target =
        draft.config.default_target.as_ref().map(|name| name.get_ref()).or(draft.app.default_target.as_ref());
    let valued = [
        ("--target", default_target.is_none_or(|default| default != target).then(|| target.to_owned())),
        ("--config", settings.config_file.as_ref().map(|path| path.display().to_string())),
        ("--mode", (settings.mode != Mode::Scripted).then(|| settings.mode.to_string())),
        ("--model", settings.model.clone()),
        ("--fault", settings.fault.clone()),
        ("--timeout", settings.timeout.map(|timeout| timeout.as_secs_f64().to_string())),
        ("--runs", settings.runs.map(|runs| runs.to_string())),
        ("--max-budget", settings.max_budget.map(|dollars| dollars.to_string())),
    ];
    let cases = settings.case_paths.iter().map(|path| ("--cases", Some(path.display().to_string())));
    let valued = cases.chain(valued).filter_map(|(flag, value)| Some(format!("{flag} {}", shell_word(&value?))));
    let switches = [
        ("--no-judge", settings.no_judge),
        ("--strict", settings.strict),
        ("--include-ignored", settings.runs_ignored),
    ]
    .into_iter()
    .filter(|(_, is_on)| *is_on)
    .map(|(flag, _)| flag.to_owned());
    [launcher(draft.app.build)]
        .into_iter()
        .chain(id.map(shell_word))
        .chain(valued)
        .chain(switches)
        .collect::<Vec<_>>()
        .join(" ")
}

/// How the user started this binary, up to its arguments.
fn launcher(build: Build) -> String {
    let program = std::env::args_os().next().unwrap_or_default();
    let path = Path::new(&program);
    let by_cargo =
        build.package.filter(|package| std::env::var("CARGO_PKG_NAME").is_ok_and(|running| running == *package));
    let Some(package) = by_cargo else { return shell_word(&program.to_string_lossy()) };
    let is_in = |folder: &str| path.parent().is_some_and(|parent| parent.ends_with(folder));
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    match () {
        () if build.is_test && build.is_bin => format!("cargo test -p {package} --bins --"),
        () if build.is_test => format!("cargo test -p {package} --test {} --", build.crate_name),
        () if is_in("examples") => format!("cargo run -p {package} --example {name} --"),
        () if name != package => format!("cargo run -p {package} --bin {name} --"),
        () => format!("cargo run{} -p {package} --", if is_in("release") { " --release" } else { "" }),
    }
}
