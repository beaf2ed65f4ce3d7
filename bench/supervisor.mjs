// What the supervisor saves in an outage, and what it costs. Usage: node bench/supervisor.mjs [outages | cost] [runs in the large store]
// The outages are on a simulated clock, with a scripted model and a stand-in gateway, and with the default rules and retries.
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { open as openFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { agent, model, open, ToolFailure, task, tool } from "../dist/index.js";
import { refunds } from "../dist/recipes/refunds/index.js";
import { supervise } from "../dist/supervisor.js";
import { scriptedModel, testClock } from "../dist/testing.js";

const [part = "both", LARGE = 50_000] = process.argv.slice(2);
const root = mkdtempSync(join(tmpdir(), "loopwright-bench-"));
const folder = () => mkdtempSync(join(root, "store-"));
/** In seconds. Two runs arrive in each. */
const [BEFORE, OUTAGE, AFTER] = [60, 300, 120];

function asking(world, backed) {
  const source = (modelId, isDown) => ({
    ...scriptedModel([]),
    modelId,
    doStream(options) {
      const error = Object.assign(new Error("unavailable"), { statusCode: 503, isRetryable: true });
      return scriptedModel([isDown() ? { error } : "Done."]).doStream(options);
    },
  });
  const fallback = backed ? source("backup", () => false) : [];
  const chain = model(source("primary", world.fails), { fallback });
  return { loop: agent({ name: "ask", instructions: "Answer.", model: chain }), input: (n) => `Question ${n}` };
}

async function refunding(world) {
  const known = new Map();
  const reach = () => {
    if (world.fails()) throw new ToolFailure("The gateway answered 503", { code: "GATEWAY", uncertain: true });
  };
  const gateway = {
    async send(kind, { refund_id }, { key }) {
      reach();
      if (kind === "refunds") world.paid.push(refund_id);
      return known.set(key, { id: key, status: "succeeded" }).get(key);
    },
    async find(_, { key }) {
      reach();
      return known.get(key);
    },
  };
  const recipe = refunds({ gateway, today: "2026-06-16" });
  const loop = recipe.task(await recipe.setup({ options: {}, maxRounds: 3, lang: "en" }));
  const row = { product: "Lamp", paid_minor: 10_000, order_status: "not_shipped", requested_at: "2026-06-16" };
  return { loop, input: (n) => ({ ...row, refund_id: `R${n}`, order_id: `O${n}` }) };
}

async function outage(name, make, supervised) {
  const world = { down: false, wasted: 0, paid: [], fails: () => world.down && ++world.wasted > 0 };
  const [{ loop, input }, clock] = [await make(world), testClock("2026-06-16T04:00:00Z")];
  const runtime = await open({ store: folder(), tasks: [loop], clock, patience: "0s" });
  const supervisor = supervised && (await supervise(runtime));
  let [started, escalations] = [0, 0];
  runtime.watch(({ type }) => type === "request.opened" && escalations++);
  for (let tick = 0; tick < 2 * (BEFORE + OUTAGE + AFTER); tick++) {
    world.down = tick >= 2 * BEFORE && tick < 2 * (BEFORE + OUTAGE);
    await runtime.start(loop, input(started++));
    await runtime.drain();
    if (supervisor && tick % 2 === 0) await supervisor.look();
    clock.advance("500ms");
  }
  const done = (await runtime.runs({ status: "done" })).length;
  const row = {
    outage: name,
    supervised,
    runs: started,
    done,
    escalations,
    "still open": (await runtime.requests()).length,
  };
  await runtime.close();
  return { ...row, "wasted calls": world.wasted, "paid twice": world.paid.length - new Set(world.paid).size };
}

const look = tool({ name: "look", effect: "read", run: (n) => n });
const pay = tool({ name: "pay", effect: "idempotent", run: (n) => n });
const work = task({
  name: "work",
  async run(n, ctx) {
    await ctx.call("pay", pay, await ctx.call("look", look, await ctx.step("plan", () => n)));
  },
});

const EMPTY = { loop: work, input: (n) => n };
/** Each gives a loop with its inputs. The first is the worst case, since its runs cost next to nothing. */
const LOADS = {
  "3 steps that do nothing": () => EMPTY,
  "a refund, by rules": () => refunding({ paid: [], fails: () => false }),
};
const PAIRS = 11;

async function batch(runtime, { loop, input }, runs) {
  for (let from = 0; from < runs; from += 1000) {
    await Promise.all(Array.from({ length: 1000 }, (_, n) => runtime.start(loop, input(from + n))));
    await runtime.drain();
  }
}

/** Runs a second on a copy of a store, from before the supervisor starts until it has read the last run. */
async function throughput(from, make, supervised, runs = 3000) {
  const [store, load] = [folder(), await make()];
  cpSync(from, store, { recursive: true });
  // The copy is on disk first, or the first commit would wait for all of it.
  const copy = await openFile(join(store, "journal.db"));
  await copy.sync().finally(() => copy.close());
  const runtime = await open({ store, tasks: [load.loop] });
  const [began, cpu] = [performance.now(), process.cpuUsage()];
  const supervisor = supervised && (await supervise(runtime));
  await batch(runtime, load, runs);
  if (supervisor) await supervisor.look();
  const [ms, { user, system }] = [performance.now() - began, process.cpuUsage(cpu)];
  if ((await runtime.stats({ task: load.loop.name })).some(({ status }) => status !== "done"))
    throw new Error("Some runs did not finish.");
  await runtime.close();
  rmSync(store, { recursive: true });
  return { rate: (runs * 1000) / ms, cpu: (user + system) / runs };
}

/** Milliseconds for one look that applies every rule, when nothing is new. */
async function idleLook(store) {
  const runtime = await open({ store, tasks: [work] });
  const supervisor = await supervise(runtime);
  await supervisor.look();
  const began = performance.now();
  for (let n = 0; n < 200; n++) await supervisor.look();
  const ms = (performance.now() - began) / 200;
  await runtime.close();
  return Number(ms.toFixed(2));
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const percent = (share) => `${(100 * share).toFixed(1)}%`;

async function storeOf(stored) {
  const store = folder();
  const past = await open({ store, tasks: [work], clock: testClock(Date.now() - 7 * 86_400_000) });
  await batch(past, EMPTY, stored);
  await past.close();
  return store;
}

async function cost(stored, store, [name, make]) {
  await throughput(store, make, true);
  const pairs = [];
  for (let pair = 0; pair < PAIRS; pair++) {
    const onFirst = pair % 2 === 0;
    const [first, second] = [await throughput(store, make, onFirst), await throughput(store, make, !onFirst)];
    pairs.push(onFirst ? { on: first, off: second } : { on: second, off: first });
  }
  const lost = pairs.map(({ on, off }) => 1 - on.rate / off.rate);
  return {
    "each run": name,
    "runs stored": stored,
    "runs/s without": Math.round(median(pairs.map(({ off }) => off.rate))),
    "runs/s with": Math.round(median(pairs.map(({ on }) => on.rate))),
    "lost, median": percent(median(lost)),
    range: `${percent(Math.min(...lost))} to ${percent(Math.max(...lost))}`,
    "µs of CPU added to a run": Math.round(median(pairs.map(({ on, off }) => on.cpu - off.cpu))),
    "idle look, ms": await idleLook(store),
  };
}

try {
  const outages = {
    "model, with a fallback": (world) => asking(world, true),
    "model, with none": (world) => asking(world, false),
    "refund gateway": refunding,
  };
  const rows = [];
  for (const [name, make] of part === "cost" ? [] : Object.entries(outages))
    for (const supervised of [false, true]) rows.push(await outage(name, make, supervised));
  if (rows.length > 0) console.table(rows);
  const costs = [];
  for (const stored of part === "outages" ? [] : [0, Number(LARGE)]) {
    const store = await storeOf(stored);
    for (const load of Object.entries(LOADS)) costs.push(await cost(stored, store, load));
  }
  if (costs.length > 0) console.table(costs);
} finally {
  rmSync(root, { recursive: true });
}
