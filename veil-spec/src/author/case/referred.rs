//! Finding a file that a case refers to, such as an input or a schema.

use std::path::{Path, PathBuf};

use crate::data::config;
use crate::os::workspace;

/// A folder with one of these in it is a project's root.
const ROOT_MARKS: [&str; 3] = [config::FILE_NAME, "agentboot.config.json", ".git"];

/// Looks in the case file's folder, then in the root of its project, then in the working directory.
pub(super) fn locate(case_folder: &Path, path: &str) -> Result<PathBuf, String> {
    let beside = workspace::inside(case_folder, path)?;
    if beside.exists() {
        return Ok(beside);
    }
    let absolute = case_folder.canonicalize().unwrap_or_default();
    let root = absolute.ancestors().find(|folder| ROOT_MARKS.iter().any(|mark| folder.join(mark).exists()));
    for folder in root.into_iter().chain([Path::new(".")]) {
        let found = workspace::inside(folder, path)?;
        if !found.exists() {
            continue;
        }
        let name = found.file_name().unwrap_or_default().to_string_lossy();
        if name == ".env" || name.starts_with(".env.") {
            return Err(format!("`{path}` may hold the project's keys, so a case cannot read it"));
        }
        return Ok(found);
    }
    Err(format!("there is no `{path}` in {}, nor in the project's root", case_folder.display()))
}
