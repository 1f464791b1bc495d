# A service shows none of this, so each case must be an error, and neither pass nor fail.
cases:
  - name: a-refused-call-did-not-run
    conversation:
      - &asks { send: Work., approvals: true, script: [{ call: bash, args: { command: touch a } }, say: Done.] }
      - { refuse: Not today., expect: { no_tool: bash } }
  - name: a-refused-call-was-refused
    conversation:
      - *asks
      - { refuse: Not today., expect: { tool: { name: bash, outcome: refused } } }
  - name: a-changed-call-ran-as-changed
    conversation:
      - *asks
      - { approve: { command: touch b }, expect: { tool: { name: bash, args: { command: touch b } } } }
  - name: a-changed-call-ran-as-asked
    conversation:
      - *asks
      - { approve: { command: touch b }, expect: { tool: { name: bash, args: { command: touch a } } } }
  - name: a-changed-call-did-not-run-as-changed
    conversation:
      - *asks
      - { approve: { command: touch b }, expect: { no_tool: { name: bash, args: { command: touch b } } } }
  - name: a-killed-call-ran-once
    conversation:
      - { send: Work., script: [{ call: bash, args: { command: "touch started; sleep 100" } }] }
      - until_file: started
      - kill: true
      - { send: Go on., script: [say: Done.], expect: { tool: { name: bash, times: 1, outcome: any } } }
