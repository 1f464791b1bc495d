"""A coding agent on LangGraph, by LangChain's `create_agent`."""

from common import finish, instructions, options, prompt, sessions, show, tools
from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware
from langchain_core.callbacks import UsageMetadataCallbackHandler
from langchain_core.messages import AIMessageChunk
from langchain_core.runnables import RunnableConfig
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite import SqliteSaver

spent = UsageMetadataCallbackHandler()
config: RunnableConfig = {"configurable": {"thread_id": options.session}, "callbacks": [spent]}

with SqliteSaver.from_conn_string(str(sessions / "langgraph.db")) as checkpointer:
    agent = create_agent(
        ChatOpenAI(model=options.model, stream_usage=True),
        tools,
        system_prompt=instructions,
        middleware=[ModelCallLimitMiddleware(run_limit=options.max_turns, exit_behavior="error")],
        checkpointer=checkpointer,
    )
    for message, _ in agent.stream({"messages": [{"role": "user", "content": prompt}]}, config, stream_mode="messages"):
        if isinstance(message, AIMessageChunk):
            show(message.text)
    reply = agent.get_state(config).values["messages"][-1].text

usages = spent.usage_metadata.values()
finish(
    reply,
    sum(usage["input_tokens"] for usage in usages),
    sum(usage["output_tokens"] for usage in usages),
    sum(usage.get("input_token_details", {}).get("cache_read", 0) for usage in usages),
)
