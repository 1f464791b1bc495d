"""Each released subcommand, flag and variable is still taken."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from checkout import build, listing, run

# With a value that must be refused, which shows that the variable is read.
VARIABLES = {"VEIL_SPEC_TARGET": "no-such-target", "VEIL_SPEC_CONFIG": "no-such.toml", "VEIL_SPEC_MODE": "no-such-mode"}


def losses() -> Iterator[str]:
    runner = build().runner
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for line in listing("command-line.txt"):
            words = line.split()
            # The words before --help are parsed, and nothing runs.
            ran = run(runner, [*words, "--help"], folder)
            if ran.code != 0:
                yield f"`specs {line}` is refused: {ran.text.splitlines()[0]}"
            elif not words[0].startswith("-") and f"Usage: specs {words[0]}" not in ran.text:
                yield f"`specs {line}`: {words[0]} is no subcommand"
        for variable, value in VARIABLES.items():
            ran = run(runner, ["--list"], folder, env={variable: value})
            if ran.code != 2 or value not in ran.text:
                yield f"{variable} is not read"
        run(runner, ["--group", "memory", "--keep"], folder, env={"VEIL_SPEC_EVIDENCE": str(folder / "elsewhere")})
        if not list(folder.glob("elsewhere/*/*/model.json")):
            yield "VEIL_SPEC_EVIDENCE is not read"
