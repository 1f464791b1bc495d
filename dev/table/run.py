"""Runs the portable suite on pinned agents, offline, and writes the page of specs against agents.

An agent whose results are stored is not run again, so a run that was cut off goes on where it stopped.
"""

import argparse
import json
import os
import subprocess
import sys
from typing import Any

import render
from pinned import ROOT, WORK, Agent, agents, install

GROUPS = ["loop", "permissions", "sessions", "accounting", "resilience", "context"]
RESULTS = WORK / "results"
# Specs that came to be skipped would leave the exit code at 0.
FEWEST_SPECS = 40


def stored(agent: Agent) -> dict[str, Any] | None:
    path = RESULTS / f"{agent.stem}.json"
    report: dict[str, Any] | None = json.loads(path.read_text()) if path.exists() else None
    return report if report and not report["stopped"] else None


def run(agent: Agent, runner: str) -> None:
    stem = RESULTS / agent.stem
    command = [runner, f"--target={agent.name}", "--mode=scripted", "--timeout=300", "--quiet"]
    command += [f"--group={group}" for group in GROUPS if group != agent.left_out]
    command += [f"--json={stem}.json", f"--html={stem}.html"]
    offline = ["bash", "-c", f'. "{ROOT}/dev/scripts/loopback.sh" && loopback_only "$@"', "bash"]
    environment = os.environ | {"PATH": install(agent), "VEIL_SPEC_EVIDENCE": str(WORK / "evidence" / agent.name)}
    subprocess.run(offline + command, cwd=ROOT / agent.folder, env=environment, check=False)


def problem(agent: Agent, report: dict[str, Any] | None) -> str:
    if not report:
        return "did not finish"
    ran = [spec for spec in report["specs"] if spec["status"] != "skipped"]
    if errors := [spec["id"] for spec in ran if spec["status"] == "error"]:
        return f"ends in an error: {', '.join(errors)}"
    failed = {spec["id"] for spec in ran if spec["status"] != "passed"}
    known = {spec["id"]: reason for spec in ran if (reason := agent.known_failures.get(spec["id"]))}
    # A race does not show in every run.
    races = {spec for spec, reason in known.items() if reason.startswith("Defect, at times")}
    if changed := (failed ^ set(known)) - races:
        return f"differs from its known failures: {', '.join(sorted(changed))}"
    return f"ran only {len(ran)} specs" if len(ran) < FEWEST_SPECS and not agent.is_extra else ""


def main() -> int:
    known = agents()
    parser = argparse.ArgumentParser(prog="dev/run table", description=__doc__)
    parser.add_argument("--runner", required=True, help=argparse.SUPPRESS)
    parser.add_argument("names", nargs="*", metavar="AGENT", help=f"of {', '.join(known)}")
    parser.add_argument("--again", action="store_true", help="run them even if their results are stored")
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"unknown agent: {', '.join(sorted(unknown))}")
    chosen = [known[name] for name in options.names] or [agent for agent in known.values() if not agent.is_extra]
    RESULTS.mkdir(parents=True, exist_ok=True)
    for agent in chosen:
        if options.again or not stored(agent):
            (RESULTS / f"{agent.stem}.json").unlink(missing_ok=True)
            run(agent, options.runner)
    reports = {agent: report for agent in known.values() if (report := stored(agent))}
    (RESULTS / "index.html").write_text(render.page(reports))
    print(f"wrote {(RESULTS / 'index.html').relative_to(ROOT)}")
    if len(reports) == len(known):
        render.update_manual(reports)
    problems = [f"{agent.name} {why}" for agent in chosen if (why := problem(agent, reports.get(agent)))]
    print("\n".join(problems), file=sys.stderr)
    return 1 if problems else 0


sys.exit(main())
