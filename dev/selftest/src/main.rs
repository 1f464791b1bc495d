//! The suites, with specs that must not pass and servers that misbehave, for the tests to run.

mod bench;
mod poster;
mod servers;
mod trials;

fn setup(app: veil_spec::App) -> veil_spec::App {
    bench::setup(specs::setup(app))
        .target("blocker", trials::blocker::Blocker)
        .target("caller", trials::caller::Caller)
        .target("two-step", trials::pairs::TwoStep)
        .target("titler", trials::titler::Titler)
        .hidden_subcommand("__dialect", servers::dialect)
        .hidden_subcommand("__idle", servers::idle)
        .hidden_subcommand("__shop", servers::shop)
        .target("shop", trials::service::target())
        .hidden_subcommand("__post", poster::post)
}

veil_spec::main!(specs; setup = setup);
