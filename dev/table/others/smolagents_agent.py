"""An agent on smolagents, as its quickstart writes one."""

import subprocess
import sys

from smolagents import OpenAIServerModel, Tool, ToolCallingAgent


class Shell(Tool):  # type: ignore[misc]
    name = "bash"
    description = "Runs a shell command, and gives its output."
    inputs = {"command": {"type": "string", "description": "The command."}}
    output_type = "string"

    def forward(self, command: str) -> str:
        done = subprocess.run(["sh", "-c", command], capture_output=True, text=True, check=False)
        return done.stdout + done.stderr + (f"\nexit code {done.returncode}" if done.returncode else "")


agent = ToolCallingAgent(tools=[Shell()], model=OpenAIServerModel(model_id="scripted"))
print("The result:", agent.run(sys.stdin.read()))
