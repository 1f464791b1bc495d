#!/usr/bin/env bash
# The group `steering` passes a small correct agent through four kinds of target, and fails it for each bug.
set -euo pipefail
cd "$(dirname "$0")/../.."
cargo build --quiet -p specs
python3 specs/tests/steering/switches.py "${CARGO_TARGET_DIR:-target}/debug/specs"
