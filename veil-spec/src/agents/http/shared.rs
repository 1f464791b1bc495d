//! One running service that specs use in turn.
//!
//! It has a site of its own. The addresses that it was given for its model and its stubs never change, and
//! each leads to the spec whose turn it is.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::sync::Mutex;

use super::HttpTarget;
use super::launch::{Launcher, relay, relay_tap};
use crate::base::failure::Outcome;
use crate::engine::stubs::Stubs;
use crate::target::service::{Client, Service};
use crate::target::{Capability, ConfiguredTarget, ModelAccess, Site, SiteParts, erase};

#[derive(Default)]
pub(super) struct SharedService(Mutex<Option<Running>>);

struct Running {
    site: Arc<Site>,
    conditions: Conditions,
    tap_port: u16,
    /// By the variable that points to each.
    stub_ports: BTreeMap<String, u16>,
}

/// What a service cannot be told once it runs.
#[derive(PartialEq)]
struct Conditions {
    fault: Option<String>,
    has_tap: bool,
    /// Those that point to no stub.
    variables: BTreeMap<String, String>,
}

impl SharedService {
    /// Makes it this spec's service. It is started anew only if it has died, or this spec needs it started otherwise.
    /// `fixed_tap` is the way to the tap where the configuration has chosen the port.
    pub(super) async fn lend(&self, launcher: &Launcher, site: &Site, fixed_tap: Option<ModelAccess>) -> Outcome {
        let mut slot = self.0.lock().await;
        let mut stubs = Stubs::of(site).variables();
        let mut variables = site.variables();
        variables.retain(|name, _| !stubs.contains(name));
        let conditions =
            Conditions { fault: site.fault().map(str::to_owned), has_tap: site.model().is_some(), variables };
        let mut reusable = None;
        if let Some(running) = slot.take() {
            let has_every_stub = stubs.iter().all(|name| running.stub_ports.contains_key(name));
            // Keeping the stubs of earlier specs saves a start when a later one has them again.
            stubs.extend(running.stub_ports.keys().filter(|name| !conditions.variables.contains_key(*name)).cloned());
            if has_every_stub && running.conditions == conditions && Client::of(&running.site)?.is_healthy().await {
                reusable = Some(running);
            }
        }
        let is_new = reusable.is_none();
        let running = match reusable {
            Some(running) => running,
            None => Running::unstarted(launcher, site, conditions, stubs)?,
        };
        let model = match (fixed_tap, site.model()) {
            (None, Some(model)) => Some(relay_tap(site, running.tap_port, model).await?),
            (fixed, _) => fixed,
        };
        for (name, port) in &running.stub_ports {
            let url = relay(site, *port, &Stubs::serve(site, name)?).await?;
            running.site.set_variable(name, &url)?;
        }
        if is_new {
            launcher.open(&running.site, model.as_ref()).await?;
        }
        site.deliver_variables();
        Service::lend(&slot.insert(running).site, site)
    }

    pub(super) async fn take_back(&self, site: &Site, is_busy: bool) {
        let mut slot = self.0.lock().await;
        if let Some(running) = &*slot {
            site.log_to("server.log", &running.site.last_output());
        }
        slot.take_if(|_| is_busy);
    }
}

impl Running {
    fn unstarted(
        launcher: &Launcher,
        like: &Site,
        conditions: Conditions,
        stubs: impl IntoIterator<Item = String>,
    ) -> Outcome<Self> {
        let target = ConfiguredTarget {
            // The spec's own adapter holds this, and so would never be dropped.
            adapter: erase(HttpTarget::new(launcher.launch.clone())),
            profile: like.profile().clone().can([Capability::Workspace]),
            ..ConfiguredTarget::clone(&like.parts.target)
        };
        let site = Site::new(SiteParts { target: Arc::new(target), ..like.parts.clone() });
        conditions.variables.iter().try_for_each(|(name, value)| site.set_variable(name, value))?;
        let stub_ports = stubs.into_iter().map(|name| Ok((name, site.reserve_port()?))).collect::<Outcome<_>>()?;
        Ok(Self { tap_port: site.reserve_port()?, stub_ports, conditions, site: Arc::new(site) })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.site.family.kill();
        self.site.release();
    }
}
