#!/usr/bin/env bash
# Checks that veil-spec without its heavy features is clean, runs the starter, and says what
# is left out. Needs python3.
set -euo pipefail
# shellcheck source=dev/scripts/project-checks.sh
source "$(dirname "$0")/project-checks.sh"

light=(-p veil-spec --no-default-features --locked)
cargo tree "${light[@]}" --edges normal --prefix none >"$work/tree"
if grep -E '^(agent-client-protocol|askama|jsonschema|quick-junit|rmcp|rustls) ' "$work/tree"; then
    fail "a heavy dependency is in the light build"
fi
cargo build "${light[@]}" 2>&1 | tee "$work/build"
if grep -q '^warning' "$work/build"; then
    fail "the light build has warnings"
fi
cp "$CARGO_TARGET_DIR/debug/veil-spec" "$work/light"

mkdir "$work/project" && cd "$work/project"
expect 0 '^wrote ' ../light init
expect 0 '^3 passed, 0 failed' ../light --cases cases
expect 2 "needs veil-spec's .html. feature" ../light --cases cases --html report.html
expect 2 "needs veil-spec's .junit. feature" ../light --cases cases --junit junit.xml
