//! A live conversation on a target that takes one prompt at a time.

use super::{Capability, Job, Session, Site, Steer, Steering, Target};
use crate::base::failure::{Failure, Outcome};
use crate::base::shared::Signal;

pub(super) async fn converse(
    target: &(impl Target + ?Sized),
    site: &Site,
    first: &Job,
    steering: &mut Steering,
) -> Outcome {
    let mut job = first.clone();
    let mut settings = first.clone();
    loop {
        let cancel = Signal::default();
        job.cancel = site.profile().has(Capability::Cancel).then(|| cancel.clone());
        let mut next_prompt = None;
        let trace = {
            let mut turn = std::pin::pin!(target.run(site, &job));
            loop {
                tokio::select! {
                    // A turn that fails at once must do so before the spec is told to go on.
                    biased;
                    trace = &mut turn => break trace?,
                    steer = steering.next() => match steer {
                        None => return Ok(()),
                        Some(Steer::Change(changed)) => settings = *changed,
                        Some(Steer::Interrupt) => cancel.raise(),
                        Some(Steer::InterruptWith(prompt)) => {
                            next_prompt = Some(prompt);
                            cancel.raise();
                        }
                        Some(other) => return Err(unimplemented(&other)),
                    },
                }
            }
        };
        let earlier_id = if let Session::Resume(id) = &job.session { Some(id.clone()) } else { None };
        let session_id = trace.session_id.clone().or(earlier_id);
        steering.turn_ended(trace);
        let prompt = loop {
            if let Some(prompt) = next_prompt.take() {
                break prompt;
            }
            steering.rests();
            match steering.next().await {
                None => return Ok(()),
                Some(Steer::Change(changed)) => settings = *changed,
                Some(Steer::Interrupt) => {}
                Some(Steer::Send(prompt) | Steer::InterruptWith(prompt)) => break prompt,
                Some(other) => return Err(unimplemented(&other)),
            }
        };
        job = settings.continued(site, session_id, prompt)?;
    }
}

fn unimplemented(steer: &Steer) -> Failure {
    Failure::error(format!("the target declares what {steer:?} needs, and does not implement `converse`"))
}
