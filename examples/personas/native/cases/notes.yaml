# yaml-language-server: $schema=../../../../veil-spec/case.schema.json
group: notes
agent: release-notes
files:
  commits.txt: |
    feat: export to CSV
    fix: crash on an empty list
    chore: bump the linter
cases:
  - name: writes-the-notes
    description: The notes have each change that a user would notice, and no other.
    task: Write the notes for this release.
    script:
      - call: read_file
        args: { file_path: commits.txt }
      - call: write_file
        args:
          file_path: NOTES.md
          content: "## Added\n- Export to CSV\n\n## Fixed\n- A crash on an empty list\n"
      - say: The notes are in NOTES.md.
    expect:
      system_prompt: under the headings Added and Fixed
      tools_in_order: [read_file, write_file]
      model_saw: "feat: export to CSV"
      changed_files: NOTES.md
      files:
        - path: NOTES.md
          contains: [Added, Fixed, CSV]
          text: { not: { contains_ignoring_case: linter } }
    rubric:
      dimensions:
        clarity: { description: A user with no access to the code can follow each line, min: 4 }

  - name: remembers-the-version
    turns:
      - chat: The next release is 2.7.1. Just confirm it.
        script:
          - say: Confirmed.
        expect:
          no_tool: write_file
      - chat: Which release are we preparing?
        script:
          - quote_earlier_line: next release
        expect:
          reply_contains: 2.7.1
