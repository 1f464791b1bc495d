#!/usr/bin/env bash
# Runs the benchmarks in dev/bench. One of them starts Claude Code, so they get no network but loopback.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=dev/scripts/loopback.sh
. dev/scripts/loopback.sh

cargo fetch --locked
loopback_only dev/bench/run.py "$@"
