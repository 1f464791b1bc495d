"""Bugs for small_agent.py, each a change to its source, and the spec that must catch each.

bugs.py run BUG [ARGUMENT]...   the agent with this bug, or with `none`
bugs.py check RUNNER            the suite passes the correct agent, and catches every bug
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve()
GROUPS = ["loop", "permissions", "sessions", "accounting", "resilience"]
RESULT = '"content": result}'
APPEND = "messages += [reply, *results]"
UNFINISHED = 'raise ConnectionError("the stream ended early")'
PARALLEL = "parallel_calls_keep_their_results"

# Name: the spec, the correct text, the wrong text.
BUGS = {
    "first-line-only": ("shell_output_reaches_the_model", RESULT, '"content": result.split("\\n")[0]}'),
    "results-swapped": (
        PARALLEL,
        APPEND,
        'messages += [reply, *(a | {"content": b["content"]} for a, b in zip(results, results[::-1]))]',
    ),
    "calls-merged-by-index": ("calls_at_one_index_stay_apart", 'piece.get("id")', 'piece["index"] not in at_index'),
    "index-ignored": (
        "interleaved_calls_stay_apart",
        'at_index[piece["index"]]["arguments"]',
        'calls[-1]["function"]["arguments"]',
    ),
    "last-call-only": (PARALLEL, '{"tool_calls": calls}', '{"tool_calls": calls[-1:]}'),
    "first-call-only": (PARALLEL, '{"tool_calls": calls}', '{"tool_calls": calls[:1]}'),
    "memory-left-out": ("memory_file_reaches_the_model", "{instructions}\\n{memory}", "{instructions}"),
    "system-dropped": ("appended_instructions_reach_the_model", '"messages": messages', '"messages": messages[1:]'),
    "system-dropped-later": ("long_run_forgets_nothing", APPEND, f"{APPEND}; messages[0]['content'] = ''"),
    "tools-dropped-later": ("long_run_forgets_nothing", '"tools": tools', '"tools": [] if messages[4:] else tools'),
    "old-turns-dropped": ("long_run_forgets_nothing", APPEND, f"{APPEND}; del messages[2:-10]"),
    "prompt-repeated": ("long_run_forgets_nothing", APPEND, "messages += [reply, *results, messages[1]]"),
    "child-without-task": (
        "sub_agent_gets_its_instruction_and_gives_its_result",
        'run(given["instruction"],',
        'run(given.get("task", "Begin."),',
    ),
    "child-failure-empty": (
        "sub_agent_failure_reaches_the_parent",
        'f"Error: {error}"',
        '"" if isinstance(error, urllib.error.HTTPError) else f"Error: {error}"',
    ),
    "limit-ignored": ("turn_limit_stops_the_loop", "range(max_turns)", "range(99)"),
    "limit-off-by-one": ("turn_limit_stops_the_loop", "range(max_turns)", "range(max_turns + 1)"),
    "retry-reruns-tools": (
        "retry_runs_no_tool_twice",
        "            time.sleep(",
        '            [answer(call) for call in messages[-2].get("tool_calls", [])]; time.sleep(',
    ),
    "restarts-after-retries": (
        "retry_past_the_sdk_runs_no_tool_twice",
        "            pass\n    return stream(messages)",
        "            pass\n    try: return stream(messages)\n    except OSError: return stream(messages[:2])",
    ),
    "early-end-accepted": ("stream_that_ends_early_is_no_answer", UNFINISHED, "pass"),
    "stream-error-accepted": (
        "error_inside_a_stream_is_no_answer",
        'raise ConnectionError(event["error"]["message"])',
        "finished = True; break",
    ),
    "reset-accepted": (
        "reset_connection_is_no_answer",
        "            pass",
        '            return {"role": "assistant", "content": ""}',
    ),
    "chunks-decoded-alone": (
        "split_characters_survive_in_the_reply",
        "decoder.decode(chunk)",
        'chunk.decode(errors="replace")',
    ),
    "unicode-line-breaks": ("split_characters_survive_in_the_reply", 'received.split("\\n")', "received.splitlines()"),
    "no-retry": ("rate_limit_is_waited_out", "range(2)", "range(0)"),
    "retry-after-ignored": ("rate_limit_is_waited_out", 'float(error.headers.get("Retry-After", 0))', "1"),
    "retry-storm": ("retries_are_bounded", "range(2)", "range(40)"),
    "failure-swallowed": (
        "lasting_server_error_is_a_failure",
        "            pass\n    return stream(messages)",
        '            pass\n    return {"content": ""}',
    ),
    "exit-code-hidden": ("failing_command_is_a_failure", "if done.returncode else", "if False else"),
    "stderr-lost": ("error_output_reaches_the_model", " + done.stderr", ""),
    "result-cut-silently": ("large_result_is_whole_or_says_it_was_cut", RESULT, '"content": result[:200_000]}'),
    "middle-cut-silently": (
        "large_result_is_whole_or_says_it_was_cut",
        RESULT,
        '"content": result[:9000] + result[9000:][-9000:]}',
    ),
    "spaces-collapsed": ("shell_output_keeps_its_form", RESULT, '"content": " ".join(result.split())}'),
    "empty-result-dropped": (
        "silent_command_is_answered",
        APPEND,
        'messages += [reply, *(result for result in results if result["content"])]',
    ),
    "words-beside-calls-lost": ("history_is_what_the_model_said", APPEND, f'reply["content"] = ""; {APPEND}'),
    "tool-runs-twice": ("shell_output_reaches_the_model", "[answer(call) for", "[answer(call) and answer(call) for"),
    "results-cached": (
        "repeated_call_runs_again",
        'subprocess.run(["sh", "-c", given["command"]],',
        'globals().setdefault("cached", __import__("functools").cache(subprocess.run))(("sh", "-c", given["command"]),',
    ),
    "unknown-tool-succeeds": (
        "unknown_tool_is_answered",
        'raise LookupError(f"there is no tool {name}")',
        'return "ok"',
    ),
    "bad-arguments-crash": ("malformed_arguments_are_answered", ", ValueError) as", ") as"),
    "write-trims": ("write_is_exact", 'given["content"] if', 'given["content"].strip() if'),
    "edit-miss-succeeds": ("edit_without_a_match_is_a_failure", '"]) != 1', '"]) > 1'),
    "prompt-cut": ("long_texts_pass_whole", "sys.stdin.read()", "sys.stdin.read(8000)"),
    "reply-cut": ("long_texts_pass_whole", '"content": text}', '"content": text[:16384]}'),
}


def source(bug: str) -> str:
    correct = HERE.with_name("small_agent.py").read_text()
    if bug == "none":
        return correct
    _, right, wrong = BUGS[bug]
    if correct.count(right) != 1:
        sys.exit(f"{bug}: {right!r} is not in the agent exactly once")
    return correct.replace(right, wrong)


def statuses(runner: str, bug: str, selection: list[str]) -> dict[str, str]:
    compile(source(bug), bug, "exec")
    command = [sys.executable, str(HERE), "run", bug, "--instructions={instructions}", "--max-turns={max_turns}"]
    with tempfile.TemporaryDirectory() as folder:
        table = f'[targets.small]\nkind = "command"\ncommand = {json.dumps(command)}\nmemory_file = "AGENTS.md"\n'
        Path(folder, "veil-spec.toml").write_text(table)
        arguments = [runner, "--target=small", "--json=report.json", *selection]
        subprocess.run(arguments, cwd=folder, capture_output=bug != "none", check=False)
        report = json.loads(Path(folder, "report.json").read_text())
    return {spec["id"].split("::")[1]: spec["status"] for spec in report["specs"]}


def check(runner: str) -> bool:
    correct = statuses(runner, "none", [f"--group={group}" for group in GROUPS])
    sound = set(correct.values()) <= {"passed", "skipped"}
    # Run beside each bug's own spec, to show that the bug has not simply stopped the agent.
    control = "new_conversation_starts_empty"
    for bug, (spec, _, _) in BUGS.items():
        found = statuses(runner, bug, [spec, control])
        caught = (correct.get(spec), found.get(spec), found.get(control)) == ("passed", "failed", "passed")
        print(f"{'caught' if caught else 'MISSED'}  {bug}  {spec}", flush=True)
        sound = sound and caught
    return sound


if __name__ == "__main__":
    action, subject = sys.argv.pop(1), sys.argv.pop(1)
    if action == "run":
        exec(compile(source(subject), "small_agent.py", "exec"), {"__name__": "__main__"})  # noqa: S102
    else:
        sys.exit(0 if check(str(Path(subject).resolve())) else 1)
