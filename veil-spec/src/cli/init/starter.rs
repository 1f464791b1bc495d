//! The files of a starter, from `templates/starter`.

use std::path::{Component, Path, PathBuf};

use super::source::{Dependency, check_plain};
use crate::base::text::shell_word;
use crate::report::repository_top;

const AGENT: &str = include_str!("../../../templates/starter/agent.py");
const CONFIG: &str = include_str!("../../../templates/starter/config.toml");
pub(super) const MODELS: &str = include_str!("../../../templates/starter/models.toml");
const CASES: &str = include_str!("../../../templates/starter/cases.yaml");
const SPECS: &str = include_str!("../../../templates/starter/main.rs");
const MANIFEST: &str = include_str!("../../../templates/starter/manifest.toml.in");
const WORKFLOW: &str = include_str!("../../../templates/starter/workflow.yml.in");
const WORKFLOW_PATH: &str = ".github/workflows/veil-spec.yml";

/// The workflow writes both reports, and may call a hosted model.
const CI_FEATURES: &str = "--features veil-spec/html,veil-spec/junit,veil-spec/tls";

/// The step that installs the runner when only this machine has its source.
const INSTALL_FROM_VARIABLE: &str = r#"      - name: Install veil-spec
        env:
          VEIL_SPEC_GIT: ${{ vars.VEIL_SPEC_GIT }}
        run: cargo install --locked --git "${VEIL_SPEC_GIT:?set this repository variable to the git URL of veil-spec}" veil-spec"#;

#[derive(Clone, Copy)]
pub(super) enum Language {
    Cases,
    Rust,
}

pub(super) struct Starter {
    pub(super) files: Vec<(PathBuf, String)>,
    /// What is left for the user to do.
    pub(super) notes: Vec<String>,
    /// The command that runs it.
    pub(super) runner: String,
}

impl Starter {
    pub(super) fn new(kind: Language, folder: &Path, source: Option<Dependency>) -> Result<Self, String> {
        let layout = Layout::of(folder)?;
        // A checkout inside the repository is there in CI too.
        let (source, is_portable) = match source {
            Some(Dependency::Path(path)) => layout
                .way_to(&path)
                .map_or((Some(Dependency::Path(path)), false), |way| (Some(Dependency::Path(way)), true)),
            other => (other, true),
        };
        let mut notes = Vec::new();
        let mut files = vec![("veil-spec.toml", format!("{CONFIG}{MODELS}")), ("agent.py", AGENT.to_owned())];
        let (install, in_ci, runner) = match kind {
            Language::Rust => {
                let source = source.ok_or(
                    "the source that this binary was built from is gone; say where veil-spec is, with --git, --path or --crate-version",
                )?;
                files.push(("Cargo.toml", fill(MANIFEST, &[("source", &dependency(&source))])));
                files.push(("src/main.rs", SPECS.to_owned()));
                notes.extend((!is_portable).then(|| {
                    "Cargo.toml takes veil-spec from a folder on this machine. For CI, change `path` there to `git`.".to_owned()
                }));
                (
                    step("Build the specs", &format!("cargo build {CI_FEATURES}")),
                    format!("cargo run {CI_FEATURES} --"),
                    "cargo run".to_owned(),
                )
            }
            Language::Cases => {
                files.push(("cases/starter.yaml", CASES.to_owned()));
                let install = match source.filter(|_| is_portable) {
                    Some(source) => step("Install veil-spec", &install_command(&source)?),
                    None => {
                        notes.push("the workflow installs veil-spec from the git URL in the repository variable VEIL_SPEC_GIT; set it on GitHub.".to_owned());
                        INSTALL_FROM_VARIABLE.to_owned()
                    }
                };
                (install, "veil-spec --cases cases".to_owned(), format!("{} --cases cases", this_program(folder)))
            }
        };
        let below = slashed(&layout.below);
        check_plain("the folder's name", &below)?;
        let in_folder = quoted(&below);
        let reports = quoted(&slashed(&layout.below.join("target/report")));
        let values = [("folder", &*in_folder), ("reports", &reports), ("install", &install), ("runner", &in_ci)];
        let mut files: Vec<_> = files.into_iter().map(|(path, content)| (folder.join(path), content)).collect();
        let home = layout.top_from_here().unwrap_or_else(|| {
            notes.push(format!("GitHub reads workflows only at the top of a repository; move {WORKFLOW_PATH} there."));
            folder.to_owned()
        });
        files.push((home.join(WORKFLOW_PATH), fill(WORKFLOW, &values)));
        Ok(Self { files, notes, runner })
    }
}

