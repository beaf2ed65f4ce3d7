import { strictEqual } from "node:assert";
import { pass, revise, tool } from "loopwright";
import type { SkillCode } from "loopwright/skills";
import { z } from "zod";

const lateFee = tool({
  name: "late_fee",
  description: "The fee in cents for an invoice that is so many days late.",
  input: z.object({ days: z.number().int().min(0) }),
  effect: "read",
  run: ({ days }) => Math.min(2500, days * 50),
});

export default {
  tools: [lateFee],
  rules: [({ work }) => (/INV-\d+/.test(work) ? pass() : revise("Name the invoice by its number."))],
  smoke: async ({ call }) => strictEqual(await call(lateFee, { days: 2 }), 100),
} satisfies SkillCode<string>;
