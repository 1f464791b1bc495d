two-domains:
  - call: vfs.read_file
    args: { file_path: motd.txt }
  - call: env.write_file
    args: { file_path: motd.txt, content: Closed on Monday }
  - say: Copied.
