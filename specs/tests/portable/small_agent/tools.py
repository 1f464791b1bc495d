"""The shell, and the tools for files."""

import subprocess
import tempfile
from pathlib import Path

from . import Json

LONGEST_RESULT = 60_000
ARGUMENTS = {
    "bash": ["command"],
    "read_file": ["file_path"],
    "write_file": ["file_path", "content"],
    "edit_file": ["file_path", "old_string", "new_string"],
    "agent_spawn": ["instruction"],
}
SCHEMAS = {
    name: {"type": "object", "properties": {key: {"type": "string"} for key in keys}}
    for name, keys in ARGUMENTS.items()
}


def use(name: str, given: Json) -> str:
    if name not in ARGUMENTS:
        raise LookupError(f"there is no tool {name}")
    if name == "bash":
        return shell(given["command"])
    path = Path(given["file_path"])
    if name == "read_file":
        return path.read_bytes().decode(errors="replace")
    if name == "edit_file":
        content = edited(path.read_bytes(), given["old_string"].encode(), given["new_string"].encode())
    else:
        content = given["content"].encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return "Saved."


def edited(content: bytes, old: bytes, new: bytes) -> bytes:
    if content.count(old) != 1:
        raise LookupError("the old text must be there exactly once")
    return content.replace(old, new)


def shell(command: str) -> str:
    # A file and no pipe, which a child in the background would hold open.
    with tempfile.TemporaryFile() as output:
        done = subprocess.run(["sh", "-c", command], stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        output.seek(0)
        printed = output.read().decode(errors="replace")
    return printed + (f"\nexit code {done.returncode}" if done.returncode else "")


def capped(result: str) -> str:
    if len(result) <= LONGEST_RESULT:
        return result
    return result[: LONGEST_RESULT // 2] + "\n[truncated]\n" + result[-LONGEST_RESULT // 2 :]
