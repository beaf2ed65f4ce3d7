import { randomBytes } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { calcPrice } from "@pydantic/genai-prices";
import fc from "fast-check";
import { agent, model, tool } from "loopwright";
import { scriptedModel } from "loopwright/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { ENVIRONMENT } from "../../src/runtime/environment.js";
import { rig, runOnce } from "../support/rig.js";

/** An agent whose every step is a model call and a tool call that gives 1 KB. */
function fetcher(steps, effect = "idempotent", more = {}) {
  const fetch = tool({ name: "fetch", effect, run: () => randomBytes(768).toString("base64"), ...more });
  const turns = Array.from({ length: steps }, (_, n) => ({ calls: [{ name: "fetch", input: { n } }] }));
  const model = scriptedModel([...turns, "done"]);
  return { model, task: agent({ name: "a", model, tools: [fetch], budget: { turns: steps + 1 } }) };
}

/** In SQLite's write-ahead log, the last frame of a transaction gives the size of the database, and others give 0. */
function commitsIn(store) {
  const log = readFileSync(join(store, "journal.db-wal"));
  const frame = 24 + log.readUInt32BE(8);
  let commits = 0;
  for (let at = 32; at < log.length; at += frame) if (log.readUInt32BE(at + 4) > 0) commits++;
  return commits;
}

test.each([
  ["idempotent", 2],
  ["read", 1],
])("a step with an %s tool takes 2 commits, of which %i are synced", async (effect, synced) => {
  const counts = [];
  for (const steps of [10, 60]) {
    const { deploy, store } = rig();
    const runtime = await deploy();
    const append = vi.spyOn(runtime[ENVIRONMENT].store, "append");
    expect((await runtime.run(fetcher(steps, effect).task, "go")).output).toBe("done");
    const syncs = append.mock.calls.filter(([, , sync]) => sync).length;
    counts.push({ appends: append.mock.calls.length, syncs, commits: commitsIn(store) });
  }
  const each = (what) => (counts[1][what] - counts[0][what]) / 50;
  expect([each("appends"), each("syncs")]).toEqual([2, synced]);
  // The process also says now and then that it is alive.
  expect(each("commits")).toBeCloseTo(2, 0);
});

test("runs that go at once share their commits", async () => {
  const { deploy, store } = rig({ concurrency: 40 });
  const runtime = await deploy();
  const fetch = tool({ name: "fetch", effect: "idempotent", run: ({ n }) => n });
  const reply = ({ prompt }) =>
    prompt.length < 11 ? { calls: [{ name: "fetch", input: { n: prompt.length } }] } : "done";
  const task = agent({
    name: "a",
    model: model(scriptedModel(Array(240).fill(reply)), { concurrency: 40 }),
    tools: [fetch],
  });
  const outcomes = await Promise.all(Array.from({ length: 40 }, () => runtime.run(task, "go")));
  expect(outcomes.map(({ usage }) => usage.turns)).toEqual(Array(40).fill(6));
  expect(commitsIn(store)).toBeLessThan(40);
});

test("C4: twice the steps take twice the storage, and a step at most three times its payload", async () => {
  const sizes = [];
  for (const steps of [200, 400]) {
    const { runtime, store, outcome } = await runOnce(fetcher(steps).task, "go");
    expect(outcome.status).toBe("done");
    await runtime.close();
    sizes.push(statSync(join(store, "journal.db")).size);
  }
  expect(sizes[1] / sizes[0]).toBeLessThanOrEqual(2.3);
  expect((sizes[1] - sizes[0]) / 200).toBeLessThanOrEqual(3 * 1024);
});

test("a run that resumes makes the prompts, with the hashes, of one that never stopped", async () => {
  const seen = [];
  for (const approval of [false, true]) {
    const { task, model } = fetcher(4, "idempotent", { approval, run: ({ n }) => n });
    const { runtime } = await runOnce(task, "go");
    for (let open = await runtime.requests(); open.length > 0; open = await runtime.requests()) {
      await runtime.approve(open[0].id);
      await runtime.result("run");
    }
    const events = (await runtime.events("run")).filter(({ kind }) => kind === "model");
    const [starts, ends] = ["step.started", "step.ended"].map((wanted) => events.filter(({ type }) => type === wanted));
    seen.push(
      ends.map(({ hash, likeness, briefing }, n) => [
        hash ?? starts[n].hash,
        likeness,
        briefing,
        model.requests[n].prompt,
      ]),
    );
  }
  expect(new Set(seen[0].map(([hash]) => hash)).size).toBe(5);
  expect(seen[1]).toEqual(seen[0]);
});

test.each([
  ["openai", "gpt-4.1-mini"],
  ["anthropic", "claude-sonnet-4-5"],
  ["deepseek", "deepseek-chat"],
])("a call to %s:%s costs what the table says, at any size and time of day", (providerId, id) => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  const pricing = model(`${providerId}:${id}`).pricing();
  const holds = (input, output, cached, hour) => {
    vi.setSystemTime(Date.UTC(2026, 5, 1, hour));
    const usage = { input_tokens: input, output_tokens: output, cache_read_tokens: Math.min(cached, input) };
    const listed = calcPrice(usage, id, { providerId }).total_price * 1e6;
    expect(Math.abs(pricing({ input, output, cached }) - listed)).toBeLessThan(1.001);
  };
  fc.assert(fc.property(fc.nat(400_000), fc.nat(9000), fc.nat(400_000), fc.nat(23), holds), { seed: 1 });
});
