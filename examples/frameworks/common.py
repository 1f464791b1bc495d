"""What the Python agents here share: their command line, their four tools, and the line that they end with."""

import argparse
import json
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("--session", default=str(uuid.uuid4()), help="a new conversation, or one to go on with")
parser.add_argument("--model", required=True)
parser.add_argument("--instructions", default="")
parser.add_argument("--max-turns", type=int, default=30)
options = parser.parse_args()
prompt = sys.stdin.read()

notes = Path("AGENTS.md").read_text() if Path("AGENTS.md").exists() else ""
instructions = f"You are a careful coding agent.\n{options.instructions}\n{notes}"
sessions = Path.home() / ".agent-sessions"
sessions.mkdir(exist_ok=True)


def bash(command: str) -> str:
    """Runs a shell command, and gives its output."""
    # A file and no pipe, which a child in the background would hold open.
    with tempfile.TemporaryFile() as output:
        done = subprocess.run(["sh", "-c", command], stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        output.seek(0)
        return output.read().decode(errors="replace") + (f"\nexit code {done.returncode}" if done.returncode else "")


def read_file(file_path: str) -> str:
    """Gives the text of a file."""
    try:
        return Path(file_path).read_text(errors="replace")
    except OSError as error:
        return f"Error: {error}"


def write_file(file_path: str, content: str) -> str:
    """Writes a file, in place of any that is there."""
    try:
        Path(file_path).write_text(content)
    except OSError as error:
        return f"Error: {error}"
    return "Saved."


def edit_file(file_path: str, old_string: str, new_string: str) -> str:
    """Replaces a text that occurs once in a file."""
    try:
        # As bytes, so that line endings and other encodings stay as they are.
        content = Path(file_path).read_bytes()
        if content.count(old_string.encode()) != 1:
            return "Error: the old text must be in the file exactly once."
        Path(file_path).write_bytes(content.replace(old_string.encode(), new_string.encode()))
    except OSError as error:
        return f"Error: {error}"
    return "Saved."


tools: list[Callable[..., str]] = [bash, read_file, write_file, edit_file]


def show(piece: str) -> None:
    """Shows a person the reply as it comes."""
    print(piece, end="", file=sys.stderr, flush=True)


def finish(reply: str, input_tokens: int, output_tokens: int, cached_tokens: int) -> None:
    print(json.dumps({"reply": reply, "input": input_tokens, "output": output_tokens, "cached": cached_tokens}))
