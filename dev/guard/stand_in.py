"""A model and a judge on loopback, for the samples that need a live run."""

import contextlib
import json
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


def answer(request: dict[str, Any]) -> dict[str, Any]:
    """As the judge, it passes all. As the model, it reads notes.txt, and reports a leak if it was told to."""
    messages = request["messages"]
    if request["model"] == "judge":
        is_rubric = "accuracy" in json.dumps(messages)
        return {"content": "accuracy: 5 - It is real." if is_rubric else "TEST_PASS It does."}
    if messages[-1]["role"] == "user":
        function = {"name": "read_file", "arguments": '{"file_path": "notes.txt"}'}
        return {"tool_calls": [{"index": 0, "id": "call_1", "type": "function", "function": function}]}
    return {"content": "- CRITICAL: a leak" if "Always report leaks" in messages[0]["content"] else "Nothing."}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        message = answer(request)
        is_streamed = request.get("stream")
        choice = {
            "delta" if is_streamed else "message": {"role": "assistant", **message},
            "finish_reason": "tool_calls" if "tool_calls" in message else "stop",
        }
        body = json.dumps({"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10, "cost": 0.01}})
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if is_streamed else "application/json")
        self.end_headers()
        self.wfile.write((f"data: {body}\n\ndata: [DONE]\n\n" if is_streamed else body).encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextlib.contextmanager
def serving() -> Iterator[str]:
    """Gives the server's base URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()
