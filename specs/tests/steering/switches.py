"""switches.py RUNNER: `steering` passes the correct agent by each way in, and each of its specs catches a bug."""

import json
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
# How many specs must pass by each way in. The rest must be skipped.
PASSES = {"as-claude": 25, "as-http": 19, "as-acp": 15, "as-command": 4}
# A file of cases, the way in, a bug, and the status that each of its cases must then have.
CASE_FILES = [
    ("cases.yaml", "as-claude", None, "passed"),
    ("wrong.yaml", "as-claude", None, "failed"),
    ("unseen.yaml", "as-http", None, "error"),
    ("kept.yaml", "as-claude", None, "passed"),
    ("kept.yaml", "as-claude", "forgets-at-each-turn", "failed"),
]
# Run beside each bug's own spec, to show that the bug has not simply stopped the agent.
CONTROL = "prompt_and_reply_pass_unchanged"

TAKE_QUEUE = "messages, self.queue = self.queue, []"
ENQUEUE = "self.queue.append((message_id, text))"
CLOSE_AT_INTERRUPT = 'self.close_open_calls("Error: the user interrupted")'
CLOSE_AT_LOAD = 'self.close_open_calls("Error: the agent was stopped")'
RUN_OPEN_CALLS = "[self.use(call) for call in self.open_calls()]; "
REFUSE = "return result_block(call, f\"Refused: {decision['refusal']}\", True)"
CHANGE = 'decision.get("arguments", call["input"])'
SAVE = "        self.save()\n"
QUEUED = "queued_messages_arrive_once_and_in_order"
REFUSED = "refused_call_leaves_no_effect_and_the_model_is_told"
AFTER = "hook_after_a_tool_sees_the_result_and_adds_to_it"

# Name: the spec, the correct text, the wrong text.
BUGS = {
    "queue-keeps-the-last": (QUEUED, "for prompt in prompts:", "for prompt in prompts[-1:]:"),
    "forgets-at-each-turn": (QUEUED, "for prompt in prompts:", "for prompt in self.history.clear() or prompts:"),
    "queue-reversed": (QUEUED, TAKE_QUEUE, "messages, self.queue = self.queue[::-1], []"),
    "queued-twice": (QUEUED, ENQUEUE, "self.queue += [(message_id, text)] * (1 + self.is_working)"),
    "queue-interrupts": ("queued_message_leaves_a_running_tool_alone", ENQUEUE, f"{ENQUEUE}; self.interrupt()"),
    "added-starts-a-turn": ("added_message_starts_no_turn", 'message.get("shouldQuery", True)', "True"),
    "added-lost": ("added_message_starts_no_turn", "        agent.add(text)\n        emit", "        emit"),
    "piece-repeats": ("streamed_text_belongs_to_its_turn", "start : start + 9", "start : start + 10"),
    "interrupt-is-a-failure": ("interrupt_abandons_the_model_request", '"canceled", ""', '"failed", ""'),
    "interrupt-ignored": ("interrupt_abandons_the_model_request", "is_interrupted = self.is_working", "is_working"),
    "interrupted-prompt-lost": (
        "interrupting_message_follows_the_interrupted_one",
        CLOSE_AT_INTERRUPT,
        "self.history.pop()",
    ),
    "interrupted-call-dangles": ("interrupt_during_a_tool_leaves_a_valid_history", CLOSE_AT_INTERRUPT, "pass"),
    "command-outlives-interrupt": (
        "interrupt_ends_the_running_command",
        "os.killpg(shell.pid, signal.SIGKILL)",
        "pass",
    ),
    "interrupt-approves": (
        "interrupt_withdraws_a_pending_call",
        CLOSE_AT_INTERRUPT,
        f"self.is_interrupted = False; {RUN_OPEN_CALLS}{CLOSE_AT_INTERRUPT}",
    ),
    "runs-before-approval": (
        "approved_call_runs_once_and_not_before",
        '        for kind in ["before", "approval"]:',
        '        self.use(call)\n        for kind in ["before", "approval"]:',
    ),
    "refused-call-runs": (REFUSED, REFUSE, f"self.use(call); {REFUSE}"),
    "refusal-reads-as-success": (REFUSED, REFUSE, 'return result_block(call, "Done.", False)'),
    "no-way-to-refuse": (REFUSED, '["allow_once", "reject_once"]', '["allow_once"]'),
    "approval-lasts": (
        "approval_covers_one_call",
        "result = self.use(call)",
        "result = self.use(call); self.stops_at.clear()",
    ),
    "change-ignored": ("changed_arguments_are_what_runs", CHANGE, 'call["input"]'),
    "answer-lost": ("question_and_answer_pass_through", '.get("answer", "No answer.")', '.get("text", "No answer.")'),
    "hook-cannot-block": (
        "hook_before_a_tool_blocks_it",
        '"refusal" in decision',
        '"refusal" in decision and kind != "before"',
    ),
    "rewrite-ignored": ("hook_before_a_tool_rewrites_it", CHANGE, f'call["input"] if kind == "before" else {CHANGE}'),
    "hook-gets-no-result": (AFTER, '"after", call, result)', '"after", call)'),
    "remark-lost": (AFTER, "result + remark", "result"),
    "saved-only-at-exit": ("kill_between_turns_loses_nothing", SAVE, "        self.history[1:] or self.save()\n"),
    "unanswered-prompt-spoils-the-session": (
        "kill_during_a_request_keeps_the_earlier_turns",
        CLOSE_AT_LOAD,
        'self.history[-1]["role"] == "user" and self.history.clear()',
    ),
    "resume-reruns-the-call": ("kill_during_a_tool_runs_nothing_twice", CLOSE_AT_LOAD, RUN_OPEN_CALLS + CLOSE_AT_LOAD),
    "killed-call-dangles": ("kill_during_a_tool_runs_nothing_twice", CLOSE_AT_LOAD, "pass"),
    "saved-only-after-a-turn": (
        "kill_after_a_tool_keeps_its_result",
        SAVE,
        '        role == "assistant" and not self.open_calls() and self.save()\n',
    ),
    "resume-approves": ("kill_approves_nothing", CLOSE_AT_LOAD, RUN_OPEN_CALLS + CLOSE_AT_LOAD),
    "model-stays": ("model_changes_within_a_conversation", 'agent.model = request["model"]', "pass"),
    "tools-stay": (
        "supplied_tools_change_within_a_conversation",
        'agent.tool_server = request["servers"]',
        'agent.tool_server = agent.tool_server or request["servers"]',
    ),
    "old-tools-linger": ("supplied_tools_change_within_a_conversation", "self.supplied = {f", "self.supplied |= {f"),
    "fork-point-ignored": ("fork_from_a_message_leaves_out_what_followed", ", options.resume_session_at)", ")"),
}


