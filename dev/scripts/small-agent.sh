#!/usr/bin/env bash
# The portable suite passes a small correct agent through `command`, and fails it for each bug.
set -euo pipefail
cd "$(dirname "$0")/../.."
cargo build --quiet -p specs
python3 specs/tests/portable/bugs.py check "${CARGO_TARGET_DIR:-target}/debug/specs"
# `doctor` and `init` connect an agent with the oddities of real ones.
cargo test --quiet --workspace --test portable -- --ignored
