import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import fc from "fast-check";
import { open, task, tool } from "loopwright";
import { testClock } from "loopwright/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { MIGRATIONS, migrate } from "../../src/journal/postgres/migrations.js";
import { openPostgresStore, visit } from "../../src/journal/postgres/store.js";
import { fromStored, toStored } from "../../src/journal/postgres/text.js";
import { until } from "../support/command.js";
import { opened, SECRET_KEY, when } from "../support/fleet.js";
import { sql, testPostgres } from "../support/postgres.js";

const postgres = testPostgres();
const echo = task({ name: "echo", run: (input) => input });
const jobsIn = (store) => sql(store, "SELECT name, state FROM loopwright_jobs.job");

test("any text is stored as text that PostgreSQL can hold, and comes back unchanged", () => {
  const unit = fc.constantFrom("\0", "\u0001", "\ud800", "\udc00", "0", "d", "退");
  fc.assert(
    fc.property(fc.string({ unit }), (text) => {
      const stored = toStored(text);
      expect([stored.isWellFormed(), stored.includes("\0"), fromStored(stored)]).toEqual([true, false, text]);
    }),
    { seed: 9, numRuns: 2000 },
  );
});

test("eight runtimes that open an empty database at once get one store", async () => {
  const store = await postgres.database();
  const all = await Promise.all(Array.from({ length: 8 }, () => opened(store, [echo])));
  expect(new Set(all.map(({ storeId }) => storeId)).size).toBe(1);
  const outcomes = await Promise.all(all.map((runtime) => runtime.run(echo, 1, { id: "one" })));
  expect(outcomes.map(({ output }) => output)).toEqual(Array(8).fill(1));
  expect((await all[0].events("one")).map(({ type }) => type)).toEqual(["run.created", "run.resumed", "run.ended"]);
});

test("a migration keeps what was stored, one that fails changes nothing, and a newer store is refused", async () => {
  const store = await postgres.database();
  const runtime = await opened(store);
  await runtime.run(echo, "kept", { id: "run" });
  const upgrade = (more) =>
    visit(store, (db) => db.apart((session) => migrate(session, "", "id", [...MIGRATIONS, more])));
  await expect(upgrade("CREATE TABLE more (x int); SYNTAX ERROR")).rejects.toThrow(/syntax/);
  expect(await upgrade("CREATE TABLE more (x int)")).toBe(runtime.storeId);
  expect((await runtime.get("run")).result).toBe("kept");
  await expect(open({ store })).rejects.toMatchObject({ code: "STORE_TOO_NEW" });
});

test("refuses a schema that is another program's, a database that is not in UTF-8, and a simulated clock", async () => {
  const store = await postgres.database();
  await sql(store, "CREATE SCHEMA loopwright; CREATE TABLE loopwright.theirs (x int)");
  await expect(open({ store })).rejects.toMatchObject({ code: "NOT_A_STORE" });
  const latin = await postgres.database("TEMPLATE template0 ENCODING 'LATIN1'");
  await expect(open({ store: latin })).rejects.toThrow(/LATIN1.*UTF8/);
  await expect(open({ store, clock: testClock() })).rejects.toThrow(/simulated clock/);
});

test("an event and the job that it causes commit together, or neither does", async () => {
  const store = await postgres.database();
  const waiter = task({ name: "waiter", run: (_, ctx) => ctx.waitFor("go") });
  const runtime = await opened(store, [waiter]);
  await runtime.run(waiter, null, { id: "a" });
  await runtime.stop();
  await sql(store, "ALTER TABLE loopwright_jobs.job ADD CONSTRAINT none CHECK (false) NOT VALID");
  await expect(runtime.signal("a", "go")).rejects.toMatchObject({ code: "STORE_FAILED" });
  await expect(runtime.start(waiter, null, { id: "b" })).rejects.toMatchObject({ code: "STORE_FAILED" });
  expect(await runtime.runs()).toMatchObject([{ id: "a", status: "waiting" }]);
  expect((await runtime.events("a")).at(-1).type).toBe("run.suspended");
});

