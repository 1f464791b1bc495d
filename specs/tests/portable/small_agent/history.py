"""A conversation, which a session keeps on disk."""

import json
from pathlib import Path

from . import Json, model


class History:
    def __init__(self, session: str | None) -> None:
        self.path = Path.home() / f"{session}.jsonl" if session else None
        stored = self.path.read_text() if self.path and self.path.exists() else ""
        self.messages: list[Json] = [json.loads(line) for line in stored.split("\n") if line]
        self.answer_open_calls()

    def add(self, message: Json) -> None:
        self.messages.append(message)
        self.save()

    def save(self) -> None:
        if self.path:
            draft = self.path.with_suffix(".new")
            draft.write_text("".join(json.dumps(message, ensure_ascii=False) + "\n" for message in self.messages))
            draft.replace(self.path)

    def last_turn(self) -> int:
        """Where the last message is that is no result."""
        return max((at for at, message in enumerate(self.messages) if message["role"] != "tool"), default=0)

    def answer_open_calls(self) -> None:
        turn = self.messages[self.last_turn() :]
        for call in turn[0].get("tool_calls", [])[len(turn) - 1 :] if turn else []:
            self.add({"role": "tool", "tool_call_id": call["id"], "content": "Error: stopped during this call"})

    def compact(self) -> None:
        request = [*self.messages, {"role": "user", "content": "Summarise the conversation so far."}]
        summary = model.ask(request, {}).text
        if not summary:
            raise ConnectionError("the summary is empty")
        self.messages = [{"role": "user", "content": f"So far: {summary}"}, *self.messages[self.last_turn() :]]
        self.save()
