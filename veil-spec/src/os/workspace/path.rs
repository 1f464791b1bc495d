//! Keeping a path inside a folder.

use std::path::{Component, Path, PathBuf};

/// Accepts a path that stays below wherever it starts.
pub(crate) fn relative(path: &str) -> Result<&Path, String> {
    let parsed = Path::new(path);
    let windows_root = path.starts_with('\\') || path.get(1..3).is_some_and(|drive| drive == ":\\" || drive == ":/");
    if path.is_empty() {
        Err("a path is empty".to_owned())
    } else if windows_root || parsed.components().any(|part| matches!(part, Component::RootDir | Component::Prefix(_)))
    {
        Err(format!("the path `{path}` is absolute; write a relative one"))
    } else if path.split(['/', '\\']).any(|part| part == "..") {
        Err(format!("the path `{path}` has `..` in it"))
    } else {
        Ok(parsed)
    }
}

/// Joins a path to a folder, unless the path or a symbolic link on it leads out.
pub(crate) fn inside(folder: &Path, path: &str) -> Result<PathBuf, String> {
    let below = relative(path)?;
    let mut walked = folder.to_owned();
    let stays_inside = |link: &Path| match (link.canonicalize(), folder.canonicalize()) {
        (Ok(real), Ok(folder)) => real.starts_with(folder),
        _ => false,
    };
    for part in below.components().filter(|part| *part != Component::CurDir) {
        walked.push(part);
        if walked.is_symlink() && !stays_inside(&walked) {
            return Err(format!(
                "the path `{path}` goes through a symbolic link that is broken or leads outside {}",
                folder.display()
            ));
        }
    }
    Ok(folder.join(below))
}
