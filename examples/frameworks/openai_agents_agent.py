"""A coding agent on the OpenAI Agents SDK, which speaks the Responses API."""

import asyncio

from agents import Agent, Runner, SQLiteSession, function_tool, set_tracing_disabled
from common import finish, instructions, options, prompt, sessions, show, tools
from openai.types.responses import ResponseTextDeltaEvent


async def main() -> None:
    set_tracing_disabled(True)
    agent = Agent(
        name="coder", instructions=instructions, model=options.model, tools=[function_tool(tool) for tool in tools]
    )
    session = SQLiteSession(options.session, sessions / "openai-agents.db")
    result = Runner.run_streamed(agent, prompt, session=session, max_turns=options.max_turns)
    async for event in result.stream_events():
        if event.type == "raw_response_event" and isinstance(event.data, ResponseTextDeltaEvent):
            show(event.data.delta)
    usage = result.context_wrapper.usage
    finish(result.final_output, usage.input_tokens, usage.output_tokens, usage.input_tokens_details.cached_tokens)


asyncio.run(main())
