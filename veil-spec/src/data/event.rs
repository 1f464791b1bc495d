//! What the runner tells the reports while it works.

use crate::data::results::SpecResult;

pub(crate) enum RunEvent<'a> {
    Started { id: &'a str },
    Finished(&'a SpecResult),
}
