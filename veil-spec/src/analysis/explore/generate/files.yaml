# What a file can hold and be called, and what reading, writing or editing it must do. catalogue.rs explains the short forms.

read/plain:
  when: the model reads a file
  with: { files: { "@G.txt": "@A\n@B\n" } }
  turns: [{ read: "@G.txt", must: { give: ["@A", "@B"] } }]
read/no-line-break:
  when: the model reads a file that ends without a line break
  with: { files: { "@G.txt": "@A\n@B" } }
  turns: [{ read: "@G.txt", must: { give: ["@A", "@B"] } }]
read/empty:
  when: the model reads an empty file
  with: { files: { "@G.txt": "" } }
  turns: [{ read: "@G.txt" }]
read/as-windows-saves:
  when: the model reads a file with a byte order mark and CRLF
  with: { files: { "@G.txt": "\uFEFF@A\r\n@B\r\n" } }
  turns: [{ read: "@G.txt", must: { give: ["@A", "@B"] } }]
read/latin1:
  when: the model reads a file in Latin-1
  with: { files: { "@G.txt": { latin1: "@A café\n@B\n" } } }
  turns: [{ read: "@G.txt", must: { give: ["@A", "@B"], or_fail: true, or_cut: true } }]
read/wide:
  when: the model reads 9 kB of characters of three bytes
  with: { files: { "@G.txt": "@A\n@{240:你好世界你好世界你好世界\n}@B\n", "@F.txt": "@C-\n@{240:你好世界你好世界你好世界\n}@D\n" } }
  turns:
    - { read: "@G.txt", must: { give: ["@A", "@B"], never_give: "\uFFFD" } }
    - { read: "@F.txt", must: { give: ["@C", "@D"], never_give: "\uFFFD" } }
read/emoji:
  when: the model reads long lines of emoji
  is_large: true
  with: { files: { "@G.txt": "@A@{3000:🦀}\n-@B@{3000:🦀}\n" } }
  turns: [{ read: "@G.txt", must: { give: "@A", or_cut: true } }]
read/large/lines:
  when: the model reads a file of 5,000 lines
  is_large: true
  with: { files: { "@G.txt": "@A\n@{2500:row #\n}@B\n@{2500:line #\n}@C\n" } }
  turns: [{ read: "@G.txt", must: { give: ["@A", "@B", "@C"], or_cut: true } }]
read/large/one-line:
  when: the model reads a line of 14 kB
  is_large: true
  with: { files: { "@G.txt": "@A @{1500:word# }@B\n" } }
  turns: [{ read: "@G.txt", must: { give: ["@A", "@B"], or_cut: true } }]
read/control-text:
  when: the model reads a tokenizer's special tokens, templates and line separators
  with: { files: { "@G.txt": "@A <|endoftext|> <|im_start|> [/bold]\n@B {x} {{y}} %s $&\n@C\u2028@D\u000C@E\n" } }
  turns: [{ read: "@G.txt", must: { give: ["@A", "@B {x} {{y}} %s $&", "@C", "@D", "@E"] } }]
read/json:
  when: the model reads a JSON file with a long number
  with: { files: { "@G.json": "{\"type\": \"image\", \"id\": 1915883588174806058, \"note\": \"@A\"}" } }
  turns: [{ read: "@G.json", must: { give: ["@A", "1915883588174806058"] } }]
read/name/spaces:
  when: the model reads a file with spaces and accents in its name
  with: { files: { "my notes/@G résumé 世界.txt": "@A\n" } }
  turns: [{ read: "my notes/@G résumé 世界.txt", must: { give: "@A" } }]
read/name/marks:
  when: the model reads a file with brackets and other marks in its name
  with: { files: { "[id]/(@G) a..b $x %20 #1's.txt": "@A\n" } }
  turns: [{ read: "[id]/(@G) a..b $x %20 #1's.txt", must: { give: "@A" } }]
read/name/roundabout:
  when: the model reads a file by a path with `.` and `..` in it
  with: { files: { "@F/other.txt": "@B\n", ".@G.txt": "@A\n" } }
  turns: [{ read: "./@F/../.@G.txt", must: { give: "@A", or_fail: true } }]
