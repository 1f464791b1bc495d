read-a-setting:
  - call: vfs.read_file
    args: { file_path: app.toml }
  - relay: tool_result
