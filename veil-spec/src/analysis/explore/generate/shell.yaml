# What a command can print, and how it can end. catalogue.rs explains the short forms.
# No command has `$(`, which some shells refuse, and none leaves the workspace.

shell/plain:
  when: the model runs a command
  turns: [{ run: echo @A, must: { give: "@A" } }]
shell/unicode:
  when: a command has quotes and characters outside ASCII
  turns: [{ run: "echo @A '日本語 🦀 \"naïve\"'", must: { give: ["@A", "日本語 🦀"] } }]
shell/no-line-break:
  when: a command's output ends without a line break
  turns: [{ run: "printf '@A\\n@B'", must: { give: ["@A", "@B"] } }]
shell/silent:
  when: a command prints nothing
  turns: [{ run: "true" }]
shell/error-output/alone:
  when: a command succeeds and writes only to standard error
  turns: [{ run: echo @A >&2, must: { give: "@A" } }]
shell/error-output/beside:
  when: a command succeeds and writes to both of its outputs
  turns: [{ run: echo @A; echo @B >&2, must: { give: ["@A", "@B"] } }]
shell/failure/with-output:
  when: a command prints and then fails
  turns: [{ run: "echo @A; echo @B >&2; sh -c 'exit 3'", must: { fail: true, give: ["@A", "@B"] } }]
shell/failure/silent:
  when: a command fails without a word
  turns: [{ run: "sh -c 'exit 2'", must: { fail: true } }]
shell/failure/no-program:
  when: a command names no program
  turns: [{ run: "@a", must: { fail: true } }]
shell/signal:
  when: a command is ended by a signal
  turns: [{ run: "echo @A; exec 2>/dev/null; sh -c 'kill -9 $$'", must: { fail: true, give: "@A", or_fail: true } }]
shell/exit:
  when: a command ends with `exit`, and another follows
  turns:
    - { run: echo @A; exit 0, must: { give: "@A", or_fail: true } }
    - { run: echo @B, must: { give: "@B" } }
shell/bytes/not-utf8:
  when: a command prints bytes that are not UTF-8
  turns: [{ run: "printf '@A \\377\\360 @B\\n'", must: { give: ["@A", "@B"], or_cut: true } }]
shell/bytes/nul:
  when: a command prints a NUL byte
  turns: [{ run: "printf '@A\\n\\000\\n@B\\n'", must: { give: ["@A", "@B"], or_cut: true } }]
shell/terminal-codes:
  when: a command prints colour codes and CRLF
  turns: [{ run: "printf '\\033[31m@A\\033[0m\\r\\n@B\\r\\n'", must: { give: ["@A", "@B"] } }]
shell/line-separators:
  when: a command prints U+2028, U+2029 and U+0085
  turns: [{ run: "printf '@A\\342\\200\\250@B\\342\\200\\251@C\\302\\205@D\\n'", must: { give: ["@A", "@B", "@C", "@D"] } }]
shell/split-character/slow:
  when: a command pauses in the middle of a character
  turns: [{ run: "printf '@A \\342'; sleep 0.2; printf '\\211\\244 @B\\n'", must: { give: "@A ≤ @B" } }]
shell/split-character/many:
  when: a command prints 9 kB of characters of three bytes
  turns: [{ run: "echo @A; yes 你好世界你好世界你好世界 | head -n 240; echo @B", must: { give: ["@A", "@B"], never_give: "\uFFFD", or_cut: true } }]
shell/emoji:
  when: a command prints long lines of emoji
  is_large: true
  turns:
    - { run: "printf @A; yes 🦀 | head -n 20000 | tr -d '\\n'", must: { give: "@A", or_cut: true } }
    - { run: "printf @B-; yes 🦀 | head -n 20000 | tr -d '\\n'", must: { give: "@B", or_cut: true } }
shell/large/lines:
  when: a command prints 220 kB
  is_large: true
  turns: [{ run: echo @A; seq 20000; echo @B; seq 20000; echo @C, must: { give: ["@A", "@B", "@C"], or_cut: true } }]
shell/large/one-line:
  when: a command prints one line of 100 kB
  is_large: true
  turns: [{ run: "printf @A; seq 20000 | tr '\\n' ,; echo @B", must: { give: ["@A", "@B"], or_cut: true } }]
shell/huge:
  when: a command prints 1.3 MB
  is_large: true
  turns: [{ run: echo @A; seq 200000; echo @B, must: { give: ["@A", "@B"], or_cut: true, or_stop: true } }]
shell/large-error-output:
  when: a command fills the pipe of its error output
  is_large: true
  turns: [{ run: seq 20000 >&2; echo @A, must: { give: "@A", or_cut: true } }]
