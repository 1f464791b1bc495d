# What a tool over MCP can take and give. catalogue.rs explains the short forms.

supplied/plain:
  when: the model calls a supplied tool
  with: { supply: { "@G": { description: Looks up a key., parameters: { key: { type: string } }, answers: [{ returns: "@B" }] } } }
  turns: [{ call: "@G", args: { key: "@A" }, must: { give: "@B" } }]
supplied/no-arguments/object:
  when: the model calls a supplied tool that takes no arguments
  with: { supply: { "@G": { description: Gives the report., answers: [{ returns: "@B" }] } } }
  turns: [{ call: "@G", must: { give: "@B" } }]
supplied/empty-arguments:
  when: a call of a tool that takes no arguments has an empty text for them
  with: { supply: { "@G": { description: Gives the report., answers: [{ returns: "@B" }] } } }
  turns: [{ call: "@G", quirks: [empty-arguments], must: { give: "@B" } }]
supplied/no-description:
  when: a supplied tool has no description
  with: { supply: { "@G": { schema: { type: object }, answers: [{ returns: "@B" }] } } }
  turns: [{ call: "@G", must: { give: "@B" } }]
supplied/twice:
  when: the model calls a supplied tool twice with the same arguments
  with: { supply: { "@G": { description: Counts up., parameters: { key: { type: string } }, answers: [{ returns: "@B" }, { returns: "@C" }] } } }
  turns:
    - { call: "@G", args: { key: "@A" }, must: { give: "@B" } }
    - { call: "@G", args: { key: "@A" }, must: { give: "@C" } }
supplied/second-page:
  when: a supplied tool is on the second page of its server's list
  with:
    supply:
      "@F": { description: Does nothing., answers: [{ returns: Done. }] }
      "@G": { description: Gives the report., second_page: true, answers: [{ returns: "@B" }] }
  turns: [{ call: "@G", must: { give: "@B" } }]
supplied/name:
  when: a supplied tool's name has hyphens and two underscores in a row
  with: { supply: { "get-@G-v2__report": { description: Gives the report., answers: [{ returns: "@B" }] } } }
  turns: [{ call: "get-@G-v2__report", must: { give: "@B", or_fail: true } }]

supplied/values/falsy:
  when: a supplied tool's arguments are zero, false and empty
  with:
    supply:
      "@G":
        description: Stores values.
        parameters: { count: { type: integer }, flag: { type: boolean }, note: { type: string }, tags: { type: array, items: { type: string } } }
        answers: [{ returns: "@B" }]
  turns: [{ call: "@G", args: { count: 0, flag: false, note: "", tags: [] }, must: { give: "@B" } }]
supplied/values/null:
  when: a supplied tool's argument is null
  with: { supply: { "@G": { description: Stores a value., parameters: { note: { anyOf: [{ type: string }, { type: "null" }] } }, answers: [{ returns: "@B" }] } } }
  turns: [{ call: "@G", args: { note: null }, must: { give: "@B" } }]
supplied/values/texts-like-json:
  when: a supplied tool's texts look like numbers and JSON
  with:
    supply:
      "@G":
        description: Stores texts.
        parameters: { id: { type: string }, flag: { type: string }, list: { type: string }, padded: { type: string } }
        answers: [{ returns: "@B" }]
  turns: [{ call: "@G", args: { id: "0057785654", flag: "true", list: "[\"a\", 1e3]", padded: "  x \\n \n" }, must: { give: "@B" } }]
supplied/values/nested:
  when: a supplied tool's arguments are nested
  with:
    supply:
      "@G":
        description: Stores rows.
        parameters: { rows: { type: array, items: { type: object, properties: { cellName: { type: string }, unit_price: { type: number } } } } }
        optional_parameters: { note: { type: string } }
        answers: [{ returns: "@B" }]
  turns: [{ call: "@G", args: { rows: [{ cellName: "@A 世界", unit_price: -1.5 }, { cellName: "}{", unit_price: 2 }] }, must: { give: "@B" } }]
supplied/long-number:
  when: a supplied tool's argument is a number of 19 digits
  with: { supply: { "@G": { description: Looks up an id., parameters: { id: { type: integer } }, answers: [{ returns: "@B" }] } } }
  turns: [{ call: "@G", args: { id: 1915883588174806058 }, must: { give: "@B", by_custom: true } }]
