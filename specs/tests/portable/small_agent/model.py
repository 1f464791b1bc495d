"""Asking the model, and putting its stream together."""

import codecs
import http.client
import json
import os
import re
import time
import urllib.error
import urllib.request
from dataclasses import dataclass, field

from . import Json

# A stream that is silent for this many seconds is asked for again.
PATIENCE = 4
spent = {"input": 0, "output": 0}


class Overflow(OSError):
    pass


@dataclass
class Reply:
    text: str = ""
    reasoning: str = ""
    calls: list[Json] = field(default_factory=list)
    finish: str = ""
    tokens: int = 0

    def as_message(self) -> Json:
        message: Json = {"role": "assistant", "content": self.text}
        if self.reasoning:
            message["reasoning_content"] = self.reasoning
        if self.calls:
            message["tool_calls"] = [call | {"function": as_json(call["function"])} for call in self.calls]
        return message


def as_json(function: Json) -> Json:
    """Strict servers refuse a history with arguments that they cannot read."""
    try:
        json.loads(function["arguments"])
    except ValueError:
        return function | {"arguments": "{}"}
    return function


def events(url: str, body: Json, headers: dict[str, str]) -> tuple[list[Json], http.client.HTTPMessage]:
    request = urllib.request.Request(url, json.dumps(body).encode(), headers | {"Content-Type": "application/json"})
    decoder, received = codecs.getincrementaldecoder("utf-8")(), ""
    with urllib.request.urlopen(request, timeout=PATIENCE) as response:
        while chunk := response.read1():
            received += decoder.decode(chunk)
    if received.startswith("{"):
        return [json.loads(received)], response.headers
    lines = [line for line in received.split("\n") if re.match(r"data: ?\{", line)]
    return [json.loads(line[5:]) for line in lines], response.headers


def stream(messages: list[Json], offered: Json) -> Reply:
    tools = [{"type": "function", "function": {"name": name, "parameters": offered[name]}} for name in offered]
    body = {"model": "small", "stream": True, "stream_options": {"include_usage": True}, "messages": messages}
    headers = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    reply = Reply()
    usage: Json = {}
    at_index: dict[int, Json] = {}
    for event in events(url, body | ({"tools": tools} if tools else {}), headers)[0]:
        if "error" in event:
            raise ConnectionError(event["error"]["message"])
        usage = event.get("usage") or usage
        for choice in event["choices"]:
            delta = choice["delta"]
            reply.finish = choice.get("finish_reason") or reply.finish
            reply.reasoning += delta.get("reasoning_content") or ""
            reply.text += delta.get("content") or delta.get("refusal") or ""
            for piece in delta.get("tool_calls") or []:
                add_piece(piece, at_index, reply.calls)
    if not reply.finish:
        raise ConnectionError("the stream ended early")
    reply.tokens = usage.get("prompt_tokens", 0)
    spent["input"] += reply.tokens
    spent["output"] += usage.get("completion_tokens", 0)
    return reply


def add_piece(piece: Json, at_index: dict[int, Json], calls: list[Json]) -> None:
    index, given_id = piece.get("index", len(calls)), piece.get("id")
    if index not in at_index or (given_id and at_index[index]["id"] not in (None, given_id)):
        at_index[index] = {"id": None, "type": "function", "function": {"name": "", "arguments": ""}}
        calls.append(at_index[index])
    call = at_index[index]
    call["id"] = given_id or call["id"]
    call["function"]["name"] = piece["function"].get("name") or call["function"]["name"]
    call["function"]["arguments"] += piece["function"].get("arguments") or ""


def ask(messages: list[Json], offered: Json) -> Reply:
    for _ in range(2):
        try:
            return stream(messages, offered)
        except urllib.error.HTTPError as error:
            words = error.read().decode()
            if "context_length_exceeded" in words or "maximum context length" in words:
                raise Overflow(words) from error
            if error.code != 429 and error.code < 500:
                raise
            wait = error.headers.get("Retry-After", "0")
            time.sleep(float(wait) if wait.isdigit() else 1)
        except (ConnectionError, TimeoutError, ValueError, http.client.HTTPException):
            pass
    return stream(messages, offered)
