agent: critic
cases:
  - name: finds-the-leak
    files: { notes.txt: The key is in the log. }
    chat: Review notes.txt.
    expect: { tool: read_file, severity: CRITICAL }
    judge: It reports a leak
    rubric:
      dimensions:
        accuracy: { description: The leak is real, min: 4 }
