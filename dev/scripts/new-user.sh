#!/usr/bin/env bash
# A new user's first minutes, in an empty folder: install, init, run, break the agent, read the
# failure, and mend it. Once with case files and once with Rust. Needs python3 and cargo-nextest.
set -euo pipefail
# shellcheck source=dev/scripts/project-checks.sh
source "$(dirname "$0")/project-checks.sh"

cargo install --debug --locked --path veil-spec --root "$work/installed"
export PATH="$work/installed/bin:$PATH"

# first_minutes RUNNER...: in a fresh starter.
first_minutes() {
    expect 0 '^3 passed, 0 failed' "$@"

    cp agent.py "$work/agent.py"
    sed 's/"content": result/"content": "ok"/' "$work/agent.py" >agent.py
    expect 1 '^FAIL +starter::a.tool.result.reaches.the.model' "$@"
    says '^2 passed, 1 failed'
    says '--> (cases/starter.yaml|src/main.rs):[0-9]+'
    says '[0-9]+ \| .*model_saw'
    says 'tool "ok"'
    expect 1 '^0 passed, 1 failed' sh -c "$(sed -n 's/^ *rerun: //p' "$work/output")"

    cp "$work/agent.py" agent.py
    expect 0 '^1 passed, 0 failed' "$@" --rerun-failed
}

mkdir "$work/cases" && cd "$work/cases"
expect 0 '^  veil-spec --cases cases$' veil-spec init
first_minutes veil-spec --cases cases
expect 0 '^No layer that was tried is broken' veil-spec doctor
# The failure that the manual shows is the one that comes.
sed 's/"content": result/"content": "ok"/' "$work/agent.py" >agent.py
expect 1 '^FAIL' veil-spec --cases cases
diff <(sed -n '/^FAIL/,/rerun:/p' "$checkout/docs/getting-started.md") \
    <(sed -n 's|target/veil-spec/[^/]*/|target/veil-spec/<run>/|; /^FAIL/,/rerun:/p' "$work/output")
expect 2 'never overwrites' veil-spec init

mkdir "$work/.cargo" "$work/rust" && cd "$work/rust"
cp "$work/profile.toml" "$work/.cargo/config.toml"
expect 0 '^  cargo run$' veil-spec init --rust
# The versions that are compiled already.
cp "$checkout/Cargo.lock" .
first_minutes cargo run --
first_minutes cargo test --
expect 0 '3 tests run: 3 passed' cargo nextest run
expect 0 '^No layer that was tried is broken' cargo run -- doctor
