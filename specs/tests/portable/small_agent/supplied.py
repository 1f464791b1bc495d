"""The tools of an MCP server."""

from . import Json, model


class Server:
    def __init__(self, url: str | None) -> None:
        self.url = url or ""
        self.headers = {"Accept": "application/json, text/event-stream"}
        self.tools: Json = {}
        if url:
            client = {"name": "small", "version": "1"}
            self.ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
            model.events(url, {"jsonrpc": "2.0", "method": "notifications/initialized"}, self.headers)
            self.read_page({})

    def ask(self, method: str, parameters: Json) -> Json:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}
        answers, headers = model.events(self.url, request, self.headers)
        if session := headers.get("Mcp-Session-Id"):
            self.headers["Mcp-Session-Id"] = session
        if "error" in answers[-1]:
            raise LookupError(answers[-1]["error"]["message"])
        return dict(answers[-1]["result"])

    def read_page(self, parameters: Json) -> None:
        page = self.ask("tools/list", parameters)
        self.tools |= {tool["name"]: tool["inputSchema"] for tool in page["tools"]}
        if page.get("nextCursor"):
            self.read_page({"cursor": page["nextCursor"]})

    def call(self, name: str, given: Json) -> str:
        outcome = self.ask("tools/call", {"name": name, "arguments": given})
        parts = [block.get("resource", block).get("text", "[an image, left out]") for block in outcome["content"]]
        parts += [str(outcome["structuredContent"])] if "structuredContent" in outcome else []
        return ("Error: " if outcome.get("isError") else "") + "\n".join(parts)
