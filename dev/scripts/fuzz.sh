#!/usr/bin/env bash
# Fuzzes each parser with libFuzzer, as many at once as there are cores. It needs a C++ compiler.
# An input that breaks a rule is left in target/fuzz/PARSER/; keep it as a test.
#
#   dev/run fuzz [SECONDS] [PARSER]...
set -euo pipefail
cd "$(dirname "$0")/../.."

export seconds=${1:-600} work=$PWD/target/fuzz samples=$PWD/veil-spec/tests/samples
parsers=("${@:2}")
[ ${#parsers[@]} -gt 0 ] || mapfile -t parsers < <(ls "$samples" && echo runtime-stream)

cargo fuzz --version 2>/dev/null || cargo install --locked cargo-fuzz
cp Cargo.lock dev/fuzz/
cargo fuzz build --fuzz-dir dev/fuzz --sanitizer none --debug-assertions --codegen-units 16 --target-dir "$work/build"

# The short texts in our source are the words that the parsers look for.
git grep --only-matching -h -E '"[][A-Za-z_.:<>/*#-]{2,30}"' -- veil-spec/src fixtures/runtime/src/model | sort -u >"$work/words"

fuzzer=$work/build/$(rustc --print host-tuple)/release/parsers
export fuzzer

fuzz() {
    local folder=$work/$1 code=0
    mkdir -p "$folder/corpus"
    PARSER=$1 "$fuzzer" -dict="$work/words" -artifact_prefix="$folder/" -max_len=4096 \
        -max_total_time="$seconds" -timeout=10 "$folder/corpus" "$samples/${1/runtime/model}" >"$folder/log" 2>&1 || code=1
    echo "$1: $(grep -E -A1 '^Done|panicked at|== ERROR' "$folder/log")"
    return $code
}
export -f fuzz
# shellcheck disable=SC2016
printf '%s\n' "${parsers[@]}" | xargs -P "$(getconf _NPROCESSORS_ONLN)" -n 1 bash -c 'fuzz "$0"'
