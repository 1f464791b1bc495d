"""The agents of agents.toml, and installing each under target/."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "target" / "table"
# Some agents need a newer Node or Python than a system has.
RUNTIMES = ["nodejs=24.16", "python=3.12", "uv"]


@dataclass(frozen=True)
class Agent:
    name: str
    title: str
    npm: str = ""
    pip: str = ""
    pins: str = ""
    unpin: str = ""
    # Where its veil-spec.toml is.
    folder: str = "."
    is_extra: bool = False
    # A group that is not run on it.
    left_out: str = ""

    @property
    def version(self) -> str:
        if not self.pins:
            return re.split("@|==", self.npm or self.pip)[-1]
        pins = (ROOT / self.pins).read_text()
        if self.npm:
            return str(json.loads(pins)["dependencies"][self.npm])
        return str(re.findall(rf"^{re.escape(self.pip)}(?:\[.*\])?==(.*)$", pins, re.MULTILINE)[0])

    @property
    def stem(self) -> str:
        """The name of its reports, without the ending."""
        return f"{self.name}-{self.version}"

    @property
    def known_failures(self) -> dict[str, str]:
        """The reason for each, by the spec's id."""
        config = tomllib.loads((ROOT / self.folder / "veil-spec.toml").read_text())
        listed = config.get("known_failures", {}).get(self.name, {})
        return {spec: known if isinstance(known, str) else known["reason"] for spec, known in listed.items()}


def agents() -> dict[str, Agent]:
    listed = tomllib.loads(Path(__file__).with_name("agents.toml").read_text())
    return {name: Agent(name, **fields) for name, fields in listed.items()}


def install(agent: Agent) -> str:
    """Gives the PATH on which its program, and no other copy, is found first."""
    runtimes = install_runtimes()
    path = os.pathsep.join([str(runtimes), os.environ["PATH"]])
    if agent.pins == "dev/agents/package.json":
        script = '. dev/scripts/pinned-agents.sh >&2; printf %s "$PATH"'
        return subprocess.run(["bash", "-ec", script], cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout
    environment = os.environ | {"PATH": path, "UV_NATIVE_TLS": "1"}
    folder = WORK / "installs" / (Path(agent.pins).parent.name if agent.pins else agent.name)
    npm = ["npm", "install", "--silent", "--no-audit", "--no-fund", "--no-package-lock", "--prefix"]
    if agent.npm and agent.pins:
        # Node looks for packages beside the file that imports them.
        subprocess.run([*npm, (ROOT / agent.pins).parent], env=environment, check=True)
        return path
    wanted = (ROOT / agent.pins).read_text() if agent.pins else agent.npm or agent.pip
    stamp = folder / "installed.txt"
    if not stamp.exists() or stamp.read_text() != wanted:
        folder.mkdir(parents=True, exist_ok=True)
        if agent.npm:
            subprocess.run([*npm, folder, wanted], env=environment, check=True)
        else:
            (folder / "wanted.txt").write_text(wanted)
            (folder / "unpinned.txt").write_text(agent.unpin)
            venv = ["uv", "venv", "--quiet", "--allow-existing", "--python", str(runtimes / "python"), "."]
            pip = ["uv", "pip", "install", "--quiet", "--python", "bin/python", "--requirements", "wanted.txt"]
            for command in [venv, pip + (["--overrides", "unpinned.txt"] if agent.unpin else [])]:
                subprocess.run(command, cwd=folder, env=environment, check=True)
        stamp.write_text(wanted)
    return os.pathsep.join([str(folder / ("node_modules/.bin" if agent.npm else "bin")), path])


def install_runtimes() -> Path:
    folder = WORK / "runtimes"
    if not (folder / "bin" / "uv").exists():
        if not shutil.which("micromamba"):
            sys.exit("micromamba is not on PATH; it installs the Node and the Python that the agents run on")
        create = ["micromamba", "create", "--quiet", "--yes", "--channel", "conda-forge", "--prefix", str(folder)]
        subprocess.run(create + RUNTIMES, check=True, stdout=sys.stderr)
    return folder / "bin"


if __name__ == "__main__":
    print(install(agents()[sys.argv[1]]))
