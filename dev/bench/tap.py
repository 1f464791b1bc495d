"""The scripted tap under load, beside aimock. It needs wrk, and aimock's `llmock`, on PATH."""

import json
import shutil
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from measure import RUNNER, Row, clean_env, free_port, run, wait_for

LOAD = "wrk --threads 1 --connections 8 --duration 4s --script {scratch}/request.lua {url}/chat/completions"


def write_request(scratch: Path) -> None:
    """About 24 kB with 20 tools, like a coding agent's."""
    schema = {"type": "object", "properties": {"path": {"type": "string"}}}
    functions = [
        {"name": f"tool{number}", "description": "It works well. " * 40, "parameters": schema} for number in range(20)
    ]
    messages = [{"role": "system", "content": "Be useful. " * 900}, {"role": "user", "content": "ping"}]
    tools = [{"type": "function", "function": function} for function in functions]
    body = json.dumps({"model": "any", "stream": True, "messages": messages, "tools": tools})
    script = ['wrk.method = "POST"', 'wrk.headers["Content-Type"] = "application/json"', f"wrk.body = [=[{body}]=]"]
    (scratch / "request.lua").write_text("\n".join(script))


def rate(printed: str) -> float:
    if "Non-2xx" in printed:
        raise RuntimeError(printed)
    return float(printed.split("Requests/sec:")[1].split()[0])


def ours(scratch: Path) -> float:
    load = LOAD.format(scratch=scratch, url="$OPENAI_BASE_URL") + f" >{scratch}/printed; echo done"
    target = f'[targets.load]\nkind = "command"\ncommand = {json.dumps(["sh", "-c", load])}\n'
    (scratch / "veil-spec.toml").write_text(f"max_requests = 10000000\n{target}")
    case = "{name: load, task: ping, script: {say: pong, repeating: true}, expect: {reply: done}}"
    (scratch / "load.yaml").write_text(f"cases: [{case}]")
    run([RUNNER, "--target=load", "--cases=load.yaml"], scratch, clean_env(scratch))
    return rate((scratch / "printed").read_text())


def aimock(scratch: Path) -> float:
    port, fixture = free_port(), {"match": {"userMessage": "ping"}, "response": {"content": "pong"}}
    (scratch / "answers.json").write_text(json.dumps({"fixtures": [fixture]}))
    words = ["llmock", f"--port={port}", "--fixtures=answers.json", "--log-level=silent"]
    with subprocess.Popen(words, cwd=scratch, env=clean_env(scratch)) as server:
        try:
            wait_for(port)
            return rate(run(LOAD.format(scratch=scratch, url=f"http://127.0.0.1:{port}/v1").split(), scratch).output)
        finally:
            server.terminate()


def tap_load(_url: str, scratch: Path) -> Iterator[Row]:
    if not (shutil.which("wrk") and shutil.which("llmock")):
        print("not measured: wrk or llmock is not on PATH")
        return
    write_request(scratch)
    peer, own = (
        statistics.median(rates) for rates in zip(*[(aimock(scratch), ours(scratch)) for _ in range(3)], strict=True)
    )
    yield Row("aimock's requests a second / the tap's", f"{peer:.0f} / {own:.0f}", peer / own, 1 / 6)
