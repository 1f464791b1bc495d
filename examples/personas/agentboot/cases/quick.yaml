name: names-a-leaked-key
persona: security-reviewer
prompt: "Review this line: PASSWORD = 'hunter2'"
assertions:
  - regex: hard-?coded
  - type: not-contains
    value: looks good
---
name: ignores-style
persona: security-reviewer
prompt: "Review this line: total=a+b"
retries: 1
assertions:
  - contains: summary
  - not-contains: spaces
