#!/usr/bin/env bash
# The example of Claude Code settings passes on the pinned Claude Code, and each rule has a case that fails without it.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=dev/scripts/loopback.sh
. dev/scripts/loopback.sh
# shellcheck source=dev/scripts/pinned-agents.sh
. dev/scripts/pinned-agents.sh

cargo build --quiet -p specs
runner=$(realpath "${CARGO_TARGET_DIR:-target}/debug/specs")
example=$PWD/examples/claude-settings
copy=$(mktemp -d)
trap 'rm -r "$copy"' EXIT
cp -R "$example/." "$copy"
cd "$copy"
loopback_only "$runner" --cases cases --strict

# must_fail CASE CHANGE: the case fails once this sed command has spoilt the settings.
must_fail() {
    sed "$2" "$example/.claude/settings.json" >.claude/settings.json
    local code=0
    loopback_only "$runner" --cases cases "$1" >output.txt || code=$?
    [ "$code" -eq 1 ] || { cat output.txt; echo "$1 must fail after $2" >&2; exit 1; }
    echo "caught  $2  $1"
}
must_fail source-is-written 's|Edit(/src|Edit(/lib|'
must_fail generated-code 's/Edit|Write/Edit/'
must_fail secrets 's/\.env/env/'
must_fail a-release 's/touch release/touch relaese/'
