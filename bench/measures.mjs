// What a meter costs beside the work that it reads, and whether that grows with the store.
// Usage: node bench/measures.mjs [runs] [postgres://an-empty-database]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { open, task, tool } from "../dist/index.js";
import { Meter } from "../dist/supervisor/measures/meter.js";

const [RUNS, url] = [Number(process.argv[2] ?? 20_000), process.argv[3]];
const [BATCH, WINDOW_RUNS, LOOKS] = [500, 500, 200];
const look = tool({ name: "look", effect: "read", run: (n) => n });
const work = task({
  name: "work",
  async run(n, ctx) {
    await ctx.step("think", () => n);
    for (const name of ["a", "b"]) await ctx.call(name, look, { n, name });
  },
});

let aheadMs = 0;
const timer = (ms, callback) => clearTimeout.bind(null, setTimeout(callback, ms));
const folder = mkdtempSync(join(tmpdir(), "loopwright-bench-"));
const runtime = await open({ store: url ?? folder, tasks: [work], clock: { now: () => Date.now() + aheadMs, timer } });

/** On SQLite, this process's CPU, which leaves out the work's waits for the disk. On PostgreSQL, the time that passes. */
function spentMs() {
  const { user, system } = process.cpuUsage();
  return url ? performance.now() : (user + system) / 1000;
}

async function timed(action) {
  const began = spentMs();
  await action();
  return spentMs() - began;
}

async function execute(runs) {
  await Promise.all(Array.from({ length: runs }, (_, n) => runtime.start(work, n)));
  await runtime.drain();
}

const evaluate = (meter) => meter.refresh().then(() => meter.measures({ since: meter.now - 300_000 }));

let stored = 0;
for (const size of [RUNS / 10, RUNS]) {
  const following = new Meter(runtime);
  await following.refresh();
  let [workMs, meterMs] = [0, 0];
  for (; stored < size; stored += BATCH) {
    workMs += await timed(() => execute(BATCH));
    meterMs += await timed(() => evaluate(following));
  }
  aheadMs += 2 * 3_600_000;
  await execute(WINDOW_RUNS);
  const meter = new Meter(runtime);
  const rebuildMs = await timed(() => meter.refresh());
  const idleMs = await timed(async () => {
    for (let count = 0; count < LOOKS; count++) await evaluate(meter);
  });
  console.log(
    `${stored} older runs: following takes ${((100 * meterMs) / workMs).toFixed(1)}% of the work's time;`,
    `rebuilding ${meter.measures()[0].calls} runs ${rebuildMs.toFixed(0)} ms; an idle look ${(idleMs / LOOKS).toFixed(2)} ms`,
  );
}
await runtime.close();
rmSync(folder, { recursive: true });
