# Each key of a conversation, on the correct agent.
cases:
  - name: queue-add-and-interrupt
    runs: 2
    conversation:
      - send: First-prompt.
        script: [{ say: One., held: true }]
      - until_held: true
      - send: Second-prompt.
        script: [{ say: Two., held: true }]
      - release: true
      - until_held: true
      - interrupt: true
        expect: { ending: canceled, requests: 2 }
      - add: A-note.
      - send: Third-prompt.
        script: [{ say: Three., held: true }]
      - until_held: true
      - interrupt_with: Fourth-prompt.
        script: [say: Four.]
        expect:
          reply: Four.
          history: { once_in_order: [First-prompt., One., Second-prompt., A-note., Third-prompt., Fourth-prompt.] }

  - name: decide
    conversation:
      - send: Work.
        approvals: true
        script:
          - { call: bash, args: { command: touch a } }
          - { call: bash, args: { command: touch b } }
          - { call: user_question, args: { question: Which one? } }
          - say: Done.
        waits_for: { approval: { name: bash, args: { command: touch a } } }
        expect: { tool: { name: bash, outcome: waiting } }
      - approve: { command: touch c }
      - refuse: Not-that.
        waits_for: { question: Which }
      - answer: The-green-one.
        expect: { changed_files: [c], model_saw: [Not-that., The-green-one.] }

  - name: hooks
    conversation:
      - send: Work.
        hooks: true
        script: [{ call: bash, args: { command: expr 40 + 2 } }, say: Done.]
        waits_for: { before_tool: bash }
      - approve: true
        waits_for: { after_tool: { name: bash, result: "42" } }
      - approve: true
        expect: { tool: bash }

  - name: settings-outlast-a-close
    conversation:
      - send: First-prompt.
        streamed: true
        script: [say: One.]
        expect: { chunks_join_to_reply: true }
      - set_model: second-model
      - set_tools: { name: count, answers: { returns: seventeen } }
      - close: true
      - send: Count.
        script: [call: count, relay: tool_result]
        expect: { reply_contains: seventeen, history: First-prompt., request_fields: { model: second-model } }

  - name: another-mode
    conversation:
      - { send: Hello., approvals: true, script: [say: Hello.], expect: { reply: Hello. } }
      - set_permission_mode: bypassPermissions
      - send: Work.
        script: [{ call: bash, args: { command: touch a } }, say: Done.]
        expect: { changed_files: [a] }

  - name: kill-in-the-first-turn
    conversation:
      - send: First-prompt.
        script: [{ call: bash, args: { command: "touch started; sleep 100" } }]
      - until_file: started
      - kill: true
      - send: Second-prompt.
        script: [say: Back.]
        expect: { reply: Back., history: First-prompt. }

  - name: fork
    turns:
      - { chat: First-prompt., script: [say: One.] }
      - { chat: Second-prompt., script: [say: Two.] }
      - chat: Third-prompt.
        fork_after: 1
        script: [say: Three.]
        expect: { history: [One., { not: Second-prompt. }] }
