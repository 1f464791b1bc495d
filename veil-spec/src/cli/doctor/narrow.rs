//! Narrowing a break down to the fixture that causes it, by trying the target without each.

use std::time::{Duration, Instant};

use crate::os::workspace::Fixture;
use crate::target::ConfiguredTarget;

/// After this long, no further folder or file is tried.
const PATIENCE: Duration = Duration::from_secs(120);

/// The paths of the user's fixtures that are to blame; none, if no choice among them makes the target work.
pub(super) async fn culprits(target: &ConfiguredTarget, works: impl AsyncFn(&ConfiguredTarget) -> bool) -> Vec<String> {
    let deadline = Instant::now() + PATIENCE;
    let (mut suspects, mut cleared): (Vec<_>, Vec<_>) =
        target.profile.fixtures.iter().cloned().partition(|fixture| matches!(fixture, Fixture::Copy { .. }));
    let mut blamed = Vec::new();
    loop {
        let works_with = async |chosen: &[Fixture]| {
            let mut target = target.clone();
            target.profile.fixtures = [&cleared, chosen].concat();
            works(&target).await
        };
        let in_time = || (0..suspects.len()).take_while(|_| Instant::now() < deadline);
        let mut guilty = Vec::new();
        for index in in_time() {
            if works_with(&[&suspects[..index], &suspects[index + 1..]].concat()).await {
                guilty.push(index);
            }
        }
        // With two bad ones, leaving out either is no cure, and each breaks the target on its own.
        if guilty.is_empty() && suspects.len() > 1 && works_with(&[]).await {
            for index in in_time() {
                if !works_with(&suspects[index..=index]).await {
                    guilty.push(index);
                }
            }
        }
        if !guilty.is_empty() {
            blamed = guilty.iter().map(|index| path(&suspects[*index]).to_owned()).collect();
        }
        let [only] = guilty[..] else { return blamed };
        let parts = contents(&suspects.remove(only));
        cleared.append(&mut suspects);
        suspects = parts;
    }
}

fn path(fixture: &Fixture) -> &str {
    let (Fixture::Copy { path, .. } | Fixture::Text { path, .. }) = fixture;
    path
}

/// What is in a folder, each as a fixture of its own. A file has nothing.
fn contents(fixture: &Fixture) -> Vec<Fixture> {
    let Fixture::Copy { path, from } = fixture else { return Vec::new() };
    let entries = walkdir::WalkDir::new(from).min_depth(1).max_depth(1).sort_by_file_name().into_iter().flatten();
    let part = |entry: walkdir::DirEntry| Fixture::Copy {
        path: format!("{}/{}", path.trim_end_matches('/'), entry.file_name().to_string_lossy()),
        from: entry.into_path(),
    };
    entries.map(part).collect()
}
