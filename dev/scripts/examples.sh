#!/usr/bin/env bash
# Builds and runs the examples that test an agent. Each is a package outside the workspace.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=dev/scripts/python-env.sh
. dev/scripts/python-env.sh
use_python_with examples/python-agent/requirements.txt

# first-spec starts `veil`, for which the reference runtime stands in.
cargo build --quiet -p veil-reference
mkdir -p target/examples/bin
ln -sf "$(cd "${CARGO_TARGET_DIR:-target}/debug" && pwd)/veil-reference" target/examples/bin/veil
export PATH="$PWD/target/examples/bin:$PATH" CARGO_TARGET_DIR="$PWD/target/examples"

[ "$(wc -l < examples/first-spec/src/main.rs)" -le 12 ] || { echo "first-spec has over 12 lines" >&2; exit 1; }
for example in first-spec renamed python-agent rig-agent; do
    echo "== $example"
    # Starting from the workspace's versions lets the examples share their builds.
    [ -f "examples/$example/Cargo.lock" ] || cp Cargo.lock "examples/$example/"
    (
        cd "examples/$example"
        cargo fmt --check
        if [ -f src/main.rs ]; then cargo run --quiet; else cargo test --quiet --test specs -- --strict; fi
    )
done
