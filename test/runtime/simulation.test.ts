import { join } from "node:path";
import fc from "fast-check";
import { agent, loop, pass, revise, ToolFailure, task, tool } from "loopwright";
import { scriptedModel, testClock } from "loopwright/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { Vault } from "../../src/journal/secrets.js";
import { openSqliteStore } from "../../src/journal/sqlite/store.js";
import { EmbeddedEngine } from "../../src/runtime/embedded-engine.js";
import { Runtime } from "../../src/runtime/runtime.js";
import { gate, scratch } from "../support/rig.js";

const never = () => new Promise(() => {});

function randomFrom(seed) {
  const values = fc.sample(fc.noBias(fc.nat(999_999)), { seed, numRuns: 499 });
  let index = 0;
  return () => values[index++ % values.length] / 1e6;
}

/** Everything outside the process. It outlives crashes, and its payment system does not remember keys. */
function newWorld(seed) {
  return {
    random: randomFrom(seed),
    clock: testClock(),
    effects: [],
    synced: new Set(),
    faults: [],
    modelCalls: 0,
    winners: new Set(),
    boundaries: 0,
  };
}

/** One process. It dies at the world's nth boundary: before or after any event is stored, or any effect happens. */
async function boot(world, folder, crashAt) {
  const crashed = gate();
  let dead = false;
  const dies = () => {
    if (!dead && crashAt.includes(++world.boundaries)) {
      dead = true;
      crashed.open("crashed");
    }
    return dead;
  };
  const real = await openSqliteStore(folder, { newId: "simulated" });
  const guarded = Object.entries(real).map(([name, value]) => [
    name,
    typeof value === "function" ? (...args) => (dead ? never() : value(...args)) : value,
  ]);
  const store = Object.fromEntries(guarded);
  store.append = async (fence, writes, sync) => {
    // Events are grouped by timing, so a crash may leave any prefix of a batch, short of parting a chain.
    const cut = writes.findIndex((write) => !write.chained && dies());
    if (cut === 0) return never();
    const result = await real.append(fence, cut < 0 ? writes : writes.slice(0, cut), sync);
    if (sync) for (const [index, seq] of result.seqs.entries()) if (seq) world.synced.add(writes[index].event.key);
    return dies() ? never() : result;
  };
  const perform = async (name, key) => {
    if (dies()) return never();
    if (!world.synced.has(key)) world.faults.push(`${name} ran before its intent was synced`);
    world.effects.push({ name, key });
    return dies() ? never() : undefined;
  };
  const tasks = define(world, perform, () => dead);
  const { clock, random } = world;
  let engine: EmbeddedEngine;
  const engineFor = (hooks) => {
    engine = new EmbeddedEngine({ store, clock, concurrency: 4, lock: () => () => {} }, hooks);
    return engine;
  };
  const parts = {
    store,
    vault: new Vault(store, () => "key"),
    clock,
    random,
    newId: () => "id",
    dryRun: false,
    patienceMs: 60_000,
    engineFor,
  };
  const runtime = new Runtime(parts, tasks, true);
  const bury = async () => {
    void engine.close();
    await real.close();
  };
  return { runtime, main: tasks[0], crashed: crashed.opened, bury };
}

