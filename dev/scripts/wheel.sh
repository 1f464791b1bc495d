#!/usr/bin/env bash
# Builds the wheel, and uses it in a clean virtual environment with no Rust on PATH. Flags go to `maturin build`.
set -euo pipefail
# shellcheck source=dev/scripts/project-checks.sh
source "$(dirname "$0")/project-checks.sh"

python3 -m venv "$work/builder"
"$work/builder/bin/pip" install --quiet "maturin>=1.9,<2"
"$work/builder/bin/maturin" build --release --locked --out "$work/wheels" "$@"
python3 -m venv "$work/user"
"$work/user/bin/pip" install --quiet --no-index "$work"/wheels/*.whl
watcher=$CARGO_TARGET_DIR/watchexec
[ -x "$watcher/bin/watchexec" ] || micromamba create --yes --quiet --prefix "$watcher" --channel conda-forge watchexec

export PATH=$work/user/bin:/usr/bin:/bin
! command -v cargo || fail "Rust is still on PATH"
mkdir "$work/project" && cd "$work/project"
expect 0 '^  veil-spec --cases cases$' veil-spec init
expect 0 '^3 passed, 0 failed' veil-spec --cases cases
expect 0 '^[1-9][0-9]* passed, 0 failed' veil-spec new_conversation_starts_empty write_is_exact
expect 0 '^no finding in [1-9]' veil-spec explore --cases cases --vary status/401
expect 1 '^FOUND cut-answer-told' veil-spec explore --vary finish-length

# The manual's watch loop runs the cases again when the agent changes.
recipe=$(grep '^watchexec ' "$checkout/docs/getting-started.md")
PATH=$PATH:$watcher/bin timeout 60 sh -c "exec $recipe" >"$work/output" 2>&1 </dev/null &
watching=$!
await() { timeout 30 sh -c "until grep -q '$1' '$work/output'; do sleep 0.2; done" || fail "the watch loop never says $1"; }
await '3 passed, 0 failed'
sed -i 's/"content": result/"content": "ok"/' agent.py
await '2 passed, 1 failed'
kill "$watching"
echo "ok: the watch loop"
