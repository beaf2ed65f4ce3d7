// The loops that bench/fleet.mjs has its workers execute. BENCH_URL is its server.
import { agent, model, task, tool } from "../dist/index.js";

const url = process.env.BENCH_URL ?? "http://127.0.0.1:1";
const KB = "x".repeat(1024);

const call = tool({
  name: "call",
  effect: "idempotent",
  timeout: "5m",
  approval: ({ ask }) => ask === true,
  run: async (_, { run }) => (await fetch(`${url}/call`, { method: "POST", body: `${process.pid} ${run}` })).text(),
});
const effect = tool({ name: "effect", effect: "idempotent", key: (key) => key, run: () => KB });
const thinker = agent({ name: "thinker", model: model("openai-compatible:slow", { url: `${url}/v1` }) });

export default task({
  name: "bench",
  async run({ thinks = 0, steps = 0, effects = 0, calls }, ctx) {
    for (let n = 0; n < thinks; n++) await ctx.call(`think ${n}`, thinker, "Think.");
    for (let n = 0; n < steps; n++) await ctx.step(`step ${n}`, () => KB);
    for (let n = 0; n < effects; n++) await ctx.call(`effect ${n}`, effect, `${ctx.run.id} ${n}`);
    if (calls) await ctx.call("call", call, calls);
  },
});
