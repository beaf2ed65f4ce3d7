import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openSqliteStore } from "../../src/journal/sqlite/store.js";
import type { Store } from "../../src/journal/store.js";
import { newSummary, summarise } from "../../src/journal/summary.js";
import { scratch } from "../support/rig.js";

const at = 1000;
const created = (payload = null, task = "job") => ({ type: "run.created", task, path: "", at, payload }) as const;
const ended = (path, payload = null) =>
  ({ type: "step.ended", kind: "step", status: "done", path, at, payload }) as const;
const signal = (name, payload = null) => ({ type: "signal.received", name, path: "", at, payload }) as const;
const suspended = (extra = {}) =>
  ({ type: "run.suspended", status: "waiting", reason: "signal", path: "", at, ...extra }) as const;
const answered = (request, by) =>
  ({ type: "request.answered", request, decision: "approve", by, path: "p", at }) as const;
const opened = (request, extra = {}) =>
  ({
    type: "request.opened",
    request,
    kind: "approval",
    reason: "approval",
    priority: "normal",
    summary: "?",
    path: "p",
    at,
    ...extra,
  }) as const;

type Place = () => Promise<Store>;

/** What every store must do. `newPlace` makes empty storage, and gives a function that connects to it. */
export function storeSuite(name: string, newPlace: () => Place | Promise<Place>) {
  async function setUp() {
    const place = await newPlace();
    const connect = async () => {
      const store = await place();
      onTestFinished(() => store.close());
      return store;
    };
    const store = await connect();
    const begin = async (id = "a", task = "job") => {
      await store.create(id, created(null, task));
      const { run } = await store.claim(id, at);
      const fence = { run: id, epoch: run.epoch, seen: run.seq };
      const append = async (...writes) => {
        const result = await store.append(
          fence,
          writes.map((write) => (write.event ? write : { event: write })),
          true,
        );
        fence.seen = Math.max(fence.seen, ...result.news.map(({ seq }) => seq), ...result.seqs);
        return result;
      };
      return { fence, append };
    };
    return { store, connect, begin };
  }

  describe(`the ${name} store`, () => {
    test("reads any stretch of a long journal whole and in order, large payloads among it", async () => {
      const { store, begin } = await setUp();
      const payloadAt = (n) => [{ n, text: '"\\\u0000\ud800中' }, null, "x".repeat(n % 400 === 2 ? 40_000 : 3)][n % 3];
      const written = Array.from({ length: 1200 }, (_, n) => ({ ...ended(`"step" ${n}`, payloadAt(n)), seq: n + 3 }));
      await (await begin()).append(...written.map(({ seq: _, ...event }) => event));
      for (const [after, limit] of [
        [2, 5000],
        [2, 500],
        [2, 1000],
        [700, 501],
        [3, 1],
        [1202, 9],
      ])
        expect(await store.events("a", after, limit)).toEqual(written.slice(after - 2, after - 2 + limit));
    });

    test("a run's row follows from its events, however they are batched", async () => {
      const { store, begin } = await setUp();
      const spent = fc.option(
        fc.record({ turns: fc.nat(2), tokens: fc.integer({ min: -9, max: 9 }), microUsd: fc.nat(9) }),
        { nil: undefined },
      );
      const bodies = [
        { type: "step.started", kind: "tool" },
        { type: "attempt.started" },
        { type: "attempt.ended", result: "failed" },
        { type: "run.reported" },
        ended("plain"),
        { ...ended("round"), round: 2 },
        { ...ended("undo"), source: "pay", settles: { path: "pay", undone: true } },
      ];
      const event = fc
        .tuple(fc.constantFrom(...bodies), fc.nat(9000), spent)
        .map(([body, at, spent]) => ({ path: "p", ...body, at, spent }));
      let runs = 0;
      const holds = async (batches) => {
        const id = `run ${++runs}`;
        const { append } = await begin(id);
        for (const batch of batches) await append(...batch);
        const expected = newSummary(id, "job", at);
        for (const each of await store.events(id, 0, 100)) summarise(expected, each, each.seq);
        expect(await store.run(id)).toMatchObject({ ...expected, seq: 2 + batches.flat().length });
      };
      await fc.assert(fc.asyncProperty(fc.array(fc.array(event, { minLength: 1, maxLength: 3 })), holds), {
        seed: 1,
        numRuns: 25,
      });
    });

    test("tails what any connection stores, once and without payloads, and finds the runs that moved", async () => {
      const { store, connect, begin } = await setUp();
      const other = await connect();
      const old = await begin("old");
      await old.append({ type: "run.ended", status: "done", path: "", at });
      let { cursor } = await other.tail(undefined, 0);
      const [a, b] = [await begin("a"), await begin("b", "other")];
      await a.append(ended("one", "a payload"), { ...ended("two"), at: at + 5 });
      await b.append({ type: "run.ended", status: "done", path: "", at: at + 5 });
      const seen = [];
      for (let more = true; more; ) {
        const page = await other.tail(cursor, 2);
        seen.push(
          ...page.stretches.flatMap(({ run, task, events }) => events.map((event) => ({ run, task, ...event }))),
        );
        ({ cursor, more } = page);
      }
      expect(seen.map(({ run, task, seq }) => `${task} ${run}${seq}`).sort()).toEqual([
        ...[1, 2, 3, 4].map((seq) => `job a${seq}`),
        ...[1, 2, 3].map((seq) => `other b${seq}`),
      ]);
      expect(seen.filter((event) => "payload" in event)).toEqual([]);
      expect((await other.tail(cursor, 2)).stretches).toEqual([]);
      expect((await store.moved(at + 1)).map(({ run }) => run).sort()).toEqual(["a", "b"]);
      expect(await store.histories(["old", "unknown"])).toMatchObject([
        { run: "old", task: "job", events: [{ seq: 1 }, { seq: 2 }, { seq: 3, status: "done" }] },
      ]);
    });

    test("creates a run once, and gives its first event to a second creator", async () => {
      const { store } = await setUp();
      const results = await Promise.all([store.create("a", created(1)), store.create("a", created(2))]);
      expect(results[0]).toBeUndefined();
      expect(results[1]).toMatchObject({ payload: 1 });
      expect(await store.run("a")).toMatchObject({ status: "queued", task: "job", seq: 1 });
    });

    test("keeps its id and its runs for another connection", async () => {
      const { store, connect, begin } = await setUp();
      await (await begin()).append(ended("x", "kept"));
      const other = await connect();
      expect(other.id).toBe(store.id);
      expect((await other.events("a", 2, 10)).map((event) => event.payload)).toEqual(["kept"]);
    });

    test("gives back any JSON unchanged, small or large", async () => {
      const { store, begin } = await setUp();
      const { append } = await begin();
      const awkward = ["\u0000", "\ud800", "退款".repeat(20_000), JSON.parse('{"__proto__":1}')];
      const values = JSON.parse(
        JSON.stringify([...awkward, ...fc.sample(fc.jsonValue({ stringUnit: "binary" }), { seed: 7, numRuns: 200 })]),
      );
      await append(...values.map((value, index) => ended(`s${index}`, value)));
      expect(JSON.stringify((await store.events("a", 2, 1000)).map((event) => event.payload))).toBe(
        JSON.stringify(values),
      );
    });

    test("refuses the appends of a slice that was taken over", async () => {
      const { store, begin } = await setUp();
      const { append } = await begin();
      expect((await store.claim("a", at)).run.epoch).toBe(2);
      await expect(append(ended("x"))).rejects.toMatchObject({ code: "FENCED" });
      expect((await store.events("a", 0, 10)).map(({ type }) => type)).not.toContain("step.ended");
    });

    test("lets a run be claimed only when it is due", async () => {
      const { store, begin } = await setUp();
      await (await begin()).append(suspended({ reason: "timer", wakeAt: 5000 }));
      expect(await store.claim("a", 4999)).toBeUndefined();
      expect(await store.upcoming("job", 4999, 10)).toEqual([]);
      expect(await store.upcoming("job", 5000, 10)).toEqual([{ id: "a", wakeAt: 5000, wakeFor: "timer" }]);
      await store.wake("job", ["timer"], 2000);
      expect((await store.claim("a", 2000)).run.status).toBe("running");
    });

    test("loses no wake-up: a run cannot suspend past news that it has not seen", async () => {
      const { store, begin } = await setUp();
      const { append } = await begin();
      await store.deliver("a", signal("go"));
      const first = await append(ended("x"), { event: suspended(), quiet: true }, { event: ended("y"), chained: true });
      expect(first).toMatchObject({ news: [{ type: "signal.received" }], seqs: [4, null, null] });
      await append({ event: suspended(), quiet: true });
      expect(await store.run("a")).toMatchObject({ status: "waiting", wakeAt: null });
      await store.deliver("a", signal("go"));
      expect(await store.run("a")).toMatchObject({ status: "queued", wakeAt: at });
    });

    test("ignores a delivery whose key it has seen, and refuses one to a run that ended", async () => {
      const { store, begin } = await setUp();
      const { append } = await begin();
      expect([
        (await store.deliver("a", signal("s"), "k")).as,
        (await store.deliver("a", signal("s"), "k")).as,
      ]).toEqual(["delivered", "duplicate"]);
      await append({ type: "run.ended", status: "done", reopenOn: "row", path: "", at });
      expect((await store.deliver("a", signal("s"))).as).toBe("closed");
      expect((await store.deliver("nobody", signal("s"))).as).toBe("unknown");
      expect((await store.deliver("a", signal("row"))).as).toBe("delivered");
    });

    test("gives back every event that a delivery added, as it is stored", async () => {
      const { store, begin } = await setUp();
      await (await begin()).append(opened("r1"), suspended());
      const { task, events } = await store.deliver("a", { type: "run.cancelling", by: "me", path: "", at });
      expect([task, events.map(({ type }) => type)]).toEqual([
        "job",
        ["run.cancelling", "request.withdrawn", "run.ended"],
      ]);
      expect(events).toEqual(await store.events("a", 4, 10));
    });

    test("finds runs by text, reason and time, a page at a time, and takes no text for a pattern", async () => {
      const { store, begin } = await setUp();
      const inputs = [
        { product: "蓝牙耳机", order: { no: 4711 } },
        { product: "ＵＳＢ Hub\u0000" },
        "100% wool_",
        [["usb"]],
      ];
      for (const [index, payload] of inputs.entries())
        await store.create(`R${index}`, { ...created(payload), at: index });
      await (await begin("waits")).append(suspended());
      const found = async (filter) => (await store.runs({ limit: 10, ...filter })).map(({ id }) => id).join();
      const searches = ["耳机", "4711", "usb", "r2", "%", "_", "product", "'"];
      expect(await Promise.all(searches.map((search) => found({ search })))).toEqual([
        "R0",
        "R0",
        "R1,R3",
        "R2",
        "R2",
        "R2",
        "",
        "",
      ]);
      expect(await found({ search: "usb", newestFirst: true, limit: 1 })).toBe("R3");
      expect(await found({ search: "usb", newestFirst: true, after: "R3" })).toBe("R1");
      expect(await found({ search: "usb", task: "other" })).toBe("");
      expect([await found({ since: 1, until: 3 }), await found({ reason: "signal" })]).toEqual(["R1,R2", "waits"]);
    });

    test("counts what waits for a worker or a person", async () => {
      const { store, begin } = await setUp();
      await (await begin("asks")).append(opened("r1"), opened("r2", { at: at + 5 }), suspended({ wakeAt: at + 50 }));
      await begin("executes");
      await store.create("queued", created());
      expect(await store.backlog("job", at + 10)).toEqual({ runs: 1, since: at });
      expect(await store.backlog("job", at + 50)).toEqual({ runs: 2, since: at });
      expect(await store.backlog("other", at)).toEqual({ runs: 0, since: null });
      expect(await store.requestCounts()).toEqual([{ task: "job", requests: 2 }]);
      expect((await store.requests({ since: at + 5, limit: 10 })).map(({ id }) => id)).toEqual(["r2"]);
    });

    test("counts a run in the interval of its start, and again in that of its end", async () => {
      const { store, begin } = await setUp();
      const spent = { type: "budget.charged", spent: { turns: 1, tokens: 20, microUsd: 300 }, path: "", at };
      const end = (status, after) => ({ type: "run.ended", status, path: "", at: at + after });
      await (await begin("a")).append(spent, { ...ended("check"), round: 2 }, end("done", 110));
      await (await begin("b")).append(opened("r1", { kind: "question" }), end("failed", 150));
      await (await begin("c")).append(end("done", 190));
      await (await begin("d")).append(opened("r2"), suspended());
      await begin("e", "other");
      const filter = { task: "job", since: at - 100, until: at + 200, stepMs: 100 };
      const usage = { turns: 0, tokens: 0, microUsd: 0 };
      expect(await store.trend(filter)).toEqual([
        {
          task: "job",
          from: at,
          started: 4,
          escalated: 1,
          usage: spent.spent,
          ended: 0,
          done: 0,
          rounds: 0,
          p50Ms: null,
          p95Ms: null,
        },
        {
          task: "job",
          from: at + 100,
          started: 0,
          escalated: 0,
          usage,
          ended: 3,
          done: 2,
          rounds: 2,
          p50Ms: 150,
          p95Ms: 186,
        },
      ]);
      expect((await store.trend({ ...filter, task: undefined, until: at + 1 })).map(({ task }) => task)).toEqual([
        "job",
        "other",
      ]);
    });

    test("takes one of several answers from several connections", async () => {
      const { store, connect, begin } = await setUp();
      await (await begin()).append(opened("r1"), suspended());
      const stores = [store, await connect(), await connect()];
      const answering = stores.map((each, index) => each.deliver("a", answered("r1", `p${index}`)));
      const results = (await Promise.all(answering)).map(({ as }) => as);
      expect(results.toSorted()).toEqual(["closed", "closed", "delivered"]);
      expect((await store.request("r1")).answer.by).toBe(`p${results.indexOf("delivered")}`);
    });

    test("withdraws a request in the commit of the signal that it races", async () => {
      const { store, begin } = await setUp();
      await (await begin()).append(opened("r1", { unless: ["row"] }), opened("r2"), suspended());
      await store.deliver("a", signal("row"));
      expect((await store.deliver("a", answered("r1", "late"))).as).toBe("closed");
      expect((await store.requests({ limit: 10 })).map(({ id }) => id)).toEqual(["r2"]);
    });

    test("cancels a waiting run at once, and leaves a running one to its slice", async () => {
      const { store, begin } = await setUp();
      await (await begin("a")).append(opened("r1"), suspended());
      await begin("b");
      for (const id of ["a", "b"]) await store.deliver(id, { type: "run.cancelling", by: "me", path: "", at });
      expect((await store.runs({ limit: 10 })).map(({ status }) => status)).toEqual(["cancelled", "running"]);
      expect((await store.request("r1")).status).toBe("withdrawn");
    });

    test("commits an event together with its cell, or neither", async () => {
      const { store, begin } = await setUp();
      const set = (value) => ({ space: "effects", key: "k", version: 0, value });
      const { seqs } = await (await begin()).append(
        { event: ended("x"), set: set(1) },
        { event: ended("y"), set: set(2) },
      );
      expect(seqs).toEqual([3, null]);
      expect(await store.cell("effects", "k")).toEqual({ key: "k", version: 1, value: 1 });
      expect((await store.cell("shared", "k")).version).toBe(0);
    });

    test("changes several cells atomically, and lists them by prefix", async () => {
      const { store } = await setUp();
      const change = (key, version, value) => ({ key, version, value });
      expect(
        await store.setCells(
          "shared",
          ["a/1", "a/2", "a/退", "a_", "b"].map((key) => change(key, 0, key)),
        ),
      ).toBe(true);
      expect(await store.setCells("shared", [change("a/1", 1, undefined), change("b", 0, "stale")])).toBe(false);
      expect(await store.setCells("shared", [change("a/2", 1, undefined)])).toBe(true);
      const keys = async (page) => (await store.cells("shared", "a/", page)).map(({ key }) => key);
      expect(await keys({ limit: 10 })).toEqual(["a/1", "a/退"]);
      expect(await keys({ after: "a/1", limit: 10 })).toEqual(["a/退"]);
      expect(await store.cell("shared", "a/2")).toEqual({ key: "a/2", version: 2, value: undefined });
    });

    test("pages runs and requests, and adds them up", async () => {
      const { store, begin } = await setUp();
      const spent = { type: "budget.charged", spent: { turns: 1, tokens: 10, microUsd: 5 }, path: "p", at };
      await (await begin("a")).append(opened("low", { priority: "low" }), spent, suspended());
      await (await begin("b", "other")).append(opened("high", { priority: "high" }), suspended());
      await (await begin("c")).append(opened("normal"), spent, suspended());
      const ids = (list) => list.map(({ id }) => id);
      expect(ids(await store.runs({ task: "job", after: "a", limit: 5 }))).toEqual(["c"]);
      expect(ids(await store.runs({ newestFirst: true, limit: 2 }))).toEqual(["c", "b"]);
      expect(ids(await store.requests({ limit: 5 }))).toEqual(["high", "normal", "low"]);
      expect(ids(await store.requests({ task: "job", after: "normal", limit: 5 }))).toEqual(["low"]);
      expect(await store.tally("job")).toMatchObject([
        { status: "waiting", runs: 2, usage: { turns: 2, tokens: 20, microUsd: 10 } },
      ]);
    });

    test("gives a claim only the current lap", async () => {
      const { store, begin } = await setUp();
      await (await begin()).append(ended("old"), { type: "run.continued", lap: 1, signals: [], path: "", at });
      expect((await store.claim("a", at)).events.map(({ type }) => type)).toEqual(["run.continued", "run.resumed"]);
    });

    test("keeps bytes by their hash", async () => {
      const { store } = await setUp();
      const bytes = Buffer.from([0, 255, 1]);
      const hash = await store.putBlob(bytes);
      expect(await store.putBlob(bytes)).toBe(hash);
      expect(Buffer.from(await store.blob(hash))).toEqual(bytes);
      expect(await store.blob("none")).toBeUndefined();
    });

    test("keeps any text in a run's detail, a step's path and a cell, and finds nothing under a name that none can have", async () => {
      const { store, begin } = await setUp();
      const text = "a\u0000b\u0001\u0001c\\'{,}\"退";
      await (await begin()).append(ended(text), suspended({ reason: text, detail: text }));
      expect(await store.runs({ reason: text, limit: 1 })).toMatchObject([{ reason: text, detail: text }]);
      expect((await store.events("a", 2, 1))[0].path).toBe(text);
      await store.setCells("shared", [{ key: "k", version: 0, value: `${text}\ud800` }]);
      expect((await store.cell("shared", "k")).value).toBe(`${text}\ud800`);
      expect([await store.run("\u0000"), await store.request("\u0000")]).toEqual([undefined, undefined]);
      const key = fc.sample(fc.string({ unit: "grapheme", minLength: 2000, maxLength: 2000 }), {
        seed: 1,
        numRuns: 1,
      })[0];
      await store.deliver("a", signal("s"), key);
      expect((await store.deliver("a", signal("s"), key)).as).toBe("duplicate");
    });

    test("sorts keys by their bytes, whatever the language", async () => {
      const { store } = await setUp();
      const keys = ["B", "_", "a", "a b", "a-c", "ab", "é", "～", "😀"];
      await store.setCells(
        "shared",
        keys.toReversed().map((key) => ({ key, version: 0, value: 1 })),
      );
      expect((await store.cells("shared", "", { limit: 20 })).map(({ key }) => key)).toEqual(keys);
    });

    test("gives each version of a cell to one of several connections", async () => {
      const { store, connect } = await setUp();
      const stores = [store, await connect(), await connect()];
      for (const version of [0, 1]) {
        const setting = stores.map((each, value) =>
          each.setCells(
            "shared",
            (value % 2 ? ["x", "y"] : ["y", "x"]).map((key) => ({ key, version, value })),
          ),
        );
        const won = await Promise.all(setting);
        expect(won.filter(Boolean)).toHaveLength(1);
        expect((await store.cells("shared", "", { limit: 5 })).map(({ value }) => stores[value as number])).toEqual(
          Array(2).fill(stores[won.indexOf(true)]),
        );
      }
      expect(await store.setCells("shared", [{ key: "never", version: 3, value: 1 }])).toBe(false);
    });

    test("prunes runs that ended, keeping their input, effects and result, and the files that something names", async () => {
      const { store, begin } = await setUp();
      const [named, loose] = [await store.putBlob(Buffer.from("named")), await store.putBlob(Buffer.from("loose"))];
      const inner = await store.putBlob(Buffer.from("inner"));
      const outer = await store.putBlob(Buffer.from(inner));
      await store.setCells("shared", [{ key: "k", version: 0, value: outer }]);
      const intent = (extra) => ({ type: "attempt.started", source: "\u0000", path: "p", at, ...extra });
      const done = (time) => ({ type: "run.ended", status: "done", path: "", at: time, payload: named });
      await (await begin("old")).append(opened("r1"), ended("x", loose), intent({}), intent({ key: "k" }), done(at));
      await (await begin("recent")).append(ended("x"), done(at + 10));
      await (await begin("waits")).append(suspended());
      await (await begin("foreign", "other")).append(done(at));
      expect(await store.prune(at + 10, at + 20, "job")).toEqual({ runs: 1, events: 4, files: 0 });
      expect((await store.events("old", 0, 10)).map(({ seq }) => seq)).toEqual([1, 6, 7, 8]);
      expect(await store.run("old")).toMatchObject({ pruned: true, result: named, updatedAt: at });
      expect(await store.request("r1")).toBeUndefined();
      const later = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 7_200_000);
      onTestFinished(() => later.mockRestore());
      expect(await store.prune(at + 10, at + 20, "job")).toEqual({ runs: 0, events: 0, files: 1 });
      const kept = await Promise.all([named, inner, outer, loose].map((hash) => store.blob(hash)));
      expect(kept.map(Boolean)).toEqual([true, true, true, false]);
    });

    test("backs up into a folder that opens as an embedded store", async () => {
      const { store, begin } = await setUp();
      await store.create("first", created("x".repeat(40_000)), "key");
      await (await begin()).append(opened("r1"), suspended({ detail: "退\u0000" }));
      await store.setCells("effects", [{ key: "k", version: 0, value: 1 }]);
      const folder = join(scratch(), "copy");
      await store.backup(folder);
      const copy = await openSqliteStore(folder);
      onTestFinished(() => copy.close());
      const contents = async (each: Store) => [
        each.id,
        await each.runs({ limit: 10 }),
        await each.runs({ search: "xx", limit: 10 }),
        await each.events("first", 0, 10),
        await each.requests({ limit: 10 }),
        await each.cell("effects", "k"),
        (await each.deliver("first", signal("s"), "key")).as,
        await each.check(),
      ];
      expect(await contents(copy)).toEqual(await contents(store));
    });

    test("fails one bad write without its neighbours", async () => {
      const { store, begin } = await setUp();
      const [a, b] = [await begin("a"), await begin("b")];
      const results = await Promise.allSettled([
        a.append(ended("x"), opened("same"), opened("same")),
        b.append(ended("y")),
      ]);
      expect(results.map(({ status }) => status)).toEqual(["rejected", "fulfilled"]);
      expect((await store.run("a")).seq).toBe(2);
    });
  });
}
