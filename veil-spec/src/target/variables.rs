//! The environment variables that a spec sets for its agent.

use std::collections::BTreeMap;

use super::Site;
use crate::base::failure::{Failure, Outcome};
use crate::base::shared::Shared;

type Variables = Shared<BTreeMap<String, Variable>>;

struct Variable {
    value: String,
    /// A program was started with this value, or the target has read it.
    is_delivered: bool,
}

impl Site {
    /// A variable that the spec has set for the agent, such as the address of a stub. A program that
    /// the site [spawns](Self::spawn) gets them all; an agent in your own process must ask here.
    pub fn variable(&self, name: &str) -> Option<String> {
        let variables = self.state::<Variables>();
        let mut variables = variables.lock();
        let variable = variables.get_mut(name)?;
        variable.is_delivered = true;
        Some(variable.value.clone())
    }

    pub(crate) fn set_variable(&self, name: &str, value: &str) -> Outcome {
        if name.is_empty() || name.contains(['=', '\0']) {
            return Err(Failure::error(format!("`{name}` cannot be the name of an environment variable")));
        }
        if !self.profile().is_started_by_us() {
            let target = &self.parts.target.name;
            return Err(Failure::error(format!(
                "{name} cannot be set, since somebody else starts the target {target}"
            ))
            .with("hint", "give the target a `command` in place of its `url`"));
        }
        let variables = self.state::<Variables>();
        let mut variables = variables.lock();
        if variables.get(name).is_none_or(|variable| variable.value != value) {
            variables.insert(name.to_owned(), Variable { value: value.to_owned(), is_delivered: false });
        }
        Ok(())
    }

    pub(crate) fn variables(&self) -> BTreeMap<String, String> {
        let variables = self.state::<Variables>();
        variables.lock().iter().map(|(name, variable)| (name.clone(), variable.value.clone())).collect()
    }

    /// The variables, for an agent that is being started with them.
    pub(crate) fn deliver_variables(&self) -> BTreeMap<String, String> {
        self.state::<Variables>().lock().values_mut().for_each(|variable| variable.is_delivered = true);
        self.variables()
    }

    /// Fails if the agent never got this variable.
    pub(crate) fn confirm_delivered(&self, name: &str) -> Outcome {
        if self.state::<Variables>().lock().get(name).is_some_and(|variable| variable.is_delivered) {
            return Ok(());
        }
        let hint = "a program gets its variables when it starts: set this before the first step that needs the agent, \
                    or restart the server. A `Target` that spawns nothing reads it with `Site::variable`";
        Err(Failure::error(format!("{name} has not reached the agent")).with("hint", hint))
    }

    pub(crate) fn confirm_all_delivered(&self) -> Outcome {
        self.variables().keys().try_for_each(|name| self.confirm_delivered(name))
    }
}
