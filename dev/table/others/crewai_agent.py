"""An agent on CrewAI, as its quickstart writes one."""

import sys

from crewai import Agent, Crew, Task

helper = Agent(role="Helper", goal="Do what you are asked.", backstory="You are careful.", llm="gpt-4o")
task = Task(description=sys.stdin.read(), expected_output="An answer.", agent=helper)
print("The result:", Crew(agents=[helper], tasks=[task]).kickoff().raw)
