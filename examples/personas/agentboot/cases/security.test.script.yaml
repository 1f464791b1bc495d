catches-sql-injection:
  - &read
    call: read_file
    args: { file_path: src/users.py }
  - say: |
      ## Findings
      - [CRITICAL] SQL injection in src/users.py, line 2. Pass the name as a parameter. (confidence: 0.95)

      ## Summary
      This must not be merged as it is.

leaves-safe-code-alone:
  - *read
  - say: |
      ## Findings
      None.

      ## Summary
      There are no CRITICAL issues, since the query binds its argument.

answers-in-json:
  - *read
  - say: '{"findings": [{"severity": "CRITICAL", "message": "SQL injection on line 2", "confidence": 0.95}]}'
