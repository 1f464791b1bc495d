#!/usr/bin/env bash
# The portable suite and `explore` pass a small correct agent through `command`, and fail it for each bug.
# Arguments go to prove.py, as in: dev/run small-agent --with none explore
set -euo pipefail
cd "$(dirname "$0")/../.."
cargo build --quiet --workspace
python3 -B specs/tests/portable/prove.py "${CARGO_TARGET_DIR:-target}/debug/specs" "$@"
# `doctor` and `init` connect an agent with the oddities of real ones.
[ $# -gt 0 ] || cargo test --quiet --workspace --test portable -- --ignored
