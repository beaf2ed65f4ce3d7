# yaml-language-server: $schema=../../schema/loopwright.schema.json
# An agent apologises for a late order with a voucher, two rules check it, and the shop issues it once.
# vouchers.ts is the same loop in TypeScript. Both need SHOP_URL and a model:
#   loopwright run vouchers.yaml late.csv --model deepseek:deepseek-chat
tools:
  issue:
    url: ${SHOP_URL}/vouchers
    effect: idempotent
    input: { order: text, cents: integer, note: text }
    output: { code: text }
    key: "{{ input.order }}"
    approval:
      when: input.cents > 2000
      summary: Give {{ input.cents }} cents for order {{ input.order }}?

input: { id: text, customer: text, cents: integer, days_late: integer }
maker:
  instructions: Apologise for this late order in two sentences, and choose a voucher for it.
  output: { cents: integer, note: text }
checkers:
  - check: work.cents > 0 && work.cents * 5 <= input.cents
    fix: Offer something, and at most a fifth of the order.
  - check: work.note.contains(input.id)
    fix: Name order {{ input.id }} in the note.
act:
  task: issue
  input: { order: "{{ input.id }}", cents: "{{ work.cents }}", note: "{{ work.note }}" }
