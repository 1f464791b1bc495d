#!/usr/bin/env bash
# Tests examples/fastapi-agent by its TOML and YAML alone, and then a copy with a bug, which must fail.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=dev/scripts/loopback.sh
. dev/scripts/loopback.sh
# shellcheck source=dev/scripts/python-env.sh
. dev/scripts/python-env.sh
use_python_with examples/fastapi-agent/requirements.txt

cargo build --quiet --workspace --bins
runner=$(cd "${CARGO_TARGET_DIR:-target}/debug" && pwd)/veil-spec
work="$PWD/target/fastapi"
rm -rf "$work"
cp -r examples/fastapi-agent "$work"
cd "$work"
loopback_only "$runner" --cases cases --strict

echo "== with a service that refunds every order for the wrong customer"
sed -i.bak 's/"customer": customer/"customer": "bo"/' service.py
status=0
loopback_only "$runner" --cases cases --strict refunds-once >broken.log || status=$?
[ "$status" = 1 ] || { cat broken.log; echo "the bug was not caught" >&2; exit 1; }
echo "caught"
