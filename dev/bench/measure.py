"""Timing a program, and what the benchmarks share."""

import os
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
RUNNER = TARGET / "release" / "selftest"


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float = 0.0
    output: str = ""
    cpu_seconds: float = 0.0

    def figure(self, name: str) -> float:
        """A value that the program printed as `figure NAME VALUE`."""
        return float(self.output.split(f"figure {name} ")[1].split()[0])


@dataclass(frozen=True)
class Row:
    """One line of the result. It meets its target when `value` is at most `limit`."""

    what: str
    measured: str
    value: float
    limit: float


def run(words: Sequence[str | Path], folder: Path, env: Mapping[str, str] | None = None, code: int = 0) -> Cost:
    """Runs a program to its end. The memory is the peak of its largest single process."""
    with tempfile.TemporaryFile() as log, tempfile.NamedTemporaryFile("r") as peak:
        # A child of this script would start out with the interpreter's peak, so GNU time starts it.
        timed: list[str | Path] = ["/usr/bin/time", "--format=%U %S %M", f"--output={peak.name}", *words]
        began = time.perf_counter()
        done = subprocess.run(timed, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, check=False)
        seconds = time.perf_counter() - began
        log.seek(0)
        output = log.read().decode(errors="replace")
        if done.returncode != code:
            raise RuntimeError(f"{words[0]} exited {done.returncode}:\n{output[-3000:]}")
        user, system, kilobytes = map(float, peak.read().split()[-3:])
        return Cost(seconds, kilobytes / 1024, output, user + system)


def side_by_side(rounds: int, *works: Callable[[], Cost]) -> list[Cost]:
    """The median of each work, run in alternation so that a busy moment hits them all."""
    costs = [[work() for work in works] for _ in range(rounds)]
    return [
        Cost(statistics.median(cost.seconds for cost in own), statistics.median(cost.megabytes for cost in own))
        for own in zip(*costs, strict=True)
    ]


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def wait_for(port: int) -> None:
    deadline = time.monotonic() + 30
    while True:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        if time.monotonic() > deadline:
            raise RuntimeError(f"nothing listens on port {port}")
        time.sleep(0.0003)


def clean_env(folder: Path, **more: str) -> dict[str, str]:
    return {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8", **more}
