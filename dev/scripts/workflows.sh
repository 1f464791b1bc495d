#!/usr/bin/env bash
# Puts every workflow that `init` can write, those in docs/ci.md and our own through actionlint. Where
# that is not on PATH, it is installed from conda-forge with micromamba.
set -euo pipefail
# shellcheck source=dev/scripts/project-checks.sh
source "$(dirname "$0")/project-checks.sh"

export PATH="$PATH:$CARGO_TARGET_DIR/actionlint/bin"
if ! command -v actionlint >/dev/null; then
    command -v micromamba >/dev/null || fail "install actionlint, or micromamba to fetch it"
    micromamba create --yes --quiet --prefix "$CARGO_TARGET_DIR/actionlint" --channel conda-forge actionlint
fi
cargo build -p specs
runner=$CARGO_TARGET_DIR/debug/specs

awk -v to="$work/manual-" '/^```$/ { file = "" } file { print > file } /^```yaml$/ { file = to (++n) ".yml" }' docs/ci.md

cd "$work"
"$runner" init cases
"$runner" init from-git --git https://example.com/veil-spec.git --rev "it's"
"$runner" init from-registry --crate-version 0.1
"$runner" init rust --rust
git init --quiet repository
(cd repository && "$runner" init 'agent: specs')
actionlint ./*/.github/workflows/veil-spec.yml manual-*.yml "$checkout/.github/workflows/release.yml"
echo "ok: actionlint finds nothing"
