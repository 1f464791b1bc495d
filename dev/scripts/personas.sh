#!/usr/bin/env bash
# Runs the projects in examples/personas offline: two on the reference runtime, one on the pinned Claude Code.
set -euo pipefail
cd "$(dirname "$0")/../.."

# shellcheck source=dev/scripts/loopback.sh
. dev/scripts/loopback.sh
# shellcheck source=dev/scripts/pinned-agents.sh
. dev/scripts/pinned-agents.sh

cargo build --quiet --workspace --bins
built=$(cd "${CARGO_TARGET_DIR:-target}/debug" && pwd)
work="$PWD/target/personas"
rm -rf "$work"
mkdir -p "$work/bin"
ln -s "$built/veil-reference" "$work/bin/veil"
export PATH="$work/bin:$PATH" VEIL_SPEC_EVIDENCE="$work/evidence"

# A case that came to be skipped would leave the exit code at 0, so the passes are counted.
check() {
    echo "== $1"
    (cd "examples/personas/$1" && loopback_only "$built/veil-spec" --cases cases --mode scripted --timeout 120) | tee "$work/$1.log"
    grep -q "^$2 passed" "$work/$1.log" || { echo "$1 should have $2 passes" >&2; exit 1; }
}
check native 2
check lightspeed 1
check agentboot 5

echo "== native, against its snapshots"
(cd examples/personas/native && "$built/veil-spec" snapshot --cases cases --mode scripted)
