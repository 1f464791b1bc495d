"""The agent as an HTTP service."""

import json
import os
from concurrent.futures import Future
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from live_agent import Agent, Host, Json


class Session(Host):
    def __init__(self, name: str) -> None:
        self.agent = Agent(self, name)
        self.agent.stops_at = {"approval"}
        self.answer: Future[Json] = Future()
        self.decision: Future[Json] = Future()
        if Path.home().joinpath(name).exists():
            self.agent.load(name)

    def decide(self, kind: str, call: Json, result: str) -> "Future[Json]":
        self.decision = Future()
        if kind == "question":
            self.answer.set_result({"question": call["input"]["question"]})
        else:
            self.answer.set_result({"pending": call["id"]})
        return self.decision

    def turn_ended(self, ending: str, text: str) -> None:
        if not self.agent.is_working:
            self.answer.set_result({"error" if ending == "failed" else "reply": text})

    def serve(self, route: str, body: Json) -> Json:
        if route == "queue":
            self.agent.send(body["text"])
            return {}
        if route == "add":
            self.agent.add(body["text"])
            return {}
        with self.agent.lock:
            if self.answer.done():
                self.answer = Future()
            answer = self.answer
        if route == "chat":
            self.agent.model = body.get("model", "small")
            self.agent.send(body["text"])
        elif route == "interrupt":
            self.agent.interrupt()
        else:
            self.decision.set_result(body)
        return answer.result()


sessions: dict[str, Session] = {}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        _, name, route = self.path.split("/")
        if name not in sessions:
            sessions[name] = Session(name)
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        answer = sessions[name].serve(route, body)
        self.send_response(500 if "error" in answer else 200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())


ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
