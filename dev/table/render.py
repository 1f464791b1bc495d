"""The page of specs against agents, and the manual's tables, from the same reports."""

import re
from html import escape
from typing import Any

from pinned import ROOT, Agent

Reports = dict[Agent, dict[str, Any]]

STYLE = """
:root { color-scheme: light dark; font: 14px system-ui, sans-serif }
table { border-collapse: collapse }
th, td { border: 1px solid #8884; padding: 3px 7px; text-align: center }
tbody th { text-align: left; font: 13px ui-monospace, monospace }
thead th { position: sticky; top: 0; background: Canvas }
small { display: block; font-weight: normal }
.passed { background: #2a42 } .failed, .error { background: #e334 } .skipped { color: GrayText }
"""
WORDS = {"passed": "pass", "failed": "FAIL", "error": "ERROR", "skipped": "skip"}


def page(reports: Reports) -> str:
    descriptions = {spec["id"]: spec["description"] for report in reports.values() for spec in report["specs"]}
    heads = "".join(f"<th>{escape(agent.title)}<small>{escape(agent.version)}</small></th>" for agent in reports)
    rows = "".join(
        f'<tr><th title="{escape(description)}">{escape(spec_id)}</th>'
        + "".join(cell(agent, report, spec_id) for agent, report in reports.items())
        + "</tr>\n"
        for spec_id, description in descriptions.items()
    )
    return (
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>Specs against agents</title>'
        f"<style>{STYLE}</style>\n<h1>The portable suite on real agents</h1>\n"
        "<p>Each cell opens its evidence, or the reason for a skip.</p>\n"
        f"<table><thead><tr><th>spec</th>{heads}</tr></thead>\n<tbody>{rows}</tbody></table></html>\n"
    )


def cell(agent: Agent, report: dict[str, Any], spec_id: str) -> str:
    for index, spec in enumerate(report["specs"]):
        if spec["id"] == spec_id:
            link = escape(f"{agent.stem}.html#spec-{index}")
            reason = escape(agent.known_failures.get(spec_id, ""))
            word = WORDS.get(spec["status"], spec["status"])
            return f'<td class="{escape(spec["status"])}"><a href="{link}" title="{reason}">{escape(word)}</a></td>'
    return "<td></td>"


def totals(reports: Reports) -> str:
    lines = ["| agent | version | passed | failed | skipped |", "|---|---|---|---|---|"]
    for agent, report in reports.items():
        statuses = [spec["status"] for spec in report["specs"]]
        passed = statuses.count("passed")
        skipped = statuses.count("skipped")
        lines.append(f"| {agent.title} | {agent.version} | {passed} | {len(statuses) - passed - skipped} | {skipped} |")
    return "\n".join(lines)


def failures(reports: Reports) -> str:
    """Failures with the same reason share a row."""
    rows: dict[str, tuple[list[str], list[str]]] = {}
    for agent, report in reports.items():
        for spec in report["specs"]:
            if spec["status"] not in ("passed", "skipped"):
                titles, names = rows.setdefault(agent.known_failures.get(spec["id"], "Not looked into."), ([], []))
                titles.append(agent.title)
                names.append(f"`{spec['id'].split('::')[1]}`")
    lines = ["| agent | spec | what happens |", "|---|---|---|"]
    for reason, (titles, names) in rows.items():
        cells = [", ".join(dict.fromkeys(titles)), ", ".join(dict.fromkeys(names)), reason.replace("|", "\\|")]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def update_manual(reports: Reports) -> None:
    manual = ROOT / "docs" / "real-agents.md"
    text = manual.read_text()
    for name, table in [("totals", totals(reports)), ("failures", failures(reports))]:
        before, _, after = re.split(rf"(?s)(?<=<!-- {name} -->\n)(.*?)(?=<!-- end -->)", text, maxsplit=1)
        text = f"{before}{table}\n{after}"
    manual.write_text(text)
