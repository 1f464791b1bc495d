#!/usr/bin/env bash
# Checks how `cargo test` and cargo-nextest run specs. Needs cargo-nextest.
set -euo pipefail
# shellcheck source=dev/scripts/project-checks.sh
source "$(dirname "$0")/project-checks.sh"
export VEIL_SPEC_EVIDENCE="$work/evidence"

harness=(--workspace --test harness)
expect 0 '^4 passed, 0 failed, 2 skipped' cargo test "${harness[@]}"
expect 0 '^1 passed, 0 failed in' cargo test "${harness[@]}" -- first::echo --exact --nocapture --test-threads 1
# An editor gives a function's path.
expect 0 '^1 passed, 0 failed in' cargo test "${harness[@]}" -- echo_last --exact --include-ignored
expect 0 '^running 0 specs' cargo test "${harness[@]}" -- a_test_of_another_binary
expect 1 'rerun: cargo test -p veil-spec --test harness -- skipped::or_else_fails' env HARNESS_FAIL=1 cargo test "${harness[@]}"

expect 0 'memory::notes_round_trip' cargo nextest list --workspace --test specs

cargo nextest archive "${harness[@]}" --archive-file "$work/specs.tar.zst"
archived=(cargo nextest run --archive-file "$work/specs.tar.zst" --no-fail-fast)
expect 0 '4 tests run: 4 passed, 2 skipped' "${archived[@]}"
expect 100 '5 tests run: 4 passed, 1 failed, 1 skipped' env HARNESS_FAIL=1 "${archived[@]}"
# A skipped spec that is run all the same, or skips only when it runs, is no pass.
expect 100 '6 tests run: 4 passed, 2 failed' "${archived[@]}" --run-ignored all

printf '%s\n' first::echo first::echo_again second-group::echo_last second-group::echo_there >"$work/wanted"
for kind in count hash; do
    for part in 1 2; do
        touch "$work/$kind-$part"
        expect 0 ' passed' env HARNESS_LOG="$work/$kind-$part" "${archived[@]}" --partition "$kind:$part/2" --no-tests pass
    done
    LC_ALL=C sort "$work/$kind-1" "$work/$kind-2" | diff "$work/wanted" -
    echo "ok: two $kind partitions ran every spec exactly once"
done
