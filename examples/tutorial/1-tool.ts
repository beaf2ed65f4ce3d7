import { tool } from "loopwright";
import { z } from "zod";

export const PAID: Record<string, number> = { A1: 2500, A2: 4000, A3: 80_000, A4: 1200, A5: 64_000 };

export default tool({
  name: "find_order",
  description: "Says how many cents were paid for an order, or null if there is no such order.",
  input: z.object({ order: z.string() }),
  effect: "read",
  run: ({ order }) => ({ paid: PAID[order] ?? null }),
});
