import { setTimeout as delay } from "node:timers/promises";
import { task } from "loopwright";
import { cron } from "loopwright/sources";
import { describe, expect, test } from "vitest";
import { desk, inRepo, until } from "../support/command.js";
import { opened, when, working } from "../support/fleet.js";
import { sendJson, serve } from "../support/http.js";
import { sql, testPostgres } from "../support/postgres.js";
import { served } from "../support/service.js";

const postgres = testPostgres();
const CALLER = inRepo("test/fixtures/caller.mjs");
/** Only its name matters to a process that does not execute it. */
const caller = task({ name: "caller", run: (input) => input });

/** Two workers, and the outside system that their runs call. It keeps each first call waiting until `answer`. */
async function fleet(workers = 2) {
  const [store, calls] = [await postgres.database(), []];
  let answer = () => {};
  const answered = new Promise<void>((resolve) => {
    answer = resolve;
  });
  const url = await serve(async (_, call, response) => {
    calls.push(call);
    await answered;
    sendJson(response, 200, `${call.name} done`);
  });
  const runtime = await opened(store);
  const all = await Promise.all(Array.from({ length: workers }, () => working(store, [CALLER])));
  return {
    store,
    runtime,
    calls,
    answer,
    workers: all,
    start: (id, more = {}) => runtime.start(caller, { url, ...more }, { id }),
    /** Starts a run, and gives the worker that is in the middle of its first call. */
    async begin(id) {
      await runtime.start(caller, { url }, { id });
      await until(() => calls.some(({ run }) => run === id));
      return all.find(({ child }) => child.pid === calls.find(({ run }) => run === id).pid);
    },
    types: async (id) => (await runtime.events(id)).map(({ type }) => type),
  };
}

const names = (calls) => calls.map(({ name }) => name);

describe("with two workers", () => {
  test("a tool that outlasts the heartbeat runs once, even while its worker drains", async () => {
    const { runtime, calls, answer, begin, types } = await fleet();
    const busy = await begin("a");
    await delay(7000);
    busy.child.kill("SIGTERM");
    await delay(12_000);
    expect((await types("a")).filter((type) => type === "run.resumed")).toHaveLength(1);
    answer();
    expect((await busy.ended).code).toBe(0);
    expect((await when(runtime, "a", "done")).result).toEqual(["first done", "second done"]);
    expect(calls.map(({ name, pid }) => [name, pid === busy.child.pid])).toEqual([
      ["first", true],
      ["second", false],
    ]);
  });

  test("a worker that is frozen, replaced and woken files its late result and starts nothing further", async () => {
    const { runtime, calls, answer, begin, types, workers } = await fleet();
    const frozen = await begin("a");
    frozen.child.kill("SIGSTOP");
    expect((await when(runtime, "a", "escalated")).reason).toBe("in_doubt");
    const [request] = await runtime.requests();
    expect(request.summary).toContain("may still be alive");
    // With the other worker stopped, whatever happens next is the woken one's doing.
    const other = workers.find((worker) => worker !== frozen);
    other.child.kill("SIGTERM");
    await other.ended;
    const before = (await types("a")).length;
    await runtime.holding("caller", async () => {
      answer();
      frozen.child.kill("SIGCONT");
      await when(runtime, "a", "queued");
      await delay(1500);
      expect([(await types("a")).slice(before), names(calls)]).toEqual([["attempt.late"], ["first"]]);
    });
    expect((await when(runtime, "a", "done")).result).toEqual(["first done", "second done"]);
    expect([names(calls), (await runtime.request(request.id)).status]).toEqual([["first", "second"], "withdrawn"]);
  });

  test("while the store is away no effect begins, and afterwards every run goes on where it was", async () => {
    const { runtime, calls, answer, begin, types, workers } = await fleet();
    const ids = ["a", "b", "c", "d"];
    for (const id of ids) await begin(id);
    await postgres.crash();
    answer();
    await delay(12_000);
    expect(names(calls)).toEqual(Array(4).fill("first"));
    await postgres.start();
    for (const id of ids) expect((await when(runtime, id, "done")).result).toEqual(["first done", "second done"]);
    expect(calls).toHaveLength(8);
    expect(await types("a")).not.toContain("request.opened");
    const logged = () => workers[0].output.stderr;
    await until(() => logged().includes("store is back"));
    expect(logged()).toContain("store unavailable");
    expect(logged()).not.toContain(new URL(await postgres.database()).password);
  });

  test("of ten answers from ten processes one wins, and the others are told whose", async () => {
    const { store, runtime, calls, answer, start } = await fleet();
    answer();
    await start("a", { ask: true });
    await when(runtime, "a", "waiting");
    const [{ id }] = await runtime.requests();
    const { run } = desk();
    const answering = Array.from({ length: 10 }, (_, n) =>
      run(n % 2 ? "approve" : "reject", id, "--by", `person${n}`, "--store", store),
    );
    const results = await Promise.all(answering);
    const { by, decision } = (await runtime.request(id)).answer;
    expect(results.flatMap(({ code }, n) => (code === 0 ? [`person${n}`] : []))).toEqual([by]);
    for (const { stderr } of results.filter(({ code }) => code !== 0)) expect(stderr).toContain(by);
    await when(runtime, "a", decision === "approve" ? "done" : "rejected");
    expect(names(calls)).toEqual(decision === "approve" ? ["first", "second"] : []);
  });
});

