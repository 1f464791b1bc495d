//! Laying one description of a target over another, as a user's table over a preset.

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use super::{Config, TargetConfig};

/// The tables whose keys are merged one by one. Any other setting replaces the one under it.
const MERGED: [&str; 5] = ["env", "home_files", "tools", "arguments", "templates"];

impl Config {
    /// The same configuration, with its table for this target between two others, which are given as TOML.
    pub(crate) fn with_layers(&self, name: &str, under: &str, over: &str) -> Result<Self, String> {
        let parse = |text| DeTable::parse(text).map(Spanned::into_inner).map_err(|error| error.to_string());
        let file = parse(&self.source.text)?;
        let own = file.get("targets").and_then(|targets| targets.get_ref().get(name));
        let mut table = parse(under)?;
        lay_over(&mut table, own.and_then(|own| own.get_ref().as_table()).cloned().unwrap_or_default());
        lay_over(&mut table, parse(over)?);
        let span = own.map_or(0..0, Spanned::span);
        let whole = ValueDeserializer::from(Spanned::new(span.clone(), DeValue::Table(table)));
        let settings = TargetConfig::deserialize(whole).map_err(|error| self.problem(span.clone(), error.message()))?;
        let mut config = self.clone();
        config.targets.insert(name.to_owned(), Spanned::new(span, settings));
        Ok(config)
    }
}

fn lay_over<'a>(under: &mut DeTable<'a>, over: DeTable<'a>) {
    for (key, mut value) in over {
        let earlier = under.remove(&key).map(Spanned::into_inner).filter(|_| MERGED.contains(&key.get_ref().as_ref()));
        if let (Some(DeValue::Table(earlier)), DeValue::Table(later)) = (earlier, value.get_mut()) {
            for (inner_key, inner_value) in earlier {
                later.entry(inner_key).or_insert(inner_value);
            }
        }
        under.insert(key, value);
    }
}
