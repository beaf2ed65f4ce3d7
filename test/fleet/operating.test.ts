import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { task } from "loopwright";
import { expect, test } from "vitest";
import { desk, inRepo, sample, until } from "../support/command.js";
import { opened, when, working } from "../support/fleet.js";
import { sql, testPostgres } from "../support/postgres.js";
import { scratch } from "../support/rig.js";
import { serving } from "../support/service.js";

const postgres = testPostgres();

test("runs whose history cannot be read do not keep the others waiting", async () => {
  const store = await postgres.database();
  const echo = task({ name: "echo", run: (input) => input });
  const door = await opened(store);
  for (const id of ["a", "b"]) await door.start(echo, id.repeat(40_000), { id });
  await sql(store, "CREATE TABLE kept AS TABLE loopwright.blobs; DELETE FROM loopwright.blobs");
  await door.start(echo, 1, { id: "sound" });
  const worker = await opened(store, [echo], { concurrency: 2 });
  await when(door, "sound", "done");
  await worker.close();
  await sql(store, "INSERT INTO loopwright.blobs TABLE kept");
  await opened(store, [echo]);
  for (const id of ["a", "b"]) expect((await when(door, id, "done")).result).toBe(id.repeat(40_000));
});

test("a wait that ends before its timeout leaves no timer behind, and one that goes on keeps its timer", async () => {
  const store = await postgres.database();
  const waiter = task({
    name: "waiter",
    run: async (timeout, ctx) => (await ctx.waitFor("go", { timeout })) ?? "timed out",
  });
  const runtime = await opened(store, [waiter]);
  for (const id of ["signalled", "cancelled"]) await runtime.run(waiter, "14d", { id });
  await runtime.run(waiter, "2s", { id: "disturbed" });
  await runtime.signal("signalled", "go", 1);
  await runtime.cancel("cancelled");
  await runtime.signal("disturbed", "other");
  expect((await when(runtime, "disturbed", "done")).result).toBe("timed out");
  await when(runtime, "cancelled", "cancelled");
  expect(await sql(store, "SELECT data FROM loopwright_jobs.job WHERE name = 'timers'")).toEqual([]);
});

test("in a rolling deploy, a run that an old worker could not follow goes on once that worker has left", async () => {
  const store = await postgres.database();
  const release = (patched) =>
    task({
      name: "released",
      async run(_, ctx) {
        if (patched && ctx.patched("added")) await ctx.step("added", () => 1);
        return ctx.waitFor("go");
      },
    });
  const [before, after] = [release(false), release(true)];
  const fresh = await opened(store, [after], { concurrency: 1 });
  await fresh.run(after, null, { id: "a" });
  // The new worker is busy, so the signal reaches the old one.
  let free = () => {};
  const blocker = task({
    name: "blocker",
    run: (_, ctx) => ctx.step("block", () => new Promise<void>((resolve) => (free = resolve))),
  });
  await fresh.start(blocker, null, { id: "b" });
  await when(fresh, "b", "running");
  const old = await opened(store, [before]);
  await old.signal("a", "go", 1);
  expect((await when(old, "a", "escalated")).reason).toBe("changed_code");
  free();
  await old.close();
  expect((await when(fresh, "a", "done")).result).toBe(1);
});

test("refunds: while workers are at work, no process takes the store with other terms", async () => {
  const [store, { run }] = [await postgres.database(), desk()];
  const today = ["--today", "2026-06-16"];
  // It is the first on the store, as it may be when everything is started at once.
  const worker = await working(store, ["refunds", ...today]);
  const runtime = await opened(store);
  await until(async () => (await runtime.workers()).length === 1);
  const strict = ["run", "refunds", sample("orders.csv"), ...today, "--approve-above", "1", "--store", store];
  const refused = await run(...strict);
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringMatching(/approve_above.*stop those processes/)]);
  expect(await runtime.runs()).toEqual([]);
  worker.child.kill("SIGTERM");
  await worker.ended;
  expect((await run(...strict)).code).toBe(0);
  await expect(working(store, ["refunds"])).rejects.toThrow(/other settings/);
});

test("a worker that was given no database says so, and makes no store of its own", async () => {
  const { run, cwd } = desk();
  const { code, stderr } = await run("worker", "refunds");
  expect([code, stderr, readdirSync(cwd)]).toEqual([2, expect.stringMatching(/postgres:\/\/.*LOOPWRIGHT_STORE/), []]);
});

test("a user that is no superuser needs only CREATE on the database, and doctor says when that is lacking", async () => {
  const [owned, { run }] = [await postgres.database(), desk()];
  await sql(owned, "CREATE ROLE plain LOGIN PASSWORD 'plain'");
  const store = Object.assign(new URL(owned), { username: "plain", password: "plain" });
  const { code, stdout } = await run("doctor", "--store", store.href);
  expect([code, stdout]).toEqual([1, expect.stringMatching(/may not make one[\s\S]*grant it CREATE/)]);
  await sql(owned, `GRANT CREATE ON DATABASE ${store.pathname.slice(1)} TO plain`);
  const napper = task({ name: "napper", run: (_, ctx) => ctx.sleep("nap", "20ms") });
  const runtime = await opened(store.href, [napper]);
  expect((await runtime.run(napper, null)).status).toBe("done");
  expect([(await runtime.check()).damage, (await runtime.prune({ olderThan: "1ms" })).runs]).toEqual([[], 1]);
});

test("contracts: a worker may have the team's skill at another path than the server", async () => {
  const store = await postgres.database();
  const [theirs, ours] = [join(scratch(), "contract-improver"), join(scratch(), "contract-improver")];
  for (const folder of [theirs, ours]) cpSync(inRepo("skills/contract-improver"), folder, { recursive: true });
  const { admin } = await serving(desk(), ["contracts", "--skill", theirs, "--no-worker"], { LOOPWRIGHT_STORE: store });
  const draft = readFileSync(inRepo("samples/contracts/design-services.docx"));
  await admin.post("/api/loops/contracts/files?name=draft.docx", draft);
  rmSync(theirs, { recursive: true });
  await working(store, ["contracts", "--skill", ours]);
  const runtime = await opened(store);
  await until(async () => /done|escalated|failed/.test((await runtime.runs())[0].status));
  expect(await runtime.runs({ status: "failed" })).toEqual([]);
});
