"""Many small chat checks on a running server, beside the tools that do the same."""

import json
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import RUNNER, Cost, Row, clean_env, run, side_by_side

JOBS = 8

INSPECT_TASK = """
import httpx
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
from inspect_ai.solver import solver

http = httpx.AsyncClient(trust_env=False)

@solver
def ask():
    async def solve(state, generate):
        answer = (await http.post(URL, json={"message": state.input_text})).raise_for_status()
        state.output.completion = answer.json()["message"]
        return state
    return solve

@task
def checks():
    samples = [Sample(input=f"ping {n}", target=f"pong {n}") for n in range(COUNT)]
    return Task(dataset=samples, solver=ask(), scorer=includes())
"""


def work(tool: str, count: int, url: str, scratch: Path) -> Callable[[], Cost]:
    """Writes `count` checks in the tool's own format, and gives the way to run them."""
    folder = scratch / f"{tool}-{count}"
    (folder / "cases").mkdir(parents=True, exist_ok=True)
    chat = f"{url}/agents/basic-chat/chat"
    shares = [range(job, count, JOBS) for job in range(JOBS)]
    env = clean_env(folder, PROMPTFOO_DISABLE_TELEMETRY="1", PROMPTFOO_DISABLE_UPDATE="1")
    if tool == "veil-spec":
        (folder / "veil-spec.toml").write_text(f'[targets.stub]\nkind = "veil"\nurl = "{url}"\n')
        for job, share in enumerate(shares):
            cases = (f"- {{ name: n{n}, chat: ping {n}, expect: {{ reply_contains: pong {n} }} }}\n" for n in share)
            (folder / f"cases/{job}.yaml").write_text(f"group: g{job}\nagent: basic-chat\ncases:\n{''.join(cases)}")
        words = [str(RUNNER), "--cases", "cases", "--target", "stub", "--jobs", str(JOBS)]
    elif tool == "hurl":
        check = 'POST {0}\n{{"message": "ping {1}"}}\nHTTP 200\n[Asserts]\njsonpath "$.message" contains "pong {1}"\n'
        for job, share in enumerate(shares):
            (folder / f"cases/{job}.hurl").write_text("\n".join(check.format(chat, n) for n in share))
        words = ["hurl", "--test", "--jobs", str(JOBS), "cases"]
    elif tool == "promptfoo":
        http = {"url": chat, "method": "POST", "body": {"message": "{{prompt}}"}, "transformResponse": "json.message"}
        http["headers"] = {"content-type": "application/json"}
        tests = [{"vars": {"n": n}, "assert": [{"type": "contains", "value": f"pong {n}"}]} for n in range(count)]
        config = {"prompts": ["ping {{n}}"], "providers": [{"id": "http", "config": http}], "tests": tests}
        (folder / "promptfooconfig.json").write_text(json.dumps(config))
        words = ["promptfoo", "eval", "-j", str(JOBS), "--no-cache", "--no-share", "--no-table", "--no-progress-bar"]
    else:
        (folder / "checks.py").write_text(f"URL = {chat!r}\nCOUNT = {count}\n{INSPECT_TASK}")
        words = ["inspect", "eval", "checks.py", "--model", "none", "--max-samples", str(JOBS), "--display", "plain"]
    return lambda: run(words, folder, env)


def chat_checks(url: str, scratch: Path) -> Iterator[Row]:
    tools = [("veil-spec", 1000), ("veil-spec", 10_000)] + [("hurl", 10_000)] * bool(shutil.which("hurl"))
    # Single rounds differ by more than the two tools do.
    few, many, *hurl = side_by_side(25, *(work(tool, count, url, scratch) for tool, count in tools))
    yield Row("10,000 checks / 1,000", f"{many.seconds:.2f} s / {few.seconds:.3f} s", many.seconds / few.seconds, 11)
    for peer in hurl:
        times, sizes = (
            f"{many.seconds:.2f} s / {peer.seconds:.2f} s",
            f"{many.megabytes:.0f} MB / {peer.megabytes:.0f} MB",
        )
        yield Row("10,000 checks: time / hurl's", times, many.seconds / peer.seconds, 1)
        yield Row("10,000 checks: memory / hurl's", sizes, many.megabytes / peer.megabytes, 0.5)
    for tool in filter(shutil.which, ["promptfoo", "inspect"]):
        peer = work(tool, 1000, url, scratch)()
        yield Row(
            f"1,000 checks: time / {tool}'s",
            f"{few.seconds:.3f} s / {peer.seconds:.1f} s",
            few.seconds / peer.seconds,
            1 / 50,
        )
    for tool in ["hurl", "promptfoo", "inspect"]:
        if not shutil.which(tool):
            print(f"not measured: {tool} is not on PATH")
