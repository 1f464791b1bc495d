//! The start that every command which runs specs shares.

use tokio::runtime::Handle;

use crate::report::console;
use crate::run::draft::Draft;
use crate::run::prepare::Prepared;
use crate::run::runner::Stopper;

/// Prepares the run, and says what was found out on the way.
pub(super) async fn prepare(draft: &Draft<'_>, runtime: Handle, stopper: Stopper) -> Result<Prepared, String> {
    let prepared = Prepared::new(draft, runtime, stopper).await?;
    prepared.info.warnings.iter().for_each(|warning| console::print(&format!("{}\n", console::warning(warning))));
    if let Some(calibration) = &prepared.calibration {
        console::print(&format!("the judge is calibrated: {calibration}\n"));
    }
    Ok(prepared)
}
