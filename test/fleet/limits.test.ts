import { setTimeout as delay } from "node:timers/promises";
import { open, task } from "loopwright";
import { expect, onTestFinished, test } from "vitest";
import { desk, until } from "../support/command.js";
import { modelServer } from "../support/model-server.js";
import { zoneAtNoon } from "../support/noon.js";
import { sql, testPostgres } from "../support/postgres.js";
import { gate } from "../support/rig.js";
import { serving } from "../support/service.js";

const postgres = testPostgres();

/** An agent that tells the model which process it is in. A call reserves $0.10, and costs $0.02. */
const agentFile = (name, url) => `import { agent, model } from "loopwright";
  const options = { url: "${url}", price: { input: 0, output: 1000 }, maxOutputTokens: 100 };
  export default agent({ name: "${name}", instructions: "pid " + process.pid, model: model("openai-compatible:${name}", options) });`;
const pidIn = ({ messages }) => Number(/pid (\d+)/.exec(JSON.stringify(messages))[1]);

/** Three `worker` processes of three slots each, with the loops `asker` and `other`, and a runtime that only looks on. */
async function fleet(caps, reply) {
  const [at, store, { url, requests }] = [desk(), await postgres.database(), await modelServer(reply)];
  const files = ["asker", "other"].map((name) => at.write(`${name}.mjs`, agentFile(name, url)));
  const configure = (caps) => at.write("loopwright.yaml", JSON.stringify({ store, concurrency: 3, caps }));
  const hire = () => at.start(["worker", ...files]);
  configure(caps);
  const workers = [hire(), hire(), hire()];
  const runtime = await open({ store, paused: true });
  onTestFinished(() => runtime.close());
  await until(async () => (await runtime.workers()).length === 3);
  const stands = new Map(["asker", "other"].map((name) => [name, task({ name, run: async () => {} })]));
  const start = (name, count) =>
    Promise.all(Array.from({ length: count }, () => runtime.start(stands.get(name), "go")));
  const count = async (task, status) => (await runtime.runs({ task, status })).length;
  const kill = (pid) => workers.find(({ child }) => child.pid === pid).child.kill("SIGKILL");
  return { at, files, store, runtime, requests, workers, configure, hire, start, count, kill };
}

test("three workers keep to a loop's concurrency, starve no other, and get a killed one's places back", async () => {
  let [held, now, peak] = [gate(), 0, 0];
  const { at, files, store, runtime, requests, start, count, kill } = await fleet(
    { loops: { asker: { concurrency: 4 } } },
    async (body) => {
      if (body.model === "other") return { text: "ok" };
      const mine = held;
      peak = Math.max(peak, ++now);
      await mine.opened;
      await delay(10);
      now--;
      return { text: "ok" };
    },
  );
  await start("asker", 100);
  await until(() => now >= 4);
  await start("other", 10);
  await until(async () => (await count("other", "done")) === 10);
  // The runs that wait for a place are not fetched and put back, nor claimed.
  const touched = "SELECT FROM loopwright_jobs.job WHERE name LIKE 'run/asker/%' AND state <> 'created'";
  expect([(await sql(store, touched)).length, await count("asker", "queued")]).toEqual([4, 96]);

  const { admin } = await serving(at, [...files, "--no-worker"]);
  const metrics = (await admin.get("/metrics")).body;
  const gauge = (name, loop) => Number(new RegExp(`^${name}\\{task="${loop}".*\\} (.+)$`, "m").exec(metrics)[1]);
  expect(["asker", "other"].map((loop) => gauge("loopwright_backlog", loop))).toEqual([96, 0]);
  expect(["asker", "other"].map((loop) => gauge("loopwright_backlog_age_seconds", loop) > 0)).toEqual([true, false]);

  const victim = pidIn(requests[0]);
  const lost = requests.filter((body) => body.model === "asker" && pidIn(body) === victim).length;
  kill(victim);
  const first = held;
  held = gate();
  first.open();
  await until(() => requests.length >= 10 + 4 + 4);
  held.open();
  await until(async () => (await count("asker", "done")) === 100);
  expect([peak, requests.length]).toEqual([4, 110 + lost]);
  await until(async () => (await runtime.workers()).some(({ state }) => state === "gone"));
  const { workers } = (await admin.get("/api/workers")).body;
  expect([workers.length, workers.find(({ pid }) => pid === victim).state]).toEqual([3, "gone"]);
});

test("three workers share a provider's rate, a SIGKILL gives none of it back, and they drain while they wait", async () => {
  const arrivals = [];
  const { runtime, requests, workers, start, count, kill, hire } = await fleet(
    { providers: { "openai-compatible": { requestsPerMinute: 20 } } },
    async () => {
      arrivals.push(Date.now());
      await until(() => arrivals.length >= 9);
      return { text: "ok" };
    },
  );
  const began = Date.now();
  await Promise.all([start("asker", 30), start("other", 30)]);
  await until(async () => (await count(undefined, "done")) >= 20 && (await count(undefined, "running")) === 9);
  expect(new Set(requests.map(pidIn)).size).toBe(3);
  kill(workers[0].child.pid);
  const living = [...workers.slice(1), hire()];
  await until(async () => (await runtime.workers()).some(({ pid, busy }) => pid === living[2].child.pid && busy === 3));
  for (const { child } of living) child.kill("SIGTERM");
  for (const { ended } of living) expect((await ended).code).toBe(0);
  expect(arrivals.filter((time) => time < began + 60_000)).toHaveLength(20);
  expect((await runtime.workers()).map(({ pid }) => pid)).toEqual([workers[0].child.pid]);
});

test("three workers keep to a day's spend through a SIGKILL, and go on when a new one has a higher cap", async () => {
  const caps = (usdPerDay) => ({ timeZone: zoneAtNoon(), loops: { asker: { usdPerDay } } });
  const killed = gate();
  const { runtime, requests, workers, configure, hire, start, count, kill } = await fleet(caps(1), async () => {
    await killed.opened;
    return { text: "ok" };
  });
  await start("asker", 60);
  await until(() => requests.length === 9);
  kill(workers[0].child.pid);
  await workers[0].ended;
  killed.open();
  await until(async () => (await count("asker", "done")) + (await count("asker", "waiting")) === 60);
  // Three lost calls stand at $0.10. Of the other $0.70, 31 calls take $0.62, and leave too little to reserve.
  expect(requests).toHaveLength(3 + 31);
  const stats = await runtime.stats();
  expect(stats).toMatchObject([
    { status: "done", runs: 31 },
    { status: "waiting", reason: "daily_spend", runs: 29 },
  ]);
  expect(stats[0].usage.usd + stats[1].usage.usd).toBeCloseTo(0.92);
  expect(await runtime.requests()).toEqual([]);

  configure(caps(5));
  const raised = hire();
  await until(async () => (await runtime.workers()).some(({ pid }) => pid === raised.child.pid));
  for (const { child } of workers) child.kill("SIGTERM");
  await until(async () => (await count("asker", "done")) === 60);
  expect(requests).toHaveLength(63);
}, 180_000);
