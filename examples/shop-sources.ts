import { recipe, task } from "loopwright";
import { cron, type Page, poll, type Source, webhook } from "loopwright/sources";
import { z } from "zod";

const Order = z.object({ id: z.string(), cents: z.number().int() });
type Order = z.infer<typeof Order>;

const checkout = task({
  name: "checkout",
  input: Order,
  run: async (order, ctx) => ({ isPaid: (await ctx.waitFor("paid", { timeout: "1d" })) === order.cents }),
});

const newOrders = poll<Order, number>({
  name: "orders",
  every: "30s",
  async fetch(after, { signal }) {
    const response = await fetch(`${process.env.SHOP_URL}/orders?after=${after ?? 0}`, { signal });
    if (!response.ok) throw new Error(`The shop answered ${response.status}.`);
    return (await response.json()) as Page<Order, number>; // { items, cursor, more }
  },
});

const payments = webhook<{ type: string; data: { order: string; cents: number } }>({
  name: "payments",
  secretEnv: "PAYMENT_SECRET",
  map: ({ type, data }) =>
    type === "payment.succeeded" ? { signal: "paid", run: `checkout/${data.order}`, value: data.cents } : undefined,
});

const subscription = cron({
  name: "subscription",
  schedule: "0 9 1 * *",
  timeZone: "Asia/Shanghai",
  map: ({ date }) => ({ item: { id: `subscription-${date}`, cents: 990 } }),
});

/** A source of one's own: a test order each hour, numbered across restarts. */
const canary: Source = {
  name: "canary",
  kind: "canary",
  open: (inlet) => ({
    async look() {
      const { value: number = 1, keep } = await inlet.recall<number>();
      await inlet.take({ data: { id: `canary-${number}`, cents: 1 } });
      await keep(number + 1);
      return inlet.now() + 3_600_000;
    },
  }),
};

export default recipe({ task: checkout, sources: [newOrders, payments, subscription, canary] });
