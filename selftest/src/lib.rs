//! Compiles the examples in the manual. The runner in this package is `main.rs`.

macro_rules! manual {
    ($($page:ident: $path:literal,)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../", $path))]
        mod $page {}
    )*};
}

manual! {
    readme: "README.md",
    architecture: "docs/architecture.md",
    models: "docs/models.md",
    veil: "docs/veil.md",
    writing_specs: "docs/writing-specs.md",
}
