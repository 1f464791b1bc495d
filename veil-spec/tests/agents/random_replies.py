"""A provider that streams a random reply, in a random split, for each seed. It shares no code with the tap."""

import base64
import json
import re
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler
from random import Random
from typing import Any

Event = dict[str, Any]
WORDS = ["a", " ", "\n", "日本", "🦀", '"', "\\", "data: ", "{{", "}}", "2020-01-02", "0123456789abcdef01", "\u2028"]


def text(dice: Random) -> str:
    return "".join(dice.choices(WORDS, k=dice.randint(1, 9)))


def pieces(dice: Random, whole: str) -> list[str]:
    cuts = sorted(dice.sample(range(1, len(whole)), min(len(whole) - 1, dice.randint(0, 5))))
    return [whole[start:end] for start, end in zip([0, *cuts], [*cuts, len(whole)], strict=True)]


def arguments(dice: Random) -> str:
    return json.dumps({"z": text(dice), "a": [dice.randint(0, 9), None]}, ensure_ascii=dice.random() < 0.5)


def signature(dice: Random) -> str:
    return base64.b64encode(dice.randbytes(24)).decode()


def kinds(dice: Random, *choices: str) -> list[str]:
    return dice.choices(choices, k=dice.randint(1, 4))


def chat(dice: Random) -> Iterator[Event]:
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    deltas: list[Event] = [{"role": "assistant"}]
    calls = 0
    for kind in kinds(dice, "content", "reasoning_content", "refusal", "call"):
        if kind != "call":
            deltas += [{kind: piece} for piece in pieces(dice, text(dice))]
            continue
        function = {"name": "t", "arguments": ""}
        deltas.append({"tool_calls": [{"index": calls, "id": f"c{calls}", "type": "function", "function": function}]})
        parts = pieces(dice, arguments(dice))
        deltas += [{"tool_calls": [{"index": calls, "function": {"arguments": part}}]} for part in parts]
        calls += 1
    yield from ({**head, "choices": [{"index": 0, "delta": delta}]} for delta in deltas)
    finish = dice.choice(["stop", "tool_calls", "length", "content_filter"])
    yield {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}]}
    yield {**head, "choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 4, "total_tokens": 13}}


def responses(dice: Random) -> Iterator[Event]:
    response: Event = {"id": f"resp_{dice.randint(0, 10**9)}", "object": "response", "model": "m", "output": []}
    yield {"type": "response.created", "response": {**response, "status": "in_progress"}}
    for index, kind in enumerate(kinds(dice, "message", "reasoning", "function_call", "web_search_call")):
        item: Event = {"type": kind, "id": f"item_{index}"}
        at = {"output_index": index, "item_id": item["id"]}
        added = {"type": "response.output_item.added", "output_index": index}
        if kind == "message":
            part = {"type": "output_text", "text": text(dice), "annotations": []}
            yield {**added, "item": {**item, "role": "assistant", "content": []}}
            yield {"type": "response.content_part.added", **at, "content_index": 0, "part": {**part, "text": ""}}
            for piece in pieces(dice, str(part["text"])):
                yield {"type": "response.output_text.delta", **at, "content_index": 0, "delta": piece, "logprobs": []}
            item |= {"role": "assistant", "content": [part]}
        elif kind == "function_call":
            item |= {"call_id": f"c{index}", "name": "t", "arguments": arguments(dice)}
            yield {**added, "item": {**item, "arguments": ""}}
            for piece in pieces(dice, item["arguments"]):
                yield {"type": "response.function_call_arguments.delta", **at, "delta": piece}
        elif kind == "reasoning":
            yield {**added, "item": {**item, "summary": []}}
            item |= {"summary": [{"type": "summary_text", "text": text(dice)}], "encrypted_content": signature(dice)}
        else:
            item |= {"status": "completed", "action": {"type": "search", "query": text(dice)}}
            yield {**added, "item": item}
        response = {**response, "output": [*response["output"], item]}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    usage = {"input_tokens": 9, "output_tokens": 4, "total_tokens": 13}
    yield {"type": "response.completed", "response": {**response, "status": "completed", "usage": usage}}


def anthropic(dice: Random) -> Iterator[Event]:
    usage = {"input_tokens": 9, "output_tokens": 1, "cache_read_input_tokens": 3}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    yield {"type": "message_start", "message": message}
    for index, kind in enumerate(kinds(dice, "text", "thinking", "redacted_thinking", "tool_use", "server_tool_use")):
        block: Event = {"data": signature(dice)}
        deltas: list[Event] = []
        if kind.endswith("tool_use"):
            block = {"id": f"c{index}", "name": "web_search", "input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": part} for part in pieces(dice, arguments(dice))]
        elif kind != "redacted_thinking":
            block = {kind: ""}
            deltas = [{"type": f"{kind}_delta", kind: piece} for piece in pieces(dice, text(dice))]
            deltas += [{"type": "signature_delta", "signature": signature(dice)}] * (kind == "thinking")
        yield {"type": "content_block_start", "index": index, "content_block": {"type": kind, **block}}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "ping"}
        yield {"type": "content_block_stop", "index": index}
    reason = dice.choice(["end_turn", "tool_use", "max_tokens", "pause_turn", "refusal"])
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 4}}
    yield {"type": "message_stop"}


def gemini(dice: Random) -> Iterator[Event]:
    parts: list[Event] = []
    for kind in kinds(dice, "text", "thought", "call"):
        if kind == "call":
            call = {"name": "t", "args": json.loads(arguments(dice))}
            parts.append({"functionCall": call, "thoughtSignature": signature(dice)})
        else:
            parts += [{"text": piece, "thought": kind == "thought"} for piece in pieces(dice, text(dice))]
    yield from ({"candidates": [{"content": {"role": "model", "parts": [part]}}]} for part in parts)
    reason = dice.choice(["STOP", "MAX_TOKENS", "SAFETY"])
    last = {"content": {"role": "model", "parts": [{"text": ""}]}, "finishReason": reason}
    yield {"candidates": [last], "usageMetadata": {"promptTokenCount": 9, "candidatesTokenCount": 4}}


ROUTES: dict[str, Callable[[Random], Iterator[Event]]] = {
    "/chat/completions": chat,
    "/responses": responses,
    "/messages": anthropic,
    ":streamGenerateContent": gemini,
}


class Provider(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        seed = re.search(rb"seed \d+", self.rfile.read(int(self.headers["content-length"])))
        dice = Random(seed[0] if seed else 0)
        reply = next(reply for route, reply in ROUTES.items() if route in self.path)
        stream = ""
        for number, event in enumerate(reply(dice)):
            event |= {"sequence_number": number} if reply is responses else {}
            stream += f"event: {event['type']}\n" if "type" in event else ""
            stream += f"data: {json.dumps(event)}\n\n"
        body = (stream + "data: [DONE]\n\n" * (reply is chat)).encode()
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        while body:
            size = dice.randint(1, 300)
            self.wfile.write(body[:size])
            body = body[size:]

    def log_message(self, format: str, *args: object) -> None:
        pass