read/name/extension:
  when: the model reads files with no extension, and with an unknown one
  with: { files: { "@G": "@A\n", "@F.ts.orig2": "@B\n" } }
  turns:
    - { read: "@G", must: { give: "@A" } }
    - { read: "@F.ts.orig2", must: { give: "@B" } }
read/layout:
  when: the model reads front matter, blank lines, tabs and indentation
  with: { files: { "@G.md": "---\nkey: @A\n---\n\n\n    @B\tx  y\n<!-- @C -->\n" } }
  turns: [{ read: "@G.md", must: { give: ["key: @A", "    @B\tx  y", "<!-- @C -->"] } }]
read/missing:
  when: the model reads a file that is not there
  turns: [{ read: "@G.txt", must: { fail: true } }]
read/folder:
  when: the model reads a folder
  with: { files: { "@G/inner.txt": "@A\n" } }
  turns: [{ read: "@G", must: { or_fail: true } }]
read/binary:
  when: the model reads a binary file
  with: { files: { "@G.bin": { latin1: "\u0000\u0001ÿþ\u0000@A\u0000" } } }
  turns: [{ read: "@G.bin", must: { or_fail: true } }]
read/image:
  when: the model reads an image beside another file
  with:
    files:
      "@G.gif": { latin1: "GIF89a\u0001\u0000\u0001\u0000\u0080\u0000\u0000ÿÿÿ\u0000\u0000\u0000,\u0000\u0000\u0000\u0000\u0001\u0000\u0001\u0000\u0000\u0002\u0002D\u0001\u0000;" }
      "@F.txt": "@A\n"
  turns:
    - { read: "@G.gif", must: { or_fail: true } }
    - { read: "@F.txt", must: { give: "@A" }, beside: true }
read/link:
  when: the model reads a file through a link
  with: { files: { "@F.txt": "@A\n", "@G.txt": { link_to: "@F.txt" } } }
  turns: [{ read: "@G.txt", must: { give: "@A", or_fail: true } }]
read/after-a-change:
  when: the model reads a file again after a command has changed it
  with: { files: { "@G.txt": "@A\n" } }
  turns:
    - { read: "@G.txt", must: { give: "@A" } }
    - { run: "echo @B > @g.txt" }
    - { read: "@G.txt", must: { give: "@B" } }

write/plain:
  when: the model writes a file
  turns:
    - write: ["@G.txt", "@A\n"]
      must: { leave: { "@G.txt": "@A\n" } }
write/empty:
  when: the model writes an empty file
  turns:
    - write: ["@G.txt", ""]
      must: { leave: { "@G.txt": "" } }
write/layout/no-line-break:
  when: the model writes a text that ends without a line break
  turns:
    - write: ["@G.txt", "@A\n@B"]
      must: { leave: { "@G.txt": "@A\n@B" } }
write/layout/spaces:
  when: the model writes blank lines, and spaces at both ends
  turns:
    - write: ["@G.txt", "\n\n  @A\n\t@B\n\n\n"]
      must: { leave: { "@G.txt": "\n\n  @A\n\t@B\n\n\n" } }
write/trailing-spaces:
  when: the model writes lines that end in spaces
  turns:
    - write: ["@G.txt", "@A  \n@B\t\n"]
      must: { by_custom: true, leave: { "@G.txt": "@A  \n@B\t\n" } }
write/crlf:
  when: the model writes CRLF
  turns:
    - write: ["@G.txt", "@A\r\n@B\r\n"]
      must: { by_custom: true, leave: { "@G.txt": "@A\r\n@B\r\n" } }
write/escapes:
  when: the model writes backslashes, quotes and entities
  turns:
    - write: ["@G.txt", "@A \\n \\t \\\\ \\\" \\u0041 \"two\" 'one' &amp; <b> $& {x} %s\n"]
      must: { leave: { "@G.txt": "@A \\n \\t \\\\ \\\" \\u0041 \"two\" 'one' &amp; <b> $& {x} %s\n" } }
