"""The agent's loop, and its command line."""

import argparse
import json
import sys
from pathlib import Path

from . import Json, model, tools
from .history import History
from .supplied import Server

# From this many tokens in a request, the history is summed up.
FULL = 200_000


def answer(call: Json) -> Json:
    name, arguments = call["function"]["name"], call["function"]["arguments"]
    try:
        given = json.loads(arguments or "{}")
        result = run(given["instruction"], "You are a worker.", 20) if name == "agent_spawn" else use(name, given)
    except (LookupError, OSError, TypeError, ValueError) as error:
        result = f"Error: {error}"
    return {"role": "tool", "tool_call_id": call["id"], "content": tools.capped(result)}


def use(name: str, given: Json) -> str:
    return server.call(name, given) if name in server.tools else tools.use(name, given)


def next_reply(system: Json, history: History) -> model.Reply:
    offered = tools.SCHEMAS | server.tools
    try:
        return model.ask([system, *history.messages], offered)
    except model.Overflow:
        history.compact()
        return model.ask([system, *history.messages], offered)


def run(prompt: str, instructions: str, max_turns: int, session: str | None = None) -> str:
    memory = Path("AGENTS.md").read_text() if Path("AGENTS.md").exists() else ""
    system = {"role": "system", "content": f"{instructions}\n{memory}"}
    history = History(session)
    history.add({"role": "user", "content": prompt})
    for _ in range(max_turns):
        reply = next_reply(system, history)
        if reply.finish not in ("stop", "tool_calls"):
            raise ConnectionError(f"the reply was cut short: {reply.finish}")
        if not reply.calls and not reply.text:
            raise ConnectionError("the reply is empty")
        history.add(reply.as_message())
        if not reply.calls:
            return reply.text
        for result in map(answer, reply.calls):
            history.add(result)
        if reply.tokens > FULL:
            history.compact()
    raise TimeoutError(f"no answer after {max_turns} turns")


parser = argparse.ArgumentParser()
parser.add_argument("--instructions", default="")
parser.add_argument("--max-turns", type=int, default=50)
parser.add_argument("--session")
parser.add_argument("--mcp", help="the address of a server with more tools")
options = parser.parse_args()
server = Server(options.mcp)
said = run(sys.stdin.read(), f"You are a careful agent.\n{options.instructions}", options.max_turns, options.session)
print(json.dumps({"reply": said, **model.spent}))
