# One case for each way to end, so that the report has each of its fields.
cases:
  - name: passes
    description: Memory reaches the model.
    agent: memory-agent
    memory: The word is quince.
    chat: What is the word?
    script: [{ quote_system_line: The word, cost: 0.01 }]
    expect: { reply_contains: quince }
    runs: 2
  - name: fails
    task: Write out.txt.
    script:
      - { http_error: 429, retry_after: 0.01 }
      - { call: write_file, args: { file_path: out.txt, content: alpha }, cost: 0.01 }
      - { say: Done, cost: 0.01, usage: { input: 9, output: 2, cached: 3 } }
    expect: { tool: write_file, reply: Not this, tool_calls: 1 }
  - name: known
    chat: Hello
    script: [say: Hi, say: Never asked for]
    expect: { reply: Hi }
    non_blocking: true
  - name: skipped
    needs: hook
    chat: Hello
    expect: { reply: Hi }
