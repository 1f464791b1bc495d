//! One deliberate change to what a spec runs against.

use crate::os::workspace::Fixture;
use crate::target::ConfiguredTarget;

#[derive(Clone, Debug)]
pub(crate) enum Variation {
    /// One of the target's own bugs is switched on.
    Fault(String),
    /// A file of the workspace has other content.
    File { path: String, content: String },
}

impl Variation {
    pub(super) fn apply(&self, target: &ConfiguredTarget) -> ConfiguredTarget {
        let mut target = target.clone();
        match self {
            Self::Fault(name) => target.fault = Some(name.clone()),
            Self::File { path, content } => {
                target.profile.fixtures.push(Fixture::Text { path: path.clone(), content: content.clone().into() });
            }
        }
        target
    }
}
