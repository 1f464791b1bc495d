//! Steps on what the agent finds around it: its variables, and the stubs that they point to.

use futures::future::BoxFuture;

use super::{Acted, OwnAction};
use crate::base::failure::Outcome;
use crate::engine::context::Context;
use crate::engine::stubs::{Rule, Stubs};
use crate::witness::check::stub;

#[derive(Clone)]
pub(crate) struct SetVariable {
    pub(crate) name: String,
    pub(crate) value: String,
}

#[derive(Clone)]
pub(crate) struct ServeStub {
    pub(crate) variable: String,
    pub(crate) rules: Vec<Rule>,
}

/// Every request to the stub of this variable since the spec began.
#[derive(Clone)]
pub(crate) struct StubRequests(pub(crate) String);

impl OwnAction for SetVariable {
    fn name(&self) -> String {
        format!("set {}", self.name)
    }

    fn perform<'a>(&'a self, context: &'a Context) -> BoxFuture<'a, Outcome<Acted>> {
        Box::pin(async move {
            if crate::base::redact::looks_secret(&self.name) {
                context.site.keep_secret(&self.value);
            }
            context.site.set_variable(&self.name, &self.value).map(|()| Acted::default())
        })
    }
}

impl OwnAction for ServeStub {
    fn name(&self) -> String {
        format!("stub {}", self.variable)
    }

    fn perform<'a>(&'a self, context: &'a Context) -> BoxFuture<'a, Outcome<Acted>> {
        Box::pin(async move {
            let url = Stubs::add(&context.site, &self.variable, &self.rules)?;
            context.volatile.add("stub", &url);
            Ok(Acted::default())
        })
    }
}

impl OwnAction for StubRequests {
    fn name(&self) -> String {
        format!("the requests to {}", self.0)
    }

    fn perform<'a>(&'a self, context: &'a Context) -> BoxFuture<'a, Outcome<Acted>> {
        Box::pin(async move {
            let mut acted = Acted::default();
            acted.evidence.stubs = Stubs::evidence(&context.site, None);
            acted.evidence.value = Some(stub::of(&acted.evidence.stubs, &self.0)?.into());
            Ok(acted)
        })
    }
}
