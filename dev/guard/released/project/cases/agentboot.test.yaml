persona: critic
model: other
max_turns: 5
max_budget_usd: 1
flake_tolerance: 2 of 3
setup:
  files: [{ path: notes.txt, content: alpha }]
cases:
  - name: test
    prompt: Review notes.txt.
    flake_tolerance: 1 of 1
    setup_override:
      files: [{ path: notes.txt, content: beta }]
    expect:
      findings_min: 1
      findings_max: 2
      severity_includes: [CRITICAL]
      severity_excludes: [INFO]
      confidence_min: 0.7
      text_matches: [{ pattern: leak, in: findings }]
      text_excludes: [{ pattern: fine, in: output }]
      output_contains:
        - "leak" or "secret"
      output_structure: { has_sections: [Summary] }
      json_schema: findings.schema.json
      token_max: 5000
      duration_max_ms: 60000
