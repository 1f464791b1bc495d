//! Steps on what the agent finds around it: its variables, the stubs that they point to, and odd files.

use futures::future::BoxFuture;

use super::{Acted, OwnAction};
use crate::base::failure::Outcome;
use crate::data::script::FileState;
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

/// Writes a file that is more than a text.
pub(crate) struct PlaceFile {
    pub(crate) path: String,
    pub(crate) state: FileState,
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

impl OwnAction for PlaceFile {
    fn name(&self) -> String {
        format!("write {}", self.path)
    }

    fn perform<'a>(&'a self, context: &'a Context) -> BoxFuture<'a, Outcome<Acted>> {
        Box::pin(async move {
            let files = context.site.files()?;
            match &self.state.links_to {
                Some(target) => files.link(&self.path, target)?,
                None => files.write(&self.path, self.state.bytes.as_deref().unwrap_or_default())?,
            }
            if self.state.is_executable {
                files.make_executable(&self.path)?;
            }
            Ok(Acted::default())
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
