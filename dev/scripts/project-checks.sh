# shellcheck shell=bash
# What the checks of packages, starters and CI share. It is sourced, and leaves the shell in the checkout.
cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# The failures here are on purpose, and must not annotate a real workflow.
unset GITHUB_ACTIONS
export CARGO_TERM_COLOR=never CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$checkout/target}

# The workspace's own profile, so that a build outside it reuses the compiled dependencies.
cat >"$work/profile.toml" <<'END'
[profile.dev]
debug = false
[profile.dev.package.veil-spec]
incremental = false
END

fail() {
    cat "$work/output" 2>/dev/null || true
    echo "FAILED: $*" >&2
    exit 1
}

# says PATTERN: the last command given to `expect` printed a line that matches.
says() {
    grep -qE -- "$1" "$work/output" || fail "no line matches /$1/"
    echo "ok: $1"
}

# expect CODE PATTERN COMMAND...: the command exits with CODE, and prints a line that matches PATTERN.
expect() {
    local code=$1 pattern=$2 got=0
    shift 2
    "$@" >"$work/output" 2>&1 || got=$?
    [[ $got == "$code" ]] || fail "exit $got, not $code, from: $*"
    says "$pattern"
}
