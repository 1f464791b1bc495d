#!/usr/bin/env bash
# The checks that are too slow for .ci/run. Run them before a release.
set -euo pipefail
cd "$(dirname "$0")"

./sdks.sh
./small-agent.sh
./mutate.sh
./mutants.sh
./field.sh
./soak.sh
./claude-engine.sh portable mutate soak
./examples.sh rig-agent
./table.sh --again
./real-replay.sh claude codex opencode
./new-user.sh
./wheel.sh
# Last, since it cleans the workspace's own crates out of target/.
./packages.sh
