//! `kind = "command"`: any program, with no adapter of its own.

mod events;
mod printed;
mod target;

use self::printed::Reader;
use self::target::AnyCommand;
use super::json_lines::Totals;
use crate::base::placeholders::names_in;
use crate::data::config::TargetConfig;
use crate::target::{Capability, Profile, Program, Target, values};

/// What the program can do follows from the placeholders and the events that its description uses.
pub(super) fn described(program: Program, settings: &TargetConfig) -> impl Target + use<> {
    let templates = program.templates().chain(settings.env.values()).chain(settings.home_files.values());
    let used: Vec<_> = templates.flat_map(|template| names_in(template)).collect();
    let declared = values::OF_JOB.iter().filter(|(name, _)| used.contains(name)).filter_map(|(_, can)| *can);
    let mut profile = Profile::new()
        .can(declared)
        .can(events::capabilities(&settings.events))
        .can(settings.interruptible.then_some(Capability::Cancel))
        // `{session}` looks the same for a new conversation and an old one.
        .cannot((!used.contains(&"resume")).then_some(Capability::KnownSessions));
    profile.has_one_agent = !used.contains(&"agent");
    profile.usual_model.clone_from(&settings.model);
    let reader = Reader { place: settings.reply.clone(), rules: settings.events.clone() };
    profile.replies_with_all_output = reader.place.is_none() && !reader.has_reply_rule();
    AnyCommand {
        takes_prompt: used.contains(&"prompt"),
        takes_session: used.contains(&"session") || used.contains(&"new_session"),
        program,
        profile,
        read: Box::new(move |site, job, output, trace| {
            reader.read(output, &reader.take_files(site)?, trace);
            if reader.rules.iter().filter_map(|rule| rule.usage.as_ref()).any(|usage| usage.session_total) {
                site.state::<Totals>().leave_out_the_past(&job.session, trace);
            }
            Ok(())
        }),
    }
}
