"""A small, correct agent that can be steered. The files `as_*.py` each give it one way in."""

import json
import os
import signal
import subprocess
import threading
import urllib.request
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class Interrupted(Exception):
    pass


class Host:
    """The user's side. A decision has `refusal`, `arguments` or `answer`, and an empty one lets the call go on."""

    shell = "bash"
    question = "user_question"

    def decide(self, kind: str, call: Json, result: str) -> "Future[Json]":
        """`kind` is `approval`, `question`, `before` or `after`."""
        raise NotImplementedError

    def show(self, message: Json) -> None:
        pass

    def taken(self, ids: list[str]) -> None:
        pass

    def turn_ended(self, ending: str, text: str) -> None:
        """`ending` is `finished`, `canceled` or `failed`. The agent's lock is held."""
        raise NotImplementedError


def post(url: str, body: Json, headers: dict[str, str]) -> Json:
    request = urllib.request.Request(url, json.dumps(body).encode(), {"content-type": "application/json", **headers})
    with urllib.request.urlopen(request) as response:
        return dict(json.load(response))


def ask_over_mcp(url: str, method: str, params: Json) -> Json:
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return dict(post(url, request, {"accept": "application/json, text/event-stream"})["result"])


def in_background(work: Callable[[], Any]) -> "Future[Any]":
    done: Future[Any] = Future()

    def run() -> None:
        try:
            done.set_result(work())
        except OSError as error:
            done.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return done


class Agent:
    def __init__(self, host: Host, session: str | None = None) -> None:
        self.host = host
        self.session = session or str(uuid.uuid4())
        self.history: list[Json] = []
        self.tokens = [0, 0]
        self.model = "small"
        self.tool_server: str | None = None
        self.supplied: dict[str, str] = {}
        self.stops_at: set[str] = set()
        self.lock = threading.Condition()
        self.queue: list[tuple[str, str]] = []
        self.is_working = False
        self.is_interrupted = False

    def load(self, session: str, up_to: str | None = None) -> None:
        stored = json.loads(Path.home().joinpath(session).read_text())
        self.history, self.tokens = stored["history"], stored["tokens"]
        ids = [message["id"] for message in self.history]
        del self.history[ids.index(up_to) + 1 if up_to else len(ids) :]
        self.close_open_calls("Error: the agent was stopped")

    def save(self) -> None:
        draft = Path.home() / f"{self.session}.new"
        draft.write_text(json.dumps({"history": self.history, "tokens": self.tokens}))
        draft.replace(Path.home() / self.session)

    def record(self, role: str, content: list[Json]) -> None:
        self.history.append({"id": str(uuid.uuid4()), "role": role, "content": content})
        self.save()
        self.host.show(self.history[-1])

    def add(self, text: str) -> None:
        self.record("user", [{"type": "text", "text": text}])

    def send(self, text: str, message_id: str = "") -> None:
        with self.lock:
            self.queue.append((message_id, text))
            if not self.is_working:
                self.is_working = True
                threading.Thread(target=self.work, daemon=True).start()

    def interrupt(self) -> None:
        with self.lock:
            self.is_interrupted = self.is_working
            self.lock.notify_all()

    def work(self) -> None:
        while True:
            with self.lock:
                messages, self.queue = self.queue, []
            self.host.taken([message_id for message_id, _ in messages])
            try:
                ending, text = "finished", self.turn([text for _, text in messages])
            except Interrupted:
                self.close_open_calls("Error: the user interrupted")
                ending, text = "canceled", ""
            except OSError as error:
                ending, text = "failed", str(error)
            with self.lock:
                self.is_interrupted = False
                self.is_working = bool(self.queue)
                self.host.turn_ended(ending, text)
                if not self.is_working:
                    return

    def turn(self, prompts: list[str]) -> str:
        for prompt in prompts:
            self.add(prompt)
        while True:
            reply = self.result_of(in_background(self.ask_model))
            self.tokens[0] += reply["usage"]["input_tokens"]
            self.tokens[1] += reply["usage"]["output_tokens"]
            self.record("assistant", reply["content"])
            if not self.open_calls():
                return "".join(block["text"] for block in reply["content"])
            self.record("user", [self.answer(call) for call in self.open_calls()])

    def result_of(self, work: "Future[Any]") -> Any:
        def wake(_: object) -> None:
            with self.lock:
                self.lock.notify_all()

        work.add_done_callback(wake)
        with self.lock:
            self.lock.wait_for(lambda: work.done() or self.is_interrupted)
            if self.is_interrupted:
                raise Interrupted
        return work.result()

    def ask_model(self) -> Json:
        listed = ask_over_mcp(self.tool_server, "tools/list", {})["tools"] if self.tool_server else []
        self.supplied = {f"mcp__spec__{tool['name']}": str(self.tool_server) for tool in listed}
        names = [self.host.shell, self.host.question, *self.supplied]
        body = {
            "model": self.model,
            "max_tokens": 999,
            "tools": [{"name": name, "input_schema": {"type": "object"}} for name in names],
            "messages": [{"role": message["role"], "content": message["content"]} for message in self.history],
        }
        headers = {"x-api-key": os.environ["ANTHROPIC_API_KEY"], "anthropic-version": "2023-06-01"}
        return post(os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", body, headers)

    def open_calls(self) -> list[Json]:
        return [block for last in self.history[-1:] for block in last["content"] if block["type"] == "tool_use"]

    def close_open_calls(self, why: str) -> None:
        if calls := self.open_calls():
            self.record("user", [result_block(call, why, True) for call in calls])

    def answer(self, call: Json) -> Json:
        if call["name"] == self.host.question:
            return result_block(call, self.decision("question", call).get("answer", "No answer."), False)
        for kind in ["before", "approval"]:
            decision = self.decision(kind, call) if kind in self.stops_at else {}
            if "refusal" in decision:
                return result_block(call, f"Refused: {decision['refusal']}", True)
            call = call | {"input": decision.get("arguments", call["input"])}
        result = self.use(call)
        remark = self.decision("after", call, result).get("answer", "") if "after" in self.stops_at else ""
        return result_block(call, result + remark, False)

    def decision(self, kind: str, call: Json, result: str = "") -> Json:
        return dict(self.result_of(self.host.decide(kind, call, result)))

    def use(self, call: Json) -> str:
        if call["name"] in self.supplied:
            params = {"name": call["name"].split("__")[-1], "arguments": call["input"]}
            return str(ask_over_mcp(self.supplied[call["name"]], "tools/call", params)["content"][0]["text"])
        if call["name"] != self.host.shell:
            return "Error: there is no such tool"
        words = ["sh", "-c", call["input"]["command"]]
        shell = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, start_new_session=True)
        try:
            return str(self.result_of(in_background(shell.communicate))[0].decode() or "Done.")
        except Interrupted:
            os.killpg(shell.pid, signal.SIGKILL)
            raise


def result_block(call: Json, text: str, is_error: bool) -> Json:
    return {"type": "tool_result", "tool_use_id": call["id"], "content": text, "is_error": is_error}
