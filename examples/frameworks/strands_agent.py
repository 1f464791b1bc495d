"""A coding agent on Strands."""

from common import finish, instructions, options, prompt, sessions, show, tools
from strands import Agent, tool
from strands.models.openai import OpenAIModel
from strands.session import FileSessionManager

agent = Agent(
    model=OpenAIModel(model_id=options.model),
    tools=[tool(function) for function in tools],
    system_prompt=instructions,
    session_manager=FileSessionManager(options.session, str(sessions)),
    callback_handler=lambda data="", **_: show(data),
)
result = agent(prompt, limits={"turns": options.max_turns})
usage = result.metrics.accumulated_usage
reply = "".join(block.get("text", "") for block in result.message["content"])
finish(reply, usage["inputTokens"], usage["outputTokens"], usage.get("cacheReadInputTokens", 0))
