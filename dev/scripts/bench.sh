#!/usr/bin/env bash
# Runs the benchmarks in dev/bench. One of them starts Claude Code, so they get no network but loopback.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=dev/scripts/loopback.sh
. dev/scripts/loopback.sh

cargo fetch --locked
# The build benchmarks also compile the first release, which has other dependencies.
export FIRST_RELEASE=e564789
release=$(mktemp -d)
trap 'rm -rf "$release"' EXIT
git archive "$FIRST_RELEASE" | tar -x -C "$release"
cargo fetch --locked --manifest-path "$release/Cargo.toml"

loopback_only dev/bench/run.py "$@"
