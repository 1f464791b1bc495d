"""An agent on the official SDKs, which check the tap's replies against their own types.

sdk_agent.py chat|responses|anthropic|gemini streamed|whole < PROMPT
"""

import json
import subprocess
import sys
import time
from typing import Any

API, STREAMED = sys.argv[1], sys.argv[2] == "streamed"
SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]}


def bash(arguments: Any) -> str:
    return subprocess.run(["sh", "-c", arguments["command"]], capture_output=True, text=True, check=True).stdout


def chat(history: list[Any]) -> str:
    import openai

    api = openai.OpenAI(_strict_response_validation=True).chat.completions
    request: Any = {"model": "m", "tools": [{"type": "function", "function": {"name": "bash", "parameters": SCHEMA}}]}
    while True:
        reply: Any
        if STREAMED:
            with api.stream(messages=history, stream_options={"include_usage": True}, **request) as stream:
                reply = stream.get_final_completion()
        else:
            reply = api.create(messages=history, **request)
        assert reply.usage.prompt_tokens > 0 and reply.usage.completion_tokens > 0
        message = reply.choices[0].message
        if reply.choices[0].finish_reason == "stop":
            return str(message.content)
        history.append(message.to_dict())
        for call in message.tool_calls:
            output = bash(json.loads(call.function.arguments))
            history.append({"role": "tool", "tool_call_id": call.id, "content": output})


def responses(history: list[Any]) -> str:
    import openai

    api = openai.OpenAI(_strict_response_validation=True).responses
    request: Any = {"model": "m", "tools": [{"type": "function", "name": "bash", "parameters": SCHEMA}]}
    while True:
        reply: Any
        if STREAMED:
            with api.stream(input=history, **request) as stream:
                reply = stream.get_final_response()
        else:
            reply = api.create(input=history, **request)
        assert reply.usage.input_tokens > 0 and reply.usage.output_tokens > 0
        calls = [item for item in reply.output if item.type == "function_call"]
        if not calls:
            return str(reply.output_text)
        # The past stays with the provider, which the tap must then stand in for.
        request["previous_response_id"] = reply.id
        history = [
            {"type": "function_call_output", "call_id": call.call_id, "output": bash(json.loads(call.arguments))}
            for call in calls
        ]


def messages(history: list[Any]) -> str:
    import anthropic

    api = anthropic.Anthropic(_strict_response_validation=True).messages
    request: Any = {"model": "m", "max_tokens": 999, "tools": [{"name": "bash", "input_schema": SCHEMA}]}
    while True:
        reply: Any
        if STREAMED:
            with api.stream(messages=history, **request) as stream:
                reply = stream.get_final_message()
        else:
            reply = api.create(messages=history, **request)
        assert reply.usage.input_tokens > 0 and reply.usage.output_tokens > 1
        if reply.stop_reason == "end_turn":
            return str(reply.content[0].text)
        calls = [block for block in reply.content if block.type == "tool_use"]
        results = [{"type": "tool_result", "tool_use_id": call.id, "content": bash(call.input)} for call in calls]
        history += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]


def gemini(history: list[Any]) -> str:
    from google import genai
    from google.genai import errors, types

    client = genai.Client()
    tool = types.Tool(function_declarations=[types.FunctionDeclaration(name="bash", parameters_json_schema=SCHEMA)])
    session = client.chats.create(model="m", config=types.GenerateContentConfig(tools=[tool]))
    message = history[0]["content"]
    while True:
        try:
            chunks = list(session.send_message_stream(message)) if STREAMED else [session.send_message(message)]
        except errors.ClientError as error:
            if error.code != 429:
                raise
            # This SDK does not read Retry-After. The API says in the error itself how long to wait.
            time.sleep(float(error.details["error"]["details"][0]["retryDelay"].removesuffix("s")))
            continue
        assert chunks[-1].usage_metadata and chunks[-1].usage_metadata.prompt_token_count
        calls = [call for chunk in chunks for call in chunk.function_calls or []]
        if not calls:
            return "".join(chunk.text or "" for chunk in chunks)
        message = [
            types.Part.from_function_response(name="bash", response={"output": bash(call.args)}) for call in calls
        ]


converse = {"chat": chat, "responses": responses, "anthropic": messages, "gemini": gemini}[API]
print(converse([{"role": "user", "content": sys.stdin.read()}]))
