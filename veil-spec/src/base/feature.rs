//! Saying that this build leaves a Cargo feature out.

pub(crate) fn missing(what: &str, feature: &str) -> String {
    format!(
        "{what} needs veil-spec's `{feature}` feature, which this build leaves out. \
         Add it to that dependency in Cargo.toml: veil-spec = {{ ..., features = [\"{feature}\"] }}"
    )
}