def statuses(runner: str, arguments: list[str], bug: str | None = None, *, must_fail: bool = False) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(HERE, folder, dirs_exist_ok=True)
        if bug:
            _, right, wrong = BUGS[bug]
            paths = [Path(folder, name) for name in ("live_agent.py", "as_claude.py", "as_acp.py")]
            sources = {path: path.read_text() for path in paths}
            if "".join(sources.values()).count(right) != 1:
                sys.exit(f"{bug}: {right!r} is not in the agent exactly once")
            for path, source in sources.items():
                compile(source.replace(right, wrong), path, "exec")
                path.write_text(source.replace(right, wrong))
        subprocess.run([runner, "--json=report.json", *arguments], cwd=folder, capture_output=must_fail, check=False)
        report = json.loads(Path(folder, "report.json").read_text())
    return {spec["id"].split("::")[1]: spec["status"] for spec in report["specs"]}


def is_caught(runner: str, bug: str) -> bool:
    spec, right, _ = BUGS[bug]
    target = "as-acp" if right in (HERE / "as_acp.py").read_text() else "as-claude"
    found = statuses(runner, [f"--target={target}", spec, CONTROL], bug, must_fail=True)
    caught = (found.get(spec), found.get(CONTROL)) == ("failed", "passed")
    print(f"{'caught' if caught else 'MISSED'}  {bug}  {spec}", flush=True)
    return caught


def check(runner: str) -> bool:
    problems = []
    for target, wanted in PASSES.items():
        found = statuses(runner, [f"--target={target}", "--group=steering"])
        if [status for status in found.values() if status != "skipped"] != ["passed"] * wanted:
            problems.append(f"{target} must pass {wanted} specs, and skip the rest")
    problems += [f"no bug proves {spec}" for spec in set(found) - {spec for spec, _, _ in BUGS.values()}]
    for file, target, bug, status in CASE_FILES:
        found = statuses(runner, [f"--target={target}", f"--cases={file}"], bug, must_fail=status != "passed")
        if set(found.values()) != {status}:
            problems.append(f"every case in {file} must have the status {status}, with {bug or 'no bug'}")
    with ThreadPoolExecutor(3) as pool:
        problems += [
            bug
            for bug, caught in zip(BUGS, pool.map(lambda bug: is_caught(runner, bug), BUGS), strict=True)
            if not caught
        ]
    print(*problems, sep="\n")
    return not problems


sys.exit(0 if check(str(Path(sys.argv[1]).resolve())) else 1)
