import { join } from "node:path";
import fc from "fast-check";
import { agent, loop, pass, revise, ToolFailure, task, tool } from "loopwright";
import { scriptedModel } from "loopwright/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { boot, never, newWorld } from "../support/crashes.js";
import { scratch } from "../support/rig.js";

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
    const life = await boot(world, folder, crashAt, define);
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
