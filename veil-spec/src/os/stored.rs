//! JSON files that we write and later read, each of which states its `format`.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::text;
use crate::os::disk;

/// A report of a large run is far above the limit for a file that a person writes.
const LARGEST: usize = 1024 * 1024 * 1024;

/// `kind` is what the file should be, such as "snapshot".
pub(crate) fn read<T: DeserializeOwned>(path: &Path, kind: &str, newest: u32) -> Result<T, String> {
    parse(&read_text(path)?, kind, newest).map_err(|(line, cause)| format!("{}:{line}: {cause}", path.display()))
}

pub(crate) fn read_text(path: &Path) -> Result<String, String> {
    disk::read_text_up_to(path, LARGEST)
}

/// The error has the line and the cause.
pub(crate) fn parse<T: DeserializeOwned>(text: &str, kind: &str, newest: u32) -> Result<T, (usize, String)> {
    match format_of(text, kind)? {
        format if format > newest => {
            Err((1, format!("this {kind} has format {format}, from a newer veil-spec than this one")))
        }
        _ => serde_json::from_str(text).map_err(|cause| unusable(kind, &cause)),
    }
}

pub(crate) fn format_of(text: &str, kind: &str) -> Result<u32, (usize, String)> {
    #[derive(Deserialize)]
    struct Versioned {
        format: std::num::NonZeroU32,
    }
    serde_json::from_str(text).map(|read: Versioned| read.format.get()).map_err(|cause| unusable(kind, &cause))
}

fn unusable(kind: &str, cause: &serde_json::Error) -> (usize, String) {
    (cause.line().max(1), format!("this is not a {kind}, or is damaged: {cause}"))
}

/// Where a spec's recording or snapshot lives below its folder.
pub(crate) fn path_of_spec(folder: &Path, target: &str, group: &str, name: &str) -> PathBuf {
    let [target, group, name] = [target, group, name].map(text::file_name);
    folder.join(target).join(group).join(format!("{name}.json"))
}

pub(crate) fn write(path: &Path, content: &impl Serialize) -> Result<(), String> {
    let written = serde_json::to_string_pretty(content).map_err(std::io::Error::from);
    written.and_then(|json| disk::replace(path, (json + "\n").as_bytes())).map_err(|cause| cannot_write(path, &cause))
}

/// Finds out before any work is done whether [`write()`] could write there.
pub(crate) fn check_writable(path: &Path) -> Result<(), String> {
    disk::check_writable(path).map_err(|cause| cannot_write(path, &cause))
}

fn cannot_write(path: &Path, cause: &std::io::Error) -> String {
    format!("cannot write {}: {cause}", path.display())
}
