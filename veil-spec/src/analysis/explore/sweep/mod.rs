//! A spec of the user's, with each upset at each of its requests.

mod own_steps;
mod transcript;

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use self::transcript::{Site, Transcript};
use super::plot::{Kind, Origin, Piece, Plot, Upset};
use super::stage::Stage;
use super::upsets;
use crate::data::results::Status;
use crate::run::plan::Entry;
use crate::target::Capability;

pub(super) struct Swept {
    pub(super) plots: Vec<Plot>,
    pub(super) duration: Duration,
    pub(super) left_out: Vec<String>,
}

pub(super) enum Refusal {
    /// It cannot be swept.
    Unfit(String),
    /// It does not pass.
    Broken(String),
}

/// Runs the spec, and then what it did as a case, twice. What the calls gave both times is what they must give.
pub(super) async fn prepare(stage: &Stage, entry: &Entry) -> Result<Swept, Refusal> {
    if let Some(why) = &entry.skip {
        return Err(Refusal::Unfit(format!("it is skipped: {why}")));
    }
    let original = stage.play(entry).await;
    match original.attempt.status {
        Status::Passed => {}
        Status::Skipped => return Err(Refusal::Unfit(format!("it is skipped: {}", original.problem()))),
        _ if entry.known_failure.is_some() || entry.spec.non_blocking => {
            return Err(Refusal::Unfit("it fails undisturbed".to_owned()));
        }
        _ => return Err(Refusal::Broken(original.problem())),
    }
    let mut transcript = Transcript::of(&original.journal.lock()).map_err(Refusal::Unfit)?;
    let origin = |excused| Some(Arc::new(Origin { id: entry.spec.id(), excused, redactor: original.redactor.clone() }));
    let unwritable = |cause| Refusal::Unfit(format!("it cannot be written as a case: {cause}"));
    let plot = |transcript: &Transcript| Plot { pieces: transcript.pieces.clone(), origin: origin(Vec::new()) };
    let second = stage.play_plot(&plot(&transcript), false).await.map_err(unwritable)?;
    let again = Transcript::of(&second.journal.lock()).map_err(Refusal::Unfit)?;
    if !transcript.keep_what_agrees_with(&again) {
        return Err(Refusal::Unfit(
            "as a case it goes another way, so it depends on more than its prompts, files and scripts".to_owned(),
        ));
    }
    let calm = stage.try_out(&plot(&transcript), false).await;
    let defects = || calm.breaches.iter().filter(|breach| breach.rule.is_defect());
    let mut left_out: Vec<_> =
        defects().map(|it| format!("the rule {}, since even undisturbed {}", it.rule, it.how)).collect();
    let base = Plot { origin: origin(calm.breaches.iter().map(|breach| breach.rule).collect()), ..plot(&transcript) };
    let profile = &entry.target.profile;
    let resumes = profile.has(Capability::Resume) && transcript.is_one_chat;
    let (can_interrupt, can_kill) = (resumes && profile.has(Capability::Cancel), resumes && profile.is_started_by_us());
    if !can_interrupt || !can_kill {
        let what = if can_kill { "interrupts" } else { "interrupts and kills" };
        left_out.push(format!("{what}, which need one conversation that the target can stop and resume"));
    }
    let mut plots = Vec::new();
    for (number, site) in transcript.sites.iter().enumerate() {
        let is_own = site.within.is_none();
        let target =
            upsets::Target { can_interrupt: can_interrupt && is_own, can_kill: can_kill && is_own, ..site.target };
        for mut piece in upsets::all(target).into_iter().chain(failing_tools(site)) {
            piece.when = format!("{} (at the spec's request {})", piece.when, number + 1);
            if let Kind::Upset { within, .. } = &mut piece.kind {
                within.clone_from(&site.within);
            }
            let mut pieces = base.pieces.clone();
            let goes_on = resumes && transcript.last_chat.is_some() && piece.leaves_a_mark();
            pieces.insert(site.piece, piece);
            pieces.extend(transcript.last_chat.clone().filter(|_| goes_on).map(|keys| Piece::own(keys, Kind::Prompt)));
            plots.push(base.with_pieces(pieces));
        }
    }
    Ok(Swept { plots, duration: Duration::from_millis(second.attempt.duration_ms), left_out })
}

/// Each stub and each supplied tool that the turn's calls reach.
fn failing_tools(site: &Site) -> Vec<Piece> {
    let mut all = Vec::new();
    for (tool, position) in &site.supplied {
        let answer = json!({ "fails": "The warehouse is closed today." });
        let upset = Upset::Failing {
            list: format!("/supply/{tool}/answers"),
            position: *position,
            answer,
            lasts: true,
            must_be_told: true,
        };
        all.push(upsets::piece("tool-fails", format!("the tool {tool} fails"), upset));
    }
    for stub in &site.stubs {
        // Of several, one may be a note that the call can do without.
        let is_the_point = stub.is_a_change && site.stubs.iter().filter(|it| it.is_a_change).count() == 1;
        let failures = [
            ("500", "answers 500", json!({ "status": 500 })),
            ("404", "answers 404", json!({ "status": 404 })),
            ("reset", "resets the connection", json!({ "fault": "connection_reset" })),
        ];
        for ((name, what, failure), (lasts, how_long)) in
            failures.iter().flat_map(|it| [(it, (false, "once")), (it, (true, "for good"))])
        {
            let mut answer: Value = failure.clone();
            ["method", "path"]
                .iter()
                .for_each(|key| stub.answer.get(key).into_iter().for_each(|it| answer[key] = it.clone()));
            let list = format!("/stubs/{}", stub.variable);
            let upset =
                Upset::Failing { list, position: stub.position, answer, lasts, must_be_told: lasts && is_the_point };
            let name = format!("stub-fails/{name}/{}", if lasts { "lasting" } else { "once" });
            all.push(upsets::piece(&name, format!("{} {what} {how_long}", stub.variable), upset));
        }
    }
    all
}
