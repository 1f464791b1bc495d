#!/usr/bin/env bash
# Opens an HTML report in Chromium and uses it. With a folder as its argument, it saves screenshots
# there; docs/report.png is the one named report.png. Needs npm, and Chromium on PATH or in CHROMIUM.
set -euo pipefail
# shellcheck source=dev/scripts/project-checks.sh
source "$(dirname "$0")/project-checks.sh"

CHROMIUM=${CHROMIUM:-$(command -v chromium chromium-browser google-chrome | head -n 1 || true)}
[[ -n $CHROMIUM ]] || fail "install Chromium, or set CHROMIUM to its path"
tools=$CARGO_TARGET_DIR/report-browser
npm install --silent --no-audit --no-fund --prefix "$tools" playwright-core@1.64.1 typescript@5.9.3 @types/node@20
cp dev/scripts/report-browser.mjs veil-spec/templates/report/report.js "$tools"
(cd "$tools" && npx tsc --noEmit --checkJs --strict --skipLibCheck --target es2022 --module nodenext report-browser.mjs report.js)

cargo build -p specs
node "$tools/report-browser.mjs" "$CHROMIUM" "$CARGO_TARGET_DIR/debug/specs" "$work" "${1:-}"
