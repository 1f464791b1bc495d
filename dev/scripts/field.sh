#!/usr/bin/env bash
# `explore` finds nothing in 2,000 runs of the small agent or of the reference runtime. Then the batches of reports are tried.
set -euo pipefail
cd "$(dirname "$0")/../.."
cargo build --quiet --release --workspace
runner=${CARGO_TARGET_DIR:-target}/release/specs
python3 -B specs/tests/portable/prove.py "$runner" --with none explore --runs 2000 "$@"
"$runner" explore --runs 2000 "$@"
python3 -B dev/field/catch_rate.py "$runner" dev/field/batch-*.toml
