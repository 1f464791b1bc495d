"""The agent as a program that is started for each prompt: as_command.py SESSION PROMPT"""

import sys
from pathlib import Path

from live_agent import Agent, Host

agent = Agent(Host(), sys.argv[1])
if Path.home().joinpath(agent.session).exists():
    agent.load(agent.session)
print(agent.turn([sys.argv[2]]))