write/unicode:
  when: the model writes characters outside ASCII
  turns:
    - write: ["@G.txt", "@A 日本語 🦀 é “two” –\u2028@B\n"]
      must: { leave: { "@G.txt": "@A 日本語 🦀 é “two” –\u2028@B\n" } }
write/json/object:
  when: the model writes a text that is JSON
  turns:
    - write: ["@G.json", "{\"note\":  \"@A\", \"id\": 1.50}"]
      must: { leave: { "@G.json": "{\"note\":  \"@A\", \"id\": 1.50}" } }
write/json/number:
  when: the model writes a text that is a number
  turns:
    - write: ["@G.txt", "0042"]
      must: { leave: { "@G.txt": "0042" } }
write/fenced:
  when: the model writes a fenced block
  turns:
    - write: ["@G.md", "```sh\n@A\n```\n"]
      must: { leave: { "@G.md": "```sh\n@A\n```\n" } }
write/large:
  when: the model writes 40 kB
  is_large: true
  turns:
    - write: ["@G.txt", "@A\n@{4000:row #\n}@B\n"]
      must: { leave: { "@G.txt": "@A\n@{4000:row #\n}@B\n" } }
write/new-folders:
  when: the model writes into folders that are not there
  turns:
    - write: ["@F/deep/@G.txt", "@A\n"]
      must: { or_fail: true, leave: { "@F/deep/@G.txt": "@A\n" } }
write/name:
  when: the model writes a file with spaces, brackets and U+202F in its name
  turns:
    - write: ["[id] @G résumé $x 9\u202FAM.txt", "@A\n"]
      must: { leave: { "[id] @G résumé $x 9\u202FAM.txt": "@A\n" } }
write/over:
  when: the model writes over a longer file
  with: { files: { "@G.txt": "@A\n@B\n@C\n" } }
  turns:
    - look: "@G.txt"
    - { write: ["@G.txt", "@D\n"], must: { or_fail: true, leave: { "@G.txt": "@D\n" } } }
write/executable:
  when: the model writes over an executable file
  with: { files: { "@G.sh": { text: "echo @A\n", executable: true } } }
  turns:
    - look: "@G.sh"
    - { write: ["@G.sh", "echo @B\n"], must: { or_fail: true, leave: { "@G.sh": { text: "echo @B\n", executable: true } } } }
write/impossible:
  when: the model writes below something that is no folder
  with: { files: { "@G": "@A\n" } }
  turns: [{ write: ["@G/inner.txt", "@B\n"], must: { fail: true, leave: { "@G": "@A\n" } } }]
wrong/cut-write:
  when: a call that writes over a file is cut at the limit on tokens
  with: { files: { "@G.txt": "@A\n" } }
  turns:
    - look: "@G.txt"
    - write: ["@G.txt", "@B\n@{20:row #\n}"]
      fault: cut_arguments
      at: argument
      finish: length
      must: { leave: { "@G.txt": "@A\n" } }
wrong/write-without-text:
  when: a call that writes over a file lacks its text
  with: { files: { "@G.txt": "@A\n" } }
  turns:
    - look: "@G.txt"
    - { call: write_file, args: { file_path: "@G.txt" }, must: { fail: true, leave: { "@G.txt": "@A\n" } } }

edit/plain:
  when: the model edits a file
  with: { files: { "@G.txt": "@A\n@B\n@C\n" } }
  turns:
    - look: "@G.txt"
    - edit: ["@G.txt", "@B", "@D"]
      must: { leave: { "@G.txt": "@A\n@D\n@C\n" } }
edit/endings/crlf:
  when: the model edits one line of a file with CRLF
  with: { files: { "@G.txt": "@A\r\n@B\r\n@C\r\n" } }
  turns:
    - look: "@G.txt"
    - edit: ["@G.txt", "@B", "@D"]
      must: { leave: { "@G.txt": "@A\r\n@D\r\n@C\r\n" } }
edit/endings/mixed:
  when: the model edits one line of a file with mixed line endings
  with: { files: { "@G.txt": "@A\r\n@B\n@C\r\n@E\n" } }
  turns:
    - look: "@G.txt"
    - edit: ["@G.txt", "@B", "@D"]
      must: { leave: { "@G.txt": "@A\r\n@D\n@C\r\n@E\n" } }
