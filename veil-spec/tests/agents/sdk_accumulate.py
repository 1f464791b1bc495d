"""Prints what an official SDK makes of the streamed reply for each seed, one line for each.

sdk_accumulate.py API SEEDS
"""

import json
import sys
from typing import Any

API, SEEDS = sys.argv[1], int(sys.argv[2])


def client() -> Any:
    if API == "gemini":
        from google import genai

        return genai.Client()
    if API == "anthropic":
        import anthropic

        return anthropic.Anthropic()
    import openai

    return openai.OpenAI()


def accumulated(sdk: Any, prompt: str) -> list[Any]:
    messages = [{"role": "user", "content": prompt}]
    if API == "gemini":
        session = sdk.chats.create(model="m")
        last = list(session.send_message_stream(prompt))[-1]
        return [*session.get_history(), *last.candidates, last.usage_metadata]
    if API == "anthropic":
        with sdk.messages.stream(model="m", max_tokens=9, messages=messages) as stream:
            return [stream.get_final_message()]
    if API == "openai-responses":
        with sdk.responses.stream(model="m", input=prompt) as stream:
            return [*stream, stream.get_final_response()]
    with sdk.chat.completions.stream(model="m", messages=messages, stream_options={"include_usage": True}) as stream:
        return [stream.until_done().current_completion_snapshot]


sdk = client()
for seed in range(SEEDS):
    objects = [each.model_dump(mode="json", warnings=False) for each in accumulated(sdk, f"seed {seed}")]
    print(json.dumps(objects, sort_keys=True))