test("a timer fires, one far off swallows no signal, and a run that waits for a person has no job", async () => {
  const store = await postgres.database();
  const sleeper = task({
    name: "退款 / 'sleeper'",
    async run(_, ctx) {
      await ctx.sleep("nap", "50ms");
      await ctx.waitFor("first", { timeout: "3650d" });
      return ctx.waitFor("second");
    },
  });
  const [worker, door] = [await opened(store, [sleeper]), await opened(store)];
  expect(await worker.run(sleeper, null, { id: "a" })).toMatchObject({ status: "waiting", reason: "signal" });
  await door.signal("a", "first");
  await door.result("a");
  await until(async () => (await jobsIn(store)).every(({ name }) => name === "timers"));
  await door.signal("a", "second", 2);
  expect((await door.result("a")).output).toBe(2);
});

test("no wake-up is lost when signals race the ends of slices on three workers", async () => {
  const store = await postgres.database();
  const counter = task({
    name: "counter",
    async run(_, ctx) {
      for (let n = 0; n < 10; n++) await ctx.waitFor(`s${n}`);
    },
  });
  const all = await Promise.all([0, 1, 2].map(() => opened(store, [counter])));
  const pauses = fc.sample(fc.array(fc.nat(25), { minLength: 10, maxLength: 10 }), { seed: 5, numRuns: 20 });
  await Promise.all(
    pauses.map(async (each, run) => {
      await all[run % 3].start(counter, null, { id: `r${run}` });
      for (const [n, ms] of each.entries()) await delay(ms).then(() => all[n % 3].signal(`r${run}`, `s${n}`));
    }),
  );
  // A sweep would find a run whose wake-up was lost, so what counts is that no due run is without its job.
  const stranded = `SELECT id FROM loopwright.runs WHERE wake_at IS NOT NULL
    AND NOT EXISTS (SELECT FROM loopwright_jobs.job WHERE singleton_key = runs.id)`;
  await until(async () => {
    expect(await sql(store, stranded)).toEqual([]);
    return (await all[0].runs({ status: "done" })).length === pauses.length;
  });
  await until(async () => (await jobsIn(store)).length === 0);
});

test("a run whose job was deleted is found again, and one whose task no worker has is left alone", async () => {
  const store = await postgres.database();
  const door = await opened(store);
  await door.start(echo, 1, { id: "orphan" });
  await sql(store, "DELETE FROM loopwright_jobs.job");
  await door.start(task({ name: "stranger", run: () => 1 }), null, { id: "stranger" });
  await opened(store, [echo]);
  await when(door, "orphan", "done");
  expect((await door.events("stranger")).map(({ type }) => type)).toEqual(["run.created"]);
});

test("a worker that lost its job between the fetch and the claim does not fence out the next", async () => {
  const store = await postgres.database();
  const door = await opened(store);
  await door.start(echo, 1, { id: "a" });
  const raw = await openPostgresStore(store);
  onTestFinished(() => raw.close());
  const { jobs } = raw.parts;
  const [stale] = await jobs.fetch("echo", 1);
  await jobs.giveBack(stale);
  const [fresh] = await jobs.fetch("echo", 1);
  const claim = (job) => raw.claim("a", Date.now(), async (session) => (await jobs.touch("echo", [job], session)) > 0);
  expect([(await claim(fresh)).run.epoch, await claim(stale)]).toEqual([1, undefined]);
  await jobs.finish(stale);
  expect(await jobsIn(store)).toMatchObject([{ state: "active" }]);
});

test("while one process holds a task no other begins its runs, and a hold goes with its process", async () => {
  const store = await postgres.database();
  const other = task({ name: "other", run: () => 1 });
  const [door, worker] = [await opened(store), await opened(store, [echo, other])];
  await door.holding("echo", async () => {
    await door.start(echo, 1, { id: "a" });
    await worker.run(other, null);
    await delay(1200);
    expect((await door.get("a")).status).toBe("queued");
    await sql(
      store,
      "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory' AND mode = 'ExclusiveLock'",
    );
    await when(door, "a", "done");
  });
});

test("a follower hears of another process's events, and a cancellation reaches a tool in flight", async () => {
  const store = await postgres.database();
  const slow = tool({ name: "slow", effect: "read", timeout: "5m", run: (_, { signal }) => once(signal, "abort") });
  const waiter = task({ name: "waiter", run: (_, ctx) => ctx.call("slow", slow, null) });
  const [door, types] = [await opened(store), []];
  await door.start(waiter, null, { id: "a" });
  await opened(store, [waiter]);
  for await (const { type } of door.follow("a")) {
    types.push(type);
    if (type === "attempt.started") await door.cancel("a");
  }
  expect(types).toEqual((await door.events("a")).map(({ type }) => type));
  expect((await door.get("a")).status).toBe("cancelled");
});

