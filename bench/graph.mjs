// Measures a fan-out as it grows, and checks that it keeps to its quota.
// Usage: npm run bench:graph
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fanOut } from "../dist/graph.js";
import { graph, open, tool } from "../dist/index.js";

const QUOTA = 16;
const REPEATS = 5;

async function measure(effect, count) {
  let [atWork, most] = [0, 0];
  const item = tool({
    name: "item",
    effect,
    async run(index) {
      most = Math.max(most, ++atWork);
      await new Promise(setImmediate);
      atWork--;
      return index;
    },
  });
  const flow = graph({
    name: "flow",
    nodes: {
      list: (length) => [...Array(length).keys()],
      each: fanOut(item, { concurrency: QUOTA }),
      sum: ({ outputs }) => outputs.reduce((sum, value) => sum + value, 0),
    },
    edges: [
      { from: "list", to: "each" },
      { from: "each", to: "sum" },
    ],
  });
  const store = mkdtempSync(join(tmpdir(), "loopwright-bench-"));
  const runtime = await open({ store, tasks: [flow] });
  const began = performance.now();
  const { output, detail } = await runtime.run(flow, count);
  const ms = performance.now() - began;
  await runtime.close();
  rmSync(store, { recursive: true });
  if (output !== (count * (count - 1)) / 2) throw new Error(`The sum is wrong: ${output} ${detail}`);
  if (most > QUOTA) throw new Error(`${most} items were at work at once.`);
  return { ms, most };
}

const rows = [];
for (const effect of ["read", "idempotent"]) {
  await measure(effect, 5000);
  const [small, large] = [[], []];
  for (let repeat = 0; repeat < REPEATS; repeat++) {
    small.push(await measure(effect, 1000));
    large.push(await measure(effect, 10_000));
  }
  const median = (runs) => Math.round(runs.map(({ ms }) => ms).sort((a, b) => a - b)[REPEATS >> 1]);
  rows.push({
    effect,
    "1,000 (ms)": median(small),
    "10,000 (ms)": median(large),
    ratio: +(median(large) / median(small)).toFixed(1),
    "most at once": Math.max(...[...small, ...large].map(({ most }) => most)),
  });
}
console.table(rows);
