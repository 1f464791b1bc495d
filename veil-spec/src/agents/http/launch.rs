//! Starting the service or attaching to it, and giving it a way to the tap.

use crate::base::failure::Outcome;
use crate::base::shared::Shared;
use crate::base::text;
use crate::os::process::Port;
use crate::os::relay::Relay;
use crate::target::service::{Headers, Service, header};
use crate::target::{ModelAccess, Program, Site};

#[derive(Clone)]
pub(super) enum Launch {
    /// The words of an inner list go or stay together.
    Command(Vec<Vec<String>>),
    Attach(String),
}

#[derive(Clone)]
pub(super) struct Launcher {
    pub(super) launch: Launch,
    pub(super) health: Option<String>,
    pub(super) headers: Headers,
    pub(super) tap_port: Option<u16>,
}

impl Launcher {
    pub(super) fn flaw(&self) -> Option<String> {
        if self.health.as_ref().is_some_and(|path| !path.starts_with('/')) {
            return Some("`health` must start with `/`".to_owned());
        }
        if self.tap_port == Some(0) {
            return Some("`tap_port` cannot be 0".to_owned());
        }
        let users = &self.headers.users;
        if let Some(user) =
            self.headers.default_user.as_ref().filter(|user| !users.is_empty() && !users.contains_key(*user))
        {
            return Some(text::unknown("user", user, users.keys().map(String::as_str)));
        }
        let mut headers = self.headers.users.values().flatten().chain(&self.headers.common);
        headers.find_map(|(name, value)| header(name, value).err()).map(|failure| failure.message)
    }

    /// Makes it the site's service. `model` is the tap, as the service reaches it.
    pub(super) async fn open(&self, site: &Site, model: Option<&ModelAccess>) -> Outcome {
        let service = match &self.launch {
            Launch::Attach(url) => Service::attached(url),
            Launch::Command(words) => managed(words, site, model)?,
        };
        let service = service.headers(self.headers.clone());
        match &self.health {
            Some(path) => service.health(path),
            None => service.without_health_route(),
        }
        .open(site)
        .await
    }

    /// Leads `tap_port` to this spec's tap, once no other run on this machine is using it.
    pub(super) async fn relay_tap_port(&self, site: &Site) -> Outcome<Option<ModelAccess>> {
        let Some((number, model)) = self.tap_port.zip(site.model()) else { return Ok(None) };
        let port = Port::wait_for(number).await?;
        site.state::<Shared<Vec<Port>>>().lock().push(port);
        relay_tap(site, number, model).await.map(Some)
    }
}

/// Leads a port to this spec's tap, and gives the way to the tap through it.
pub(super) async fn relay_tap(site: &Site, port: u16, model: &ModelAccess) -> Outcome<ModelAccess> {
    Ok(model.through(&relay(site, port, &model.openai_url).await?))
}

/// Leads a port to one of this spec's servers until the spec ends, and gives the port's URL.
pub(super) async fn relay(site: &Site, port: u16, destination: &str) -> Outcome<String> {
    let relay = Relay::open(port, destination).await?;
    site.state::<Shared<Vec<Relay>>>().lock().push(relay);
    Ok(format!("http://127.0.0.1:{port}"))
}

fn managed(words: &[Vec<String>], site: &Site, model: Option<&ModelAccess>) -> Outcome<Service> {
    let port = site.own_port()?;
    let placeholders = site.placeholders(model)?;
    let filled =
        |together: &Vec<String>| together.iter().map(|word| placeholders.text(word)).collect::<Option<Vec<_>>>();
    let mut service = Service::managed(Program::new(words.iter().take(1).flatten()), port)
        .start_with(words.iter().skip(1).filter_map(filled).flatten())
        .variables([("PORT", port.to_string())])
        .variables(model.iter().flat_map(|model| model.variables()));
    for (name, template) in &site.profile().env {
        service = match placeholders.text(template) {
            Some(value) => service.variables([(name, value)]),
            None => service.without_variable(name),
        };
    }
    Ok(service)
}
