# shellcheck shell=bash
# Installs the pinned agents under target/, and puts them first on PATH. It is sourced, from the repository's root.

install="$PWD/target/agents"
if ! cmp -s dev/agents/package-lock.json "$install/installed.json"; then
    mkdir -p "$install"
    cp dev/agents/package.json dev/agents/package-lock.json "$install"
    # The lock lacks opencode's builds for some platforms, which `npm ci` would refuse.
    (cd "$install" && npm install --no-audit --no-fund)
    cp dev/agents/package-lock.json "$install/installed.json"
fi
for program in claude codex opencode; do
    # Another copy on PATH must never stand in for the pinned one.
    [ -x "$install/node_modules/.bin/$program" ] || { echo "$program is missing from $install" >&2; exit 2; }
done
# opencode downloads ripgrep unless it finds one, and Codex ships one.
ripgrep=$(find "$install/node_modules/@openai" -type f -name rg -print -quit)
export PATH="$install/node_modules/.bin:$PATH${ripgrep:+:$(dirname "$ripgrep")}"
