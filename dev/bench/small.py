"""The runner beside a light agent: the small one of the tests."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from measure import ROOT, RUNNER, Row, clean_env, run, side_by_side

sys.path.append(str(ROOT / "specs/tests/portable"))
from prove import GROUPS, install  # noqa: E402


def sweep(_url: str, scratch: Path) -> Iterator[Row]:
    """The runner's own processor time, which has the tap's in it, against that of the runner and the agent."""
    install(scratch, None)
    words = [str(RUNNER), "explore", "loop::shell_output_reaches_the_model"]
    runner = subprocess.Popen(words, cwd=scratch, env=clean_env(scratch), stdout=subprocess.DEVNULL)
    # The system keeps its own time and its children's apart only until it is reaped.
    os.waitid(os.P_PID, runner.pid, os.WEXITED | os.WNOWAIT)
    ticks = Path(f"/proc/{runner.pid}/stat").read_text().rsplit(")")[-1].split()[11:15]
    if runner.wait() != 0:
        raise RuntimeError("the sweep did not pass")
    own, whole = (sum(map(int, part)) / os.sysconf("SC_CLK_TCK") for part in (ticks[:2], ticks))
    yield Row("our own work / a whole sweep", f"{own:.2f} s / {whole:.1f} s", own / whole, 0.05)


def portable_suite(_url: str, scratch: Path) -> Iterator[Row]:
    install(scratch, None)
    words = [str(RUNNER), *(f"--group={group}" for group in GROUPS)]
    env = clean_env(scratch)
    usual, alone = side_by_side(3, lambda: run(words, scratch, env), lambda: run([*words, "--jobs=1"], scratch, env))
    measured = f"{usual.seconds:.1f} s / {alone.seconds:.1f} s"
    yield Row("the portable suite / the same with --jobs 1", measured, usual.seconds / alone.seconds, 0.6)
