#!/usr/bin/env bash
# Runs the suites on the reference runtime many times in a row, while every core is kept busy.
# A spec that fails even once is flaky, which is a bug.   Usage: dev/run soak [ROUNDS] [FLAG]...
set -euo pipefail
cd "$(dirname "$0")/../.."

rounds=${1:-20}
if [ -z "${SPECS:-}" ]; then
  cargo build --release -p specs
  SPECS=${CARGO_TARGET_DIR:-target}/release/specs
fi

load=()
trap 'kill "${load[@]}"' EXIT
for _ in $(seq "$(getconf _NPROCESSORS_ONLN)"); do
  while :; do :; done &
  load+=($!)
done

for round in $(seq "$rounds"); do
  echo "round $round of $rounds"
  # Non-blocking specs do not change the exit code, so the output is searched as well.
  output=$("$SPECS" --quiet "${@:2}") || { echo "$output"; exit 1; }
  echo "$output" | tail -n 1
  if grep --extended-regexp '^(FAIL|ERROR)' <<<"$output"; then exit 1; fi
done
