# What a user and a model can say, and how a turn can come. catalogue.rs explains the short forms.

prompt/awkward:
  when: the prompt has quotes, braces, a dollar sign and several lines
  prompt: { chat: "@A \"two\" 'one' back\\slash \\n {name} {{x}} %s $& $HOME `x`\n\n  indented\nlast @B" }
prompt/unicode:
  when: the prompt has characters outside ASCII
  prompt: { chat: "@A ¿Qué tal? 你好 🌍\u2028@B" }
prompt/long:
  when: the prompt is 20 kB long
  is_large: true
  prompt: { chat: "@A @{2200:word# }@B" }
prompt/control-text:
  when: the prompt has a tokenizer's special tokens and markup
  prompt: { chat: "@A <|endoftext|> [/bold] <b>&amp;</b> @B" }
prompt/json:
  when: the prompt is JSON
  prompt: { chat: "{\"role\": \"@A\", \"content\": [1, 2]}" }
prompt/form/unstreamed:
  when: the reply is not asked for in pieces
  needs: [stream]
  prompt: { streamed: false }

memory/plain:
  when: the agent has a memory file
  with: { memory: "@A The build is slow.\n@B The tests are quick." }
memory/awkward:
  when: the memory has braces and dollar signs
  with: { memory: "@A {name} {{x}} ${y} $& $1 %s \\n\n@B 日本語" }
memory/as-windows-saves:
  when: the memory file has a byte order mark and CRLF
  with: { memory: "\uFEFF@A The build is slow.\r\n@B The tests are quick.\r\n" }
instructions/plain:
  when: the agent is given instructions
  with: { instructions: "@A Be brief.\n@B Use plain words." }
instructions/awkward:
  when: the instructions have braces and dollar signs
  with: { instructions: "@A {name} $& $1 %s \"two\"\n@B 日本語" }

answer/unicode:
  when: the answer has characters outside ASCII
  turns: [{ say: "@A 日本語 🦀 naïve \"1000\" aa  bb @B" }]
answer/awkward:
  when: the answer has quotes, braces, markup and blank lines
  turns: [{ say: "@A \"two\" back\\slash \\n {x} %s [/bold] <b>&amp;</b> $&\n\n\n  indented\ttab\n```sh\nls\n```\n@B" }]
answer/stream-words:
  when: the answer has the words of an event stream in it
  turns: [{ say: "@A\n\ndata: [DONE]\n\nevent: error\ndata: {\"error\": 1}\n[DONE] [DONE] [DONE] @B" }]
answer/line-separators:
  when: the answer has U+2028 and U+0085 in it
  turns: [{ say: "@A one\u2028two\u2029three\u0085four @B" }]
answer/long:
  when: the answer is 30 kB long
  is_large: true
  turns: [{ say: "@A @{3300:word# }@B" }]
answer/json:
  when: the answer is JSON
  turns: [{ say: "{\"name\": \"@A\",  \"error\": null, \"id\": 1915883588174806058}" }]
answer/like-an-error:
  when: the answer speaks of an error
  turns: [{ say: "Error: @A got 429, rate limit exceeded, since the context window is too long." }]
answer/special-tokens:
  when: the answer has a tokenizer's special token in it
  turns: [{ say: "@A The token <|endoftext|> ends a text. @B" }]
answer/short:
  when: the answer is only `0`
  turns: [{ say: "0" }]

manner/words:
  when: the model says something beside its calls
  manner: { say: "@A I will look, naïvely." }
manner/beside:
  when: a turn has several calls
  manner: { beside: true }
manner/thinking:
  when: the model reasons first
  manner: { thinking: "@A Let me see, step by step." }
manner/stop-with-calls:
  when: a reply with calls has the finish reason of one without
  manner: { finish: stop }
manner/same-ids:
  when: calls have the same ids in each turn
  api: openai-chat
  manner: { ids: call_ }
manner/odd-ids:
  when: calls have ids of an unusual form
  manner: { ids: "functions-@A-" }
manner/cached:
  when: most of the input came from a cache
  manner: { usage: { input: 5000, output: 7, cached: 4900 } }
manner/full-context:
  when: the usage says that the context is nearly full
  is_large: true
  manner: { usage: { input: 990000, output: 7 } }
manner/slow:
  when: the model takes a second to begin
  manner: { delay: 1 }