/** Stands in front of PostgreSQL, and cuts a connection in place of passing on an answer whenever `cuts` says so. */
async function unreliable(store, cuts) {
  const url = new URL(store);
  const port = Number(url.port);
  const server = createServer((client) => {
    const upstream = connect(port, "127.0.0.1");
    let writes = false;
    for (const [socket, other] of [
      [client, upstream],
      [upstream, client],
    ])
      socket
        .setNoDelay()
        .on("error", () => {})
        .on("close", () => other.destroy());
    client.on("data", (bytes) => {
      writes =
        /COMMIT|attempt\.started|step\.ended/.test(bytes.toString("latin1")) && !bytes.includes("loopwright_jobs");
      upstream.write(bytes);
    });
    upstream.on("data", (bytes) => (writes && cuts() ? client.destroy() : client.write(bytes)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  url.port = String(server.address().port);
  return url.href;
}

test("when the answers to commits are lost, nothing is written twice and no effect falls into doubt", async () => {
  const dice = fc.sample(fc.noBias(fc.nat(3)), { seed: 3, numRuns: 997 });
  let [throws, cut, armed] = [0, 0, false];
  const store = await unreliable(await postgres.database(), () => armed && dice[throws++ % 997] === 0 && ++cut);
  const paid = [];
  const pay = tool({ name: "pay", effect: "unrepeatable", key: (id) => id, run: (id) => paid.push(id) });
  const payer = task({
    name: "payer",
    async run(id, ctx) {
      await ctx.call("a", pay, `${id} a`);
      await ctx.waitFor("go");
      await ctx.call("b", pay, `${id} b`);
    },
  });
  const runtime = await opened(store, [payer]);
  armed = true;
  const ids = Array.from({ length: 15 }, (_, n) => `r${n}`);
  for (const id of ids) {
    expect((await runtime.start(payer, id, { id })).as).toBe("new");
    await runtime.signal(id, "go");
  }
  for (const id of ids) expect((await runtime.result(id)).status).toBe("done");
  armed = false;
  expect(paid.toSorted()).toEqual(ids.flatMap((id) => [`${id} a`, `${id} b`]).sort());
  for (const id of ids) {
    const events = (await runtime.events(id)).filter(({ type }) => !/^run\.(resumed|suspended)/.test(type));
    expect(new Set(events.map(({ type, path }) => `${type} ${path}`)).size).toBe(events.length);
  }
  expect(cut).toBeGreaterThan(15);
});

test("secrets need one key that every process has, and none is ever made up", async () => {
  const store = await postgres.database();
  onTestFinished(() => void vi.unstubAllEnvs());
  const got = [];
  const use = tool({ name: "use", effect: "read", run: ({ password }) => got.push(password) });
  const user = task({ name: "user", run: (input, ctx) => ctx.call("use", use, input) });
  const input = { password: "hunter2-hunter2" };
  await expect((await opened(store)).start(user, input)).rejects.toThrow(/needs LOOPWRIGHT_SECRET_KEY/);
  vi.stubEnv("LOOPWRIGHT_SECRET_KEY", SECRET_KEY);
  const door = await opened(store);
  await door.start(user, input, { id: "a" });
  await opened(store, [user]);
  await when(door, "a", "done");
  expect(got).toEqual([input.password]);
  const everything =
    "SELECT e::text FROM loopwright.events e UNION ALL SELECT c::text FROM loopwright.cells c UNION ALL SELECT m::text FROM loopwright.meta m";
  expect(JSON.stringify(await sql(store, everything))).not.toMatch(/hunter2|every process/);
  vi.stubEnv("LOOPWRIGHT_SECRET_KEY", "another key");
  await expect(open({ store })).rejects.toThrow(/is not the key that this store's other processes have/);
  vi.stubEnv("LOOPWRIGHT_SECRET_KEY", "");
  await expect(open({ store, tasks: [user] })).rejects.toThrow(/is not set, and this store has a key/);
  expect(await (await opened(store)).runs()).toHaveLength(1);
});
