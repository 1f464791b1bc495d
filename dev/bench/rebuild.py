"""The wait after editing a spec, in a copy of the workspace and with the dev profile."""

import itertools
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from measure import ROOT, TARGET, Cost, Row, run, side_by_side

EMPTY_MANIFEST = """
[package]
name = "empty"
edition.workspace = true

[dependencies]
veil-spec.workspace = true
"""


def rebuild(_url: str, scratch: Path) -> Iterator[Row]:
    copy = scratch / "workspace"
    tracked = subprocess.run(["git", "ls-files"], cwd=ROOT, check=True, capture_output=True, text=True).stdout
    for name in tracked.splitlines():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(ROOT / name, copy / name)
    (copy / "empty/src").mkdir(parents=True)
    (copy / "empty/Cargo.toml").write_text(EMPTY_MANIFEST)
    (copy / "empty/src/main.rs").write_text('const _: &str = "EDIT";\nveil_spec::main!();\n')
    manifest = copy / "Cargo.toml"
    manifest.write_text(manifest.read_text().replace("members = [", 'members = ["empty", ', 1))
    edits = itertools.count()

    def edit(path: str, word: str) -> Cost:
        source = copy / path
        source.write_text(source.read_text().replace(f'"{word}', f'"{word}{next(edits) % 10}', 1))
        # Both packages each time, so that they share one build of the dependencies.
        return run(
            ["cargo", "build", "-p", "specs", "-p", "empty"], copy, {**os.environ, "CARGO_TARGET_DIR": str(TARGET)}
        )

    edit("empty/src/main.rs", "EDIT")
    suite, empty = side_by_side(
        5, lambda: edit("specs/src/veil/memory.rs", "MEMORY"), lambda: edit("empty/src/main.rs", "EDIT")
    )
    measured = f"{suite.seconds:.2f} s / {empty.seconds:.2f} s"
    yield Row("rebuilding after editing a spec / an empty spec crate", measured, suite.seconds / empty.seconds, 2)
