//! What `#[veil_spec]` accepts, and where it points when it does not.
#![forbid(unsafe_code)]

#[test]
fn each_mistake_is_a_compile_error_at_its_token() {
    trybuild::TestCases::new().compile_fail("tests/attribute/refused/*.rs");
}

/// Unusual and legal: this module only has to compile, under strict lints.
#[deny(warnings, clippy::pedantic)]
#[no_implicit_prelude]
mod accepted {
    use ::veil_spec as renamed;

    #[doc = ::core::concat!("Made ", "of parts.")]
    #[renamed::veil_spec(level = 1, group = "é_1", crate = renamed, needs = ["tap", "tool:bash",], timeout = "2m", non_blocking = false,)]
    #[ignore = "it only has to compile"]
    pub(super) async fn r#loop() -> renamed::Outcome {
        renamed::prelude::verify("it", 1, 1).await
    }

    const ROW: (u8, &str) = (1, "a");

    #[renamed::veil_spec(crate = renamed, cases = [ROW, (2, "b")], tags = "table")]
    #[ignore = "it only has to compile"]
    async fn r#match(number: u8, label: &str) -> renamed::Outcome {
        renamed::prelude::verify(label, number, 1).await
    }

    macro_rules! generated {
        ($name:ident, $group:literal, $level:expr) => {
            #[::veil_spec::veil_spec(group = $group, level = $level, runs = 3, min_pass_rate = 1, max_cost = 0.5)]
            #[ignore = "it only has to compile"]
            async fn $name() -> ::veil_spec::Outcome {
                r#loop().await
            }
        };
    }
    generated!(from_a_macro, "made", 2);
}
