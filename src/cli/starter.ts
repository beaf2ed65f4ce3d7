import type { Language } from "../runtime/wording.js";

export const SCHEMA_FILE = "loopwright.schema.json";

/** What `init` writes. With its sample, one quote passes at once and the other in its second round. */
export const STARTERS: Record<Language, { loop: string; input: string }> = {
  en: {
    loop: `# yaml-language-server: $schema=./${SCHEMA_FILE}
# A loop that quotes a price. The maker proposes, the checkers judge, and it goes round until they agree.
input: # What each item must have. The sample items are made up.
  customer: text
  price: number
  cost: number

maker: # {{ }} works a value out. This offers 20% off, and 5% less in each later round.
  value:
    quote: "{{ input.price * (0.75 + 0.05 * round) }}"
  # To let a model propose, remove the two lines above, take the # off the two below, and run with --model.
  # instructions: Quote this customer a price, with a discount that leaves us a profit.
  # output: { quote: number }

checkers: # All must pass. "fix" goes back to the maker, and "escalate" goes to a person.
  - check: input.price > input.cost
    escalate: The list price for {{ input.customer }} does not cover the cost.
  - check: work.quote >= input.cost * 1.1
    fix: Quote at least {{ input.cost * 1.1 }}.

# After 3 rounds a person is asked. To change that, give --max-rounds or add: rounds: 5
`,
    input: `{"id": "Q1", "customer": "Sample Bakery", "price": 100, "cost": 60}
{"id": "Q2", "customer": "Sample Garage", "price": 200, "cost": 150}
`,
  },
  zh: {
    loop: `# yaml-language-server: $schema=./${SCHEMA_FILE}
# 一个报价循环：maker 提出方案，checkers 检查，不通过就再来一轮。
input: # 每条输入必须有的字段。示例数据是虚构的。
  customer: text
  price: number
  cost: number

maker: # {{ }} 里的内容会被计算出来。这里先打八折，之后每轮少让 5%。
  value:
    quote: "{{ input.price * (0.75 + 0.05 * round) }}"
  # 想让模型来报价：删掉上面两行，去掉下面两行开头的 #，运行时加上 --model。
  # instructions: 给这位客户报一个价，可以打折，但要保证有利润。
  # output: { quote: number }

checkers: # 必须全部通过。fix 会交回给 maker，escalate 会转给人工。
  - check: input.price > input.cost
    escalate: 给{{ input.customer }}的标价不够成本。
  - check: work.quote >= input.cost * 1.1
    fix: 报价不能低于 {{ input.cost * 1.1 }}。

# 3 轮仍不通过就转给人工。要改轮数，可用 --max-rounds，或加上一行 rounds: 5
`,
    input: `{"id": "Q1", "customer": "示例面包房", "price": 100, "cost": 60}
{"id": "Q2", "customer": "示例汽修厂", "price": 200, "cost": 150}
`,
  },
};
