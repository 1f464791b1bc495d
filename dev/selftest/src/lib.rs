//! Compiles the examples in the manual. The runner in this package is `main.rs`.

macro_rules! manual {
    ($($page:ident: $path:literal,)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../../", $path))]
        mod $page {}
    )*};
}

manual! {
    readme: "README.md",
    architecture: "docs/architecture.md",
    case_files: "docs/case-files.md",
    ci: "docs/ci.md",
    claude_engine: "docs/claude-engine.md",
    claude_settings: "docs/claude-settings.md",
    cli: "docs/cli.md",
    concepts: "docs/concepts.md",
    conversations: "docs/conversations.md",
    explore: "docs/explore.md",
    field: "docs/field.md",
    getting_started: "docs/getting-started.md",
    models: "docs/models.md",
    performance: "docs/performance.md",
    personas: "docs/personas.md",
    programs: "docs/programs.md",
    real_agents: "docs/real-agents.md",
    reports: "docs/reports.md",
    services: "docs/services.md",
    tap: "docs/tap.md",
    targets: "docs/targets.md",
    upgrading: "docs/upgrading.md",
    veil: "docs/veil.md",
    writing_specs: "docs/writing-specs.md",
}
