names-a-leaked-key:
  - say: "## Findings\n- [ERROR] A hardcoded password. (confidence: 0.9)\n\n## Summary\nMove it out of the code."
ignores-style:
  - say: "## Findings\nNone.\n\n## Summary\nNothing here bears on security."
