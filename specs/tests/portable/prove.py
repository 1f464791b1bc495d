"""Shows that the suite and `explore` pass the small agent, and catch each of its bugs.

prove.py RUNNER [BUG]...         all of that, or only these bugs
prove.py RUNNER --with BUG ...   the runner with any arguments, on the agent with this bug or with `none`
"""

import compileall
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from bugs import BUGS
from field_bugs import FIELD_BUGS

AGENT = Path(__file__).with_name("small_agent")
GROUPS = ["loop", "permissions", "sessions", "accounting", "resilience", "context"]
CHANGES = {name: bug[-2:] for name, bug in {**BUGS, **FIELD_BUGS}.items()}
TARGET = """\
default_target = "small"
[targets.small]
kind = "command"
command = [PYTHON, "-S", "-m", "small_agent", "--session={session}", "--mcp={mcp_url}", \
"--instructions={instructions}", "--max-turns={max_turns}"]
env = { PYTHONPATH = FOLDER }
memory_file = "AGENTS.md"
interruptible = true
events = [{ reply = "reply", usage = { input = "input", output = "output", with_sub_agents = true } }]
"""


def install(folder: Path, change: tuple[str, ...] | None) -> None:
    """Writes the agent with this change to its source, and a configuration for it."""
    sources = {path.name: path.read_text() for path in AGENT.glob("*.py")}
    if change and "".join(sources.values()).count(change[0]) != 1:
        sys.exit(f"{change[0]!r} is not in the agent exactly once")
    (folder / AGENT.name).mkdir()
    for name, source in sources.items():
        (folder / AGENT.name / name).write_text(source.replace(change[0], change[1]) if change else source)
    if not compileall.compile_dir(folder, quiet=1):
        sys.exit(f"the agent does not compile with {change}")
    target = TARGET.replace("PYTHON,", f"{json.dumps(sys.executable)},").replace("FOLDER", json.dumps(str(folder)))
    (folder / "veil-spec.toml").write_text(target)


def report(runner: str, bug: str, arguments: list[str]) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        install(Path(folder), CHANGES.get(bug))
        subprocess.run([runner, *arguments, "--json=report.json"], cwd=folder, capture_output=bug != "none")
        return json.loads(Path(folder, "report.json").read_text())


def statuses(runner: str, bug: str, selection: list[str]) -> dict[str, str]:
    return {spec["id"].split("::")[1]: spec["status"] for spec in report(runner, bug, selection)["specs"]}


def broken_rules(runner: str, bug: str, selection: list[str]) -> set[str]:
    found = report(runner, bug, ["explore", *selection])
    return {it["rule"] for it in found["findings"] + found["policies"]}


def is_caught(runner: str, bug: str) -> bool:
    if bug in BUGS:
        # Run beside each bug's own spec, to show that the bug has not simply stopped the agent.
        spec, control = BUGS[bug][0], "new_conversation_starts_empty"
        found = statuses(runner, bug, [spec, control])
        caught, seen = (found.get(spec), found.get(control)) == ("failed", "passed"), str(found)
    else:
        spec, variation = FIELD_BUGS[bug][:2]
        rules = broken_rules(runner, bug, [f"--vary={variation}", "--fail-fast", "--patience=6"])
        caught, seen = spec in rules, str(rules)
    print(f"caught  {bug}  {spec}" if caught else f"MISSED  {bug}  {spec}, with {seen}", flush=True)
    return caught


def is_sound(runner: str) -> bool:
    """The correct agent passes each spec, and keeps each rule, by which a bug is caught."""
    correct = statuses(runner, "none", [f"--group={group}" for group in GROUPS])
    variations = [f"--vary={bug[1]}" for bug in FIELD_BUGS.values()]
    return (
        set(correct.values()) <= {"passed", "skipped"}
        and all(correct[bug[0]] == "passed" for bug in BUGS.values())
        and broken_rules(runner, "none", variations).isdisjoint(bug[0] for bug in FIELD_BUGS.values())
    )


def main(runner: str, arguments: list[str]) -> int:
    if arguments[:1] == ["--with"]:
        with tempfile.TemporaryDirectory() as folder:
            install(Path(folder), None if arguments[1] == "none" else CHANGES[arguments[1]])
            environment = os.environ | {"VEIL_SPEC_CONFIG": str(Path(folder, "veil-spec.toml"))}
            return subprocess.run([runner, *arguments[2:]], env=environment).returncode
    sound = bool(arguments) or is_sound(runner)
    with ThreadPoolExecutor(3) as pool:
        caught = list(pool.map(lambda bug: is_caught(runner, bug), arguments or CHANGES))
    return 0 if sound and all(caught) else 1


if __name__ == "__main__":
    sys.exit(main(str(Path(sys.argv[1]).resolve()), sys.argv[2:]))
