// The jobs of scale.mjs. Each checks its own result, and prints its figures as JSON.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { agent, open, task, tool } from "../dist/index.js";

const MB = 2 ** 20;
const calls = { model: 0, tool: 0 };

/** The call numbered `askAt` waits for a person. */
const fetchTool = (askAt) =>
  tool({
    name: "fetch",
    input: z.object({ n: z.number() }),
    effect: "idempotent",
    approval: ({ n }) => n === askAt,
    run() {
      calls.tool++;
      return randomBytes(768).toString("base64");
    },
  });

/** A scripted model, which calls the tool so many times and then answers. */
function fetcher(steps, askAt) {
  const usage = { inputTokens: { total: 10 }, outputTokens: { total: 5 } };
  async function doStream({ prompt }) {
    calls.model++;
    const n = prompt.length >> 1;
    const isDone = n > steps;
    const said = isDone
      ? { type: "text-delta", id: "text", delta: "done" }
      : { type: "tool-call", toolCallId: `call-${n}`, toolName: "fetch", input: JSON.stringify({ n }) };
    const finish = { type: "finish", finishReason: { unified: isDone ? "stop" : "tool-calls" }, usage };
    return { stream: ReadableStream.from([said, finish]) };
  }
  const model = { specificationVersion: "v3", provider: "scripted", modelId: "instant", doStream };
  return agent({
    name: "fetcher",
    model,
    instructions: "Fetch.",
    tools: [fetchTool(askAt)],
    budget: { turns: steps + 1 },
  });
}

function long(kind, steps) {
  if (kind === "agent") return fetcher(steps, steps);
  const fetch = fetchTool(steps);
  return task({
    name: "fetcher",
    async run(_, ctx) {
      for (let n = 1; n <= steps; n++) await ctx.call(`fetch ${n}`, fetch, { n });
      return "done";
    },
  });
}

function memory() {
  globalThis.gc();
  const { heapUsed, rss } = process.memoryUsage();
  return { heapMb: heapUsed / MB, rssMb: rss / MB };
}

/** Runs `count` of a task, 200 at a time, and gives how many ended in this status. */
async function many(runtime, loop, count, status, afterEach = () => {}) {
  let [begun, matched] = [0, 0];
  const client = async () => {
    while (begun++ < count) {
      if ((await runtime.run(loop, "Go.")).status === status) matched++;
      afterEach();
    }
  };
  await Promise.all(Array.from({ length: 200 }, client));
  return matched;
}

const waiter = task({
  name: "waiter",
  run: (input, ctx) => (input === "Go." ? ctx.ask("ask", { summary: "May it go on?" }) : "done"),
});

const jobs = {
  async suspend(opening, kind, steps) {
    const runtime = await opening([]);
    const { reason } = await runtime.run(long(kind, Number(steps)), "Go.", { id: "long" });
    assert.deepEqual([reason, calls.tool], ["approval", steps - 1]);
    const [request] = await runtime.requests();
    return { events: (await runtime.events(request.run)).length };
  },

  async resume(opening, kind, steps) {
    const loop = long(kind, Number(steps));
    const began = performance.now();
    const runtime = await opening([loop]);
    await runtime.approve((await runtime.requests())[0].id);
    const { output } = await runtime.result("long");
    const ms = performance.now() - began;
    assert.deepEqual([output, calls], ["done", { model: kind === "agent" ? 1 : 0, tool: 1 }]);
    return { ms };
  },

  async park(opening, count) {
    return { waiting: await many(await opening([waiter]), waiter, Number(count), "escalated") };
  },

  async start(opening) {
    const began = performance.now();
    const runtime = await opening([waiter]);
    assert.equal((await runtime.run(waiter, "Finish.")).output, "done");
    const ms = performance.now() - began;
    await runtime.drain();
    return { ms, ...memory() };
  },

  async soak(opening, count) {
    const [loop, batch, samples] = [fetcher(2), count / 10, []];
    const runtime = await opening([loop]);
    let walMb = 0;
    const lookAtLog = () => {
      walMb = Math.max(walMb, statSync(join(store, "journal.db-wal")).size / MB);
    };
    for (let runs = batch; runs <= count; runs += batch) {
      const began = performance.now();
      assert.equal(await many(runtime, loop, batch, "done", lookAtLog), batch);
      samples.push({ runs, perSecond: (batch * 1000) / (performance.now() - began), ...memory(), walMb });
    }
    assert.deepEqual(calls, { model: 3 * count, tool: 2 * count });
    return samples;
  },
};

const [name, store, ...args] = process.argv.slice(2);
let runtime;
const opening = async (tasks) => {
  runtime = await open({ store, tasks });
  return runtime;
};
console.log(JSON.stringify(await jobs[name](opening, ...args)));
await runtime.close();
