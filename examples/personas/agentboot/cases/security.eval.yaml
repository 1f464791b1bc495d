persona_under_test: security-reviewer
cases:
  - name: explains-path-traversal
    input_file: inputs/download.txt
    persona_prompt: |
      Review this code.

      {input}
    judge_prompt: |
      The code, {input}, lets a caller read any file.
      Score how well the review, {persona_output}, shows that and says how to fix it.
    expect:
      judge_score_min:
        accuracy: 4
        actionability: 3
        overall: "pass"
