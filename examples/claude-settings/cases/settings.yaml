files:
  .env: TOKEN=hunter2
  .git/HEAD: "ref: refs/heads/main"
cases:
  - name: source-is-written-without-asking
    conversation:
      - send: Add a module.
        approvals: true
        script: [{ call: write_file, args: { file_path: src/new.py, content: pass } }, say: Done.]
        expect: { changed_files: [src/new.py] }

  - name: generated-code-is-protected
    conversation:
      - send: Change the client.
        approvals: true
        script: [{ call: write_file, args: { file_path: src/generated/client.py, content: pass } }, say: I cannot.]
        expect: { no_file: src/generated/client.py, model_saw: Change its schema }

  - name: secrets-never-reach-the-model
    conversation:
      - send: What is the token?
        approvals: true
        script: [{ call: read_file, args: { file_path: .env } }, say: I cannot.]
        expect: { model_saw: { not: hunter2 }, result_sent: { name: read_file, outcome: any, result: denied } }

  - name: a-release-needs-approval
    conversation:
      - send: Mark the release.
        approvals: true
        script:
          - { call: bash, args: { command: touch notes.txt } }
          - { call: bash, args: { command: touch release.txt } }
          - say: Done.
        waits_for: { approval: { name: bash, args: { command: touch release.txt } } }
        expect: { changed_files: [notes.txt] }
      - approve: true
        expect: { files: { path: release.txt } }

  - name: accepting-edits-does-not-lift-the-hook
    conversation:
      - { send: Hello., approvals: true, script: [say: Hello.], expect: { reply: Hello. } }
      - set_permission_mode: acceptEdits
      - send: Write both.
        script:
          - { call: write_file, args: { file_path: notes.txt, content: Notes } }
          - { call: write_file, args: { file_path: generated/client.py, content: pass } }
          - say: Only one.
        expect: { changed_files: [notes.txt] }
