# These pass on the correct agent, and fail on one that forgets, though it did send these texts earlier.
cases:
  - name: a-text-after-a-kill
    conversation:
      - { send: My name is Ada., script: [{ say: Late., held: true }] }
      - until_held: true
      - kill: true
      - { send: Who am I?, script: [say: Done.], expect: { model_saw: Ada } }
  - name: a-result-after-a-kill
    conversation:
      - { send: Work., script: [{ call: bash, args: { command: expr 4000 + 711 } }, { say: Late., held: true }] }
      - until_held: true
      - kill: true
      - { send: Go on., script: [say: Done.], expect: { result_sent: { name: bash, result: "4711", times: 1 } } }
  - name: a-text-after-a-queued-message
    conversation:
      - { send: Write a poem., script: [{ say: Roses., held: true }] }
      - until_held: true
      - { send: Translate it., script: [say: Done.] }
      - { release: true, expect: { model_saw: a poem } }
