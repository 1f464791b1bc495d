"""What the release wrote still opens whole, and each of its fields is still written."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import samples
from checkout import RELEASED, build, run

WRITTEN = RELEASED / "written"
# A program compares the values of these fields, so a value is part of the format too.
WORDS = {"api", "ending", "mode", "role", "status", "verdict"}


def read(path: Path) -> Any:
    return json.loads(path.read_text())


def fields(value: Any, path: str = "") -> Iterator[str]:
    """The path of each field in a document, with its type."""
    if isinstance(value, dict):
        for key, inner in value.items():
            # A tool's schema is the agent's own.
            yield from fields({} if key == "parameters" else inner, f"{path}.{key}")
        yield f"{path} (an object)"
    elif isinstance(value, list):
        for inner in value:
            yield from fields(inner, f"{path}[]")
        yield f"{path} (a list)"
    elif value is None:
        yield path
    elif isinstance(value, str):
        yield f"{path} = {value}" if path.rpartition(".")[2] in WORDS else f"{path} (a text)"
    else:
        yield f"{path} ({'true or false' if isinstance(value, bool) else 'a number'})"


def outline(report: Any) -> dict[str, tuple[int, int]]:
    """Each case's level and number of checks. A key that is taken and then ignored changes them."""
    return {
        spec["id"]: (spec["level"], sum(check["level"] > 0 for step in spec["steps"] for check in step["checks"]))
        for spec in report["specs"]
    }


def no_longer_written(runner: Path) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from samples.write(runner, folder)
        for sample in sorted(WRITTEN.iterdir()):
            if not (folder / sample.name).exists():
                yield f"{sample.name} is no longer written"
                continue
            released, current = read(sample), read(folder / sample.name)
            # Only we read a recording, so a new format may differ. `no_longer_read` replays the old one.
            if sample.name == "recording.json" and current["format"] > released["format"]:
                continue
            written = set(fields(current))
            # A field that was null may have come to hold something.
            written |= {field.split(" ")[0] for field in written}
            yield from (f"{sample.name} has lost {field}" for field in sorted(set(fields(released)) - written))
            if sample.name == "report-cases.json":
                cases = outline(current)
                for case, was in outline(released).items():
                    if cases.get(case) != was:
                        yield f"the level and number of checks of {case} were {was}, and are {cases.get(case)}"


def no_longer_read(runner: Path) -> Iterator[str]:
    with samples.project() as folder:

        def place(sample: str, path: str) -> None:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(WRITTEN / sample, folder / path)

        def expect(code: int, words: str, command: str, typed: str = "") -> Iterator[str]:
            ran = run(runner, command.split(), folder, typed, {"GUARD_KEY": "not-a-real-key"})
            if ran.code != code or words not in ran.text:
                yield f"`specs {command}` should exit {code} and say {words!r}; it exits {ran.code}:\n{ran.text}"

        targets = "--target=" + ",".join(["program", "started", "attached", "claude", "codex", "editor", "opencode"])
        yield from expect(0, "memory::", f"--config every-key.toml {targets} --list")

        place("failed.json", samples.FAILED_LIST)
        yield from expect(1, "scripted::fails", "--cases scripted.yaml --rerun-failed")

        place("report.json", "old.json")
        yield from expect(1, "newly fails", "--cases scripted.yaml --baseline old.json --fault forget-memory")

        # With no judge to ask, --strict passes only if the recorded verdicts are read.
        place("recording.json", "recordings/reference/live/finds-the-leak.json")
        place("snapshot.json", "snapshots/reference/live/finds-the-leak.json")
        yield from expect(0, "1 passed", "--cases live.yaml --mode replay --strict")
        yield from expect(0, "1 MATCH", "snapshot --cases live.yaml --mode replay --strict")

        # A review that lacks its last answer is read, finished and written again.
        place("report-live.json", "old.json")
        review = read(WRITTEN / "review.json")
        (folder / "review.json").write_text(json.dumps(review | {"recommendation": None}))
        yield from expect(0, "agreed with you on 1 of 1", "review old.json --out review.json", "tune\n")
        if not holds(read(folder / "review.json"), review | {"format": read(folder / "review.json")["format"]}):
            yield "review.json loses something when it is taken up again"


def holds(whole: Any, part: Any) -> bool:
    """Whether `whole` is `part`, with more fields at most."""
    if isinstance(whole, dict) and isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(whole, list) and isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return bool(whole == part)


def losses() -> Iterator[str]:
    yield from no_longer_read(build().runner)
    yield from no_longer_written(build().runner)
