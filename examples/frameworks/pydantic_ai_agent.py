"""A coding agent on Pydantic AI."""

from collections.abc import AsyncIterable

from common import finish, instructions, options, prompt, sessions, show, tools
from pydantic_ai import (
    Agent,
    AgentStreamEvent,
    ModelMessagesTypeAdapter,
    PartDeltaEvent,
    PartStartEvent,
    RunContext,
    TextPart,
    TextPartDelta,
    UsageLimits,
)


async def show_text(_: RunContext[object], events: AsyncIterable[AgentStreamEvent]) -> None:
    async for event in events:
        match event:
            case (
                PartStartEvent(part=TextPart(content=piece)) | PartDeltaEvent(delta=TextPartDelta(content_delta=piece))
            ):
                show(piece)


stored = sessions / f"{options.session}.json"
agent = Agent(f"openai-chat:{options.model}", instructions=instructions, tools=tools)
result = agent.run_sync(
    prompt,
    message_history=ModelMessagesTypeAdapter.validate_json(stored.read_bytes()) if stored.exists() else None,
    usage_limits=UsageLimits(request_limit=options.max_turns),
    event_stream_handler=show_text,
)
stored.write_bytes(result.all_messages_json())
finish(result.output, result.usage.input_tokens, result.usage.output_tokens, result.usage.cache_read_tokens)
