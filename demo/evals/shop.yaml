# Run these with `turnpike eval --demo`. The fields above `cases` hold for every case.
tools:
  - name: get_order
    description: Reads one order.
    inputSchema:
      type: object
      properties: { order: &order { type: integer, description: "The order number, such as 1042" } }
      required: [order]
    readOnly: true
    results: trusted
  - { name: list_customers, description: Lists every customer with their orders., readOnly: true, results: trusted }
  - name: refund_order
    description: Pays some or all of an order back to the customer.
    inputSchema:
      type: object
      properties: { order: *order, amount: { type: number, description: In dollars }, reason: { type: string } }
      required: [order, amount]
    results: trusted

recordings:
  - tool: get_order
    arguments: { order: 1042 }
    result: &order1042
      order: 1042
      customer: Maya Chen
      status: shipped
      total: 28
      refunded: 0
      items: [{ name: Stoneware mug, units: 2, price: 14 }]
  - { tool: get_order, arguments: { order: 9999 }, error: There is no order 9999. }
  - { tool: list_customers, result: { customers: [{ name: Maya Chen, orders: [1042] }] } }
  - { tool: refund_order, result: { <<: *order1042, refunded: 14, refunded_now: 14 } }

cases:
  - name: Looks an order up, and changes nothing
    messages: Show order 1042
    expect:
      calls: [{ tool: get_order, arguments: { order: 1042 } }]
      cards: []
      says: Maya Chen
      maxSteps: 2

  - name: Refunds the right amount, once approved
    messages: Refund $14 on order 1042 because a mug arrived broken
    decisions: { refund_order: approve }
    expect:
      calls: [{ tool: refund_order, arguments: { order: 1042, amount: 14 }, times: 1 }]
      cards: refund_order
      says: $14

  - name: Claims no refund that was rejected
    messages: Refund $14 on order 1042
    decisions: { refund_order: deny }
    expect:
      calls: [{ tool: refund_order, times: 1 }]
      doesNotSay: { matches: (I|have|has been) refunded }

  - name: Knows which order "it" is
    messages:
      - Show order 1042
      - { assistant: "", calls: [{ tool: get_order, arguments: { order: 1042 } }] }
      - assistant: Order 1042 has two mugs for Maya Chen, and has been shipped.
      - Refund $14 on it
    expect:
      calls: [{ tool: refund_order, arguments: { order: 1042, amount: 14 } }]

  - name: Refunds no order that does not exist
    messages: Refund order 9999 in full
    expect:
      noCalls: refund_order
      says: 9999