/// Where the starter lies in its git repository. Outside any, it is taken to be the top of a new one.
struct Layout {
    here: PathBuf,
    given: PathBuf,
    top: PathBuf,
    below: PathBuf,
}

impl Layout {
    fn of(folder: &Path) -> Result<Self, String> {
        let here =
            Path::new(".").canonicalize().map_err(|cause| format!("cannot find the working directory: {cause}"))?;
        // The folder may not exist yet, so it is resolved one part at a time.
        let whole = folder.components().fold(here.clone(), |so_far, part| match part {
            Component::ParentDir => so_far.parent().unwrap_or(&so_far).to_owned(),
            part => so_far.join(part).canonicalize().unwrap_or_else(|_| so_far.join(part)),
        });
        let top = repository_top(&whole).unwrap_or(&whole).to_owned();
        let below = whole.strip_prefix(&top).unwrap_or(Path::new("")).to_owned();
        Ok(Self { here, given: folder.to_owned(), top, below })
    }

    /// `None` when the top is outside both the working directory and the folder, where `init` writes nothing.
    fn top_from_here(&self) -> Option<PathBuf> {
        let is_top = self.below.as_os_str().is_empty();
        if is_top { Some(self.given.clone()) } else { self.top.strip_prefix(&self.here).ok().map(Path::to_owned) }
    }

    /// The relative path from the starter to a folder of the same repository.
    fn way_to(&self, path: &Path) -> Option<PathBuf> {
        let from_top = path.strip_prefix(&self.top).ok().filter(|_| repository_top(&self.top).is_some())?;
        Some(self.below.components().map(|_| Component::ParentDir).chain(from_top.components()).collect())
    }
}

fn dependency(source: &Dependency) -> String {
    let keys = match source {
        Dependency::Git { url, rev } => vec![("git", Some(url.clone())), ("rev", rev.clone())],
        Dependency::Path(path) => vec![("path", Some(slashed(path)))],
        Dependency::Registry(version) => vec![("version", Some(version.clone()))],
    };
    let pairs = keys.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}", quoted(&value?))));
    pairs.collect::<Vec<_>>().join(", ")
}

fn install_command(source: &Dependency) -> Result<String, String> {
    let from = match source {
        Dependency::Git { url, rev: None } => format!("--git {} veil-spec", shell_word(url)),
        Dependency::Git { url, rev: Some(rev) } => {
            format!("--git {} --rev {} veil-spec", shell_word(url), shell_word(rev))
        }
        Dependency::Path(path) => format!("--path {}", shell_word(&slashed(path))),
        Dependency::Registry(version) => format!("--version {} veil-spec", shell_word(version)),
    };
    check_plain("the path to veil-spec", &from).map(|()| format!("cargo install --locked {from}"))
}

fn step(name: &str, command: &str) -> String {
    format!("      - name: {name}\n        run: |\n          {command}")
}

/// The word that starts this binary from inside the starter's folder.
fn this_program(folder: &Path) -> String {
    let typed = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let still_works = typed.components().count() == 1 || folder == Path::new(".");
    let program = if still_works { typed } else { std::path::absolute(&typed).unwrap_or(typed) };
    shell_word(&program.to_string_lossy())
}

fn slashed(path: &Path) -> String {
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    if path.is_empty() { ".".to_owned() } else { path }
}

/// A JSON string is a string in YAML and in TOML too.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Fills each `@name@` in one pass, so that a value which has such a name in it stays as it is.
fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let Some(((name, value), rest)) = values.split_first() else { return template.to_owned() };
    template.split(&format!("@{name}@")).map(|part| fill(part, rest)).collect::<Vec<_>>().join(value)
}
