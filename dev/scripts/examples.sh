#!/usr/bin/env bash
# Builds and runs the examples that test an agent. Each is a package outside the workspace.
#
#   dev/run examples [EXAMPLE]...
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=dev/scripts/loopback.sh
. dev/scripts/loopback.sh
# shellcheck source=dev/scripts/python-env.sh
. dev/scripts/python-env.sh
use_python_with examples/python-agent/requirements.txt

examples=("$@")
[ $# -gt 0 ] || examples=(first-spec renamed python-agent support-service rig-agent)

# The workspace's own target folder, so that the examples reuse its compiled dependencies.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}

# first-spec starts `veil`, for which the reference runtime stands in.
cargo build --quiet --workspace --bins
mkdir -p target/examples/bin
ln -sf "$CARGO_TARGET_DIR/debug/veil-reference" target/examples/bin/veil
export PATH="$PWD/target/examples/bin:$PATH"

for example in "${examples[@]}"; do
    echo "== $example"
    # Starting from the workspace's versions lets the examples share their builds.
    [ -f "examples/$example/Cargo.lock" ] || cp Cargo.lock "examples/$example/"
    (
        cd "examples/$example"
        cargo fmt --check
        if [ "$example" = rig-agent ]; then
            cargo test --quiet --test specs --no-run
            loopback_only cargo test --quiet --test specs -- --strict
            # Only this target has the named file roots that one of Lightspeed's cases needs.
            loopback_only cargo test --quiet --test specs -- --cases ../personas/lightspeed/cases --mode scripted --strict
        elif [ "$example" = support-service ]; then
            cargo test --quiet --test specs --no-run
            loopback_only cargo test --quiet --test specs -- --strict
            # `mutate` also exits 1 for a spec that catches none of the bugs, so the catches are counted.
            caught=$(loopback_only cargo test --quiet --test specs -- mutate 2>/dev/null) || true
            echo "$caught"
            grep -q '^5 of 5 faults caught' <<<"$caught"
        else
            cargo build --quiet
            loopback_only cargo run --quiet
        fi
    )
done
