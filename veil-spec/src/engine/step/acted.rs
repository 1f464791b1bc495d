//! What doing a step's action gives.

use crate::witness::check::Evidence;
use crate::witness::tap::Unused;

#[derive(Default)]
pub(crate) struct Acted {
    pub(crate) evidence: Evidence,
    /// A turn of the step's script that nobody asked for.
    pub(crate) unused: Option<Unused>,
}
