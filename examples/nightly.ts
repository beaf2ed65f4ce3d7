// A tool, an agent, a loop and a task in one program. It needs an OpenAI-compatible server: set MODEL_URL to its address.
import { agent, loop, model, open, pass, revise, task, tool } from "loopwright";
import { z } from "zod";

const Claim = z.object({ id: z.string(), cents: z.number().int() });
const Proposal = z.object({ cents: z.number().int(), notice: z.string() });

const pay = tool({
  name: "pay",
  description: "Return money to a customer.",
  input: Claim,
  output: z.object({ receipt: z.string() }),
  effect: "idempotent",
  key: (claim) => claim.id,
  timeout: "10s",
  retry: { attempts: 3 },
  approval: (claim) => claim.cents > 100_000,
  run: async (_claim, { key }) => ({ receipt: key }),
});

const maker = agent({
  name: "maker",
  model: model("openai-compatible:my-model", { url: process.env.MODEL_URL ?? "http://127.0.0.1:8080/v1" }),
  instructions: "Propose a refund.",
  tools: [],
  output: Proposal,
  budget: { turns: 10, tokens: 50_000, time: "5m" },
  context: { tokens: 32_000 },
});

const refund = loop({
  name: "refund",
  input: Claim,
  maker,
  checkers: [({ input, work }) => (work.cents === input.cents ? pass() : revise("Refund the whole amount."))],
  rounds: 3,
  act: ({ input, work }, ctx) => ctx.call("pay", pay, { id: input.id, cents: work.cents }),
});

const nightly = task({
  name: "nightly",
  input: Claim,
  run: async (claim, ctx) => {
    const rate = await ctx.step("rate", async () => 1);
    return ctx.call("refund", refund, { ...claim, cents: claim.cents * rate });
  },
});

const runtime = await open({ store: ".loopwright", tasks: [nightly] });
const outcome = await runtime.run(nightly, { id: "A1", cents: 500 }, { id: "nightly/A1" });
if (outcome.status === "done") console.log(outcome.output.receipt);
await runtime.close();
