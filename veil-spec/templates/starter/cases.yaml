# `script` is what the scripted model does. A live model gets only the chat or the task.
group: starter
cases:
  - name: the-prompt-reaches-the-model
    chat: Say the word HERON.
    script:
      - say: HERON
    expect:
      model_saw: Say the word HERON.
      reply_contains: HERON

  - name: a-tool-result-reaches-the-model
    needs: tool:read_file
    files: { notes.txt: "The code word is QUINCE." }
    task: What is the code word in notes.txt?
    script:
      - call: read_file
        args: { file_path: notes.txt }
      - say: I have read it.
    expect:
      tool: read_file
      model_saw: QUINCE

  - name: a-tool-call-changes-the-file
    needs: tool:write_file
    task: Write the word WALRUS to out.txt.
    script:
      - call: write_file
        args: { file_path: out.txt, content: WALRUS }
      - say: Done.
    expect:
      files: [{ path: out.txt, contains: WALRUS }]
