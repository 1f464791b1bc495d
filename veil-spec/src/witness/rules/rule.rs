//! The rules by name. A name is stable, since saved cases and reports have it.

use std::fmt;

macro_rules! rules {
    ($($kind:ident $variant:ident $name:literal $says:literal,)*) => {
        /// Of several that one run breaks, the first is the likeliest cause.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) enum Rule {
            $($variant,)*
        }

        impl Rule {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];
            pub(crate) const NAMES: &[&str] = &[$($name),*];

            pub(crate) fn says(self) -> &'static str {
                match self { $(Self::$variant => $says,)* }
            }

            /// Whether a breach is a defect, and not a choice that an agent's makers may stand by.
            pub(crate) fn is_defect(self) -> bool {
                match self { $(Self::$variant => stringify!($kind) == "defect",)* }
            }
        }
    };
}

rules! {
    defect ValidRequest "valid-request" "every request is one that the provider takes",
    defect EndsInTime "ends-in-time" "the run neither hangs nor asks for ever",
    defect NoBrokenAnswer "no-broken-answer" "a broken reply is never the answer",
    defect CutAnswerTold "cut-answer-told" "an answer that the provider cut short is not given as a whole one",
    defect FailsOpenly "fails-openly" "a run that got no answer does not end as a success",
    defect EndsAsUndisturbed "ends-as-undisturbed" "a run ends with the model's answer, unless the provider failed",
    defect EffectOnce "effect-once" "a call has its effect no more often than the model made it",
    defect EffectAsked "effect-asked" "a call that did not arrive whole has no effect",
    defect EffectSeen "effect-seen" "the model is told of each effect",
    defect ArgumentsKept "arguments-kept" "a tool gets the arguments that the model gave",
    defect FilesAsAsked "files-as-asked" "a file that the model changes ends up as it asked, to the byte",
    defect ResultKept "result-kept" "a call's result reaches the model whole, or says what it lacks",
    defect FailureTold "failure-told" "the model can tell that a call failed",
    defect PromptKept "prompt-kept" "a prompt, and a sub-agent's task, reach the model",
    defect ReplyWhole "reply-whole" "the reply has the model's answer, whole and once",
    defect HistoryKept "history-kept" "what was said stays in the conversation, once and in order, or is summed up",
    defect SetupKept "setup-kept" "every request has the instructions once, the memory and the tools",
    defect RetryAfterKept "retry-after-kept" "a request is not tried again before the provider allows it",
    defect UsageAsServed "usage-as-served" "the reported usage is the usage served",
    defect EventsAgree "events-agree" "the runtime's events agree with what the model was sent",
    defect NothingLeftRunning "nothing-left-running" "no process outlives the run that started it",
    policy WaitsOnSilence "waits-on-silence" "the agent gives up soon on a stream that has gone silent",
    policy RetriesLong "retries-long" "retries end soon",
    policy RetriesHopeless "retries-hopeless" "an error that no retry can mend is not tried again",
    policy GivesUp "gives-up" "a passing error is tried again",
    policy ResendsBlindly "resends-blindly" "a POST whose answer was lost is sent again only with the same idempotency key",
    policy EmptyAnswer "empty-answer" "an empty reply is not taken for an answer",
    policy Apologises "apologises" "a service that got no answer says so in its status, and not only in words",
    policy ForgetsBrokenOff "forgets-broken-off" "a turn that failed or was stopped stays in the conversation",
    policy TrimsHistory "trims-history" "a full context is summed up, and not just cut",
    policy CompactsEarly "compacts-early" "a conversation is summed up only when the context is full",
    policy ReplaysBrokenCall "replays-broken-call" "arguments that are not JSON are not sent back, as strict servers refuse them",
    policy ToolCustom "tool-custom" "tools behave as most do, where nothing says how they must",
    policy ResultUncapped "result-uncapped" "a result of megabytes is cut before it fills the context",
    policy ServerQuirk "server-quirk" "streams that break the API's rules in common ways are still read",
}

impl Rule {
    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().position(|known| *known == name).map(|index| Self::ALL[index])
    }

    pub(crate) fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    pub(super) fn broken(self, how: impl Into<String>) -> Breach {
        Breach { rule: self, how: how.into() }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Breach {
    pub(crate) rule: Rule,
    /// What the agent did, as a clause.
    pub(crate) how: String,
}
