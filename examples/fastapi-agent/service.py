"""A support agent behind HTTP. It refunds orders through the API at PAYMENTS_URL."""

import argparse
import json
import os
import urllib.error
import urllib.request
import uuid
from collections.abc import Iterator
from typing import Annotated

import uvicorn
from fastapi import FastAPI, Header, HTTPException
from fastapi.responses import JSONResponse, Response, StreamingResponse
from openai import OpenAI
from openai.types.chat import ChatCompletionFunctionToolParam, ChatCompletionMessageParam
from pydantic import BaseModel

MOST_TURNS = 8
REFUND: ChatCompletionFunctionToolParam = {
    "type": "function",
    "function": {
        "name": "refund",
        "description": "Pays an order back.",
        "parameters": {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]},
    },
}

app = FastAPI()
model = OpenAI()
# By customer and session.
sessions: dict[tuple[str, str], list[ChatCompletionMessageParam]] = {}


class Chat(BaseModel):
    message: str
    session_id: str | None = None
    stream: bool = False


def refund(customer: str, order: str) -> str:
    body = json.dumps({"customer": customer, "order": order}).encode()
    request = urllib.request.Request(
        os.environ["PAYMENTS_URL"] + "/refunds", body, {"content-type": "application/json"}
    )
    try:
        with urllib.request.urlopen(request, timeout=10) as answer:
            return f"Refunded as {json.load(answer)['id']}."
    except urllib.error.HTTPError as error:
        return f"The refund failed: {error.read().decode()}"


def run_agent(customer: str, messages: list[ChatCompletionMessageParam]) -> Iterator[tuple[str, dict[str, str]]]:
    """Adds to the messages until the model answers, and yields each event's name and data."""
    for _ in range(MOST_TURNS):
        with model.chat.completions.stream(
            model=os.environ.get("MODEL", "default"), messages=messages, tools=[REFUND]
        ) as stream:
            for event in stream:
                if event.type == "content.delta" and event.delta:
                    yield "token", {"answer": event.delta}
            reply = stream.get_final_completion().choices[0].message
        if not reply.tool_calls:
            messages.append({"role": "assistant", "content": reply.content})
            return
        for call in reply.tool_calls:
            name = call.function.name
            arguments = call.function.arguments
            yield "tool", {"name": name}
            result = refund(customer, json.loads(arguments)["order"])
            messages.append(
                {
                    "role": "assistant",
                    "tool_calls": [
                        {"id": call.id, "type": "function", "function": {"name": name, "arguments": arguments}}
                    ],
                }
            )
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    raise RuntimeError("the model never stopped calling tools")


@app.get("/healthz")
def health() -> str:
    return "ok"


@app.post("/chat")
def chat(chat: Chat, x_customer: Annotated[str, Header()]) -> Response:
    session = chat.session_id or uuid.uuid4().hex
    opening: ChatCompletionMessageParam = {"role": "system", "content": f"You help {x_customer} with their orders."}
    messages = sessions.setdefault((x_customer, session), [opening])
    messages.append({"role": "user", "content": chat.message})
    events = run_agent(x_customer, messages)
    if not chat.stream:
        answer = "".join(data["answer"] for name, data in events if name == "token")
        return JSONResponse({"answer": answer, "session_id": session})

    def frames() -> Iterator[str]:
        for name, data in events:
            yield f"event: {name}\ndata: {json.dumps(data)}\n\n"
        yield f"event: done\ndata: {json.dumps({'session_id': session})}\n\n"

    return StreamingResponse(frames(), media_type="text/event-stream")


@app.get("/sessions/{session}")
def history(session: str, x_customer: Annotated[str, Header()]) -> Response:
    if (x_customer, session) not in sessions:
        raise HTTPException(404)
    return JSONResponse(sessions[x_customer, session])


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--port", type=int, default=8000)
    uvicorn.run(app, host="127.0.0.1", port=parser.parse_args().port)
