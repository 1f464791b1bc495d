"""The agent over the Agent Client Protocol."""

import json
import os
import sys
from concurrent.futures import Future

from live_agent import Agent, Host, Json

MODELS = [{"value": name, "name": name} for name in ["small", "first-model", "second-model"]]
OPTIONS = [{"id": "model", "name": "Model", "type": "select", "currentValue": "small", "options": MODELS}]


def emit(**fields: object) -> None:
    os.write(1, (json.dumps({"jsonrpc": "2.0", **fields}) + "\n").encode())


class Client(Host):
    def __init__(self) -> None:
        self.asked: dict[str, Future[Json]] = {}
        self.prompt_id: object = None

    def decide(self, kind: str, call: Json, result: str) -> "Future[Json]":
        options = [{"optionId": name, "name": name, "kind": name} for name in ["allow_once", "reject_once"]]
        params = {"sessionId": agent.session, "toolCall": {"toolCallId": call["id"]}, "options": options}
        decision = self.asked[call["id"]] = Future()
        emit(id=call["id"], method="session/request_permission", params=params)
        return decision

    def turn_ended(self, ending: str, text: str) -> None:
        if ending == "failed":
            return emit(id=self.prompt_id, error={"code": -32603, "message": text})
        update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}
        emit(method="session/update", params={"sessionId": agent.session, "update": update})
        emit(id=self.prompt_id, result={"stopReason": "end_turn" if ending == "finished" else "cancelled"})


def result_of(method: str, params: Json) -> Json:
    if method == "initialize":
        can = {"sessionCapabilities": {"resume": {}}, "mcpCapabilities": {"http": True}}
        return {"protocolVersion": 1, "agentCapabilities": can}
    if method == "session/set_config_option":
        agent.model = params["value"]
        return {"configOptions": OPTIONS}
    if method == "session/resume":
        agent.session = params["sessionId"]
        agent.load(agent.session)
    agent.tool_server = next((server["url"] for server in params.get("mcpServers", [])), None)
    return {"sessionId": agent.session, "configOptions": OPTIONS}


client = Client()
agent = Agent(client)
agent.stops_at = {"approval"}
for message in map(json.loads, sys.stdin):
    if "method" not in message:
        is_allowed = message["result"]["outcome"].get("optionId") == "allow_once"
        client.asked[message["id"]].set_result({} if is_allowed else {"refusal": "the user said no"})
    elif message["method"] == "session/cancel":
        agent.interrupt()
    elif message["method"] == "session/prompt":
        client.prompt_id = message["id"]
        agent.send(message["params"]["prompt"][0]["text"])
    else:
        emit(id=message["id"], result=result_of(message["method"], message["params"]))
