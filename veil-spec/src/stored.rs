//! JSON files that we write and later read, each of which states its `format`.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::disk;

/// A report of a large run is far above the limit for a file that a person writes.
const LARGEST: usize = 1024 * 1024 * 1024;

/// `kind` is what the file should be, such as "snapshot".
pub(crate) fn read<T: DeserializeOwned>(path: &Path, kind: &str, newest: u32) -> Result<T, String> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let bytes = disk::read_bytes(path, LARGEST).map_err(|cause| format!("{}: {cause}", path.display()))?;
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let unusable =
        |cause: serde_json::Error| format!("{}:{}: this is not a {kind}: {cause}", path.display(), cause.line());
    match serde_json::from_slice::<Versioned>(bytes).map_err(unusable)?.format {
        format if format > newest => {
            Err(format!("{}: this {kind} has format {format}, from a newer veil-spec than this one", path.display()))
        }
        _ => serde_json::from_slice(bytes).map_err(unusable),
    }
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
