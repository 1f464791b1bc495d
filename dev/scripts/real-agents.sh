#!/usr/bin/env bash
# Installs the pinned agents under target/, and runs the portable suite on them, offline.
#
#   dev/run real-agents [TARGET]... [--FLAG [VALUE]]...
#
# The default targets are reference, claude, codex and opencode. Flags go to the runner.
set -euo pipefail
cd "$(dirname "$0")/../.."

targets=()
while [ $# -gt 0 ] && [[ $1 != -* ]]; do
    targets+=("$1")
    shift
done
[ ${#targets[@]} -gt 0 ] || targets=(reference claude codex opencode)

# shellcheck source=dev/scripts/loopback.sh
. dev/scripts/loopback.sh
# shellcheck source=dev/scripts/pinned-agents.sh
. dev/scripts/pinned-agents.sh

cargo build --quiet -p specs
# opencode takes seconds to start, and some specs start it three times.
loopback_only cargo run --quiet -p specs -- --mode scripted --timeout 180 \
    --group={loop,permissions,sessions,accounting,resilience,context,steering} "${targets[@]/#/--target=}" "$@" | tee target/real-agents.log

# Specs that came to be skipped would leave the exit code at 0, so a whole run's passes are counted.
if [ $# -eq 0 ] && grep --extended-regexp '(^|: )([0-9]|1[0-7]) passed, ' target/real-agents.log; then
    echo "fewer than 18 specs passed on a target" >&2
    exit 1
fi
