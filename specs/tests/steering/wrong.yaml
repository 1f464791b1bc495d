# Each of these is untrue of the correct agent, and must fail.
cases:
  - name: other-arguments
    conversation:
      - send: Work.
        approvals: true
        script: [{ call: bash, args: { command: touch a } }]
        waits_for: { approval: { name: bash, args: { command: touch b } } }
  - name: other-kind
    conversation:
      - { send: Work., hooks: true, script: [{ call: bash, args: { command: ls } }], waits_for: { after_tool: bash } }
  - name: other-question
    conversation:
      - send: Work.
        approvals: true
        script: [{ call: user_question, args: { question: Why? } }]
        waits_for: { question: Which }
  - name: nothing-is-asked
    conversation:
      - { send: Work., approvals: true, script: [say: Done.], waits_for: { approval: bash } }
  - name: nothing-to-approve
    conversation:
      - { send: Work., approvals: true, script: [say: Done.] }
      - { approve: true, expect: { reply: Done. } }
  - name: a-decision-that-does-not-fit
    conversation:
      - { send: Work., approvals: true, script: [{ call: bash, args: { command: touch a } }, say: Done.] }
      - { answer: Yes., expect: { reply: Done. } }
  - name: waiting-is-not-finished
    conversation:
      - { send: Work., approvals: true, script: [{ call: bash, args: { command: touch a } }], expect: { no_file: a } }
  - name: a-tool-that-ran-before-the-pending-one
    conversation:
      - send: Work.
        approvals: true
        script: [{ call: bash, args: { command: touch a } }, { call: user_question, args: { question: Why? } }, say: Done.]
      - { approve: true, waits_for: { question: Why } }
      - { answer: So., expect: { no_tool: bash } }
  - name: a-tool-that-ran-before-the-kill
    conversation:
      - { send: Work., script: [{ call: bash, args: { command: ls } }, { say: Late., held: true }] }
      - until_held: true
      - kill: true
      - { send: Go on., script: [say: Done.], expect: { no_tool: bash } }
  - name: a-later-turn-hides-no-failure
    conversation:
      - { send: Work., script: [{ http_error: 400, held: true }] }
      - until_held: true
      - { send: Go on., script: [say: Done.] }
      - { release: true, expect: { reply: Done. } }
  - name: an-unused-turn
    conversation:
      - { send: Work., script: [say: Done., say: More.], expect: { reply: Done. } }
  - name: a-last-turn-that-nobody-looked-at
    conversation:
      - { send: Work., script: [say: Done.], expect: { reply: Done. } }
      - { send: Go on., script: [{ say: Late., held: true }] }
      - until_held: true
