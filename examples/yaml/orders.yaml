# yaml-language-server: $schema=../../schema/loopwright.schema.json
# Takes an order through a shop's HTTP interface: price each line, get approval, charge, ship.
# If shipping fails, the charge is refunded. Set SHOP_URL and SHOP_TOKEN, in the environment or in .env.
name: orders
input:
  id: text
  lines: [{ sku: text, count: integer }]
  note?: text

x-headers: &headers
  Authorization: Bearer ${SHOP_TOKEN}

tools:
  price:
    input: { sku: text, count: integer }
    url: ${SHOP_URL}/prices/{{ input.sku }}
    headers: *headers
    result: "{{ reply.price * input.count }}"

  charge:
    input: { order: text, amount: number }
    output: { id: text }
    url: ${SHOP_URL}/charges
    method: POST
    headers: *headers
    effect: idempotent
    key: "{{ input.order }}"
    preconditions:
      the amount is above zero: input.amount > 0
    confirm:
      url: ${SHOP_URL}/charges/{{ key }}
      headers: *headers
    undo:
      url: ${SHOP_URL}/refunds
      headers: *headers
      body: { charge: "{{ output.id }}" }

  ship:
    url: ${SHOP_URL}/shipments
    headers: *headers
    body: { order: "{{ input.order }}" }
    pivot: true

nodes:
  prices: { task: price, each: input.lines, concurrency: 4 }
  total: { value: "{{ sum(outputs.prices.outputs) }}" }
  review:
    approval: Order {{ input.id }} comes to {{ outputs.total }}.
  pay:
    task: charge
    input: { order: "{{ input.id }}", amount: "{{ outputs.total }}" }
  send:
    task: ship
    input: { order: "{{ input.id }}" }
  declined:
    value: "{{ failures.pay.detail }}"

edges:
  - prices -> total
  - { from: total, to: review, when: output > 1000 }
  - { from: total, to: pay, otherwise: true }
  - review -> pay -> send
  - { from: pay, to: declined, on: error }

result:
  total: "{{ outputs.total }}"
  shipped: "{{ has(outputs.send) }}"

views:
  result:
    - { field: total, label: { en: Total, zh: 总额 }, format: amount, currency: CNY }
    - { field: shipped, label: { en: Shipped, zh: 已发货 } }
  panels:
    - title: { en: Order, zh: 订单 }
      fields:
        - { field: input.id, label: { en: Order id, zh: 订单号 } }
        - { field: input.note, label: { en: Note, zh: 备注 } }
    - title: { en: Lines, zh: 明细 }
      table: input.lines
      columns:
        - { field: sku, label: SKU }
        - { field: count, label: { en: Count, zh: 数量 } }
