"""Programs that were written against the release build on today's libraries, and pass."""

import json
import os
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from checkout import RELEASED, ROOT, TARGET, build, listing, run

DEPENDENCIES = ["tokio", "veil_fixtures", "veil_reference", "veil_spec"]


def compile_crate(source: Path, name: str, output: Path, libraries: Mapping[str, Path]) -> bool:
    """Calls rustc itself, since Cargo would build our libraries again for a package outside the workspace."""
    kind = "lib" if output.suffix == ".rlib" else "bin"
    command = ["rustc", str(source), "--edition=2024", "--cap-lints=allow", f"--crate-name={name}"]
    command += [f"--crate-type={kind}", "-o", str(output), "-L", f"dependency={TARGET / 'debug/deps'}"]
    command += [f"--extern={library}={path}" for library, path in libraries.items()]
    env = os.environ | {"CARGO_PKG_NAME": name}
    return subprocess.run(command, cwd=ROOT, env=env, check=False).returncode == 0


def passes(runner: Path, selection: list[str], folder: Path) -> set[str]:
    ran = run(runner, [*selection, "--quiet", "--json", "report.json"], folder)
    if ran.code != 0:
        print(ran.text)
    report = json.loads((folder / "report.json").read_text())
    return {spec["id"] for spec in report["specs"] if spec["status"] == "passed"}


def losses() -> Iterator[str]:
    libraries = {name: build().libraries[name] for name in DEPENDENCIES}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with tarfile.open(RELEASED / "specs.tar.gz") as archive:
            archive.extractall(folder)
        suites = folder / "libspecs.rlib"
        if not compile_crate(folder / "specs/src/lib.rs", "specs", suites, libraries):
            yield "the released suites do not build"
            return
        passed: set[str] = set()
        for source, selection in [(folder / "specs/src/main.rs", []), (RELEASED / "macros.rs", ["--group=macros"])]:
            runner = folder / source.stem
            if not compile_crate(source, source.stem, runner, libraries | {"specs": suites}):
                yield f"the released {source.name} does not build"
                return
            passed |= passes(runner, selection, folder)
        # By name, since a spec that came to be skipped would leave the exit code at 0.
        yield from (f"no longer passes: {spec}" for spec in listing("passes.txt") if spec not in passed)
