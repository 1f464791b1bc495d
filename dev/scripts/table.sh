#!/usr/bin/env bash
# Runs the portable suite on the pinned agents: dev/run table [--again] [AGENT]...
set -euo pipefail
cd "$(dirname "$0")/../.."
cargo build --quiet -p specs
python3 dev/table/run.py --runner "$(realpath "${CARGO_TARGET_DIR:-target}")/debug/specs" "$@"
