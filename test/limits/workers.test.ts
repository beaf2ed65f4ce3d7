import { readFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { open, task } from "loopwright";
import { testClock } from "loopwright/testing";
import { expect, onTestFinished, test } from "vitest";
import { desk, inRepo, startNode, until } from "../support/command.js";
import { gate, payments, rig } from "../support/rig.js";
import { served, serving } from "../support/service.js";

const idle = task({ name: "idle", run: async () => "ok" });
const { version } = JSON.parse(readFileSync(inRepo("package.json"), "utf8"));

async function onlooker(store, options = {}) {
  const runtime = await open({ store, paused: true, ...options });
  onTestFinished(() => runtime.close());
  return runtime;
}

test("a worker is listed with its slots in use, then as draining, and not once it has stopped", async () => {
  const [paying, paid] = [gate(), gate()];
  const { pay } = payments({ run: async () => paying.open() ?? (await paid.opened) ?? { receipt: "r" } });
  const payer = task({ name: "payer", run: (_, ctx) => ctx.call("pay", pay, { id: "A", cents: 1 }) });
  const { deploy, store, clock } = rig({ concurrency: 3 });
  const [runtime, other] = [await deploy([payer, idle]), await onlooker(store, { clock })];
  await runtime.start(payer, undefined);
  await paying.opened;
  void runtime.work();
  await until(async () => (await other.workers()).length > 0);
  expect(await other.workers()).toEqual([
    {
      ...{ id: expect.any(String), host: hostname(), pid: process.pid, version, loops: ["payer", "idle"] },
      ...{ slots: 3, busy: 1, startedAt: clock.now(), seenAt: clock.now(), state: "working" },
      ...{ cpu: expect.any(Number), memoryBytes: expect.any(Number), memoryShare: expect.any(Number) },
    },
  ]);
  const stopped = runtime.stop();
  await until(async () => (await other.workers())[0].state === "draining");
  paid.open();
  await stopped;
  expect(await other.workers()).toEqual([]);
});

test("a killed worker shows as gone, is then forgotten, and its place in the store is used again", async () => {
  const at = desk();
  const store = join(at.cwd, ".loopwright");
  const { child, ended, admin } = await serving(at, ["refunds"]);
  await until(async () => (await admin.get("/api/workers")).body.workers.length > 0);
  expect((await at.run("workers", "--json")).lines).toMatchObject([{ pid: child.pid, loops: ["refunds"], slots: 8 }]);
  expect((await at.run("workers", "--lang", "zh")).stdout).toMatch(
    new RegExp(`进程号.*\n.*${child.pid} .* 0/8  refunds`),
  );
  child.kill("SIGKILL");
  await ended;
  const clock = testClock(Date.now());
  const later = await onlooker(store, { clock, tasks: [idle] });
  clock.advance("16s");
  expect(await later.workers()).toMatchObject([{ pid: child.pid, state: "gone" }]);
  clock.advance("10m");
  expect(await later.workers()).toEqual([]);
  void later.work();
  await until(async () => (await later.workers()).length > 0);
  const db = new Sqlite(join(store, "journal.db"), { readonly: true });
  onTestFinished(() => void db.close());
  expect(db.prepare("SELECT count(*) FROM cells WHERE space = 'workers'").pluck().get()).toBe(1);
});

test("workers that start together are each listed once", async () => {
  const { store } = rig();
  const runtimes = await Promise.all(Array.from({ length: 6 }, () => onlooker(store, { tasks: [idle] })));
  for (const runtime of runtimes) void runtime.work();
  await until(async () => (await runtimes[0].workers()).length >= 6);
  expect(new Set((await runtimes[0].workers()).map(({ id }) => id)).size).toBe(6);
});

test("a service that executes nothing is no worker, and a viewer may ask", async () => {
  const { viewer } = await served([idle], { worker: false });
  expect(await viewer.get("/api/workers")).toMatchObject({ status: 200, body: { workers: [] } });
  expect((await desk().run("workers")).stdout).toBe("No process is executing runs.\n");
});

test("being listed does not keep alive a program that never closes its runtime", async () => {
  const at = desk();
  const program = `import { open } from ${JSON.stringify(inRepo("dist/index.js"))};
    const runtime = await open();
    while ((await runtime.workers()).length === 0) await new Promise((resolve) => setTimeout(resolve, 50));`;
  expect(await startNode([at.write("program.mjs", program)], at.cwd).ended).toMatchObject({ code: 0, stderr: "" });
});
