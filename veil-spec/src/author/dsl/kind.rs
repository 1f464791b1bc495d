//! The kinds of [`Step`](super::Step). They keep `file(..).expect_tool(..)` from compiling.

use serde_json::Value;

use super::{Run, ServerInfo};
use crate::data::model::ModelRequest;
use crate::data::response::Response;
use crate::engine::step::{Action, Page};
use crate::os::process::Output;
use crate::witness::check::Evidence;

pub(crate) use self::sealed::Seen;

mod sealed {
    /// Nobody outside can name this, so nobody outside can implement `Kind`.
    pub struct Seen(pub(crate) super::Evidence, pub(crate) super::Action);
}

/// A kind of step.
pub trait Kind: 'static {
    /// What awaiting such a step gives.
    type Output;

    #[doc(hidden)]
    fn output(seen: Seen) -> Self::Output;
}

/// A kind of step that can be repeated with [`eventually`](super::eventually).
pub trait Observation: Kind {}

/// A kind of step that gives an agent a prompt.
pub trait Prompted: WithRun {}

/// A kind of step that sees an agent's run.
pub trait WithRun: WithRequests + WithResponse {}

/// A kind of step that sees what the model was sent.
pub trait WithRequests: Kind {}

/// A kind of step that sees an HTTP response.
pub trait WithResponse: Kind {}

macro_rules! kinds {
    ($($(#[$doc:meta])* $name:ident: [$($family:ident),*] -> $output:ty = $extract:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        pub enum $name {}

        impl Kind for $name {
            type Output = $output;

            fn output(seen: Seen) -> $output {
                let extract: fn(Evidence, Action) -> $output = $extract;
                extract(seen.0, seen.1)
            }
        }

        $(impl $family for $name {})*
    )*};
}

kinds! {
    /// From [`chat`](super::chat).
    Chat: [Prompted, WithRun, WithRequests, WithResponse] -> Run = |evidence, _| Run::new(evidence);
    /// From [`task`](super::task).
    Task: [Prompted, WithRun, WithRequests, WithResponse] -> Run = |evidence, _| Run::new(evidence);
    /// From [`Conversation::wait`](super::Conversation::wait).
    Wait: [WithRun, WithRequests, WithResponse] -> Run = |evidence, _| Run::new(evidence);
    /// From [`follow_task`](crate::prelude::follow_task).
    Follow: [Observation, WithRun, WithRequests, WithResponse] -> Run = |evidence, _| Run::new(evidence);
    /// From [`get`](super::get), [`post`](super::post) and the like.
    Http: [Observation, WithRequests, WithResponse] -> Response = |evidence, _| evidence.response.unwrap_or_default();
    /// From [`cli`](super::cli).
    Cli: [Observation, WithRequests] -> Output = |evidence, _| evidence.output.unwrap_or_default();
    /// From [`file`](super::file()) and [`memory`](super::memory()).
    Text: [Observation] -> String = |evidence, _| evidence.value.as_ref().and_then(Value::as_str).unwrap_or_default().to_owned();
    /// From [`model_requests`](super::model_requests).
    Requests: [Observation, WithRequests] -> Vec<ModelRequest> =
        |evidence, _| evidence.exchanges.into_iter().flatten().map(|exchange| exchange.request).collect();
    /// From [`server`](super::server()).
    Server: [Observation] -> ServerInfo = |evidence, _| ServerInfo::new(&evidence.value.unwrap_or_default());
    /// From [`serve_page`](super::serve_page).
    Served: [] -> Page = |_, action| if let Action::ServePage(page) = action { page } else { Page::default() };
    /// From [`stub`](super::stub()).
    Stub: [] -> () = |_, _| ();
    /// From [`stub_requests`](super::stub_requests).
    StubRequests: [Observation] -> Vec<Value> =
        |evidence, _| evidence.value.as_ref().and_then(Value::as_array).cloned().unwrap_or_default();
    /// A step that gives nothing back, such as [`write_file`](super::write_file).
    Plain: [] -> () = |_, _| ();
}
