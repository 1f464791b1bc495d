"""Has a runner write one file of each format, in a copy of `released/project`.

usage: samples.py RUNNER FOLDER
"""

import contextlib
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import stand_in
from checkout import RELEASED, run

FAILED_LIST = "target/veil-spec/failed-specs.json"
LIVE = "--cases live.yaml --config live.toml"


@contextlib.contextmanager
def project() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name, stand_in.serving() as url:
        folder = Path(name)
        shutil.copytree(RELEASED / "project", folder, dirs_exist_ok=True)
        config = folder / "live.toml"
        config.write_text(config.read_text().replace("STAND_IN", url))
        yield folder


def write(runner: Path, into: Path) -> Iterator[str]:
    """Gives a complaint for each command that does not end as it did in the release."""
    into.mkdir(parents=True, exist_ok=True)
    with project() as folder:

        def expect(code: int, command: str, typed: str = "") -> Iterator[str]:
            ran = run(runner, command.split(), folder, typed)
            if ran.code != code:
                yield f"`specs {command}` exits {ran.code}, not {code}:\n{ran.text}"

        def keep(pattern: str, name: str) -> None:
            """Copies a file, without this machine's paths and the bulk of the overlong reply."""
            for path in folder.glob(pattern):
                text = path.read_text().replace(str(folder), "/project").replace(str(runner), "specs")
                (into / name).write_text(re.sub("0{1000,}", "000", text))

        yield from expect(1, "--cases scripted.yaml --json report.json")
        keep(FAILED_LIST, "failed.json")
        keep("target/veil-spec/*/fails/model.json", "model.json")
        yield from expect(0, f"{LIVE} --mode record --json report-live.json")
        keep("recordings/reference/live/finds-the-leak.json", "recording.json")
        yield from expect(0, "review report-live.json --out review.json", typed="yes\npartly\nA fix\nThe tone\ntune\n")
        yield from expect(0, f"snapshot {LIVE} --mode replay --update --json report-snapshot.json")
        keep("snapshots/reference/live/finds-the-leak.json", "snapshot.json")
        yield from expect(1, f"mutate {LIVE} --agent critic --mode live --json report-mutate-agent.json")
        yield from expect(0, "mutate --group memory --fault forget-memory --json report-mutate.json")
        yield from expect(2, "--cases stopped.yaml --target untidy --strict --fail-fast --json report-stopped.json")
        yield from expect(1, "--cases cases --no-judge --json report-cases.json")
        for path in folder.glob("re*.json"):
            keep(path.name, path.name)


if __name__ == "__main__":
    sys.exit("\n".join(write(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))) or None)
