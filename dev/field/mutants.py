"""Runs the suites on a random sample of cargo-mutants' changes to the reference runtime.

mutants.py RUNNER [--seed N] [--count N]

Exits 1 if fewer than nine in ten are caught. A change that does not compile is replaced by the next.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "target" / "mutants"
COPY = WORK / "source"
# The faults are wrong on purpose, and the Claude CLI engine runs only with Claude Code.
LEFT_OUT = ["**/faults/**", "**/engine/claude/**", "**/http/steering.rs"]
ONLY_FOR_CLAUDE = r"Engine::deliver\b|on_claude|ClaudeSession"


def builds() -> bool:
    command = ["cargo", "build", "--quiet", "-p", "veil-reference"]
    environment = os.environ | {"CARGO_TARGET_DIR": str(WORK), "CARGO_INCREMENTAL": "1"}
    return subprocess.run(command, cwd=COPY, env=environment, capture_output=True).returncode == 0


def first_to_object(runner: str) -> str | None:
    flags = ["--fail-fast", "--timeout=20", "--json=report.json", "--skip=claude-engine::"]
    (WORK / "report.json").unlink(missing_ok=True)
    subprocess.run([runner, *flags], cwd=WORK, capture_output=True)
    specs = json.loads((WORK / "report.json").read_text())["specs"]
    return next((f"{it['id']} ({it['status']})" for it in specs if it["status"] in ("failed", "error")), None)


def changed(source: str, mutant: dict[str, Any]) -> str:
    lines = source.splitlines(keepends=True)
    start, end = (mutant["span"][side] for side in ("start", "end"))
    offsets = [sum(map(len, lines[: place["line"] - 1])) + place["column"] - 1 for place in (start, end)]
    return source[: offsets[0]] + str(mutant["replacement"]) + source[offsets[1] :]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runner", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("--seed", type=int, default=random.randrange(1_000_000))
    parser.add_argument("--count", type=int, default=40)
    options = parser.parse_args()
    shutil.rmtree(COPY, ignore_errors=True)
    ignored = shutil.ignore_patterns("target", ".git", "node_modules")
    shutil.copytree(ROOT, COPY, ignore=ignored, copy_function=shutil.copy)
    command = json.dumps([str(WORK / "debug/veil-reference")])
    target = f'default_target = "mutant"\n[targets.mutant]\nkind = "veil"\ncommand = {command}\nown_model = false\n'
    (WORK / "veil-spec.toml").write_text(target)
    if not builds() or first_to_object(options.runner):
        sys.exit("the runtime does not build and pass even unchanged")
    listing = ["cargo", "mutants", "--list", "--json", "-p", "veil-reference", *(f"--exclude={it}" for it in LEFT_OUT)]
    listing.append(f"--exclude-re={ONLY_FOR_CLAUDE}")
    mutants = json.loads(subprocess.run(listing, cwd=COPY, check=True, stdout=subprocess.PIPE).stdout)
    random.Random(options.seed).shuffle(mutants)
    tried = caught = 0
    for mutant in mutants:
        path = COPY / mutant["file"]
        source = path.read_text()
        path.write_text(changed(source, mutant))
        if builds():
            spec = first_to_object(options.runner)
            tried, caught = tried + 1, caught + bool(spec)
            print(f"caught    {mutant['name']}: {spec}" if spec else f"SURVIVED  {mutant['name']}", flush=True)
        path.write_text(source)
        if tried == options.count:
            break
    print(f"{caught} of {tried} caught, from {len(mutants)} changes with the seed {options.seed}")
    return int(caught * 10 < tried * 9)


sys.exit(main())
