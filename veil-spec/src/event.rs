//! What the runner tells the reports while it works.

use crate::outcome::SpecResult;

pub(crate) enum RunEvent<'a> {
    Started { id: &'a str },
    Finished(&'a SpecResult),
}
