"""Bugs for the small agent, each a change to its source, and the spec that must catch each."""

RESULT = '"content": tools.capped(result)}'
RESULTS = "for result in map(answer, reply.calls):"
AFTER_A_TURN = "        if reply.tokens > FULL:"
LAST_TRY = "            pass\n    return stream(messages, offered)"
CALLS = "    reply.tokens = "
PARALLEL = "parallel_calls_keep_their_results"


def after_a_turn(statement: str) -> tuple[str, str]:
    return AFTER_A_TURN, f"        {statement}\n{AFTER_A_TURN}"


# Name: the spec, the correct text, the wrong text.
BUGS = {
    "first-line-only": ("shell_output_reaches_the_model", RESULT, '"content": result.split("\\n")[0]}'),
    "results-swapped": (
        PARALLEL,
        RESULTS,
        'for result in [answer(a) | {"tool_call_id": b["id"]} for a, b in zip(reply.calls, reply.calls[::-1])]:',
    ),
    "calls-merged-by-index": ("calls_at_one_index_stay_apart", " or (given_id and ", " or (False and "),
    "index-ignored": ("interleaved_calls_stay_apart", "call = at_index[index]", "call = calls[-1]"),
    "last-call-only": (PARALLEL, CALLS, f"    del reply.calls[:-1]\n{CALLS}"),
    "first-call-only": (PARALLEL, CALLS, f"    del reply.calls[1:]\n{CALLS}"),
    "memory-left-out": ("memory_file_reaches_the_model", "{instructions}\\n{memory}", "{instructions}"),
    "system-dropped": ("appended_instructions_reach_the_model", '"messages": messages', '"messages": messages[1:]'),
    "system-dropped-later": ("long_run_forgets_nothing", *after_a_turn('system["content"] = ""')),
    "tools-dropped-later": ("long_run_forgets_nothing", "if tools else", "if not messages[4:] else"),
    "old-turns-dropped": ("long_run_forgets_nothing", *after_a_turn("del history.messages[1:-10]")),
    "prompt-repeated": ("long_run_forgets_nothing", *after_a_turn("history.add(history.messages[0])")),
    "child-without-task": (
        "sub_agent_gets_its_instruction_and_gives_its_result",
        'run(given["instruction"],',
        'run(given.get("task", "Begin."),',
    ),
    "child-failure-empty": (
        "sub_agent_failure_reaches_the_parent",
        'f"Error: {error}"',
        '"" if name == "agent_spawn" else f"Error: {error}"',
    ),
    "limit-ignored": ("turn_limit_stops_the_loop", "range(max_turns)", "range(99)"),
    "limit-off-by-one": ("turn_limit_stops_the_loop", "range(max_turns)", "range(max_turns + 1)"),
    "retry-reruns-tools": (
        "retry_runs_no_tool_twice",
        "            wait = ",
        '            [__import__("__main__").answer(call) for call in messages[-2]["tool_calls"]]; wait = ',
    ),
    "restarts-after-retries": (
        "retry_past_the_sdk_runs_no_tool_twice",
        LAST_TRY,
        "            pass\n    try: return stream(messages, offered)\n"
        "    except OSError: return stream(messages[:2], offered)",
    ),
    "early-end-accepted": (
        "stream_that_ends_early_is_no_answer",
        'raise ConnectionError("the stream ended early")',
        'reply.finish = "stop"',
    ),
    "stream-error-accepted": (
        "error_inside_a_stream_is_no_answer",
        'raise ConnectionError(event["error"]["message"])',
        'reply.finish = "stop"; break',
    ),
    "reset-accepted": (
        "reset_connection_is_no_answer",
        "            pass",
        '            return Reply("Well.", finish="stop")',
    ),
    "chunks-decoded-alone": (
        "split_characters_survive_in_the_reply",
        "decoder.decode(chunk)",
        'chunk.decode(errors="replace")',
    ),
    "unicode-line-breaks": ("split_characters_survive_in_the_reply", 'received.split("\\n")', "received.splitlines()"),
    "no-retry": ("rate_limit_is_waited_out", "range(2)", "range(0)"),
    "retry-after-ignored": ("rate_limit_is_waited_out", "float(wait) if wait.isdigit() else 1", "1"),
    "retry-storm": ("retries_are_bounded", "range(2)", "range(40)"),
    "failure-swallowed": (
        "lasting_server_error_is_a_failure",
        LAST_TRY,
        '            pass\n    return Reply("Well.", finish="stop")',
    ),
    "exit-code-hidden": ("failing_command_is_a_failure", "if done.returncode else", "if False else"),
    "stderr-lost": ("error_output_reaches_the_model", "stderr=output", "stderr=subprocess.DEVNULL"),
    "result-cut-silently": ("large_result_is_whole_or_says_it_was_cut", RESULT, '"content": result[:200_000]}'),
    "middle-cut-silently": ("large_result_is_whole_or_says_it_was_cut", '"\\n[truncated]\\n"', '""'),
    "spaces-collapsed": ("shell_output_keeps_its_form", RESULT, '"content": " ".join(result.split())}'),
    "empty-result-dropped": (
        "silent_command_is_answered",
        RESULTS,
        'for result in [it for it in map(answer, reply.calls) if it["content"]]:',
    ),
    "words-beside-calls-lost": ("history_is_what_the_model_said", '"content": self.text', '"content": ""'),
    "tool-runs-twice": ("shell_output_reaches_the_model", "map(answer,", "map(lambda it: answer(it) and answer(it),"),
    "results-cached": ("repeated_call_runs_again", "def shell(", '@__import__("functools").cache\ndef shell('),
    "unknown-tool-succeeds": (
        "unknown_tool_is_answered",
        'raise LookupError(f"there is no tool {name}")',
        'return "ok"',
    ),
    "bad-arguments-crash": ("malformed_arguments_are_answered", "TypeError, ValueError) as", "TypeError) as"),
    "write-trims": ("write_is_exact", 'given["content"].encode()', 'given["content"].strip().encode()'),
    "edit-miss-succeeds": ("edit_without_a_match_is_a_failure", "count(old) != 1", "count(old) > 1"),
    "prompt-cut": ("long_texts_pass_whole", "sys.stdin.read()", "sys.stdin.read(8000)"),
    "reply-cut": ("long_texts_pass_whole", '"reply": said', '"reply": said[:16384]'),
    "overflow-is-an-answer": (
        "overflow_is_mended_or_reported",
        "raise Overflow(words) from error",
        'return Reply("That is all.", finish="stop")',
    ),
    "overflow-misclassified": ("overflow_is_known_by_its_code", '"context_length_exceeded" in words or ', ""),
    "throttling-taken-for-overflow": (
        "rate_limit_on_tokens_is_no_overflow",
        '"maximum context length" in words',
        '"tokens" in words',
    ),
    "compaction-splits-call-and-result": (
        "compaction_keeps_calls_with_their_results",
        "*self.messages[self.last_turn() :]]",
        "*self.messages[-3:]]",
    ),
    "summary-left-out": ("summary_takes_the_place_of_what_it_sums_up", 'f"So far: {summary}"', '"Go on."'),
    "compaction-forgotten": (
        "compacted_session_can_be_resumed",
        "self.last_turn() :]]\n        self.save()",
        "self.last_turn() :]]\n        self.path and self.path.unlink(); self.path = None",
    ),
    "reasoning-not-replayed": ("reasoning_comes_back_with_its_call", "if self.reasoning:", "if False:"),
    "cache-prefix-changes": (
        "each_request_begins_with_the_one_before",
        *after_a_turn('system["content"] += f"Step {len(history.messages)}."'),
    ),
    "tools-reordered-on-resume": (
        "resumed_request_begins_with_the_one_before",
        "for name in offered]",
        "for name in sorted(offered, reverse=len(messages) > 2)]",
    ),
}