function define(world, perform, isDead) {
  const happened = (key) => world.effects.some((effect) => effect.key === key);
  const pay = tool({
    name: "pay",
    effect: "idempotent",
    key: ({ id }) => id,
    approval: ({ id }) => id === "large",
    retry: { attempts: 30, maxDelay: "1s" },
    async run({ id }, call) {
      const luck = world.random();
      if (luck < 0.2) throw new ToolFailure("429", { retryAfter: "2s" });
      if (luck < 0.35) throw new Error("the request was lost");
      await perform(`pay ${id}`, call.key);
      if (luck < 0.55) throw new Error("the reply was lost");
      return luck < 0.7 ? call.pending() : "paid";
    },
    confirm: (_, { key }) => (happened(key) ? { status: "happened", output: "paid" } : { status: "absent" }),
  });
  const mail = tool({ name: "mail", effect: "unrepeatable", run: (to, { key }) => perform(`mail ${to}`, key) });
  const look = tool({ name: "look", effect: "read", run: () => "looked" });
  const reply = ({ text }) => {
    if (isDead()) return never();
    world.modelCalls++;
    return text.includes("looked")
      ? { json: { n: text.includes("Make it 2") ? 2 : 1 } }
      : { calls: [{ name: "look" }] };
  };
  const maker = agent({
    name: "maker",
    model: scriptedModel(Array(20).fill(reply)),
    tools: [look],
    output: z.object({ n: z.number() }),
  });
  const checked = loop({
    name: "checked",
    maker,
    checkers: [({ work }) => (work.n === 2 ? pass() : revise("Make it 2."))],
    act: ({ work }, ctx) => ctx.call("pay", pay, { id: "large", n: work.n }),
  });
  const side = task({ name: "side", run: (_, ctx) => ctx.call("pay", pay, { id: "common" }) });
  const main = task({
    name: "main",
    budget: { turns: 20 },
    async run({ lap }, ctx) {
      if (lap === 2) return [await ctx.waitFor("go"), await ctx.call("mail", mail, "second lap")];
      const racers = ["a", "b"].map((name) =>
        ctx.step(name, async () => (world.random() < 0.5 ? name : new Promise((done) => setImmediate(done, name)))),
      );
      const winner = await Promise.race(racers);
      await Promise.all([ctx.call("mail", mail, winner), ...racers]);
      world.winners.add(winner);
      await ctx.start("side", side, null);
      await Promise.all([
        ctx.call("checked", checked, "go"),
        ctx.call("common", pay, { id: "common" }),
        ctx.sleep("nap", "5s"),
      ]);
      await ctx.shared.update("count", "count", (count = 0) => count + 1);
      return ctx.continueWith({ lap: 2 });
    },
  });
  return [main, side];
}

/** Does what the people around the run would: approves, and looks up what is in doubt. */
async function attend(world, { runtime, main }) {
  await runtime.start(main, { lap: 1 }, { id: "main" });
  if ((await runtime.get("main")).status !== "done") await runtime.signal("main", "go", "went", { key: "once" });
  for (;;) {
    await runtime.drain();
    const requests = await runtime.requests();
    if (requests.length === 0) return "finished";
    for (const { id, reason, data, summary } of requests) {
      if (reason === "approval") await runtime.approve(id);
      else if (reason !== "in_doubt" || data.tool !== "mail") throw new Error(`unexpected request: ${summary}`);
      else await runtime.answer(id, { value: { happened: world.effects.some(({ key }) => key === data.key) } });
    }
  }
}

async function simulate(folder, seed, crashAt) {
  const world = newWorld(seed);
  const story = `seed ${seed}, crashes at ${crashAt}`;
  for (;;) {
    const life = await boot(world, folder, crashAt);
    const end = await Promise.race([attend(world, life), life.crashed]);
    if (end === "finished") {
      const { runtime } = life;
      const [run, side] = await runtime.runs();
      expect([run.status, run.result, side.status], story).toEqual(["done", ["went", null], "done"]);
      expect([...world.winners], story).toHaveLength(1);
      const effects = [`mail ${[...world.winners][0]}`, "mail second lap", "pay common", "pay large"];
      expect(world.effects.map(({ name }) => name).sort(), story).toEqual(effects);
      expect(world.faults, story).toEqual([]);
      expect((await runtime.shared.get("count")).value, story).toBe(1);
      expect(world.modelCalls, story).toBeLessThanOrEqual(Math.min(run.usage.turns, 4 + crashAt.length));
      const approvals = (await runtime.events("main")).filter(
        ({ type, kind }) => type === "request.opened" && kind === "approval",
      );
      expect(approvals, story).toHaveLength(1);
    }
    await life.bury();
    if (end === "finished") return world.boundaries;
  }
}

test.each([1, 2, 3])("a crash at every journal boundary loses and repeats nothing (seed %i)", async (seed) => {
  const root = scratch();
  const boundaries = await simulate(join(root, "whole"), seed, []);
  expect(boundaries).toBeGreaterThan(80);
  for (let at = 1; at <= boundaries; at++) await simulate(join(root, String(at)), seed, [at]);
});

test("so do several crashes in one history", async () => {
  const root = scratch();
  let count = 0;
  const history = fc.asyncProperty(
    fc.nat(),
    fc.uniqueArray(fc.integer({ min: 1, max: 120 }), { minLength: 2, maxLength: 9 }),
    async (seed, crashAt) => {
      await simulate(join(root, String(count++)), seed, crashAt);
    },
  );
  await fc.assert(history, { seed: 2026, numRuns: 60, endOnFailure: true });
});
