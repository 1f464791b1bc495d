//! What a spec decides by itself: that it is skipped, or how deep its own evidence is.

use super::Step;
use super::kind::Plain;
use crate::base::failure::{Failure, Outcome};
use crate::engine::step::Action;
use crate::witness::check::{Check, proves_nothing};

/// With `?`, ends the spec as skipped. A step that has already failed still fails it.
///
/// ```no_run
/// # use veil_spec::prelude::*;
/// # async fn spec() -> Outcome {
/// if !std::path::Path::new("orders.db").exists() {
///     skip("there is no database")?;
/// }
/// # Ok(()) }
/// ```
pub fn skip(reason: impl Into<String>) -> Outcome {
    Err(Failure::skipped(reason))
}

impl Step<Plain> {
    /// Says how deep the evidence behind a [`verify`](super::verify) is, from 1 to 4.
    ///
    /// ```no_run
    /// # use veil_spec::prelude::*;
    /// # async fn spec(rows: usize) -> Outcome {
    /// verify("the refunds in the database", rows, 1).level(4).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn level(mut self, level: u8) -> Self {
        let flaw = match (&self.step.action, self.step.checks.first_mut()) {
            (Action::Value { .. }, Some(check)) if (1..=4).contains(&level) => {
                check.level = level;
                return self;
            }
            (Action::Value { .. }, _) => "a `verify` has a level from 1 to 4",
            _ => "only a `verify` takes a level",
        };
        self.with(Check::new(format!("its level is {level}"), 1, move |_| Err(proves_nothing(flaw))))
    }
}
