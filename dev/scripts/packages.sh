#!/usr/bin/env bash
# Checks that the packages verify, and that an install from them and one from git both run the
# suite from any folder. The install from git is of the last commit.
set -euo pipefail
# shellcheck source=dev/scripts/project-checks.sh
source "$(dirname "$0")/project-checks.sh"

runs_anywhere() {
    (cd "$(mktemp -d "$work/empty-XXXX")" && expect 0 '^[1-9][0-9]+ passed, 0 failed' "$1/bin/specs" --quiet)
}

cargo --config "$work/profile.toml" package --workspace --allow-dirty --locked

version=$(cargo pkgid -p specs | sed 's/.*[#@]//')
echo '[patch.crates-io]' >"$work/packages.toml"
for name in veil-spec veil-spec-macros veil-fixtures veil-reference specs; do
    tar -xzf "$CARGO_TARGET_DIR/package/$name-$version.crate" -C "$work"
    cmp LICENSE "$work/$name-$version/LICENSE"
    test -s "$work/$name-$version/README.md" || fail "the package $name has no README"
    [[ $name == specs ]] || echo "$name.path = \"$work/$name-$version\"" >>"$work/packages.toml"
done
cargo install --config "$work/profile.toml" --config "$work/packages.toml" --debug \
    --path "$work/specs-$version" --root "$work/from-packages"
rm -rf "${work:?}"/*-"$version"
runs_anywhere "$work/from-packages"

# In a shared target folder, Cargo takes this workspace's build for that of the clone.
own=(-p veil-spec -p veil-spec-macros -p veil-fixtures -p veil-reference -p specs)
cargo clean "${own[@]}"
expect 0 'Compiling veil-spec v' \
    cargo install --debug --locked --git "file://$checkout" --rev "$(git rev-parse HEAD)" --root "$work/from-git" specs
cargo clean "${own[@]}"
runs_anywhere "$work/from-git"
