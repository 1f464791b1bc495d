"""A shop assistant on the OpenAI Agents SDK. It knows nothing of veil-spec."""

import json
import os
import sys
from pathlib import Path

from agents import Agent, Runner, function_tool, set_tracing_disabled


@function_tool
def count_stock(item: str) -> int:
    """Tells how many of an item are left."""
    return int(json.loads(Path("stock.json").read_text())[item])


@function_tool
def place_order(item: str, amount: int) -> str:
    """Orders more of an item."""
    with Path("orders.txt").open("a") as orders:
        orders.write(f"{amount} {item}\n")
    return "The order is placed."


set_tracing_disabled(True)
assistant = Agent(
    name="shop",
    instructions="You look after the stock of a hardware shop.",
    model=os.environ.get("SHOP_MODEL"),
    tools=[count_stock, place_order],
)
print(Runner.run_sync(assistant, sys.argv[1]).final_output)
