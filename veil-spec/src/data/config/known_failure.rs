//! An entry of `[known_failures]`.

use std::num::NonZeroUsize;

use serde::Deserialize;

/// Written as the reason alone, or as a table.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Written")]
pub(crate) struct KnownFailure {
    pub(crate) reason: String,
    /// A failure anywhere else is a new one.
    pub(crate) step: Option<FailingStep>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
pub(crate) enum FailingStep {
    /// Its position in the spec, from 1.
    Number(NonZeroUsize),
    /// Part of its name, or of its failing check's.
    Name(String),
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "a known failure is a reason, or a table of `reason` and `step`")]
enum Written {
    Reason(String),
    Table { reason: String, step: Option<FailingStep> },
}

impl From<Written> for KnownFailure {
    fn from(written: Written) -> Self {
        match written {
            Written::Reason(reason) => Self { reason, step: None },
            Written::Table { reason, step } => Self { reason, step },
        }
    }
}
