"""First builds, each in an empty target folder, against those of the first release."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from measure import ROOT, Cost, Row, run

RELEASE = os.environ["FIRST_RELEASE"]  # Set by bench.sh, which fetches its crates.


def sources(scratch: Path) -> list[Path]:
    """The last commit, and the release."""
    for commit in ("HEAD", RELEASE):
        (scratch / commit).mkdir()
        archive = subprocess.run(["git", "archive", commit], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
        subprocess.run(["tar", "-x"], cwd=scratch / commit, input=archive, check=True)
    return [scratch / "HEAD", scratch / RELEASE]


def first_run(folder: Path, words: list[str]) -> Cost:
    return run(
        ["cargo", "run", *words], folder, {key: it for key, it in os.environ.items() if "CARGO_TARGET" not in key}
    )


def starter_of(source: Path) -> Path:
    """As `init --rust` writes it, with the versions that its source was tested with."""
    folder, templates = source.with_name(f"starter-{source.name}"), source / "veil-spec/templates/starter"
    (folder / "src").mkdir(parents=True)
    manifest = (templates / "manifest.toml.in").read_text().replace("@source@", f'path = "{source}/veil-spec"')
    (folder / "Cargo.toml").write_text(manifest)
    for name, copy in [("main.rs", "src/main.rs"), ("agent.py", "agent.py"), ("config.toml", "veil-spec.toml")]:
        (folder / copy).write_text((templates / name).read_text())
    (folder / "Cargo.lock").write_text((source / "Cargo.lock").read_text())
    return folder


def starter_build(_url: str, scratch: Path) -> Iterator[Row]:
    folders = [starter_of(source) for source in sources(scratch)]
    now, then = (first_run(folder, []) for folder in folders)
    yield Row("the starter's first run", f"{now.seconds:.0f} s / {then.seconds:.0f} s", now.seconds / then.seconds, 0.4)
    crates = [cost.output.count("Compiling ") for cost in (now, then)]
    yield Row("the same: crates", f"{crates[0]} / {crates[1]}", crates[0], 150)
    sizes = [int(run(["du", "-sm", "target"], folder).output.split()[0]) for folder in folders]
    yield Row("the same: disk", f"{sizes[0]} MB / {sizes[1]} MB", sizes[0] / sizes[1], 0.3)


def main_job_build(_url: str, scratch: Path) -> Iterator[Row]:
    now, then = (first_run(source, ["-p", "specs", "--", "--group", "memory"]) for source in sources(scratch))
    measured = f"{now.seconds:.0f} s / {then.seconds:.0f} s"
    yield Row("the main job from a fresh clone", measured, now.seconds / then.seconds, 0.75)
