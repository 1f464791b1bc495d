explains-path-traversal:
  - say: |
      ## Findings
      - [CRITICAL] Path traversal: `name` may hold `../`. Resolve the path and check its folder. (confidence: 0.9)

      ## Summary
      Any file on the server can be read.
