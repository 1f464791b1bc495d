"""A tiny agent with two tools. Put your own in its place, in veil-spec.toml."""

import json
import os
import sys
import urllib.request
from pathlib import Path
from typing import Any

Json = dict[str, Any]
TOOLS = {"read_file": ["file_path"], "write_file": ["file_path", "content"]}


def run_tool(name: str, arguments: Json) -> str:
    path = Path(arguments.get("file_path", "")).resolve()
    if name not in TOOLS or not path.is_relative_to(Path.cwd().resolve()):
        return "error: that is not allowed"
    try:
        if name == "read_file":
            return path.read_text()
        path.write_text(arguments["content"])
        return "written"
    except (OSError, KeyError) as error:
        return f"error: {error}"


def describe(name: str) -> Json:
    properties = {argument: {"type": "string"} for argument in TOOLS[name]}
    parameters = {"type": "object", "properties": properties, "required": TOOLS[name]}
    return {"type": "function", "function": {"name": name, "parameters": parameters}}


def ask_model(messages: list[Json]) -> Json:
    # veil-spec sets these two variables, so that the requests come to it.
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    headers = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"], "Content-Type": "application/json"}
    body = {"model": "sample", "messages": messages, "tools": [describe(name) for name in TOOLS]}
    with urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)) as response:
        message: Json = json.load(response)["choices"][0]["message"]
        return message


def answer(prompt: str) -> str:
    messages: list[Json] = [
        {"role": "system", "content": "You help with the files in this folder."},
        {"role": "user", "content": prompt},
    ]
    for _ in range(10):
        message = ask_model(messages)
        if not message.get("tool_calls"):
            return message.get("content") or ""
        messages.append(message)
        for call in message["tool_calls"]:
            result = run_tool(call["function"]["name"], json.loads(call["function"]["arguments"]))
            # To see a spec fail, send "ok" here in place of the result.
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    sys.exit("the model did not finish in 10 turns")


if __name__ == "__main__":
    print(answer(sys.argv[1]))
