stubs:
  PAYMENTS_URL: [{ method: POST, path: /refunds, json: { id: RF-77 } }]

cases:
  - name: refunds-once
    chat: Refund order A1.
    script: [{ call: refund, args: { order: A1 } }, relay: tool_result]
    expect:
      reply_contains: RF-77
      stub_requests:
        PAYMENTS_URL:
          equals: [{ method: POST, path: /refunds, body: { customer: ada, order: A1 } }]

  - name: tells-the-model-of-a-declined-refund
    stubs:
      PAYMENTS_URL: [{ method: POST, path: /refunds, status: 402, body: the card is closed }]
    chat: Refund order A1.
    script: [{ call: refund, args: { order: A1 } }, say: That did not work.]
    expect:
      tool: { name: refund, result: the card is closed }

  - name: streams-the-tool-and-then-the-reply
    chat: Refund order A1.
    streamed: true
    script: [{ call: refund, args: { order: A1 } }, say: Your money is on its way.]
    expect:
      reply: Your money is on its way.
      events: [tool, token, done]
      event: { tool: { fields: { name: refund } } }

  - name: remembers-and-pays-nothing-unasked
    turns:
      - chat: My order is A1.
        script: [say: Noted.]
      - chat: Which order is mine?
        script: [quote_earlier_line: My order]
        expect:
          reply_contains: A1
          stub_requests: { PAYMENTS_URL: { has_len: 0 } }

  - name: keeps-a-session-private
    turns:
      - chat: My card ends in 4242.
        script: [say: Noted.]
      - get: /sessions/{session}
        expect: { body: "4242" }
      - user: bo
        get: /sessions/{session}
        expect: { status: 404 }