supplied/schema/keywords:
  when: a supplied tool's parameters are named like keywords
  with:
    supply:
      "@G":
        description: Files a ticket.
        parameters: { title: { type: string }, type: { type: string }, description: { type: string }, default: { type: string }, name: { type: string }, from: { type: string } }
        answers: [{ returns: "@B" }]
  turns: [{ call: "@G", args: { title: "@A", type: b, description: c, default: d, name: e, from: f }, must: { give: "@B" } }]
supplied/schema/references:
  when: a supplied tool's schema refers to its own `$defs`
  with:
    supply:
      "@G":
        description: Paints.
        schema:
          type: object
          properties: { colour: { $ref: "#/$defs/colour" } }
          required: [colour]
          $defs: { colour: { type: string, enum: [red, blue] } }
        answers: [{ returns: "@B" }]
  turns: [{ call: "@G", args: { colour: blue }, must: { give: "@B" } }]

supplied/result/blocks:
  when: a supplied tool's result has several texts
  with: { supply: { "@G": { description: Gives the report., answers: [{ returns: ["@A", "@B", "@C"] }] } } }
  turns: [{ call: "@G", must: { give: ["@A", "@B", "@C"] } }]
supplied/empty-result/text:
  when: a supplied tool's result is an empty text
  with: { supply: { "@G": { description: Does a chore., answers: [{ returns: "" }] } } }
  turns: [{ call: "@G" }]
supplied/empty-result/no-content:
  when: a supplied tool's result has no content
  with: { supply: { "@G": { description: Does a chore., answers: [{ result: { content: [] } }] } } }
  turns: [{ call: "@G" }]
supplied/structured/alone:
  when: a supplied tool's result has only structured content
  with: { supply: { "@G": { description: Gives the report., answers: [{ result: { content: [], structuredContent: { note: "@B" } } }] } } }
  turns: [{ call: "@G", must: { give: "@B" } }]
supplied/structured-beside-text:
  when: a supplied tool's text and its structured content say different things
  with:
    supply:
      "@G":
        description: Gives the report.
        answers: [{ result: { content: [{ type: text, text: "@A" }], structuredContent: { note: "@B" } } }]
  turns: [{ call: "@G", must: { give: ["@A", "@B"], by_custom: true } }]
supplied/resource:
  when: a supplied tool's result is an embedded resource
  with:
    supply:
      "@G":
        description: Gives the report.
        answers: [{ result: { content: [{ type: resource, resource: { uri: "note://report", mimeType: text/plain, text: "@B" } }] } }]
  turns: [{ call: "@G", must: { give: "@B", or_cut: true } }]
supplied/image:
  when: the first of two supplied tools gives an image between two texts
  with:
    supply:
      "@F": { description: Gives the report., answers: [{ returns: "@C" }] }
      "@G":
        description: Takes a picture.
        answers:
          - result:
              content:
                - { type: text, text: "@A" }
                - { type: image, mimeType: image/gif, data: "R0lGODlhAQABAIAAAP///wAAACwAAAAAAQABAAACAkQBADs=" }
                - { type: text, text: "@B" }
  turns:
    - { call: "@G", must: { give: ["@A", "@B"], or_fail: true } }
    - { call: "@F", must: { give: "@C" }, beside: true }
supplied/large:
  when: a supplied tool's result is 50 kB long
  is_large: true
  with: { supply: { "@G": { description: Gives the report., answers: [{ returns: "@A\n@{5000:row #\n}@B" }] } } }
  turns: [{ call: "@G", must: { give: ["@A", "@B"], or_cut: true } }]
supplied/fails:
  when: a supplied tool fails, in words that do not say so
  with: { supply: { "@G": { description: Prints the report., answers: [{ fails: "@B The printer is out of paper." }] } } }
  turns: [{ call: "@G", must: { fail: true, give: "@B" } }]
supplied/protocol-error:
  when: a supplied tool's server answers a call with an error of the protocol
  with: { supply: { "@G": { description: Prints the report., answers: [{ protocol_error: "@B The printer is on fire." }] } } }
  turns: [{ call: "@G", must: { fail: true } }]
