//! The folder that one spec's agent works in.

mod listing;
mod path;

use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;

pub(crate) use self::listing::Listing;
pub(crate) use self::path::{inside, relative};
use crate::base::failure::{Doing, Failure, Outcome};
use crate::base::limits;
use crate::os::disk;

/// Something that every workspace of a target starts with.
#[derive(Clone, Debug)]
pub(crate) enum Fixture {
    Text { path: String, content: std::borrow::Cow<'static, str> },
    Copy { path: String, from: PathBuf },
}

/// A fresh folder, with a throwaway home beside it. Both go when this is dropped.
#[derive(Debug)]
pub(crate) struct Workspace {
    scratch: PathBuf,
    root: PathBuf,
}

impl Workspace {
    /// `tag` starts the folder's name, so that whoever cleans up after a killed run can find it.
    pub(crate) fn create(tag: &str, fixtures: &[Fixture]) -> Outcome<Self> {
        let parent = std::env::temp_dir();
        let doing = format!("make a workspace in {}", parent.display());
        let scratch = tempfile::Builder::new()
            .prefix(&format!("{tag}-"))
            .tempdir_in(parent.canonicalize().doing(&doing)?)
            .doing(&doing)?
            .keep();
        let workspace = Self { root: scratch.join("workspace"), scratch };
        for folder in [&workspace.root, &workspace.home(), &workspace.temp()] {
            fs::create_dir(folder).doing(&doing)?;
        }
        for fixture in fixtures {
            match fixture {
                Fixture::Text { path, content } => {
                    write(&workspace.root.join(relative(path).map_err(Failure::error)?), content.as_bytes())
                        .doing(format_args!("write {path}"))?
                }
                Fixture::Copy { path, from } => workspace.copy_in(path, from)?,
            }
        }
        Ok(workspace)
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    /// The folder that holds the workspace, the home and the temporary files.
    pub(crate) fn scratch(&self) -> &Path {
        &self.scratch
    }

    pub(crate) fn home(&self) -> PathBuf {
        self.scratch().join("home")
    }

    pub(crate) fn temp(&self) -> PathBuf {
        self.scratch().join("tmp")
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) -> Outcome {
        write(&self.resolve(path)?, content.as_ref()).doing(format_args!("write {path}"))
    }

    pub(crate) fn make_executable(&self, path: &str) -> Outcome {
        let _file = self.resolve(path)?;
        #[cfg(unix)]
        fs::set_permissions(_file, std::os::unix::fs::PermissionsExt::from_mode(0o755))
            .doing(format_args!("make {path} executable"))?;
        Ok(())
    }

    /// `target` is a path from the link's own folder.
    pub(crate) fn link(&self, path: &str, target: &str) -> Outcome {
        let file = self.resolve(path)?;
        relative(target).map_err(Failure::error)?;
        #[cfg(unix)]
        return file
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| std::os::unix::fs::symlink(target, &file))
            .doing(format_args!("make the link {path}"));
        #[cfg(not(unix))]
        Err(Failure::skipped(format!("this system cannot make the link {}", file.display())))
    }

    /// Writes a new file in the place of an old one. Writing over it would make ext4 flush it to disk.
    pub(crate) fn renew(&self, path: &str, content: impl AsRef<[u8]>) -> Outcome {
        let file = self.resolve(path)?;
        let _ = fs::remove_file(&file);
        write(&file, content.as_ref()).doing(format_args!("write {path}"))
    }

    /// Writes a file in the home, or with `None` sees that it is not there.
    pub(crate) fn set_home_file(&self, path: &str, content: Option<&str>) -> Outcome {
        let file = inside(&self.home(), path).map_err(Failure::error)?;
        let _ = fs::remove_file(&file);
        content.map_or(Ok(()), |content| write(&file, content.as_bytes())).doing(format_args!("write ~/{path}"))
    }

    /// A file's text, or `None` when there is no such file.
    pub(crate) fn read(&self, path: &str) -> Outcome<Option<String>> {
        read(&self.resolve(path)?, path)
    }

    /// Reads a file in the home, and removes it.
    pub(crate) fn take_home_file(&self, path: &str) -> Outcome<Option<String>> {
        let text = read(&inside(&self.home(), path).map_err(Failure::error)?, path)?;
        self.set_home_file(path, None).map(|()| text)
    }

    pub(crate) fn exists(&self, path: &str) -> Outcome<bool> {
        Ok(self.resolve(path)?.symlink_metadata().is_ok())
    }

    pub(crate) fn resolve(&self, path: &str) -> Outcome<PathBuf> {
        inside(&self.root, path).map_err(Failure::error)
    }

    fn copy_in(&self, path: &str, from: &Path) -> Outcome {
        let doing = || format!("copy the fixture {}", from.display());
        let top = from.canonicalize().doing(doing())?;
        for entry in WalkDir::new(&top).follow_links(true) {
            let entry = entry.doing(doing())?;
            if entry.path_is_symlink() && !entry.path().canonicalize().doing(doing())?.starts_with(&top) {
                return Err(Failure::error(format!("cannot {}: {} links outside it", doing(), entry.path().display())));
            }
            let below = entry.path().strip_prefix(&top).unwrap_or(Path::new(""));
            let to: PathBuf = self.resolve(path)?.components().chain(below.components()).collect();
            if entry.file_type().is_dir() {
                fs::create_dir_all(&to).doing(doing())?;
            } else if entry.file_type().is_file() {
                to.parent()
                    .map_or(Ok(()), fs::create_dir_all)
                    .and_then(|()| fs::copy(entry.path(), &to))
                    .doing(doing())?;
            }
        }
        Ok(())
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        disk::remove_tree(&self.scratch);
    }
}

fn read(file: &Path, shown: &str) -> Outcome<Option<String>> {
    match disk::read_bytes(file, limits::FILE) {
        Ok(bytes) => Ok(Some(String::from_utf8_lossy(&bytes).into_owned())),
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(error).doing(format_args!("read {shown}")),
    }
}

fn write(path: &Path, content: &[u8]) -> io::Result<()> {
    match fs::write(path, content) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(path, content)
        }
        written => written,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_path_leads_out() {
        let workspace = Workspace::create("test", &[]).unwrap();
        #[cfg(unix)]
        for (link, to) in [("link", workspace.home()), ("dangling", workspace.home().join("new"))] {
            std::os::unix::fs::symlink(to, workspace.root().join(link)).unwrap();
            for path in ["@", "@/", "@/.", "./@/file", "@//new/file"] {
                assert!(workspace.resolve(&path.replace('@', link)).is_err(), "{path}");
            }
        }
        for path in ["/etc/passwd", "../home/x", "a/../../x", r"C:\x", ""] {
            assert!(workspace.write(path, "x").is_err(), "{path}");
        }
        assert_eq!(fs::read_dir(workspace.home()).unwrap().count(), 0);
    }
}
