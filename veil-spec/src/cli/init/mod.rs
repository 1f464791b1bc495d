//! `init`: setting a project up.

mod own_agent;
mod source;
mod starter;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;

use self::source::SourceArgs;
use self::starter::{Language, Starter};

use crate::base::text::{printable, shell_word};
use crate::data::config::FILE_NAME;
use crate::report::console::{self, GOOD, LABEL, UNSURE, paint};
use crate::run::app::App;

#[derive(Args)]
pub(super) struct InitArgs {
    /// Where to write it; the folder is made if it is not there
    #[arg(value_name = "FOLDER", default_value = ".")]
    folder: PathBuf,
    /// Write case files, which need no compiler (the default)
    #[arg(long, conflicts_with = "rust")]
    cases: bool,
    /// Write a Rust crate of specs
    #[arg(long)]
    rust: bool,
    #[command(flatten)]
    source: SourceArgs,
    /// Your agent's command, with `{prompt}` in it unless it reads standard input. It is run a few times, against a
    /// scripted model, to find the configuration that it needs
    #[arg(last = true, value_name = "COMMAND", conflicts_with = "rust")]
    command: Vec<String>,
    /// How long that agent may take over each prompt [default: 120]
    #[arg(long, value_name = "SECS", value_parser = super::args::seconds, requires = "command")]
    timeout: Option<std::time::Duration>,
}

pub(super) fn init(app: &App, args: &InitArgs) -> Result<u8, String> {
    let kind = if args.rust { Language::Rust } else { Language::Cases };
    let Starter { mut files, mut notes, runner } = Starter::new(kind, &args.folder, args.source.choose()?)?;
    let has_own_agent = !args.command.is_empty();
    files.retain(|(path, _)| !(has_own_agent && path.ends_with("agent.py")));
    let is_taken = |path: &Path| path.symlink_metadata().is_ok();
    let ignore = args.folder.join(".gitignore");
    if is_taken(&ignore) {
        notes.push(format!("{} is left as it is; see that it has `target/` and `.env` in it.", shown(&ignore)));
    } else {
        files.push((ignore, "target/\n.env\n".to_owned()));
    }
    let taken: Vec<_> = files.iter().filter(|(path, _)| is_taken(path)).map(|(path, _)| shown(path)).collect();
    if !taken.is_empty() {
        return Err(format!(
            "init never overwrites a file, so it wrote nothing. Already there: {}\nMove them away, or name a new folder, as in `init agent-specs`",
            taken.join(", ")
        ));
    }
    if let Some((_, config)) = files.iter_mut().find(|(path, _)| has_own_agent && path.ends_with(FILE_NAME)) {
        let described = own_agent::describe(app, &args.command, &args.folder, args.timeout)?;
        *config = described.table + starter::MODELS;
        notes.extend(described.notes);
    }
    write_all(&files)?;
    if !has_own_agent && which::which("python3").is_err() {
        notes.push("the sample agent needs python3, which is not on PATH. Your own agent may not.".to_owned());
    }
    let wrote = files.iter().map(|(path, _)| format!("{} {}\n", paint(GOOD, "wrote"), printable(&shown(path))));
    let notes = notes.iter().map(|note| format!("{} {}\n", paint(UNSURE, "note:"), printable(note)));
    let enter = if args.folder == Path::new(".") {
        String::new()
    } else {
        format!("cd {} && ", shell_word(&shown(&args.folder)))
    };
    let next = if has_own_agent {
        "Without `--cases cases`, that runs the portable suite."
    } else {
        "Then point `command` in veil-spec.toml at your own agent."
    };
    console::print(&format!(
        "{}\nRun it:\n  {}\n{next}\n",
        wrote.chain(notes).collect::<String>(),
        paint(LABEL, enter + &runner)
    ));
    Ok(0)
}

/// Writes all of the files or none, so that a second try is not refused for what the first left.
fn write_all(files: &[(PathBuf, String)]) -> Result<(), String> {
    let mut made = Vec::new();
    for (path, content) in files {
        let mut write = || -> io::Result<()> {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            let mut file = File::create_new(path)?;
            made.push(path);
            file.write_all(content.as_bytes())
        };
        if let Err(cause) = write() {
            made.iter().for_each(|path| drop(fs::remove_file(path)));
            return Err(format!("cannot write {}: {cause}", shown(path)));
        }
    }
    Ok(())
}

fn shown(path: &Path) -> String {
    path.strip_prefix(".").unwrap_or(path).display().to_string()
}
