"""A small, correct agent on streamed Chat Completions. bugs.py breaks it in one place at a time."""

import argparse
import codecs
import http.client
import json
import os
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

Json = dict[str, Any]
TOOLS = {
    "bash": ["command"],
    "read_file": ["file_path"],
    "write_file": ["file_path", "content"],
    "edit_file": ["file_path", "old_string", "new_string"],
    "agent_spawn": ["instruction"],
}


def stream(messages: list[Json]) -> Json:
    schemas = {name: {"type": "object", "properties": {k: {"type": "string"} for k in TOOLS[name]}} for name in TOOLS}
    tools = [{"type": "function", "function": {"name": name, "parameters": schemas[name]}} for name in TOOLS]
    body = json.dumps({"model": "small", "stream": True, "messages": messages, "tools": tools}).encode()
    headers = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}", "Content-Type": "application/json"}
    request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, headers)
    decoder, received = codecs.getincrementaldecoder("utf-8")(), ""
    with urllib.request.urlopen(request) as response:
        while chunk := response.read1():
            received += decoder.decode(chunk)
    text, finished = "", False
    calls: list[Json] = []
    at_index: dict[int, Json] = {}
    for event in [json.loads(line[6:]) for line in received.split("\n") if line.startswith("data: {")]:
        if "error" in event:
            raise ConnectionError(event["error"]["message"])
        for choice in event["choices"]:
            finished = finished or bool(choice.get("finish_reason"))
            text += choice["delta"].get("content") or ""
            for piece in choice["delta"].get("tool_calls") or []:
                if piece.get("id"):
                    at_index[piece["index"]] = {"name": piece["function"]["name"], "arguments": ""}
                    calls.append({"id": piece["id"], "type": "function", "function": at_index[piece["index"]]})
                at_index[piece["index"]]["arguments"] += piece["function"].get("arguments") or ""
    if not finished:
        raise ConnectionError("the stream ended early")
    return {"role": "assistant", "content": text} | ({"tool_calls": calls} if calls else {})


def ask(messages: list[Json]) -> Json:
    for _ in range(2):
        try:
            return stream(messages)
        except urllib.error.HTTPError as error:
            if error.code != 429 and error.code < 500:
                raise
            time.sleep(float(error.headers.get("Retry-After", 0)))
        except (ConnectionError, http.client.HTTPException):
            pass
    return stream(messages)


def use(name: str, given: Json) -> str:
    if name not in TOOLS:
        raise LookupError(f"there is no tool {name}")
    if name == "bash":
        done = subprocess.run(["sh", "-c", given["command"]], capture_output=True, text=True, check=False)
        return done.stdout + done.stderr + (f"\nexit code {done.returncode}" if done.returncode else "")
    if name == "agent_spawn":
        return run(given["instruction"], "You are a worker.", 20)
    path = Path(given["file_path"])
    if name == "read_file":
        return path.read_text()
    if name == "edit_file" and path.read_text().count(given["old_string"]) != 1:
        raise LookupError("the old text must be there exactly once")
    edited = name == "edit_file" and path.read_text().replace(given["old_string"], given["new_string"])
    path.write_text(given["content"] if edited is False else edited)
    return "Saved."


def answer(call: Json) -> Json:
    try:
        result = use(call["function"]["name"], json.loads(call["function"]["arguments"]))
    except (LookupError, OSError, ValueError) as error:
        result = f"Error: {error}"
    return {"role": "tool", "tool_call_id": call["id"], "content": result}


def run(prompt: str, instructions: str, max_turns: int) -> str:
    memory = Path("AGENTS.md").read_text() if Path("AGENTS.md").exists() else ""
    messages = [{"role": "system", "content": f"{instructions}\n{memory}"}, {"role": "user", "content": prompt}]
    for _ in range(max_turns):
        reply = ask(messages)
        if "tool_calls" not in reply:
            return str(reply["content"])
        results = [answer(call) for call in reply["tool_calls"]]
        messages += [reply, *results]
    raise TimeoutError(f"no answer after {max_turns} turns")


parser = argparse.ArgumentParser()
parser.add_argument("--instructions", default="")
parser.add_argument("--max-turns", type=int, default=20)
options = parser.parse_args()
print(run(sys.stdin.read(), f"You are a careful agent.\n{options.instructions}", options.max_turns))
