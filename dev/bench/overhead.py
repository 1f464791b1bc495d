"""What the runner adds to the work that it watches."""

import http.client
import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measure import ROOT, RUNNER, TARGET, Cost, Row, clean_env, free_port, run, side_by_side, wait_for

VEIL_GROUPS = "basic-api flows agent-behaviors tool-coverage multi-agent debuggability cli daemon memory"
SPECS_PER_ROUND = 50


def whole_suite(_url: str, scratch: Path) -> Iterator[Row]:
    """The specs order under five seconds of waiting, so the limit is the floor of ten."""
    flags = [word for group in VEIL_GROUPS.split() for word in ("--group", group)]
    (suite,) = side_by_side(3, lambda: run([RUNNER, *flags], scratch, clean_env(scratch)))
    yield Row("the Veil suite, in seconds", f"{suite.seconds:.2f} s", suite.seconds, 10)


def bare_task(url: str, scratch: Path) -> float:
    """The seconds to start the reference runtime, run a one-tool task and stop it, in a folder made beforehand."""
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        folder, port = Path(name), free_port()
        shutil.copytree(ROOT / "fixtures/agents", folder / ".veil/agents")
        provider = {"type": "openai", "base_url": f"{url}/v1", "api_key": "none"}
        (folder / ".veil/settings.json").write_text(
            json.dumps({"port": port, "model": "p/m", "providers": {"p": provider}})
        )
        connection = http.client.HTTPConnection("127.0.0.1", port)

        def ask(method: str, path: str, body: str | None = None) -> dict[str, Any]:
            connection.request(method, path, body and body.encode(), {"content-type": "application/json"})
            return dict(json.load(connection.getresponse()))

        began = time.perf_counter()
        quiet = subprocess.DEVNULL
        server = subprocess.Popen(
            [RUNNER, "__reference", "start"], cwd=folder, env=clean_env(folder), stdout=quiet, stderr=quiet
        )
        try:
            wait_for(port)
            task = ask("POST", "/agents/tool-tester/task", '{"input": "Work."}')["taskId"]
            while (status := ask("GET", f"/tasks/{task}")["status"]) in ("pending", "processing"):
                time.sleep(0.0005)
        finally:
            server.terminate()
            server.wait()
        if status != "finished":
            raise RuntimeError(f"the bare task ended as {status}")
        return time.perf_counter() - began


def one_spec(url: str, scratch: Path) -> Iterator[Row]:
    words = [str(RUNNER), "bench::one_tool_call", "--runs", str(SPECS_PER_ROUND)]
    ours, bare = side_by_side(
        7,
        lambda: Cost(run(words, scratch, clean_env(scratch)).seconds / SPECS_PER_ROUND),
        lambda: Cost(sum(bare_task(url, scratch) for _ in range(SPECS_PER_ROUND)) / SPECS_PER_ROUND),
    )
    measured = f"{ours.seconds * 1e3:.1f} ms / {bare.seconds * 1e3:.1f} ms"
    yield Row("a one-tool spec / a bare start, task and stop", measured, ours.seconds / bare.seconds, 1.5)


def claude_code(url: str, scratch: Path) -> Iterator[Row]:
    """The bare run has the arguments, input and environment that the runner gave, noted by a wrapper."""
    programs = TARGET / "agents/node_modules/.bin"
    if not (programs / "claude").exists():
        print("not measured: Claude Code is not installed; run dev/run real-agents claude")
        return
    env = clean_env(scratch)
    env["PATH"] = f"{programs}:{env['PATH']}"
    notes = f'printf \'%s\\0\' "$@" >{scratch}/arguments; env -0 >{scratch}/env; tee {scratch}/input | claude "$@"'
    (scratch / "note.toml").write_text(f"[targets.claude]\ncommand = {json.dumps(['sh', '-c', notes, 'sh'])}\n")
    words = [str(RUNNER), "bench::one_tool_call", "--target", "claude"]
    run([*words, "--config", "note.toml"], scratch, env)
    arguments = (scratch / "arguments").read_text().split("\0")[:-1]
    given = dict(entry.split("=", 1) for entry in (scratch / "env").read_text().split("\0")[:-1])

    def bare() -> Cost:
        with tempfile.TemporaryDirectory(dir=scratch) as name:
            folder, theirs = Path(name), str(Path(given["HOME"]).parent)
            for part in ("workspace", "home", "tmp"):
                (folder / part).mkdir()
            own = {key: value.replace(theirs, name) for key, value in given.items()} | {"ANTHROPIC_BASE_URL": url}
            program = ["sh", "-c", f'exec claude "$@" <{scratch}/input', "sh", *arguments]
            return run(program, folder / "workspace", own)

    ours, alone = side_by_side(101, lambda: run(words, scratch, env), bare)
    measured = f"{ours.seconds:.2f} s / {alone.seconds:.2f} s"
    yield Row("a spec on Claude Code / the same run alone", measured, ours.seconds / alone.seconds, 1.1)


def live_stream(url: str, scratch: Path) -> Iterator[Row]:
    (scratch / "live.toml").write_text(f'[model]\nbase_url = "{url}/v1"\nname = "m"\n')
    words = [str(RUNNER), "bench::live_stream", "--target", "stopwatch", "--mode", "live", "--config", "live.toml"]
    timed = run(words, scratch, clean_env(scratch, UPSTREAM=f"{url}/v1"))
    added, first, whole = (timed.figure(name) for name in ("added_ms", "first_chunk_ms", "whole_ms"))
    yield Row("what the tap adds to a live request, in ms", f"{added:.2f} ms", added, 1)
    yield Row("a slow stream's first chunk / its end", f"{first:.1f} ms / {whole:.0f} ms", first / whole, 0.1)


def long_conversation(_url: str, scratch: Path) -> Iterator[Row]:
    """Growth with the length would give 2, and growth with its square 4."""
    base, half, whole = (
        run([RUNNER, "bench::long_conversation"], scratch, clean_env(scratch, TURNS=turns)).figure("peak_kb") / 1024
        for turns in ("1", "500", "1000")
    )
    measured = f"{whole - base:.1f} MB / {half - base:.1f} MB"
    yield Row("memory added by 1,000 turns / by 500", measured, (whole - base) / (half - base), 2.5)


def flood(_url: str, scratch: Path) -> Iterator[Row]:
    """An agent prints 3 GB while the runner's address space is capped. The spec must end as an error."""
    (scratch / "flood.toml").write_text(
        '[targets.flood]\nkind = "command"\ncommand = ["head", "-c", "3G", "/dev/zero"]\n'
    )
    capped = ["sh", "-c", 'ulimit -v 524288 && exec "$@"', "sh", str(RUNNER), "shell::keeps_quiet"]
    cost = run([*capped, "--target", "flood", "--config", "flood.toml"], scratch, clean_env(scratch), code=2)
    if "printed more than 16 MiB" not in cost.output:
        raise RuntimeError(cost.output)
    yield Row("peak memory on 3 GB of output, in MB", f"{cost.megabytes:.0f} MB", cost.megabytes, 512)
