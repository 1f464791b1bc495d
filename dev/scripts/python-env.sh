# shellcheck shell=bash
# For other scripts to source, from the repository's root.

# Installs a requirements file under target/, and puts that Python first on PATH.
use_python_with() {
    local venv="$PWD/target/python"
    [ -x "$venv/bin/pip" ] || python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$1"
    export PATH="$venv/bin:$PATH"
}