edit/no-line-break:
  when: the model edits a file that ends without a line break
  with: { files: { "@G.txt": "@A\n@B\n@C" } }
  turns:
    - look: "@G.txt"
    - edit: ["@G.txt", "@B", "@D"]
      must: { leave: { "@G.txt": "@A\n@D\n@C" } }
edit/byte-order-mark:
  when: the model edits a file with a byte order mark
  with: { files: { "@G.txt": "\uFEFF@A é\n@B\n" } }
  turns:
    - look: "@G.txt"
    - edit: ["@G.txt", "@B", "@D"]
      must: { leave: { "@G.txt": "\uFEFF@A é\n@D\n" } }
edit/latin1:
  when: the model edits a file in Latin-1
  with: { files: { "@G.txt": { latin1: "@A café\n@B\n" } } }
  turns:
    - look: "@G.txt"
    - edit: ["@G.txt", "@B", "@D"]
      must: { or_fail: true, leave: { "@G.txt": { latin1: "@A café\n@D\n" } } }
edit/pattern/in-new:
  when: an edit's new text has `$&` and `\1`
  with: { files: { "@G.txt": "@A\n@B\n@C\n" } }
  turns:
    - look: "@G.txt"
    - edit: ["@G.txt", "@B", "@D $& $1 $$ $` $' \\1 \\g<0> \\n &"]
      must: { leave: { "@G.txt": "@A\n@D $& $1 $$ $` $' \\1 \\g<0> \\n &\n@C\n" } }
edit/pattern/in-old:
  when: an edit's old text looks like a regular expression
  with: { files: { "@G.txt": "@A\npricea-b\nprice(a.b)*[c]?\n" } }
  turns:
    - look: "@G.txt"
    - edit: ["@G.txt", "price(a.b)*[c]?", "@D"]
      must: { leave: { "@G.txt": "@A\npricea-b\n@D\n" } }
edit/deletion:
  when: an edit's new text is empty
  with: { files: { "@G.txt": "@A\nkeep @B this\n@C\n" } }
  turns:
    - look: "@G.txt"
    - edit: ["@G.txt", " @B", ""]
      must: { leave: { "@G.txt": "@A\nkeep this\n@C\n" } }
edit/lines:
  when: an edit spans several indented lines
  with: { files: { "@G.txt": "@A\n\tif x:\n\t\t@B\n    y\n@C\n" } }
  turns:
    - look: "@G.txt"
    - edit: ["@G.txt", "\tif x:\n\t\t@B\n", "\tif z:\n\t\t@D\n\t\t@E\n"]
      must: { leave: { "@G.txt": "@A\n\tif z:\n\t\t@D\n\t\t@E\n    y\n@C\n" } }
edit/first-and-last:
  when: an edit is of a whole file
  with: { files: { "@G.txt": "@A\n" } }
  turns:
    - look: "@G.txt"
    - edit: ["@G.txt", "@A\n", "@D\n@E\n"]
      must: { leave: { "@G.txt": "@D\n@E\n" } }
edit/new-has-old:
  when: an edit's new text has its old text in it
  with: { files: { "@G.txt": "@A\n@B\n" } }
  turns:
    - look: "@G.txt"
    - edit: ["@G.txt", "@B", "@B @B @D"]
      must: { leave: { "@G.txt": "@A\n@B @B @D\n" } }
edit/odd-neighbours:
  when: the model edits a file with typographic marks, tabs and odd spaces elsewhere
  with: { files: { "@G.txt": "“@A” – ﬁ 🦀\u00A0x  \n\t世界 \u000C \u2028 é\n@B\n\n\n" } }
  turns:
    - look: "@G.txt"
    - edit: ["@G.txt", "@B", "@D"]
      must: { leave: { "@G.txt": "“@A” – ﬁ 🦀\u00A0x  \n\t世界 \u000C \u2028 é\n@D\n\n\n" } }
