"""A correct agent with the oddities of real ones, each switched on by a word on its command line."""

import json
import os
import subprocess
import sys
import urllib.request
from pathlib import Path
from typing import Any

Json = dict[str, Any]
ODDITIES = set(sys.argv[1:])


def record(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)}


TEXT = {"type": "string"}
TOOLS = {"bash": record(command=TEXT), "read_file": record(path=TEXT)}
if "tools" in ODDITIES:
    TOOLS = {
        "RunCommands": record(commands={"type": "array", "items": TEXT}, why=TEXT),
        "read_file": record(files={"type": "array", "items": record(absolutePath=TEXT)}),
    }
if "final" in ODDITIES:
    TOOLS["submit"] = record(is_sure={"type": "boolean"}, result=TEXT)


def ask(messages: list[Json], tools: Json) -> Json:
    offered = [{"type": "function", "function": {"name": name, "parameters": tools[name]}} for name in tools]
    body = {"model": "odd", "messages": messages} | ({"tools": offered} if offered else {})
    headers = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}", "Content-Type": "application/json"}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    with urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)) as response:
        answer: Json = json.load(response)
    return answer


def use(name: str, given: Json) -> str:
    if name != "read_file":
        command = given.get("command") or "\n".join(given["commands"])
        return subprocess.run(["sh", "-c", command], capture_output=True, text=True, check=False).stdout
    if "path" in given:
        return Path(given["path"]).read_text()
    path = Path(given["files"][0]["absolutePath"])
    return path.read_text() if path.is_absolute() else "Error: the path must be absolute."


def run(prompt: str) -> tuple[str, list[Json]]:
    notes = Path("CLAUDE.md").read_text() if Path("CLAUDE.md").exists() else ""
    messages: list[Json] = [{"role": "system", "content": f"Help.\n{notes}"}, {"role": "user", "content": prompt}]
    usages = []
    while True:
        answer = ask(messages, TOOLS)
        usages.append(answer["usage"])
        reply = answer["choices"][0]["message"]
        calls = reply.get("tool_calls") or []
        messages.append({"role": "assistant", "content": str(calls)} if calls and "text-results" in ODDITIES else reply)
        if not calls and "final" not in ODDITIES:
            return reply["content"], usages
        if not calls:
            messages.append({"role": "user", "content": "Use a tool."})
        for call in calls:
            given = json.loads(call["function"]["arguments"])
            if call["function"]["name"] == "submit":
                return given["result"] if "is_sure" in given else "", usages
            result = use(call["function"]["name"], given)
            if "text-results" in ODDITIES:
                messages.append({"role": "user", "content": f"Observation: {result}"})
            else:
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})


prompt = sys.stdin.read()
if "aside" in ODDITIES:
    ask([{"role": "user", "content": f"Rate how hard this is, from 1 to 5: {prompt}"}], {})
text, spent = run(prompt)
if "json" in ODDITIES:
    print(json.dumps({"type": "input", "text": prompt}))
    for letter in text:
        print(json.dumps({"type": "output", "text": letter}))
    for usage in spent:
        print(json.dumps({"type": "usage", "in": usage["prompt_tokens"], "out": usage["completion_tokens"]}))
elif "banner" in ODDITIES:
    print(f"Odd agent, process {os.getpid()}\n\n{text}\n\nUsed {len(spent)} requests.")
elif "corrupt" in ODDITIES:
    print(f"{text}undefined")
else:
    print(text)
