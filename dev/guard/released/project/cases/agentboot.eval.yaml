persona_under_test: critic
judge_model: judge
max_budget_usd: 1
cases:
  - name: eval
    input_file: input.txt
    persona_prompt: Review {input}
    judge_prompt: Score {persona_output} as a review of {input}.
    expect:
      judge_score_min: { accuracy: 4 }
      overall: pass