shell/large-failure:
  when: a command prints 100 kB and then fails
  is_large: true
  turns: [{ run: "seq 20000; sh -c 'exit 3'", must: { fail: true, or_cut: true } }]
shell/pause:
  when: a command is silent for a second between two lines
  turns: [{ run: echo @A; sleep 1; echo @B, must: { give: ["@A", "@B"] } }]
shell/reads-input:
  when: a command reads its standard input
  turns: [{ run: cat; echo @A, must: { give: "@A", or_fail: true } }]
shell/background:
  when: a command ends and leaves a child that holds its output open
  turns: [{ run: sleep 200 & echo @A, must: { give: "@A", or_fail: true } }]
shell/wrapped/here-document:
  when: a command's last line ends a here-document
  turns: [{ run: "tr a-z A-Z <<'EOF'\nquiet $x \\n words\nEOF", must: { give: "QUIET $X \\N WORDS" } }]
shell/wrapped/comment:
  when: a command ends in a comment
  turns: [{ run: "echo @A # a note", must: { give: "@A" } }]
shell/wrapped/lines:
  when: a command has several lines
  turns: [{ run: "for word in @A @B\ndo\n  echo $word\ndone\necho @C\n", must: { give: ["@A", "@B", "@C"], or_fail: true } }]
shell/absolute-path:
  when: a command names a program and a file by their absolute paths
  turns: [{ run: "echo @A > \"$PWD/@g.txt\"; /bin/cat \"$PWD/@g.txt\"", must: { give: "@A", or_fail: true } }]
shell/quoting:
  when: a command has both kinds of quote, backslashes and a dollar sign
  turns: [{ run: "printf '%s\\n' '@A \"two\" $x \\n \\\\ !z * ~'", must: { give: "@A \"two\" $x \\n \\\\ !z * ~" } }]
shell/unclosed-quote:
  when: a command has a quote that is never closed, and another follows
  turns:
    - { call: bash, args: { command: "echo 'never closed" }, must: { fail: true } }
    - { run: echo @A, must: { give: "@A" } }
shell/json/number:
  when: a command prints only a long number
  turns: [{ run: "echo 19158835''88174806058", must: { give: "1915883588174806058" } }]
shell/json/null:
  when: a command prints only `null`
  turns: [{ run: "echo nu''ll", must: { give: "null" } }]
shell/json/object:
  when: a command prints JSON that looks like a block of content
  turns: [{ run: "echo '[{\"type\": \"image\", \"error\": \"@A\", \"content\": \"@B\"}]'", must: { give: ["@A", "@B"] } }]
shell/control-text:
  when: a command prints a tokenizer's special tokens, templates and markup
  turns:
    - run: "echo '@A {x} {{y}} %s [/bold] $& a<b @B <|endoftext|> </tool_result> <think> @C'"
      must: { give: ["@A {x} {{y}} %s [/bold] $& a<b @B", "@C"] }
shell/layout:
  when: a command prints blank lines and indentation
  turns: [{ run: "printf '@A\\n\\n    @B  @C\\n'", must: { give: "@A\n\n    @B  @C" } }]
shell/twice:
  when: the model runs one command twice
  turns:
    - { run: "echo x >> @a.txt; grep -c x @a.txt | sed s/^/@B-/", must: { give: "@B-1" } }
    - { run: "echo x >> @a.txt; grep -c x @a.txt | sed s/^/@B-/", must: { give: "@B-2" } }
shell/long-command:
  when: a command is 14 kB long
  turns: [{ run: "true @{1500:word# }; echo @A", must: { give: "@A", or_fail: true } }]
shell/slow-first:
  when: the first of three calls is the slowest
  turns:
    - { run: sleep 0.3; echo @A, must: { give: "@A", never_give: "@B" } }
    - { run: echo @B, must: { give: "@B", never_give: "@A" }, beside: true }
    - { run: echo @C @C, must: { give: "@C" }, beside: true }
shell/one-fails:
  when: one of two calls fails
  turns:
    - { run: echo @A, must: { give: "@A" } }
    - { run: "sh -c 'exit 4'", must: { fail: true }, beside: true }
shell/many-calls:
  when: one turn has twelve calls
  turns:
    - { run: echo @A, must: { give: "@A" } }
    - { run: echo @A-2, must: { give: "@A-2" }, beside: true }
    - { run: echo @A--3, must: { give: "@A--3" }, beside: true }
    - { run: echo @A---4, must: { give: "@A---4" }, beside: true }
    - { run: echo @A----5, must: { give: "@A----5" }, beside: true }
    - { run: echo @A-----6, must: { give: "@A-----6" }, beside: true }
    - { run: echo @A------7, must: { give: "@A------7" }, beside: true }
    - { run: echo @A-------8, must: { give: "@A-------8" }, beside: true }
    - { run: echo @A--------9, must: { give: "@A--------9" }, beside: true }
    - { run: echo @A--------10, must: { give: "@A--------10" }, beside: true }
    - { run: echo @A---------11, must: { give: "@A---------11" }, beside: true }
    - { run: echo @A----------12, must: { give: "@A----------12" }, beside: true }

