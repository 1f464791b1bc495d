"""Measures how many reports of a batch are caught, once each is mimicked in the small agent.

catch_rate.py RUNNER BATCH...

A report has the `change` to the agent's source that mimics it, and in `run` the part of the suite, or of `explore`,
that is tried on it. One with no change could not be mimicked, and is a miss. So is one that is reported only as policy.
"""

import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parents[2] / "specs/tests/portable"))
from prove import install  # noqa: E402


def exit_code(runner: str, arguments: str, change: tuple[str, ...] | None) -> int:
    with tempfile.TemporaryDirectory() as folder:
        install(Path(folder), change)
        return subprocess.run([runner, *arguments.split(), "--fail-fast"], cwd=folder, capture_output=True).returncode


def is_caught(runner: str, report: dict[str, Any]) -> bool:
    changes = [tuple(report["change"]), None] if "change" in report else []
    caught = [exit_code(runner, report["run"], change) for change in changes] == [1, 0]
    print("caught" if caught else "missed" if changes else "not mimicked", report["address"], flush=True)
    return caught


def main(runner: str, batches: list[str]) -> None:
    for batch in batches:
        reports = tomllib.loads(Path(batch).read_text())["report"]
        with ThreadPoolExecutor(2) as pool:
            caught = sum(pool.map(lambda report: is_caught(runner, report), reports))
        mimicked = sum("change" in report for report in reports)
        print(f"{Path(batch).stem}: {caught} of {len(reports)} caught; {mimicked} could be mimicked")


main(str(Path(sys.argv[1]).resolve()), sys.argv[2:])
