#!/usr/bin/env bash
# Lints and type-checks the tracked Python, shell and JavaScript. The tools go under target/.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=dev/scripts/python-env.sh
. dev/scripts/python-env.sh

git ls-files -z '*.sh' .ci/run dev/run | xargs -0 shellcheck --external-sources

# The type checker needs the libraries that the Python files import.
for requirements in dev/scripts/lint-requirements.txt examples/{fastapi-agent,python-agent}/requirements.txt veil-spec/tests/agents/requirements.txt; do
  use_python_with "$requirements"
done
git ls-files -z '*.py' | xargs -0 ruff check --no-cache --line-length 120 --select E,F,I,B,UP
git ls-files -z '*.py' | xargs -0 ruff format --no-cache --line-length 120 --check
# Apart, since the starter's agent has the same module name as an example's.
git ls-files -z '*.py' ':!veil-spec/templates' ':!examples/frameworks' ':!dev/table' | xargs -0 mypy --strict --cache-dir target/mypy
# The libraries of the four extra agents are large, and are not installed for this.
mypy --strict --cache-dir target/mypy --ignore-missing-imports dev/table
frameworks=$(PATH=$(python3 dev/table/pinned.py langgraph) && command -v python)
mypy --strict --cache-dir target/mypy-frameworks --python-executable "$frameworks" --python-version 3.12 examples/frameworks
git ls-files -z 'veil-spec/templates/*.py' | xargs -0 mypy --strict --cache-dir target/mypy

tools=$PWD/target/javascript
npm install --silent --no-audit --no-fund --prefix "$tools" @biomejs/biome@2.6.11 typescript@5.9.3 @types/node@20
git ls-files -z '*.js' '*.mjs' '*.ts' | xargs -0 "$tools/node_modules/.bin/biome" lint --error-on-warnings
# The report's scripts are type-checked by report-browser.sh, which installs what they import.
git ls-files -z 'fixtures/*.js' | xargs -0 "$tools/node_modules/.bin/tsc" --noEmit --checkJs --strict --skipLibCheck \
  --target es2022 --module nodenext --typeRoots "$tools/node_modules/@types" --types node
python3 dev/table/pinned.py vercel-ai >/dev/null
"$tools/node_modules/.bin/tsc" --noEmit --strict --skipLibCheck --target es2022 --module nodenext \
  --typeRoots "$tools/node_modules/@types" --types node examples/frameworks/*.ts
