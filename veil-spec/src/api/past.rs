//! What a provider remembers of its replies, to restore a history that it holds and to know its own reasoning.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::data::model::History;

/// One reply that the tap has given.
pub(crate) struct Served {
    /// As the body of an unstreamed reply.
    pub(crate) whole: Value,
    /// The settings and the whole conversation of its request.
    pub(crate) settings: Arc<Value>,
    pub(crate) context: History<str>,
    pub(crate) is_scripted: bool,
    /// A part of that conversation that we could not read. The server still holds it.
    pub(crate) unread: Option<String>,
}

impl Served {
    /// A conversation that was made on the server with these items in it.
    pub(crate) fn seeded(items: Value) -> Self {
        let whole = json!({ "output": items });
        Self { whole, settings: Arc::default(), context: History::default(), is_scripted: false, unread: None }
    }

    /// The conversation that it answered, in the API's own form.
    pub(super) fn earlier_entries(&self) -> Vec<Value> {
        self.context.oldest_first().into_iter().filter_map(|entry| serde_json::from_str(entry).ok()).collect()
    }
}

/// Each reply, under every key that its codec gives it.
#[derive(Default)]
pub(crate) struct Past(HashMap<String, Arc<Served>>);

impl Past {
    pub(crate) fn remember(&mut self, keys: Vec<String>, served: Served) {
        let served = Arc::new(served);
        self.0.extend(keys.into_iter().filter(|key| !key.is_empty()).map(|key| (key, served.clone())));
    }

    /// The latest reply with this key, which is a text.
    pub(super) fn get(&self, key: &Value) -> Option<&Served> {
        self.0.get(key.as_str()?).map(|served| &**served)
    }
}
