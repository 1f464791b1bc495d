one-domain: [{ call: read_file, args: { file_path: notes.txt } }, relay: tool_result]
