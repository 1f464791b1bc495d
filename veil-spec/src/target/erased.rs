//! A [`Target`] behind a pointer.

use std::sync::Arc;

use futures::future::BoxFuture;

use super::{Job, Profile, Route, Site, Steering, Target};
use crate::base::failure::Outcome;
use crate::data::model::ModelRequest;
use crate::data::trace::Trace;

pub(crate) trait AnyTarget: Send + Sync {
    fn profile(&self) -> Profile;
    fn may_block(&self) -> bool;
    fn run<'a>(&'a self, site: &'a Site, job: &'a Job) -> BoxFuture<'a, Outcome<Trace>>;
    fn converse<'a>(&'a self, site: &'a Site, job: &'a Job, steering: &'a mut Steering) -> BoxFuture<'a, Outcome>;
    fn version<'a>(&'a self, site: &'a Site) -> BoxFuture<'a, Outcome<Option<String>>>;
    fn start<'a>(&'a self, site: &'a Site) -> BoxFuture<'a, Outcome>;
    fn stop<'a>(&'a self, site: &'a Site) -> BoxFuture<'a, ()>;
    fn reset<'a>(&'a self, site: &'a Site, session_id: &'a str) -> BoxFuture<'a, Outcome>;
    fn read_memory<'a>(&'a self, site: &'a Site, agent: Option<&'a str>) -> BoxFuture<'a, Outcome<Option<String>>>;
    fn write_memory<'a>(&'a self, site: &'a Site, agent: Option<&'a str>, content: &'a str) -> BoxFuture<'a, Outcome>;
    fn route(&self, request: &ModelRequest) -> Route;
}

/// For a target of ours, which never blocks its thread.
pub(crate) fn erase(target: impl Target) -> Arc<dyn AnyTarget> {
    Arc::new(Erased { target, may_block: false })
}

/// For a user's target. One that calls its model with a blocking client would otherwise hold the
/// very thread that must answer it.
pub(crate) fn erase_blocking(target: impl Target) -> Arc<dyn AnyTarget> {
    Arc::new(Erased { target, may_block: true })
}

struct Erased<T> {
    target: T,
    may_block: bool,
}

impl<T> Erased<T> {
    fn boxed<'a, F: Future + Send + 'a>(&self, work: F) -> BoxFuture<'a, F::Output> {
        let mut work = Box::pin(work);
        if !self.may_block {
            return work;
        }
        Box::pin(std::future::poll_fn(move |waker| tokio::task::block_in_place(|| work.as_mut().poll(waker))))
    }
}

impl<T: Target> AnyTarget for Erased<T> {
    fn profile(&self) -> Profile {
        self.target.profile()
    }

    fn may_block(&self) -> bool {
        self.may_block
    }

    fn run<'a>(&'a self, site: &'a Site, job: &'a Job) -> BoxFuture<'a, Outcome<Trace>> {
        self.boxed(async move { self.target.run(site, job).await })
    }

    fn converse<'a>(&'a self, site: &'a Site, job: &'a Job, steering: &'a mut Steering) -> BoxFuture<'a, Outcome> {
        self.boxed(async move { self.target.converse(site, job, steering).await })
    }

    fn version<'a>(&'a self, site: &'a Site) -> BoxFuture<'a, Outcome<Option<String>>> {
        self.boxed(async move { self.target.version(site).await })
    }

    fn start<'a>(&'a self, site: &'a Site) -> BoxFuture<'a, Outcome> {
        self.boxed(async move { self.target.start(site).await })
    }

    fn stop<'a>(&'a self, site: &'a Site) -> BoxFuture<'a, ()> {
        self.boxed(async move { self.target.stop(site).await })
    }

    fn reset<'a>(&'a self, site: &'a Site, session_id: &'a str) -> BoxFuture<'a, Outcome> {
        self.boxed(async move { self.target.reset(site, session_id).await })
    }

    fn read_memory<'a>(&'a self, site: &'a Site, agent: Option<&'a str>) -> BoxFuture<'a, Outcome<Option<String>>> {
        self.boxed(async move { self.target.read_memory(site, agent).await })
    }

    fn write_memory<'a>(&'a self, site: &'a Site, agent: Option<&'a str>, content: &'a str) -> BoxFuture<'a, Outcome> {
        self.boxed(async move { self.target.write_memory(site, agent, content).await })
    }

    fn route(&self, request: &ModelRequest) -> Route {
        self.target.route(request)
    }
}
