#!/usr/bin/env bash
# Runs the suites under each fault of the reference runtime. Flags go to `specs mutate`.
set -euo pipefail
cd "$(dirname "$0")/../.."

cargo run --release -p specs -- mutate "$@"
