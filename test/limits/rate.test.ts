import fc from "fast-check";
import { agent, model, open } from "loopwright";
import { scriptedModel } from "loopwright/testing";
import { expect, onTestFinished, test } from "vitest";
import { admit } from "../../src/harness/rate.js";
import { until } from "../support/command.js";
import { modelServer } from "../support/model-server.js";
import { rig, scratch } from "../support/rig.js";

const ok = () => ({ text: "ok" });

/** A runtime on the real clock, which `ahead.ms` can put forward. */
async function opened(store, tasks, providers, ahead = { ms: 0 }) {
  const timer = (delayMs, callback) => clearTimeout.bind(null, setTimeout(callback, delayMs));
  const runtime = await open({ store, tasks, caps: { providers }, clock: { now: () => Date.now() + ahead.ms, timer } });
  onTestFinished(() => runtime.close());
  return runtime;
}

const inModelStep = async (runtime, id) => (await runtime.events(id)).some(({ kind }) => kind === "model");

test("runtimes that share a store share a provider's rate, whatever their loops and models", async () => {
  const { url, requests } = await modelServer(ok);
  const [store, ahead] = [scratch(), { ms: 0 }];
  const runs = [];
  for (const name of ["one", "two", "three"]) {
    const asker = agent({ name, model: model(`openai-compatible:${name}`, { url }) });
    const runtime = await opened(store, [asker], { "openai-compatible": { requestsPerMinute: 5 } }, ahead);
    for (let n = 0; n < 4; n++) runs.push({ runtime, id: (await runtime.start(asker, "go")).id });
  }
  for (const { runtime, id } of runs) await until(() => inModelStep(runtime, id));
  for (const expected of [5, 10, 12]) {
    await until(async () => (await runs[0].runtime.runs({ status: "done" })).length >= expected);
    expect(requests).toHaveLength(expected);
    ahead.ms += 61_000;
  }
});

test("a fallback counts against its own provider, and an address wins over a name", async () => {
  const { deploy, clock } = rig();
  const [began, minutes] = [clock.now(), []];
  const spare = scriptedModel(Array(3).fill(() => minutes.push((clock.now() - began) / 60_000) && { text: "ok" }));
  const { url, requests } = await modelServer(() => ({ status: 400 }));
  const asker = agent({ name: "asker", model: model("openai-compatible:m", { url, fallback: spare }) });
  const providers = {
    "openai-compatible": { requestsPerMinute: 1 },
    [url]: { requestsPerMinute: 3 },
    scripted: { requestsPerMinute: 2 },
  };
  const runtime = await deploy([asker], { caps: { providers } });
  for (let n = 0; n < 3; n++) await runtime.run(asker, "go");
  expect([requests.length, minutes]).toEqual([3, [0, 0, 1]]);
});

test("a wait for the rate ends on a cancel and on closing, uses no attempt, and outlasts a restart", async () => {
  const { url, requests } = await modelServer(ok);
  const asker = agent({ name: "asker", model: model("openai-compatible:m", { url, retry: { attempts: 1 } }) });
  const [store, providers, ahead] = [scratch(), { [url]: { requestsPerMinute: 1 } }, { ms: 0 }];
  const runtime = await opened(store, [asker], providers);
  await runtime.run(asker, "go");
  for (const id of ["cancelled", "kept"]) {
    await runtime.start(asker, "go", { id });
    await until(() => inModelStep(runtime, id));
  }
  await runtime.cancel("cancelled");
  expect((await runtime.result("cancelled")).status).toBe("cancelled");
  await runtime.close();
  const again = await opened(store, [asker], providers, ahead);
  await until(async () => (await again.get("kept")).status === "running");
  expect([requests.length, (await again.check()).changed]).toEqual([1, []]);
  ahead.ms = 61_000;
  expect(await again.result("kept")).toMatchObject({ output: "ok", usage: { turns: 1 } });
});

test("a call that is slow to reach the provider counts for a minute from then", async () => {
  const { deploy, clock } = rig();
  const arrivals = [];
  const arrive = () => {
    if (arrivals.length === 0) clock.advance("3s");
    arrivals.push(clock.now());
    return { text: "ok" };
  };
  const asker = agent({ name: "asker", model: scriptedModel([arrive, arrive]) });
  const runtime = await deploy([asker], { caps: { providers: { scripted: { requestsPerMinute: 1 } } } });
  for (const _ of [1, 2]) await runtime.run(asker, "go");
  expect(arrivals[1] - arrivals[0]).toBe(60_000);
});

test("calls that never report back keep within the rate though they arrive 5 s late, and what is kept stays small", () => {
  const batches = fc.array(fc.tuple(fc.nat(4000), fc.array(fc.integer({ min: 1, max: 100 }), { maxLength: 5 })), {
    minLength: 100,
    maxLength: 200,
  });
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 80 }),
      fc.integer({ min: 100, max: 5000 }),
      batches,
      (most, tokens, asked) => {
        const [minute, sent] = [{ seconds: [] }, []];
        let now = 0;
        for (const [gap, calls] of asked) {
          now += gap;
          const admitted = admit(minute, { requestsPerMinute: most, tokensPerMinute: tokens }, calls, now);
          sent.push(...calls.slice(0, admitted).map((size) => ({ at: now, size })));
          const within = (ms) => sent.filter(({ at }) => at > now - ms);
          const sum = (ms) => within(ms).reduce((total, { size }) => total + size, 0);
          expect(within(65_000).length <= most && sum(65_000) <= tokens && minute.seconds.length <= 66).toBe(true);
          if (admitted < calls.length)
            expect(within(66_000).length >= most || sum(66_000) + calls[admitted] > tokens).toBe(true);
        }
      },
    ),
    { seed: 8, numRuns: 40 },
  );
});
