import { graph, ToolFailure, tool } from "loopwright";
import { approval, fanOut } from "loopwright/graph";
import { z } from "zod";

// A made-up shop, in memory. Try: loopwright graph examples/order-flow.ts
export const shop = { reserved: new Set<string>(), charged: new Map<string, number>() };

const Line = z.object({ sku: z.string(), cents: z.number().int() });
const Order = z.object({ id: z.string(), address: z.string(), lines: z.array(Line) });

const reserve = tool({
  name: "reserve",
  input: Line,
  effect: "idempotent",
  run: ({ sku }, { key }) => {
    shop.reserved.add(key);
    return sku;
  },
  undo: ({ key }) => shop.reserved.delete(key),
});

const charge = tool({
  name: "charge",
  input: z.object({ order: z.string(), cents: z.number().int() }),
  effect: "idempotent",
  key: ({ order }) => order,
  preconditions: { "the amount is above zero": ({ input }) => input.cents > 0 },
  run: ({ cents }, { key }) => ({ cents: shop.charged.set(key, cents).get(key) ?? 0 }),
  undo: ({ key }) => shop.charged.delete(key),
});

const ship = tool({
  name: "ship",
  input: z.string(),
  effect: "unrepeatable",
  pivot: true,
  run(address) {
    if (address === "") throw new ToolFailure("The carrier needs an address.");
    return { tracking: `to ${address}` };
  },
});

const total = (order: z.infer<typeof Order>): number => order.lines.reduce((sum, { cents }) => sum + cents, 0);

export default graph({
  name: "order",
  input: Order,
  nodes: {
    price: total,
    review: approval<number>({ name: "review", summary: (cents) => `Take an order of ${cents} cents?` }),
    reserve: { task: fanOut(reserve, { concurrency: 4 }), input: ({ input }) => input.lines },
    charge: { task: charge, input: ({ input, get }) => ({ order: input.id, cents: get("price") }), join: "all" },
    ship: { task: ship, input: ({ input }) => input.address },
  },
  edges: [
    { from: "price", to: "reserve" },
    { from: "price", to: "review", when: ({ get }) => get("price") > 100_000, label: "over 1,000" },
    { from: ["reserve", "review"], to: "charge" },
    { from: "charge", to: "ship" },
  ],
  invariants: { "the charge is the price": ({ outputs }) => !outputs.charge || outputs.charge.cents === outputs.price },
  result: ({ get }) => get("ship").tracking,
});
