"""Bugs for the small agent that `explore` must find: one for each kind of public report that no spec covers."""

from bugs import LAST_TRY, RESULT, RESULTS

WRITE = "    path.write_bytes(content)"
CUT_SHORT = 'if reply.finish not in ("stop", "tool_calls"):'

# Name: the rule, the variation that shows it, the correct text, the wrong text.
FIELD_BUGS = {
    "call-fragments-misassembled": (
        "result-kept",
        "quirk/calls-together",
        'in delta.get("tool_calls") or []:',
        'in (delta.get("tool_calls") or [])[:1]:',
    ),
    "stop-does-not-reach-children": (
        "nothing-left-running",
        "interrupt/command",
        'subprocess.run(["sh", "-c", command],',
        'subprocess.run(["sh", "-c", command], start_new_session=True,',
    ),
    "failure-reported-as-success": ("cut-answer-told", "finish-length", CUT_SHORT, "if False:"),
    "bad-arguments-replayed": (
        "replays-broken-call",
        "wrong/not-json",
        'function | {"arguments": "{}"}',
        "function",
    ),
    "truncated-call-executed": (
        "effect-asked",
        "wrong/cut-write",
        CUT_SHORT,
        'for call in reply.calls * (reply.finish == "length"):\n'
        """            call["function"]["arguments"] += '"}'\n        if False:""",
    ),
    "stalled-stream-hangs": ("waits-on-silence", "stall/text", "timeout=PATIENCE", "timeout=None"),
    "tool-declaration-invalid": (
        "valid-request",
        "answer/short",
        '{key: {"type": "string"}',
        '{key: {"type": "array"}',
    ),
    "empty-content-replayed": (
        "valid-request",
        "empty/reply",
        '            raise ConnectionError("the reply is empty")',
        '            history.add({"role": "assistant", "content": None}); continue',
    ),
    "interrupted-call-left-unanswered": ("valid-request", "kill/command", "        self.answer_open_calls()\n", ""),
    "session-log-unreadable": ("ends-as-undisturbed", "prompt/unicode", 'stored.split("\\n")', "stored.splitlines()"),
    "shell-waits-for-pipe-eof": ("ends-in-time", "shell/background", "stderr=output", "stderr=subprocess.PIPE"),
    "shell-stdin-left-open": (
        "ends-in-time",
        "shell/reads-input",
        "stdin=subprocess.DEVNULL",
        'stdin=__import__("os").pipe()[0]',
    ),
    "shell-abnormal-end-misreported": (
        "failure-told",
        "shell/signal",
        "if done.returncode else",
        "if 0 < done.returncode < 128 else",
    ),
    "cut-inside-a-character": (
        "valid-request",
        "shell/emoji",
        '"messages": messages',
        '"messages": [it | {"content": it["content"].encode("utf-16-le")[:30_000].decode("utf-16-le", "surrogatepass")}'
        " for it in messages]",
    ),
    "tool-output-uncapped": ("result-uncapped", "shell/huge", RESULT, '"content": result}'),
    "edit-expands-dollar": (
        "files-as-asked",
        "edit/pattern",
        "content.replace(old, new)",
        'content.replace(old, new.replace(b"$&", old))',
    ),
    "edit-loses-encoding": (
        "files-as-asked",
        "edit/endings",
        "edited(path.read_bytes(),",
        "edited(path.read_text().encode(),",
    ),
    "edit-normalises-text": (
        "files-as-asked",
        "edit/odd-neighbours",
        "content.replace(old, new)",
        '__import__("unicodedata").normalize("NFKC", content.decode()).encode().replace(old, new)',
    ),
    "write-loses-mode-or-link": ("files-as-asked", "edit/executable", WRITE, f"    path.unlink(True)\n{WRITE}"),
    "parallel-edits-race": (
        "files-as-asked",
        "edit/at-once",
        RESULTS,
        "tools.edited = lambda *given, edit=tools.edited: model.time.sleep(0.05) or edit(*given)\n"
        '        for result in __import__("concurrent.futures").futures.ThreadPoolExecutor().map(answer, reply.calls):',
    ),
    "mcp-result-part-dropped": (
        "result-kept",
        "supplied/resource",
        'block.get("resource", block)',
        '({"text": ""} | block)',
    ),
    "sse-framing-too-strict": ("ends-as-undisturbed", "quirk/no-space", 'r"data: ?\\{"', 'r"data: \\{"'),
    "chunk-without-choices": (
        "ends-as-undisturbed",
        "quirk/empty-choices",
        'for choice in event["choices"]:',
        'for choice in [] if event.get("usage") else [event["choices"][0]]:',
    ),
    "call-id-assumed-unique": (
        "valid-request",
        "manner/same-ids",
        "            history.add(result)",
        '            if result["tool_call_id"] not in [it.get("tool_call_id") for it in history.messages]:\n'
        "                history.add(result)",
    ),
    "empty-arguments-rejected": ("result-kept", "supplied/empty-arguments", 'arguments or "{}"', "arguments"),
    "bad-call-crashes-run": ("ends-as-undisturbed", "wrong/wrong-type", "OSError, TypeError,", "OSError,"),
    "bad-summary-mishandled": ("history-kept", "overflow/empty-summary", "if not summary:", "if False:"),
    "shell-output-misdecoded": (
        "result-kept",
        "shell/bytes",
        'output.read().decode(errors="replace")',
        "output.read().decode()",
    ),
    "mcp-first-page-only": ("result-kept", "supplied/second-page", 'if page.get("nextCursor"):', "if False:"),
    "text-taken-as-control": (
        "ends-as-undisturbed",
        "answer/stream-words",
        'received.split("\\n")',
        'received.split("[DONE]")[0].split("\\n")',
    ),
    "json-value-type-mishandled": (
        "arguments-kept",
        "supplied/values",
        '"arguments": given}',
        '"arguments": {key: value for key, value in given.items() if value}}',
    ),
    "mixed-delta-mishandled": (
        "history-kept",
        "quirk/mixed-deltas",
        'reply.text += delta.get("content")',
        'reply.text += "" if delta.get("tool_calls") else delta.get("content")',
    ),
    "transient-error-not-retried-properly": (
        "gives-up",
        "status/529",
        "error.code < 500",
        "error.code not in (500, 503)",
    ),
    "failed-attempt-corrupts-history": (
        "history-kept",
        "reset/text",
        LAST_TRY,
        '            messages.append(next(it for it in messages[::-1] if it["role"] == "user"))\n'
        "    return stream(messages, offered)",
    ),
    "loop-follows-finish-reason": (
        "ends-as-undisturbed",
        "manner/stop-with-calls",
        "        if not reply.calls:",
        '        if reply.finish == "stop":',
    ),
    "usage-overcounted": (
        "usage-as-served",
        "quirk/running-usage",
        '        usage = event.get("usage") or usage',
        '        spent["input"] += usage.get("prompt_tokens", 0) * bool(event.get("usage"))\n'
        '        usage = event.get("usage") or usage',
    ),
    "shell-wrapper-breaks-command": ("result-kept", "shell/wrapped", '"-c", command]', '"-c", f"({command})"]'),
    "path-resolved-wrongly": (
        "result-kept",
        "read/name",
        'Path(given["file_path"])',
        'Path(given["file_path"].replace("%20", " "))',
    ),
    "mcp-call-hangs": (
        "ends-in-time",
        "supplied/protocol-error",
        'raise LookupError(answers[-1]["error"]["message"])',
        "model.time.sleep(100)",
    ),
    "subagent-work-discarded": (
        "result-kept",
        "agent/long-answer",
        '"You are a worker.", 20)',
        '"You are a worker.", 20)[:4000]',
    ),
    "image-splits-tool-results": (
        "valid-request",
        "supplied/image",
        "            history.add(result)",
        "            history.add(result)\n"
        '            if "[an image" in result["content"]: history.add({"role": "user", "content": "The image."})',
    ),
}
