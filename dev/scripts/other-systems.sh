#!/usr/bin/env bash
# Type-checks the workspace for macOS, and the library for Windows. Nothing is linked or run.
# A standard library fits only its own compiler, so both come from conda-forge, with micromamba.
set -euo pipefail
cd "$(dirname "$0")/../.."
macos=aarch64-apple-darwin windows=x86_64-pc-windows-msvc
work=$PWD/target/other-systems
[ -d "$work/rust/lib/rustlib/$windows" ] ||
    micromamba create --yes --quiet --prefix "$work/rust" --channel conda-forge rust=1.96.0 "rust-std-$macos" "rust-std-$windows"

# A type check needs none of the C that two dependencies compile, so their compiler only makes the files that it is asked for.
cat >"$work/no-compiler" <<'END'
#!/bin/sh
for word; do
    case $word in
    "-?") exit 1 ;; # Only Microsoft's compiler takes this.
    *.o | *.a) : >"$word" ;;
    esac
done
END
chmod +x "$work/no-compiler"
export PATH="$work/rust/bin:$PATH" CARGO_TARGET_DIR=$work TARGET_CC=$work/no-compiler TARGET_AR=$work/no-compiler

cargo check --locked --workspace --target "$macos"
# Without `tls`, whose C needs Microsoft's own tools even to be left out.
cargo check --locked -p veil-spec --lib --target "$windows" --no-default-features --features acp,html,json-schema,junit,mcp,suite
