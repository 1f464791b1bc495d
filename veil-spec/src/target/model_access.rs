//! The URLs, the key and the variables that lead an agent to the tap.

use std::collections::BTreeMap;

use crate::api::{CODECS, codec};
use crate::base::shared::Shared;
use crate::data::model::Api;

/// How the agent reaches the tap.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ModelAccess {
    /// The base URL for an OpenAI client, which ends in `/v1`.
    pub openai_url: String,
    /// The base URL for an Anthropic client.
    pub anthropic_url: String,
    /// The base URL for a Gemini client.
    pub gemini_url: String,
    /// A dummy key. In a live run the tap adds the real one.
    pub api_key: String,
    /// The live or recorded model's name; `None` under a script, where any name will do.
    pub name: Option<String>,
    /// The model names that the tap lists.
    listed: Shared<Vec<String>>,
    variables: BTreeMap<&'static str, String>,
}

impl ModelAccess {
    /// `origin` is the tap's scheme, host and port.
    pub(crate) fn new(origin: &str, name: Option<String>, listed: Shared<Vec<String>>) -> Self {
        let url = |api| format!("{origin}{}", codec(api).about().url_variables.1);
        let api_key = "veil-spec-dummy-key".to_owned();
        let mut variables = BTreeMap::new();
        for about in CODECS.map(|codec| codec.about()) {
            variables.extend(about.url_variables.0.iter().map(|name| (*name, url(about.api))));
            variables.extend(about.key_variables.iter().map(|name| (*name, api_key.clone())));
        }
        Self {
            openai_url: url(Api::OpenAiChat),
            anthropic_url: url(Api::Anthropic),
            gemini_url: url(Api::Gemini),
            api_key,
            name,
            listed,
            variables,
        }
    }

    /// The same tap, reached at another scheme, host and port.
    pub(crate) fn through(&self, origin: &str) -> Self {
        Self::new(origin, self.name.clone(), self.listed.clone())
    }

    /// The environment variables by which the providers' own clients find the tap.
    pub fn variables(&self) -> Vec<(&'static str, &str)> {
        self.variables.iter().map(|(name, value)| (*name, value.as_str())).collect()
    }

    /// Adds a name to the models that the tap lists.
    pub fn list_model(&self, name: &str) {
        let mut listed = self.listed.lock();
        if !listed.iter().any(|known| known == name) {
            listed.push(name.to_owned());
        }
    }
}
