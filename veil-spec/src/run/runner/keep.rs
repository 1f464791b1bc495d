//! The evidence that a failed spec leaves behind, with its keys removed.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::base::failure::{Doing, Outcome};
use crate::base::redact::Redactor;
use crate::base::shared::Shared;
use crate::base::{limits, text};
use crate::engine::context::Context;
use crate::os::disk;
use crate::witness::tap;

const RUNS_KEPT: usize = 5;
/// Marks a folder as a run's, and is locked while that run lasts.
const LOCK: &str = ".lock";
const WORKSPACE_BYTES: usize = 16 * limits::FILE;

/// One run's folder of evidence, made when there is first something to keep.
pub(crate) struct Keeper {
    folder: PathBuf,
    lock: Shared<Option<File>>,
    /// The last number that each name was given, since many groups may have a spec of one name.
    numbers: Shared<HashMap<String, usize>>,
}

impl Keeper {
    /// `run` names the run, where several processes make up one.
    pub(crate) fn new(root: &Path, run: Option<&str>) -> Self {
        Self {
            folder: root.join(run.map_or_else(Self::fresh_name, text::file_name)),
            lock: Shared::default(),
            numbers: Shared::default(),
        }
    }

    pub(crate) fn fresh_name() -> String {
        format!("{}-{}", chrono::Utc::now().format("%Y%m%d-%H%M%S"), text::random(4))
    }

    pub(super) fn keep(&self, name: &str, context: &Context) -> Outcome<PathBuf> {
        let doing = format!("keep the evidence in {}", self.folder.display());
        let folder = self.new_folder(name).doing(&doing)?;
        let redactor = context.site.redactor();
        let mut logs = context.site.logs();
        logs.push(("judge.log", context.judge.transcript.lock().clone()));
        if let Some(tap) = context.tap_if_started() {
            logs.push(("model.json", format!("{:#}\n", tap::transcript(&tap))));
        }
        for (file, content) in logs.iter().filter(|(file, content)| *file != "judge.log" || !content.is_empty()) {
            let content = redactor.text(content);
            let content = if file.ends_with(".log") { both_ends(&content) } else { content };
            // Somebody will `cat` these.
            let lines: Vec<_> = content.split('\n').map(text::printable).collect();
            fs::write(folder.join(file), lines.join("\n")).doing(&doing)?;
        }
        if let Some(workspace) = context.site.files_if_made() {
            copy_workspace(workspace.root(), &folder, redactor).doing(&doing)?;
        }
        Ok(folder)
    }

    fn new_folder(&self, name: &str) -> io::Result<PathBuf> {
        let mut lock = self.lock.lock();
        if lock.is_none() {
            fs::create_dir_all(&self.folder)?;
            let _ = lock.insert(File::create(self.folder.join(LOCK))?).try_lock_shared();
            self.folder.parent().inspect(|root| prune(root));
        }
        let name = text::file_name(name);
        let mut numbers = self.numbers.lock();
        let last = numbers.entry(name.clone()).or_default();
        for number in *last + 1.. {
            *last = number;
            let folder = self.folder.join(if number == 1 { name.clone() } else { format!("{name}-{number}") });
            match fs::create_dir(&folder) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                made => return made.map(|()| folder),
            }
        }
        Err(io::ErrorKind::AlreadyExists.into())
    }
}

/// `veil-spec` in Cargo's target folder, or in `target` here when Cargo did not start us.
pub(crate) fn evidence_root() -> PathBuf {
    let of_binary = || {
        let binary = std::env::current_exe().ok().filter(|_| std::env::var_os("CARGO_MANIFEST_DIR").is_some())?;
        let target = binary.ancestors().find(|folder| folder.join("CACHEDIR.TAG").is_file())?;
        std::env::current_dir().ok()?.starts_with(target.parent()?).then(|| target.to_owned())
    };
    let root = std::env::var_os("VEIL_SPEC_EVIDENCE")
        .map(PathBuf::from)
        .unwrap_or_else(|| of_binary().unwrap_or_else(|| "target".into()).join("veil-spec"));
    std::path::absolute(&root).unwrap_or(root)
}

/// Removes all but the latest runs. A run that is still going, and any other folder, is left alone.
fn prune(root: &Path) {
    let begun = |folder: PathBuf| Some((fs::metadata(folder.join(LOCK)).ok()?.modified().ok()?, folder));
    let mut runs: Vec<_> =
        fs::read_dir(root).into_iter().flatten().flatten().filter_map(|entry| begun(entry.path())).collect();
    runs.sort();
    for (_, folder) in runs.iter().rev().skip(RUNS_KEPT) {
        if File::open(folder.join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok()) {
            let _ = fs::remove_dir_all(folder);
        }
    }
}

fn copy_workspace(from: &Path, kept: &Path, redactor: &Redactor) -> io::Result<()> {
    let mut room = WORKSPACE_BYTES;
    let mut left_out = String::new();
    let mut entries = WalkDir::new(from).sort_by_file_name().into_iter().flatten();
    for entry in entries.by_ref().take(limits::FILES) {
        let path = redactor.text(&entry.path().strip_prefix(from).unwrap_or(Path::new("")).to_string_lossy());
        let to = kept.join("workspace").join(&path);
        let name = entry.file_name().to_string_lossy();
        let content = if entry.file_type().is_dir() {
            fs::create_dir_all(to)?;
            continue;
        } else if name == "auth.json" || name == ".env" || name.starts_with(".env.") {
            Err(io::Error::other("it may hold keys"))
        } else if entry.path_is_symlink() {
            Err(io::Error::other("it is a symbolic link"))
        } else {
            disk::read_bytes(entry.path(), limits::FILE.min(room))
        };
        match content {
            Ok(content) => {
                room -= content.len();
                fs::write(to, redactor.bytes(&content))?;
            }
            Err(why) => left_out += &format!("{}: {why}\n", text::printable(&path)),
        }
    }
    left_out.extend(entries.next().map(|_| format!("all after the first {} files and folders\n", limits::FILES)));
    if left_out.is_empty() { Ok(()) } else { fs::write(kept.join("left-out.txt"), left_out) }
}

fn both_ends(log: &str) -> String {
    if log.len() <= limits::LOG {
        return log.to_owned();
    }
    let head = log.floor_char_boundary(limits::LOG / 2);
    let tail = log.ceil_char_boundary(log.len() - limits::LOG / 2);
    format!("{}\n[{} bytes are left out here]\n{}", &log[..head], tail - head, &log[tail..])
}
