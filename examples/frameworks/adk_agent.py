"""A coding agent on Google's Agent Development Kit, which speaks the Gemini API."""

import asyncio
import sys

from common import finish, instructions, options, prompt, sessions, show, tools
from google.adk.agents import LlmAgent
from google.adk.agents.run_config import RunConfig, StreamingMode  # type: ignore[attr-defined]  # ADK's own docs do so.
from google.adk.models import Gemini
from google.adk.runners import Runner
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.genai import types


async def main() -> None:
    # ADK retries nothing unless it is told to.
    model = Gemini(model=options.model, retry_options=types.HttpRetryOptions(attempts=3))
    # As a function, the instructions are no template, so braces in them stay.
    agent = LlmAgent(name="coder", model=model, instruction=lambda _: instructions, tools=list(tools))
    store = SqliteSessionService(str(sessions / "adk.db"))
    runner = Runner(app_name="coder", agent=agent, session_service=store, auto_create_session=True)
    reply = ""
    usages = []
    async for event in runner.run_async(
        user_id="user",
        session_id=options.session,
        new_message=types.UserContent(prompt),
        run_config=RunConfig(streaming_mode=StreamingMode.SSE, max_llm_calls=options.max_turns),
    ):
        if event.error_code:
            sys.exit(f"{event.error_code}: {event.error_message}")
        text = "".join(part.text or "" for part in (event.content and event.content.parts) or [])
        if event.partial:
            show(text)
        elif event.usage_metadata:
            usages.append(event.usage_metadata)
        if event.is_final_response():
            reply = text
    finish(
        reply,
        sum(usage.prompt_token_count or 0 for usage in usages),
        sum(usage.candidates_token_count or 0 for usage in usages),
        sum(usage.cached_content_token_count or 0 for usage in usages),
    )


asyncio.run(main())
