#!/usr/bin/env bash
# Checks the tap with the official SDKs: four APIs, streamed and not, and random replies recorded and replayed.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=dev/scripts/loopback.sh
. dev/scripts/loopback.sh
# shellcheck source=dev/scripts/python-env.sh
. dev/scripts/python-env.sh
use_python_with veil-spec/tests/agents/requirements.txt

cargo build --quiet -p specs
loopback_only cargo run --quiet -p specs -- --config veil-spec/tests/agents/sdks.toml --strict --timeout 180 \
    --target={chat,responses,anthropic,gemini}-{streamed,whole} \
    split_characters_survive_in_the_reply parallel_calls_keep_their_results rate_limit_is_waited_out
loopback_only python3 -B veil-spec/tests/agents/sdk_replay.py "${CARGO_TARGET_DIR:-target}/debug/specs"
