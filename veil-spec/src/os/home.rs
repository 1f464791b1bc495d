//! The variables that lead a program to a throwaway home, and not to the user's.

use std::path::{Component, Path, PathBuf};

pub(crate) fn variables(home: &Path, temp: &Path, is_windows: bool) -> Vec<(&'static str, PathBuf)> {
    let mut all = vec![("HOME", home.to_owned()), ("TMPDIR", temp.to_owned())];
    if is_windows {
        // Where one of these is unset, a program asks the system, which names the real home.
        let (drive, rest): (Vec<_>, Vec<_>) = home.components().partition(|part| matches!(part, Component::Prefix(_)));
        all.extend([
            ("USERPROFILE", home.to_owned()),
            ("HOMEDRIVE", drive.iter().collect()),
            ("HOMEPATH", rest.iter().collect()),
            ("APPDATA", home.join("AppData").join("Roaming")),
            ("LOCALAPPDATA", home.join("AppData").join("Local")),
            ("TEMP", temp.to_owned()),
            ("TMP", temp.to_owned()),
        ]);
    }
    all
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn on_windows_each_name_for_the_home_leads_into_the_throwaway_one() {
        let all = variables("/spec/home".as_ref(), "/spec/tmp".as_ref(), true);
        for name in ["HOME", "USERPROFILE", "HOMEPATH", "APPDATA", "LOCALAPPDATA"] {
            assert!(all.iter().any(|(own, path)| *own == name && path.starts_with("/spec/home")), "{name}");
        }
    }
}
