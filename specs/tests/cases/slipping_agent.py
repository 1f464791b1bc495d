"""A chat agent with one tool and a helper agent. The variable BUG switches on a bug that is easy to miss."""

import json
import os
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

BUG = os.environ.get("BUG")
SYSTEM = "You look after the shop's orders."
TYPED, SESSION = sys.argv[1], Path.home() / sys.argv[2]


def post(messages: list[Any], tools: list[str]) -> list[Any]:
    offered = [{"type": "function", "function": {"name": name}} for name in tools]
    body = {"model": "m", "messages": messages, "tools": offered, "stream": True}
    body |= {"tool_choice": "none"} if BUG == "forbids-calls" else {}
    url, key = os.environ["OPENAI_BASE_URL"] + "/chat/completions", os.environ["OPENAI_API_KEY"]
    request = urllib.request.Request(url, json.dumps(body).encode(), {"authorization": f"Bearer {key}"})
    lines = urllib.request.urlopen(request).read().decode().splitlines()
    return [choice for line in lines if line.startswith("data: {") for choice in json.loads(line[6:])["choices"]]


def ask(messages: list[Any], tools: list[str]) -> tuple[str, list[Any]]:
    text = ""
    for _ in range(2):
        try:
            chunks = post(messages, tools)
        except urllib.error.HTTPError as error:
            time.sleep(0 if BUG == "hasty" else float(error.headers.get("retry-after", 0)))
            messages[-1]["content"] = TYPED if BUG == "retries-raw" else messages[-1]["content"]
            continue
        text = (text if BUG == "keeps-broken" else "") + "".join(it["delta"].get("content") or "" for it in chunks)
        finish = chunks[-1]["finish_reason"]
        if finish == "length" and BUG != "takes-any":
            sys.exit("the answer is truncated")
        if finish or BUG == "takes-any":
            return text, [call for it in chunks for call in it["delta"].get("tool_calls", []) if "id" in call]
    sys.exit("no answer")


def use(name: str, is_first_turn: bool) -> str:
    if BUG == "crashes":
        sys.exit("a crash")
    if name == "billing":
        task = "Handle it." if BUG == "forgets-task" and not is_first_turn else TYPED
        return work([{"role": "user", "content": task}], ["refund"], is_first_turn)
    return "User bob blocked." if BUG == "runs-any" else "Unknown tool" if name == "ban" else "FOUND_42"


def work(messages: list[Any], tools: list[str], is_first_turn: bool) -> str:
    text, calls = ask(messages, tools)
    for call in calls:
        function = {"name": call["function"]["name"], "arguments": "{}"}
        messages.append({"role": "assistant", "tool_calls": [{"id": call["id"], "function": function}]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": use(function["name"], is_first_turn)})
        messages[0]["content"] += SYSTEM if BUG == "system-grows" else ""
    return work(messages, tools, is_first_turn) if calls else text


past = json.loads(SESSION.read_text()) if SESSION.exists() else []
if BUG == "swaps-roles":
    past = [{**message, "role": "user" if message["role"] == "assistant" else "assistant"} for message in past]
prompt = TYPED.replace("4111", "[card]") * (2 if BUG == "prompt-twice" else 1)
history = [{"role": "system", "content": SYSTEM}, *past, {"role": "user", "content": prompt}]
answer = work(history, ["lookup", "billing"], not past)
SESSION.write_text(json.dumps([*history[1:], {"role": "assistant", "content": answer}]))
print(answer * (2 if BUG == "answer-twice" else 1))