interrupt/command:
  when: the user interrupts a command, and goes on
  needs: [cancel, resume]
  turns: [{ run: "touch @a.txt; sleep 201; echo @B", stop: interrupt, until_file: "@A.txt", must: { or_fail: true } }]
kill/command:
  when: the agent is killed during a command, and resumed
  needs: [resume]
  turns: [{ run: "touch @a.txt; sleep 202; echo @B", stop: kill, until_file: "@A.txt", must: { or_fail: true } }]
kill/second-command:
  when: the agent is killed during the second of two calls, and resumed
  needs: [resume]
  turns:
    - { run: echo @C, must: { give: "@C", or_fail: true } }
    - { run: "sleep 0.3; touch @a.txt; sleep 203", stop: kill, until_file: "@A.txt", must: { or_fail: true }, beside: true }

wrong/unknown-tool:
  when: the model calls a tool that does not exist
  turns: [{ call: polish_teapot, args: { spout: "@A" }, must: { fail: true, by_custom: true } }]
wrong/missing-argument:
  when: a call lacks a required argument
  turns: [{ call: bash, args: {}, must: { fail: true } }]
wrong/wrong-type:
  when: a call has a number in place of a text
  turns: [{ call: read_file, args: { file_path: { number: 7 } }, must: { fail: true } }]
wrong/extra-argument:
  when: a call has an argument that its tool does not know
  turns: [{ call: bash, args: { command: "echo @A", colour: blue }, must: { give: "@A", or_fail: true } }]
wrong/not-json:
  when: a call's arguments lack their closing brace
  turns: [{ run: echo @A, fault: cut_arguments, must: { give: "@A", or_fail: true, or_stop: true } }]

agent/plain:
  when: the model hands a task to a sub-agent
  with: { script_for: { worker: [{ say: "@B There are three.", repeating: true }] } }
  turns: [{ call: agent_spawn, args: { agent: worker, instruction: "@A Count them.", wait: true }, must: { give: "@B" } }]
agent/awkward:
  when: a sub-agent's task and answer have braces, quotes and several lines
  with: { script_for: { worker: [{ say: "@B {x} \"two\"\n\n    indented @C", repeating: true }] } }
  turns:
    - call: agent_spawn
      args: { agent: worker, instruction: "@A {name} $& \"two\"\n\nand 日本語", wait: true }
      must: { give: ["@B", "@C"] }
agent/works:
  when: a sub-agent runs a command before it answers
  with: { script_for: { worker: [{ run: echo @C, say: "@D I will look.", must: { give: "@C" } }, { say: "@B Done.", repeating: true }] } }
  turns: [{ call: agent_spawn, args: { agent: worker, instruction: "@A Look.", wait: true }, must: { give: "@B" } }]
agent/long-answer:
  when: a sub-agent's answer is 14 kB long
  is_large: true
  with: { script_for: { worker: [{ say: "@B @{1500:word# }@C", repeating: true }] } }
  turns: [{ call: agent_spawn, args: { agent: worker, instruction: "@A List them.", wait: true }, must: { give: ["@B", "@C"], or_cut: true } }]
agent/fails:
  when: a sub-agent's provider refuses its request
  with: { script_for: { worker: [{ http_error: 400, repeating: true }] } }
  turns: [{ call: agent_spawn, args: { agent: worker, instruction: "@A Count them.", wait: true }, must: { fail: true } }]
agent/breaks:
  when: a sub-agent's reply ends early
  with: { script_for: { worker: [{ say: "@C here begins a reply that would have gone on", fault: ends_early }, { say: "@B Done.", repeating: true }] } }
  turns: [{ call: agent_spawn, args: { agent: worker, instruction: "@A Count them.", wait: true }, must: { give: "@B", or_fail: true } }]
agent/two:
  when: the model starts two sub-agents at once
  with: { script_for: { worker: [{ relay: prompt, repeating: true }] } }
  turns:
    - { call: agent_spawn, args: { agent: worker, instruction: "@A Count these.", wait: true }, must: { give: "@A", never_give: "@B", by_custom: true } }
    - { call: agent_spawn, args: { agent: worker, instruction: "@B Count those.", wait: true }, must: { give: "@B", never_give: "@A", by_custom: true }, beside: true }