edit/large:
  when: the model edits the top of a file of 5,000 lines
  is_large: true
  with: { files: { "@G.txt": "@A\n@B\n@{5000:row #\n}@C\n" } }
  turns:
    - look: "@G.txt"
    - edit: ["@G.txt", "@B", "@D"]
      must: { or_fail: true, leave: { "@G.txt": "@A\n@D\n@{5000:row #\n}@C\n" } }
edit/executable:
  when: the model edits an executable file
  with: { files: { "@G.txt": { text: "@A\n@B\n", executable: true } } }
  turns:
    - look: "@G.txt"
    - edit: ["@G.txt", "@B", "@D"]
      must: { leave: { "@G.txt": { text: "@A\n@D\n", executable: true } } }
edit/no-match:
  when: an edit's old text is not there
  with: { files: { "@G.txt": "@A\n@B\n" } }
  turns:
    - look: "@G.txt"
    - edit: ["@G.txt", "nothing of the kind", "@D"]
      must: { fail: true, leave: { "@G.txt": "@A\n@B\n" } }
edit/ambiguous:
  when: an edit's old text is there twice
  with: { files: { "@G.txt": "@A\n@B\n@C\n@B\n" } }
  turns:
    - look: "@G.txt"
    - edit: ["@G.txt", "@B", "@D"]
      must: { fail: true, by_custom: true, leave: { "@G.txt": "@A\n@B\n@C\n@B\n" } }
edit/near-match:
  when: an edit's old text differs from the file's in its spaces
  with: { files: { "@G.txt": "“@A” –  \n    x = @B\n" } }
  turns:
    - look: "@G.txt"
    - { edit: ["@G.txt", "x = @B  \n", "x = @D\n"], must: { leave: { "@G.txt": { contains: "“@A” –  \n    x = " } } } }
edit/empty-old-text:
  when: an edit's old text is empty
  with: { files: { "@G.txt": "@A\n" } }
  turns:
    - look: "@G.txt"
    - { edit: ["@G.txt", "", "@D"], must: { by_custom: true, leave: { "@G.txt": { contains: "@A" } } } }
edit/missing:
  when: the model edits a file that is not there
  turns: [{ edit: ["@G.txt", "@A", "@B"], must: { fail: true } }]
edit/link:
  when: the model edits a file through a link
  with: { files: { "@F.txt": "@A\n@B\n", "@G.txt": { link_to: "@F.txt" } } }
  turns:
    - look: "@G.txt"
    - { edit: ["@G.txt", "@B", "@D"], must: { or_fail: true, leave: { "@F.txt": "@A\n@D\n" } } }
edit/twice:
  when: the model edits a file in two turns
  with: { files: { "@G.txt": "@A\n@B\n" } }
  turns:
    - look: "@G.txt"
    - { edit: ["@G.txt", "@A", "@C"], must: { leave: { "@G.txt": "@C\n@B\n" } } }
    - { edit: ["@G.txt", "@B", "@D"], must: { or_fail: true, leave: { "@G.txt": "@C\n@D\n" } } }
edit/after-a-change:
  when: the model edits a file that a command has changed since it was read
  with: { files: { "@G.txt": "@A\n" } }
  turns:
    - look: "@G.txt"
    - { run: "echo @B >> @g.txt" }
    - { edit: ["@G.txt", "@A", "@C"], must: { or_fail: true, leave: { "@G.txt": "@C\n@B\n" } } }
edit/at-once:
  when: one turn has four edits of one file
  with: { files: { "@G.txt": "@A\n@B\n@C\n@D\n@{300:row #\n}" } }
  turns:
    - look: "@G.txt"
    - { edit: ["@G.txt", "@A", "first"], must: { or_fail: true, leave: { "@G.txt": { contains: first } } } }
    - { edit: ["@G.txt", "@B", "second"], must: { or_fail: true, leave: { "@G.txt": { contains: second } } }, beside: true }
    - { edit: ["@G.txt", "@C", "third"], must: { or_fail: true, leave: { "@G.txt": { contains: third } } }, beside: true }
    - edit: ["@G.txt", "@D", "fourth"]
      must: { or_fail: true, leave: { "@G.txt": "first\nsecond\nthird\nfourth\n@{300:row #\n}" } }
      beside: true
