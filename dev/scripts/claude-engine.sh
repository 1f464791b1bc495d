#!/usr/bin/env bash
# Runs the reference runtime on the pinned Claude Code, offline.
#
#   dev/run claude-engine [PART]...
#
#   veil      the Veil suite, with the group claude-engine; this is the default
#   portable  the portable suite
#   mutate    each fault of the engine, against the spec that must catch it
#   soak      the group claude-engine, 20 times under load
set -euo pipefail
cd "$(dirname "$0")/../.."

# shellcheck source=dev/scripts/loopback.sh
. dev/scripts/loopback.sh
# shellcheck source=dev/scripts/pinned-agents.sh
. dev/scripts/pinned-agents.sh

if [ -z "${SPECS:-}" ]; then
    cargo build --quiet -p specs
    export SPECS=${CARGO_TARGET_DIR:-target}/debug/specs
fi
target=(--target reference-claude --mode scripted --timeout 180)
# Each line has a fault and its spec. Every spec under every fault would start Claude Code two thousand times.
catches=dev/scripts/claude-engine-faults.txt

veil() {
    # Specs that came to be skipped would leave the exit code at 0.
    loopback_only "$SPECS" "${target[@]}" --group claude-engine | tee target/claude-engine.log
    if grep '^SKIP' target/claude-engine.log; then
        echo "no spec of the group claude-engine may be skipped here" >&2
        exit 1
    fi
    loopback_only "$SPECS" "${target[@]}" \
        --group={basic-api,flows,agent-behaviors,tool-coverage,multi-agent,debuggability,cli,daemon,memory}
}

portable() {
    loopback_only "$SPECS" "${target[@]}" --group={loop,permissions,sessions,accounting,resilience}
}

mutate() {
    echo "comparing $catches with the faults and the specs that exist"
    diff <(awk '{ print $1 }' "$catches" | sort -u) <("$SPECS" mutate "${target[@]}" --list | awk '{ print $1 }' | sort)
    diff <(awk '{ print "claude-engine::" $2 }' "$catches" | sort -u) \
        <("$SPECS" "${target[@]}" --group claude-engine --list | grep --only-matching 'claude-engine::\w*' | sort)

    local status=0
    while read -r fault spec; do
        loopback_only "$SPECS" mutate "${target[@]}" --fault "$fault" "claude-engine::$spec" </dev/null || status=1
    done <"$catches"
    return "$status"
}

soak() {
    loopback_only dev/scripts/soak.sh 20 "${target[@]}" --group claude-engine
}

for part in "${@:-veil}"; do
    case $part in
    veil) veil ;;
    portable) portable ;;
    mutate) mutate ;;
    soak) soak ;;
    *) echo "there is no part \"$part\"; choose from veil, portable, mutate and soak" >&2 && exit 2 ;;
    esac
done
