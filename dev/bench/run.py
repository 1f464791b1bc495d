#!/usr/bin/env python3
"""Measures the runner beside its peers, and exits 1 if a target is missed.

Usage: run.py [BENCHMARK]...   It needs Linux and GNU time, and uses hurl, promptfoo and inspect if they are on PATH.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from builds import main_job_build, starter_build
from growth import many_cases
from measure import ROOT, RUNNER, free_port, wait_for
from overhead import claude_code, flood, live_stream, long_conversation, one_spec, whole_suite
from peers import chat_checks
from rebuild import rebuild
from small import portable_suite, sweep
from tap import tap_load

ALL = [whole_suite, chat_checks, one_spec, claude_code, live_stream, long_conversation, flood, many_cases, rebuild]
ALL += [sweep, portable_suite, tap_load, starter_build, main_job_build]


def main(names: list[str]) -> int:
    known = {benchmark.__name__: benchmark for benchmark in ALL}
    if unknown := set(names) - set(known):
        print(f"unknown benchmark {unknown.pop()}; choose from {', '.join(known)}", file=sys.stderr)
        return 2
    subprocess.run(["cargo", "build", "--release", "--workspace"], cwd=ROOT, check=True)
    port, missed = free_port(), False
    stub = subprocess.Popen([RUNNER, "__stub", str(port)])
    try:
        wait_for(port)
        for name in names or known:
            with tempfile.TemporaryDirectory() as scratch:
                for row in known[name](f"http://127.0.0.1:{port}", Path(scratch)):
                    verdict = "" if row.value <= row.limit else " MISSED"
                    print(f"| {row.what} | {row.measured} | {row.value:.3g} | {row.limit:g}{verdict} |", flush=True)
                    missed |= bool(verdict)
    finally:
        stub.terminate()
        stub.wait()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
