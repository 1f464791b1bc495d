"""Today's checkout: where things are, what Cargo builds from it, and how a runner is started."""

import functools
import json
import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
RELEASED = Path(__file__).resolve().with_name("released")


@dataclass(frozen=True)
class Build:
    runner: Path
    libraries: Mapping[str, Path]


@dataclass(frozen=True)
class Ran:
    code: int
    text: str


@functools.cache
def build() -> Build:
    """Builds `specs` as the main job does, so that nothing is compiled twice."""
    command = ["cargo", "build", "--quiet", "-p", "specs", "--message-format=json-render-diagnostics"]
    output = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout
    libraries = {}
    for line in output.splitlines():
        message = json.loads(line)
        for name in message.get("filenames", []):
            if name.endswith(".rlib"):
                libraries[message["target"]["name"]] = Path(name)
    return Build(TARGET / "debug/specs", libraries)


def run(runner: Path, words: list[str], folder: Path, typed: str = "", env: Mapping[str, str] | None = None) -> Ran:
    """Runs with no variable of ours but PATH, so that nothing outside the folder bears on the result."""
    done = subprocess.run(
        [runner, *words],
        cwd=folder,
        env={"PATH": os.environ["PATH"], **(env or {})},
        input=typed,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    return Ran(done.returncode, done.stdout)


def listing(name: str) -> list[str]:
    """The lines of a file in `released`, without its comments."""
    lines = (RELEASED / name).read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]
