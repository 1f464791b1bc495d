//! The agents that are described in `presets/`, in the form that users write.

use crate::base::text;
use crate::data::config::Config;

/// Each one's name, and its file.
pub(crate) const PRESETS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/presets.rs"));

/// The preset under the target of this name, as TOML. It is empty where there is none.
pub(crate) fn under(name: &str, config: &Config) -> Result<&'static str, String> {
    let find = |name: &str| PRESETS.iter().find(|(known, _)| *known == name).map(|(_, file)| *file);
    let settings = config.targets.get(name).map(|table| table.get_ref());
    match settings.and_then(|settings| settings.preset.as_ref()) {
        Some(named) => find(named.get_ref()).ok_or_else(|| {
            config
                .problem(named.span(), text::unknown("preset", named.get_ref(), PRESETS.iter().map(|(name, _)| *name)))
        }),
        None if settings.is_some_and(|settings| settings.kind.is_some()) => Ok(""),
        None => Ok(find(name).unwrap_or_default()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agents::{apply_settings, build, slips};

    #[test]
    fn each_preset_makes_a_target_with_no_warning() {
        assert!(PRESETS.len() >= 6);
        for (name, file) in PRESETS {
            let config = Config::default().with_layers(name, file, "").unwrap();
            assert!(apply_settings(name, build(name, &config).unwrap().profile(), &config).unwrap().api.is_some());
            assert_eq!(slips(name, &config), [""; 0]);
        }
    }
}
