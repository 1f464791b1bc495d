//! What each step of an attempt did and saw, kept whole for the rules and for `explore`.

use std::sync::Arc;

use super::{Action, StepData};
use crate::base::failure::Outcome;
use crate::base::shared::Shared;
use crate::engine::context::Context;
use crate::engine::stubs::Stubs;
use crate::os::disk;
use crate::witness::check::Evidence;
use crate::witness::rules::Breach;
use crate::witness::tap::TapServer;

/// A larger file is not written into a case.
const LARGEST_FILE: usize = 256 * 1024;

#[derive(Default)]
pub(crate) struct Journal {
    is_kept: bool,
    pub(crate) entries: Vec<Entry>,
    /// These two outlast the attempt here.
    pub(crate) tap: Option<Arc<TapServer>>,
    pub(crate) stubs: Option<Arc<Stubs>>,
    /// Why the last step was given up: whether the agent was silent, and for how many seconds.
    pub(crate) overrun: Option<(bool, u64)>,
    /// `None` until the case has been held to the rules.
    pub(crate) breaches: Option<Vec<Breach>>,
}

pub(crate) struct Entry {
    pub(crate) step: Arc<StepData>,
    /// How many requests the tap had seen when it began.
    pub(crate) first_request: usize,
    /// `None` for a step that never ended.
    pub(crate) seen: Option<Outcome<Evidence>>,
    /// The last that the agent printed.
    pub(crate) output: String,
    /// The files that it wrote, as it left them.
    pub(crate) files: Vec<(String, Vec<u8>)>,
}

impl Journal {
    /// Has every later step of this attempt noted.
    pub(crate) fn keep(context: &Context) -> Shared<Self> {
        let journal = Self::of(context);
        journal.lock().is_kept = true;
        journal
    }

    fn of(context: &Context) -> Shared<Self> {
        Shared::clone(&context.site.state::<Shared<Self>>())
    }

    /// Gives the step's entry, if a journal is kept.
    pub(super) fn begin(context: &Context, step: &Arc<StepData>) -> Option<usize> {
        let journal = Self::of(context);
        let mut journal = Some(journal.lock()).filter(|journal| journal.is_kept)?;
        let first_request = context.tap_if_started().map_or(0, |tap| tap.request_count());
        let entry = Entry { step: step.clone(), first_request, seen: None, output: String::new(), files: Vec::new() };
        journal.entries.push(entry);
        Some(journal.entries.len() - 1)
    }

    pub(super) fn end(context: &Context, entry: usize, seen: &Outcome<Evidence>) {
        let journal = Self::of(context);
        let journal = &mut *journal.lock();
        journal.tap = context.tap_if_started();
        journal.stubs = Some(Stubs::of(&context.site));
        let entry = &mut journal.entries[entry];
        let run = seen.as_ref().ok().and_then(|evidence| evidence.run.as_ref());
        let mut paths: Vec<_> =
            run.iter().flat_map(|run| &run.files_changed).map(|change| change[1..].to_owned()).collect();
        if let Action::Own(own) = &entry.step.action {
            paths.extend(own.written_file());
        }
        let read = |path: String| {
            let bytes = disk::read_bytes(&context.site.files_if_made()?.resolve(&path).ok()?, LARGEST_FILE).ok()?;
            Some((path, bytes))
        };
        entry.files = paths.into_iter().filter_map(read).collect();
        entry.output = run.map(|_| context.site.last_output()).unwrap_or_default();
        // The workspace must be free to go when the attempt ends.
        entry.seen = Some(seen.clone().map(|evidence| Evidence { workspace: None, ..evidence }));
    }
}
