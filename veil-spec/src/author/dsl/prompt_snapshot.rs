//! Prompt snapshots.

use super::Step;
use super::kind::WithRequests;
use crate::witness::check::Check;

impl<K: WithRequests> Step<K> {
    /// All that the model was sent is as in the stored text of this name (level 3).
    ///
    /// The text is in `prompt-snapshots/TARGET/GROUP/SPEC/NAME.txt`, with markers, paths, ids and the clock masked.
    /// A missing one is an error; `--update-prompts` or `VEIL_SPEC_UPDATE_PROMPTS=1` writes it. The check is
    /// skipped in a run that plays no script.
    ///
    /// ```no_run
    /// # use veil_spec::prelude::*;
    /// # async fn spec() -> Outcome {
    /// chat().prompt("Hello").script([say("Hi")]).expect_prompt_snapshot("greeting").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn expect_prompt_snapshot(self, name: impl Into<String>) -> Self {
        self.with(Check::prompt_snapshot(name.into()))
    }
}
