cases:
  - { name: untidy, chat: Hello, expect: { reply_contains: "0" } }
  - { name: unjudged, chat: Hello, expect: { reply_contains: "0" }, judge: It greets }
  - { name: not-run, chat: Hello, expect: { reply: Hi } }
