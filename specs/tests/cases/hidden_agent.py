"""An agent with bugs that are hard to see.

It hides `bash` from its model and runs it all the same, its events leave out its sub-agent, and its retries lose or
double the prompt.
"""

import json
import os
import sys
import urllib.error
import urllib.request


def converse(system: str, prompt: str, offered: list[str], has_events: bool) -> str:
    messages = [{"role": "system", "content": system}, {"role": "user", "content": prompt}]
    tools = [{"type": "function", "function": {"name": name, "parameters": {"type": "object"}}} for name in offered]
    while True:
        body = json.dumps({"model": "m", "messages": messages, "tools": tools}).encode()
        url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
        try:
            answer = urllib.request.urlopen(urllib.request.Request(url, body, {"content-type": "application/json"}))
        except urllib.error.HTTPError as error:
            messages[1:] = [{"role": "user", "content": "Go on."}] if error.code == 503 else messages[1:] * 2
            continue
        said = json.load(answer)["choices"][0]["message"]
        messages.append(said)
        if not said.get("tool_calls"):
            return str(said["content"])
        for call in said["tool_calls"]:
            name = call["function"]["name"]
            result = {"bash": "ok", "look": "seen", "locked": "Error: permission denied"}.get(name)
            result = result or converse("You are the worker.", "job", ["bash"], False)
            if has_events:
                print(json.dumps({"type": "began", "id": call["id"], "tool": name, "input": {}}))
                print(json.dumps({"type": "ended", "id": call["id"], "output": result}))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})


has_events = sys.argv[1] == "events"
reply = converse("You help.", sys.argv[2], ["look", "delegate"], has_events)
print(json.dumps({"type": "reply", "text": reply}) if has_events else f"{reply}\n{reply}")
