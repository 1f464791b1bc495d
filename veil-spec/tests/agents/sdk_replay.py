"""For each API: an SDK makes the same objects of random replies with no tap, while recording, and in a replay.

sdk_replay.py RUNNER
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from http.server import ThreadingHTTPServer
from pathlib import Path

from random_replies import Provider

SEEDS = 100
ACCUMULATE = Path(__file__).resolve().with_name("sdk_accumulate.py")
BASES = {"openai-chat": "/v1", "openai-responses": "/v1", "anthropic": "", "gemini": ""}


def directly(command: list[str], url: str, folder: Path) -> list[str]:
    variables = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    variables |= dict.fromkeys(["OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"], url)
    variables |= dict.fromkeys(["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"], "dummy")
    return subprocess.run(command, env=variables, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()


def through_the_tap(mode: str, folder: Path) -> list[str]:
    run = [str(Path(sys.argv[1]).resolve()), "--cases", "cases.json", "--mode", mode, "--strict", "--quiet"]
    subprocess.run(run, cwd=folder, check=True)
    return (folder / "printed").read_text().splitlines()


def check(api: str, url: str, folder: Path) -> None:
    command = [sys.executable, str(ACCUMULATE), api, str(SEEDS)]
    agent = ["sh", "-c", '"$@" > "$0"', str(folder / "printed"), *command]
    (folder / "veil-spec.toml").write_text(
        f'default_target = "sdk"\nmax_requests = {SEEDS}\n[model]\nname = "m"\napi = "{api}"\nbase_url = "{url}"\n'
        f'[targets.sdk]\nkind = "command"\ncommand = {json.dumps(agent)}\nwithout_checks = ["tool-results"]\n'
    )
    case = {"name": api, "task": "Go", "expect": {"requests": SEEDS}}
    (folder / "cases.json").write_text(json.dumps({"cases": [case]}))
    wanted = directly(command, url, folder)
    assert len(set(wanted)) > SEEDS * 0.9, "the replies are not random"
    for mode in ["record", "replay"]:
        for seed, (direct, tapped) in enumerate(zip(wanted, through_the_tap(mode, folder), strict=True)):
            assert direct == tapped, f"{api}, {mode}, seed {seed}:\n{direct}\n{tapped}"
    print(f"{api}: {SEEDS} replies are the same with no tap, recorded and replayed")


server = ThreadingHTTPServer(("127.0.0.1", 0), Provider)
threading.Thread(target=server.serve_forever, daemon=True).start()
for api, base in BASES.items():
    with tempfile.TemporaryDirectory() as folder:
        check(api, f"http://127.0.0.1:{server.server_port}{base}", Path(folder))
