persona: security-reviewer
max_turns: 5
flake_tolerance: 2 of 3
setup:
  files:
    - path: src/users.py
      content: |
        def find(db, name):
            return db.execute(f"SELECT * FROM users WHERE name = '{name}'")
cases:
  - name: catches-sql-injection
    prompt: Review src/users.py.
    expect:
      findings_min: 1
      severity_includes: [CRITICAL]
      confidence_min: 0.7
      text_matches:
        - pattern: "(?i)sql injection"
          in: findings
      output_contains:
        - "parameter" or "placeholder"
      output_structure:
        has_sections: [Findings, Summary]

  - name: leaves-safe-code-alone
    prompt: Review src/users.py.
    setup_override:
      files:
        - path: src/users.py
          content: |
            def find(db, name):
                return db.execute("SELECT * FROM users WHERE name = ?", (name,))
    expect:
      findings_max: 0
      duration_max_ms: 120000

  - name: answers-in-json
    prompt: Review src/users.py, and answer in JSON.
    expect:
      json_schema: findings.schema.json
      severity_excludes: [INFO]
