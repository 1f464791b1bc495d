//! A spec as the runner knows it, whether it was written in Rust or in a case file.

use std::sync::Arc;
use std::time::Duration;

use futures::future::{BoxFuture, LocalBoxFuture};

use crate::base::failure::Outcome;
use crate::base::place::Place;
use crate::data::budget::Budget;
use crate::engine::context::Context;

#[derive(Clone)]
pub(crate) struct Spec {
    pub(crate) group: String,
    pub(crate) name: String,
    /// `None` leaves it to the deepest check, which is known only once the spec has run.
    pub(crate) level: Option<u8>,
    pub(crate) tags: Vec<String>,
    /// Why it runs only when ignored specs are asked for.
    pub(crate) ignored: Option<String>,
    /// What Rust's own test harness and an editor call it: its path in its crate.
    pub(crate) test_name: Option<String>,
    pub(crate) description: String,
    pub(crate) place: Place,
    /// Where to start looking for the file in `place`.
    pub(crate) source_folder: Option<&'static str>,
    pub(crate) needs: Vec<String>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) non_blocking: bool,
    /// It need not wait for the spec before it in its group, if that one says the same.
    pub(crate) side_by_side: bool,
    /// It is of the portable suite.
    pub(crate) is_portable: bool,
    pub(crate) repeat: Repeat,
    pub(crate) budget: Budget,
    /// `None` for a spec that is written in Rust.
    pub(crate) case: Option<CaseInfo>,
    pub(crate) body: Body,
}

/// What is known of a case before it runs, and cannot be known of a function.
#[derive(Clone)]
pub(crate) struct CaseInfo {
    /// `None` leaves it to the target.
    pub(crate) agent: Option<String>,
    /// It has no check but the judge's.
    pub(crate) is_only_judged: bool,
}

#[derive(Clone)]
pub(crate) enum Body {
    /// The user's own code, which gets a thread to itself.
    Function(fn() -> LocalBoxFuture<'static, Outcome>),
    /// Steps made from data, which cannot block.
    Steps(Arc<dyn Fn(Arc<Context>) -> BoxFuture<'static, Outcome> + Send + Sync>),
}

/// How often a spec runs, and how often it must pass.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Repeat {
    Every {
        attempts: u32,
    },
    /// "2 of 3", which may stop once it is decided.
    Some {
        passes: u32,
        attempts: u32,
    },
    Rate {
        minimum: f64,
        attempts: u32,
    },
}

impl Default for Repeat {
    fn default() -> Self {
        Self::Every { attempts: 1 }
    }
}

impl Spec {
    pub(crate) fn id(&self) -> String {
        format!("{}::{}", self.group, self.name)
    }

    pub(crate) fn agent(&self) -> Option<&str> {
        self.case.as_ref()?.agent.as_deref()
    }
}
