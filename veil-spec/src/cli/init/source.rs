//! Where a starter gets veil-spec from.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::os::disk;

#[derive(Args)]
#[command(
    next_help_heading = "Where the starter gets veil-spec (by default, the source that this binary was built from)"
)]
pub(super) struct SourceArgs {
    /// From this git repository
    #[arg(long, value_name = "URL", conflicts_with_all = ["path", "crate_version"])]
    git: Option<String>,
    /// With --git: this commit or tag
    #[arg(long, value_name = "REV", requires = "git")]
    rev: Option<String>,
    /// From this checkout
    #[arg(long, value_name = "FOLDER", conflicts_with = "crate_version")]
    path: Option<PathBuf>,
    /// From Cargo's registry, at this version
    #[arg(long, value_name = "VERSION")]
    crate_version: Option<String>,
}

pub(super) enum Dependency {
    Git {
        url: String,
        rev: Option<String>,
    },
    /// The crate's own folder, in full.
    Path(PathBuf),
    Registry(String),
}

impl SourceArgs {
    /// `None` when no flag names a source and this binary's own is gone.
    pub(super) fn choose(&self) -> Result<Option<Dependency>, String> {
        for (flag, value) in [("--git", &self.git), ("--rev", &self.rev), ("--crate-version", &self.crate_version)] {
            value.as_deref().map_or(Ok(()), |value| check_plain(flag, value))?;
        }
        let source = match (&self.git, &self.path, &self.crate_version) {
            (Some(url), ..) => Dependency::Git { url: check_url(url)?.to_owned(), rev: self.rev.clone() },
            (_, Some(path), _) => Dependency::Path(
                find_crate(path).ok_or_else(|| format!("--path {} is no checkout of veil-spec", path.display()))?,
            ),
            (.., Some(version))
                if version.trim_start_matches(['=', '^', '~']).starts_with(|c: char| c.is_ascii_digit()) =>
            {
                Dependency::Registry(version.clone())
            }
            (.., Some(_)) => {
                return Err(format!("--crate-version takes a version, such as {}", env!("CARGO_PKG_VERSION")));
            }
            _ => return Ok(built_from()),
        };
        Ok(Some(source))
    }
}

fn built_from() -> Option<Dependency> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    // Cargo unpacks what it downloads in `registry/src/INDEX/CRATE`.
    if folder.ancestors().nth(2).is_some_and(|above| above.ends_with("registry/src")) {
        return Some(Dependency::Registry(env!("CARGO_PKG_VERSION").to_owned()));
    }
    find_crate(folder).map(Dependency::Path)
}

/// Takes the crate's folder or that of its workspace.
fn find_crate(folder: &Path) -> Option<PathBuf> {
    let is_ours = |folder: &PathBuf| {
        let manifest =
            disk::read_text(&folder.join("Cargo.toml")).ok().and_then(|text| text.parse::<toml::Table>().ok());
        manifest.as_ref().and_then(|manifest| manifest.get("package")?.get("name")?.as_str()) == Some("veil-spec")
    };
    [folder.to_owned(), folder.join("veil-spec")].into_iter().find(is_ours)?.canonicalize().ok()
}

fn check_url(url: &str) -> Result<&str, &'static str> {
    let parsed = reqwest::Url::parse(url).map_err(|_| "--git takes a whole URL, such as https://… or ssh://git@…")?;
    let has_login = parsed.password().is_some() || (!parsed.username().is_empty() && parsed.scheme() != "ssh");
    if has_login || parsed.query().is_some() {
        return Err("--git cannot have a login or a query in it, as the URL is written to files that you commit");
    }
    Ok(url)
}

/// GitHub evaluates `${{ }}` even inside quotes.
pub(super) fn check_plain(what: &str, value: &str) -> Result<(), String> {
    if value.is_empty() || value.contains("${{") || value.contains(char::is_control) {
        return Err(format!("{what} cannot be empty, or have a control character or `${{{{` in it"));
    }
    Ok(())
}
