"""The agent behind the flags and the stream of Claude Code, which has a way to do all that `steering` tries."""

import argparse
import json
import os
import sys
import uuid
from concurrent.futures import Future

from live_agent import Agent, Host, Json

parser = argparse.ArgumentParser(allow_abbrev=False)
for flag in ["resume", "resume-session-at", "model", "permission-prompt-tool", "permission-mode", "input-format"]:
    parser.add_argument(f"--{flag}")
for flag in ["fork-session", "include-partial-messages", "version"]:
    parser.add_argument(f"--{flag}", action="store_true")
options, _ = parser.parse_known_args()


def emit(kind: str, **fields: object) -> None:
    os.write(1, (json.dumps({"type": kind, **fields}) + "\n").encode())


class Stream(Host):
    shell = "Bash"
    question = "AskUserQuestion"

    def __init__(self) -> None:
        self.asked: dict[str, Future[Json]] = {}
        self.messages: list[str] = []
        self.done: Future[None] = Future()

    def decide(self, kind: str, call: Json, result: str) -> "Future[Json]":
        request = {"subtype": "can_use_tool", "tool_name": call["name"], "input": call["input"]}
        if event := {"before": "PreToolUse", "after": "PostToolUse"}.get(kind):
            about = {"tool_name": call["name"], "tool_input": call["input"], "tool_response": result}
            request = {"subtype": "hook_callback", "input": {"hook_event_name": event, **about}}
        request_id = str(uuid.uuid4())
        decision = self.asked[request_id] = Future()
        emit("control_request", request_id=request_id, request=request)
        return decision

    def show(self, message: Json) -> None:
        if message["role"] == "assistant" and options.include_partial_messages:
            for text in [block["text"] for block in message["content"] if block["type"] == "text"]:
                emit("stream_event", event={"content_block": {"type": "text"}})
                for start in range(0, len(text), 9):
                    emit("stream_event", event={"delta": {"text": text[start : start + 9]}})
        emit(message["role"], uuid=message["id"], message=message)

    def taken(self, ids: list[str]) -> None:
        self.messages = ids
        emit("system", subtype="session_state_changed", state="running")
        emit("system", subtype="init", session_id=agent.session)

    def turn_ended(self, ending: str, text: str) -> None:
        usage = {"small": {"inputTokens": agent.tokens[0], "outputTokens": agent.tokens[1]}}
        reason = "aborted" if ending == "canceled" else ending
        emit("result", is_error=ending != "finished", result=text, terminal_reason=reason, modelUsage=usage)
        for message_id in self.messages:
            emit("command_lifecycle", command_uuid=message_id, state="completed")
        if not agent.is_working:
            emit("system", subtype="session_state_changed", state="idle")
        if not options.input_format:
            self.done.set_result(None)


def decision_in(response: Json) -> Json:
    said = response.get("hookSpecificOutput", response)
    answers = said.get("updatedInput", {}).get("answers", {})
    decision = {
        "refusal": said.get("message") or said.get("permissionDecisionReason"),
        "arguments": said.get("updatedInput"),
        "answer": said.get("additionalContext") or "".join(answers.values()),
    }
    return {key: value for key, value in decision.items() if value}


def control(request: Json) -> None:
    if request["subtype"] == "initialize" and request["hooks"]:
        agent.stops_at |= {"before", "after"}
    if request["subtype"] == "interrupt":
        agent.interrupt()
    if request["subtype"] == "set_model":
        agent.model = request["model"]
    if request["subtype"] == "set_permission_mode" and request["mode"] == "bypassPermissions":
        agent.stops_at.discard("approval")
    if request["subtype"] == "mcp_set_servers":
        agent.tool_server = request["servers"].get("spec", {}).get("url")


def take(message: Json) -> None:
    text = message["message"]["content"][-1]["text"]
    emit("command_lifecycle", command_uuid=message["uuid"], state="queued")
    if message.get("shouldQuery", True):
        agent.send(text, message["uuid"])
    else:
        agent.add(text)
        emit("command_lifecycle", command_uuid=message["uuid"], state="completed")


if options.version:
    sys.exit()
stream = Stream()
agent = Agent(stream, None if options.fork_session else options.resume)
agent.model = options.model or agent.model
agent.stops_at = {"approval"} if options.permission_prompt_tool else set()
if options.resume:
    agent.load(options.resume, options.resume_session_at)
if not options.input_format:
    agent.send(sys.stdin.read())
    stream.done.result()
for received in map(json.loads, sys.stdin):
    if received["type"] == "user":
        take(received)
    elif received["type"] == "control_request":
        control(received["request"])
        emit("control_response", response={"subtype": "success", "request_id": received["request_id"]})
    else:
        stream.asked[received["response"]["request_id"]].set_result(decision_in(received["response"]["response"]))
