#!/usr/bin/env bash
# Runs the suites on a sample of cargo-mutants' changes to the reference runtime: dev/run mutants [--seed N] [--count N]
set -euo pipefail
cd "$(dirname "$0")/../.."
export PATH="$PWD/target/cargo-mutants/bin:$PATH"
command -v cargo-mutants >/dev/null || cargo install --locked --debug --root target/cargo-mutants cargo-mutants@27.1.0
cargo build --quiet --release --workspace
python3 dev/field/mutants.py "${CARGO_TARGET_DIR:-target}/release/specs" "$@"