test("while the store refuses writes no effect begins, and afterwards the run goes on", async () => {
  const { store, runtime, calls, answer, begin } = await fleet(1);
  await begin("a");
  await sql(
    store,
    `CREATE SEQUENCE refusals;
     CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS
       $$ BEGIN PERFORM nextval('public.refusals'); RAISE disk_full; END $$;
     CREATE TRIGGER full_disk BEFORE INSERT ON loopwright.events EXECUTE FUNCTION full_disk()`,
  );
  answer();
  await until(async () => (await sql(store, "SELECT FROM refusals WHERE last_value > 10")).length > 0);
  expect(names(calls)).toEqual(["first"]);
  await sql(store, "DROP TRIGGER full_disk ON loopwright.events");
  expect((await when(runtime, "a", "done")).result).toEqual(["first done", "second done"]);
  expect(names(calls)).toEqual(["first", "second"]);
});

test("a cron tick fires once across two servers, a restart and a clock that is set back", async () => {
  const store = await postgres.database();
  const ticked = [];
  const tick = task({ name: "tick", run: (input, ctx) => ctx.step("note", () => ticked.push(input.at)) });
  let now = Date.parse("2026-06-16T08:59:30Z");
  const clock = {
    now: () => now,
    timer(delayMs, callback) {
      const timer = setTimeout(callback, Math.min(delayMs, 20));
      return () => clearTimeout(timer);
    },
  };
  const server = () =>
    served([{ loop: tick, sources: [cron({ schedule: "0 * * * *", timeZone: "UTC" })] }], { store, clock });
  const reach = async (time, ticks) => {
    now = Date.parse(`2026-06-16T${time}Z`);
    await until(() => ticked.length >= ticks);
    await delay(300);
  };
  const servers = await Promise.all([server(), server()]);
  await reach("08:59:31", 0);
  await reach("09:00:01", 1);
  await Promise.all(servers.map(({ service }) => service.close()));
  now = Date.parse("2026-06-16T10:20:00Z");
  const [{ runtime }] = await Promise.all([server(), server()]);
  await reach("10:20:00", 2);
  await reach("09:59:50", 2);
  await reach("10:00:01", 2);
  await reach("11:00:01", 3);
  expect(ticked).toEqual(["09", "10", "11"].map((hour) => `2026-06-16T${hour}:00:00Z`));
  expect(await runtime.runs()).toHaveLength(3);
});
