"""How the time to load and to run cases grows with their number."""

import json
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from measure import RUNNER, Row, clean_env, run

FEW = 10_000
MANY = 100_000
# Loading is over so soon that one round says little.
ROUNDS = {"loading": 5, "running": 1}
# Growth with the number would give 10, and growth with its square 100.
LIMIT = 15
REPORTS = ["--json", "report.json", "--junit", "report.xml", "--html", "report.html"]


def in_one_file(head: str, case: str, folder: Path, names: list[str]) -> None:
    (folder / "c.yaml").write_text(head + "".join(case.replace("NAME", name) for name in names))


def lightspeed(folder: Path, names: list[str]) -> None:
    for name in names:
        case = {"id": name, "prompt": "Hi", "expect": {"assistant_contains": ["Hi"]}}
        (folder / f"{name}.json").write_text(json.dumps(case))


native = partial(in_one_file, "cases:\n", "- {name: NAME, chat: Hi, expect: {reply_contains: Hi}}\n")


def native_with_scripts(folder: Path, names: list[str]) -> None:
    """The target asks no model, so each turn is optional."""
    native(folder, names)
    (folder / "c.script.yaml").write_text("".join(f"{name}: [{{say: Hi, optional: true}}]\n" for name in names))


FORMATS: dict[str, Callable[[Path, list[str]], None]] = {
    "native": native,
    "native, with a file of scripts": native_with_scripts,
    "AgentBoot test": partial(in_one_file, "cases:\n", "- {name: NAME, prompt: Hi, expect: {output_contains: Hi}}\n"),
    "AgentBoot eval": partial(
        in_one_file, "judge_model: m\ncases:\n", "- {name: NAME, persona_prompt: Hi, expect: {overall: pass}}\n"
    ),
    "AgentBoot simple": partial(
        in_one_file, "", "---\n{name: NAME, prompt: Hi, retries: 1, assertions: [contains: Hi]}\n"
    ),
    "Lightspeed": lightspeed,
}


def many_cases(_url: str, scratch: Path) -> Iterator[Row]:
    # Each case makes and removes a workspace, which on a disk takes most of the time.
    env = clean_env(scratch, TMPDIR="/dev/shm")
    for index, (name, write) in enumerate(FORMATS.items()):
        folders = [scratch / f"{index}-{size}" for size in (FEW, MANY)]
        for folder, size in zip(folders, (FEW, MANY), strict=True):
            folder.mkdir()
            write(folder, [f"case-{number}" for number in range(size)])
        # With no judge, each eval runs and is then skipped, so nothing passes.
        exit_code = 2 if name == "AgentBoot eval" else 0
        for work, flags, code in (("loading", ["--list"], 0), ("running", ["--quiet", *REPORTS], exit_code)):
            commands = [[str(RUNNER), "--target", "echo", "--cases", str(folder), *flags] for folder in folders]
            costs = [[run(words, scratch, env, code) for words in commands] for _ in range(ROUNDS[work])]
            # Other work on the machine stretches a long run's wall time, and hardly its processor time.
            few, many = (statistics.median(cost.cpu_seconds for cost in own) for own in zip(*costs, strict=True))
            yield Row(f"{work} {MANY:,} cases / {FEW:,}: {name}", f"{many:.2f} s / {few:.2f} s", many / few, LIMIT)
