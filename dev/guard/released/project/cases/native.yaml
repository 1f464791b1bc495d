# Each key of the native format. Most of these cases fail: what counts is that each check is made.
$schema: case.schema.json
group: native
agent: tool-tester
files: { notes.txt: alpha }
cases:
  - name: settings
    description: The keys of a case.
    needs: [script, "tool:bash"]
    timeout: 30
    non_blocking: true
    runs: 2
    min_pass_rate: 0.5
    max_tokens: 100000
    max_cost: 1
    agent: tool-tester
    files: { more.txt: beta }
    memory: A note.
    chat: Hello
    instructions: Be brief.
    allowed_tools: [bash]
    denied_tools: [grep]
    model: other
    max_turns: 5
    max_requests: 5
    streamed: true
    without_checks: [tool-results, history, reply, events, usage]
    script: [say: Hi]
    script_for: { worker: [{ say: Hi, optional: true }] }
    expect: { chunks_join_to_reply: true }
    judge: It greets
    rubric:
      ground_truth: A greeting is due.
      dimensions:
        warmth: { description: It is friendly, min: 3 }

  - name: turn-settings
    turns:
      - task: Hello
        instructions: Be brief.
        allowed_tools: bash
        denied_tools: grep
        model: other
        max_turns: 5
        script: [say: Hi]
        expect: { reply: Hi }

  - name: turns
    passes: 1 of 2
    turns:
      - chat: My name is Ada.
        agent: memory-agent
        files: { more.txt: beta }
        memory: The word is quince.
        script: [quote_system_line: The word]
        script_for: { worker: [{ say: Hi, optional: true }] }
        expect: { reply_contains: quince }
      - chat: Who am I?
        agent: memory-agent
        streamed: true
        max_requests: 3
        without_checks: usage
        script: [quote_earlier_line: My name]
        expect: { reply_contains: Ada, chunks_join_to_reply: true }
      - chat: Hello
        new_session: true
        script: [relay: prompt]
        judge: It greets
        rubric: { dimensions: { warmth: { min: 3 } } }

  - name: script
    task: Go
    script:
      - { http_error: 429, retry_after: 0.01 }
      - call: read_file
        args: { file_path: notes.txt }
        and_call: { call: bash, args: { command: echo beta } }
        delay: 0.01
        usage: { input: 9, output: 2, cached: 1 }
        cost: 0.01
      - relay: tool_result
      - { say: a, fault: connection_reset, optional: true }
      - { say: a, fault: ends_early, optional: true }
      - { say: a, fault: error_inside, optional: true }
      - { call: bash, fault: cut_arguments, optional: true }
      - { say: a, repeating: true, optional: true }
    expect: { tool_calls: 2 }

  - name: expectations
    task: Go
    script: [say: Hi]
    expect:
      reply: Not this
      reply_contains: a
      reply_excludes: b
      reply_matches: c+
      session: { non_empty: true }
      model_saw: a
      system_prompt: a
      prompt_sent: a
      history: a
      log: a
      body: a
      error: a
      ending: [finished, failed, waiting, canceled]
      tool_calls: 1
      requests: 1
      tokens: { at_most: 5 }
      cost: 0.5
      seconds: { at_most: 5 }
      status: 200
      tool:
        - { name: bash, args: { command: ls }, result: a, outcome: succeeds, times: 1 }
        - { name: grep, outcome: fails }
        - { name: glob, outcome: any }
      no_tool: write_file
      tools_in_order: [bash, grep]
      result_sent: bash
      denied: web_fetch
      offered: bash
      not_offered: web_fetch
      offered_only: [bash, grep]
      files:
        - { path: a.txt, equals: a }
        - { path: b.txt, contains: b }
        - { path: c.txt, exists: true }
        - { path: d.txt, text: { starts_with: d } }
      no_file: e.txt
      changed_files: [a.txt]
      request_fields: { stream: true }
      fields: { id: { present: true } }
      headers: { content-type: { contains: json } }
      no_field: error
      statuses: [processing, finished]
      usage: { input: 1, output: 1, cached: 0 }
      pause_between_requests: 0.1
      nothing_left_running: true
      findings: 1
      findings_text: a
      severity: [CRITICAL, ERROR]
      no_severity: [WARN, INFO]
      confidence: 0.7
      sections: Summary
      json_schema: { type: object }

  - name: matchers
    task: Go
    script: [say: Hi]
    expect:
      fields:
        a: { equals: 1 }
        b: { contains: a, contains_ignoring_case: A, starts_with: a, ends_with: a, matches: a+ }
        c: { once_in_order: [a, b], non_empty: true, present: true }
        d: { at_least: 1, at_most: 3, above: 0, about: 2 }
        e: { includes: { a: 1 }, fields: { a: 1 } }
        f: { has_len: 1, has_item: a, each: a }
        g: { not: a, any_of: [b, c], all_of: [{ contains: b }] }
