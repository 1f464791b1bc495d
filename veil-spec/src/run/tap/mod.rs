//! The tap in an ordinary test.

mod start;

use std::sync::Arc;

pub use self::start::TapStart;
use crate::author::dsl::Step;
use crate::author::dsl::kind::Requests;
use crate::base::failure::{Failure, Outcome};
use crate::data::matcher::Matcher;
use crate::data::script::{Asker, Turn};
use crate::engine::context::Context;
use crate::engine::step::{Action, Agent};
use crate::target::ModelAccess;
use crate::witness::check::{Evidence, ToolMatch, standing};
use crate::witness::tap::TapServer;

/// A scripted model for any test, with the checks of a spec.
///
/// When it is dropped, it fails the test if a turn was never used, a request had no turn or broke its API's
/// rules, a tool's result was lost, or a check was built and never awaited.
///
/// ```
/// use veil_spec::prelude::*;
///
/// # async fn my_agent(url: &str, prompt: &str) -> Outcome {
/// #     let body = json!({ "model": "m", "messages": [{ "role": "user", "content": prompt }] });
/// #     reqwest::Client::builder().no_proxy().build()?.post(format!("{url}/chat/completions")).json(&body).send().await?;
/// #     Ok(())
/// # }
/// # tokio::runtime::Runtime::new().unwrap().block_on(async {
/// let tap = veil_spec::Tap::start([say("It has shipped.")]).await?;
/// my_agent(tap.openai_url(), "Where is order A1?").await?;
/// tap.expect_model_saw(contains("A1")).expect_requests(1).await?;
/// # Outcome::Ok(()) }).unwrap();
/// ```
pub struct Tap {
    context: Arc<Context>,
    server: Arc<TapServer>,
    is_finished: bool,
}

/// The commonest checks, each as a shorthand for `requests().expect_…(..)`.
macro_rules! shorthands {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[doc = concat!("[`Step::", stringify!($name), "`] on all [`requests`](Self::requests) so far.")]
        #[track_caller]
        pub fn $name(&self, $($argument: $type),*) -> Step<Requests> {
            self.requests().$name($($argument),*)
        }
    )*};
}

impl Tap {
    /// Starts a tap on a loopback port, whose model takes these turns.
    #[track_caller]
    pub fn start(turns: impl IntoIterator<Item = Turn>) -> TapStart {
        TapStart::new(turns)
    }

    /// The base URL for an OpenAI client, which ends in `/v1`.
    pub fn openai_url(&self) -> &str {
        &self.access().openai_url
    }

    /// The base URL for an Anthropic client.
    pub fn anthropic_url(&self) -> &str {
        &self.access().anthropic_url
    }

    /// The base URL for a Gemini client.
    pub fn gemini_url(&self) -> &str {
        &self.access().gemini_url
    }

    /// A dummy key.
    pub fn api_key(&self) -> &str {
        &self.access().api_key
    }

    /// The environment variables by which the providers' own clients find the tap, for a child process.
    pub fn variables(&self) -> Vec<(&'static str, &str)> {
        self.access().variables()
    }

    /// Every request so far. It takes any check on requests or on tool calls.
    #[track_caller]
    pub fn requests(&self) -> Step<Requests> {
        Step::in_context(Action::ModelRequests(None), Some(self.context.clone()))
    }

    /// The requests so far that fit this description.
    #[track_caller]
    pub fn requests_of(&self, asker: Asker) -> Step<Requests> {
        Step::in_context(Action::ModelRequests(Some(Agent::Described(asker))), Some(self.context.clone()))
    }

    shorthands! {
        expect_model_saw(wanted: impl Into<Matcher>);
        expect_system_prompt(wanted: impl Into<Matcher>);
        expect_prompt_sent(wanted: impl Into<Matcher>);
        expect_history(wanted: impl Into<Matcher>);
        expect_requests(count: impl Into<Matcher>);
        expect_request_field(path: impl Into<String>, wanted: impl Into<Matcher>);
        expect_offered(tool: impl Into<String>);
        expect_not_offered(tool: impl Into<String>);
        expect_tool(wanted: impl Into<ToolMatch>);
        expect_no_tool(unwanted: impl Into<ToolMatch>);
        expect_tool_calls(count: impl Into<Matcher>);
        expect_result_sent(wanted: impl Into<ToolMatch>);
        expect_stable_prefix();
    }

    /// Stops the tap, and returns what dropping it would panic with.
    pub fn finish(mut self) -> Outcome {
        self.conclude()
    }

    fn access(&self) -> &ModelAccess {
        &self.server.access
    }

    fn conclude(&mut self) -> Outcome {
        self.is_finished = true;
        let verdict = self.verdict();
        self.server.close();
        self.context.release();
        verdict
    }

    fn verdict(&self) -> Outcome {
        let loose_end = self.context.loose_end();
        let ledger = self.context.ledger.lock();
        if let Some((failure, place)) = loose_end {
            // A panic would hide the error that the test is about to return.
            let earlier = ledger.first_failure().map(Failure::to_string).unwrap_or_default();
            return Err(failure
                .with("the script", place.map(|place| place.to_string()).unwrap_or_default())
                .with("a check failed too", earlier));
        }
        if let Some(place) = ledger.never_run() {
            return Err(Failure::failed(format!("the check at {place} was built and never run; add `.await?`")));
        }
        let profile = self.context.site.profile();
        let (others, mut own): (Vec<_>, Vec<_>) =
            self.server.exchanges_from(0).into_iter().partition(|exchange| exchange.is_branch);
        own.retain(|exchange| !exchange.aside);
        let evidence = Evidence {
            exchanges: Some(own),
            others,
            without_result: self.server.structured_calls().into_iter().chain(profile.without_result.clone()).collect(),
            is_over: true,
            ..Evidence::default()
        };
        let checks = standing::ALL.iter().filter(|check| !profile.without_checks.iter().any(|name| name == check.name));
        checks.filter_map(|check| check.apply(&evidence)).collect::<Outcome>()?;
        self.context.warnings.lock().first().map_or(Ok(()), |warning| Err(Failure::error(warning)))
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        if !self.is_finished
            && let Err(failure) = self.conclude()
            && !std::thread::panicking()
        {
            panic!("veil-spec: {failure}");
        }
    }
}

impl std::fmt::Debug for Tap {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Tap").field(&self.openai_url()).finish()
    }
}
