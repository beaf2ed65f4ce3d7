import { cpSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { open } from "loopwright";
import { redisStream } from "loopwright/sources";
import { expect, onTestFinished, test, vi } from "vitest";
import { anything, bytesIn, checkout, idsIn, lettersOf, orders, stateOf, when } from "../sources/rig.js";
import { desk, inRepo, startNode, until } from "../support/command.js";
import { testPostgres } from "../support/postgres.js";
import { gate, scratch } from "../support/rig.js";
import { served, serving } from "../support/service.js";
import { PASSWORD, redisServer } from "./redis-server.js";

const postgres = testPostgres();

const consuming = (redis, loop, options = {}, settings = {}) =>
  served([{ loop, sources: [redisStream({ url: redis.url, stream: "orders", group: "g", ...options })] }], {
    detail: "debug",
    ...settings,
  });
const pending = async (redis) => (await redis.send("XPENDING", "orders", "g"))[0];
const drained = (redis) =>
  until(async () => {
    const [group = []] = await redis.send("XINFO", "GROUPS", "orders");
    return group[group.indexOf("lag") + 1] === 0 && group[group.indexOf("pending") + 1] === 0;
  });
const signalsOf = async (runtime, run) =>
  (await runtime.events(run)).flatMap(({ type, payload }) => (type === "signal.received" ? [payload] : []));
const map = ({ id, n }) => (n === 0 ? { item: { id } } : { signal: "step", run: `checkout/${id}`, value: n });

/** Has a consumer that then never does anything take the next entries. */
async function dealToTheDead(redis, count) {
  await redis.send("XGROUP", "CREATE", "orders", "g", "0");
  await redis.send("XREADGROUP", "GROUP", "g", "dead", "COUNT", count, "STREAMS", "orders", ">");
}

test("an entry is acknowledged only once its run is recorded, and what cannot be read is a dead letter", async () => {
  const redis = await redisServer();
  const it = await consuming(redis, orders);
  const full = Object.assign(new Error("database or disk is full"), { code: "SQLITE_FULL" });
  const broken = vi.spyOn(it.runtime, "start").mockRejectedValue(full);
  await redis.add("A", { id: "A", cents: 1 });
  await when(
    () => stateOf(it),
    ({ state }) => state === "failing",
  );
  expect([await pending(redis), await idsIn(it)]).toEqual([1, []]);
  broken.mockRestore();
  await redis.send("XADD", "orders", "*", "key", "B", "data", "{not json");
  await redis.send("XADD", "orders", "*", "key", "B", "payload", "{}");
  await redis.add("B", { id: "B", cents: "two" });
  await redis.add("B", { id: "B", cents: 2 });
  await drained(redis);
  expect((await idsIn(it)).sort()).toEqual(["orders/A", "orders/B"]);
  expect((await lettersOf(it)).map(({ message }) => message).sort()).toEqual([
    'It has no field "data". It has: key, payload.',
    expect.stringContaining("not valid JSON"),
    expect.stringContaining("cents"),
  ]);
  await it.service.close();
  expect(await redis.send("XINFO", "CONSUMERS", "orders", "g")).toEqual([]);
});

test("what a dead consumer holds is taken over, and an entry deleted under it is a dead letter", async () => {
  const redis = await redisServer();
  const ids = [await redis.add("A", "a"), await redis.add("B", "b")];
  await dealToTheDead(redis, 2);
  await redis.send("XDEL", "orders", ids[1]);
  const it = await consuming(redis, anything, { reclaimAfter: "300ms" });
  await until(async () => (await pending(redis)) === 0);
  expect(await idsIn(it)).toEqual([`anything/redis/orders/${ids[0]}`]);
  expect(await lettersOf(it)).toMatchObject([
    { what: `orders/${ids[1]}`, message: expect.stringContaining("deleted") },
  ]);
});

test("a later entry of a key takes the earlier ones that a dead consumer holds first, without waiting", async () => {
  const redis = await redisServer();
  for (const [id, n] of ["A0", "B0", "A1", "A2", "A3"]) await redis.add(id, { id, n: Number(n) });
  await dealToTheDead(redis, 4);
  const it = await consuming(redis, checkout, { map, reclaimAfter: "1h" });
  await until(async () => (await pending(redis)) === 1);
  expect([await idsIn(it), await signalsOf(it.runtime, "checkout/A")]).toEqual([["checkout/A"], [1, 2, 3]]);
});

test("a consumer that wakes from a stall neither repeats nor reorders what another has recorded", async () => {
  const [redis, stalled, hold] = [await redisServer(), gate(), gate()];
  const stalling = async (data) => {
    if (data.n === 1) await Promise.all([stalled.open(), hold.opened]);
    return map(data);
  };
  for (const n of [0, 1, 2]) await redis.add("A", { id: "A", n });
  const slow = await consuming(redis, checkout, { map: stalling });
  await stalled.opened;
  const quick = await consuming(redis, checkout, { map, reclaimAfter: "1h" }, { store: slow.store });
  await redis.add("A", { id: "A", n: 3 });
  await drained(redis);
  hold.open();
  await slow.service.close();
  expect([await signalsOf(quick.runtime, "checkout/A"), await lettersOf(quick)]).toEqual([[1, 2, 3], []]);
});

test("under a full backlog entries stay in Redis, and the lag says how many", async () => {
  const redis = await redisServer();
  const ids = [];
  for (let n = 0; n < 30; n++) ids.push(await redis.add(n, n));
  const it = await consuming(redis, anything, { backlog: 10, batch: 4 }, { worker: false });
  await when(
    () => stateOf(it),
    ({ state, lag }) => state === "holding_back" && lag === 20,
  );
  await redis.send("XDEL", "orders", ids[20]);
  await when(
    () => stateOf(it),
    ({ lag }) => lag === 19,
  );
  expect(await idsIn(it)).toHaveLength(10);
  void it.runtime.work();
  await when(
    () => stateOf(it),
    ({ state, lag }) => state === "ok" && lag === 0,
  );
  expect(await idsIn(it)).toHaveLength(29);
});

test.each([true, false])(
  "it fails while Redis is away and goes on after a restart (data kept: %s)",
  async (durable) => {
    const redis = await redisServer({ durable });
    const it = await consuming(redis, anything);
    await redis.add("A", "before");
    await drained(redis);
    await redis.kill();
    const { detail } = await when(
      () => stateOf(it),
      ({ state }) => state === "failing",
    );
    expect(detail).toContain(`Redis at 127.0.0.1:${redis.port}`);
    await redis.start();
    await redis.add("A", "after");
    await drained(redis);
    await when(
      () => stateOf(it),
      ({ state }) => state === "ok",
    );
    expect(await Promise.all((await idsIn(it)).map((id) => it.runtime.input(id)))).toEqual(["before", "after"]);
  },
);

test("a Redis that hangs shows as failing, and is used again when it answers", async () => {
  const redis = await redisServer();
  const it = await consuming(redis, orders);
  await when(
    () => stateOf(it),
    ({ lag }) => lag === 0,
  );
  redis.signal("SIGSTOP");
  await when(
    () => stateOf(it),
    ({ state }) => state === "failing",
  );
  redis.signal("SIGCONT");
  await redis.add("A", { id: "A", cents: 1 });
  await it.admin.when("orders/A", "done");
});

test("a wrong password or URL is named without the password", async () => {
  const redis = await redisServer();
  const it = await consuming({ url: redis.url.replace("redis@", "redis-wrong@") }, orders);
  const state = await when(
    () => stateOf(it),
    ({ detail }) => detail,
  );
  expect(state.detail).toMatch(/^Redis at 127.0.0.1:\d+: WRONGPASS/);
  const unescaped = { url: `redis://:${PASSWORD}@127.0.0.1:${redis.port}` };
  const error = await consuming(unescaped, orders).catch((thrown) => thrown);
  expect(error.message).toContain("percent-encoded");
  expect((JSON.stringify([state, it.logged, error.stack]) + bytesIn(it.store)).includes("word-of-redis")).toBe(false);
});

test("without the client, serve says what to install", async () => {
  const [copy, here] = [scratch(), desk()];
  for (const name of ["dist", "skills", "package.json"]) cpSync(inRepo(name), join(copy, name), { recursive: true });
  mkdirSync(join(copy, "node_modules"));
  for (const name of readdirSync(inRepo("node_modules")).filter((each) => each !== "@redis"))
    symlinkSync(inRepo(`node_modules/${name}`), join(copy, "node_modules", name));
  const { url } = await redisServer();
  here.write("loopwright.yaml", "sources:\n  refunds:\n    - redis: { url_env: REDIS_URL, stream: refunds }\n");
  const args = [join(copy, "dist/cli/main.js"), "serve", "refunds", "--port", "0"];
  expect(await startNode(args, here.cwd, { REDIS_URL: url }).ended).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("npm install @redis/client"),
  });
});

const CONFIG = `
sources:
  checkout:
    - redis:
        url_env: REDIS_URL
        stream: orders
        group: g
        batch: 20
        reclaim_after: 1s
        map:
          - { when: { n: 0 } }
          - { signal: step, id: id, value: n }
`;

test.each(["SQLite", "PostgreSQL"])(
  "on %s, three consumers with SIGKILLs and a Redis restart record 3,000 entries once each, and every key in order",
  async (kind) => {
    const [redis, here] = [await redisServer(), desk()];
    const store = kind === "SQLite" ? join(here.cwd, "store") : await postgres.database();
    here.write("loopwright.yaml", CONFIG);
    here.write(
      "checkout.mjs",
      `import { task } from "loopwright";\nexport default task({ name: "checkout", run: (_, ctx) => ctx.waitFor("paid") });`,
    );
    const start = () =>
      serving(here, ["checkout.mjs", "--no-worker"], { REDIS_URL: redis.url, LOOPWRIGHT_STORE: store });
    const consumers = await Promise.all([start(), start(), start()]);
    const [keys, steps] = [Array.from({ length: 30 }, (_, n) => `K${n}`), Array.from({ length: 100 }, (_, n) => n)];
    let caught = 0;
    for (let round = 0; round < 10; round++) {
      const adding = steps
        .slice(round * 10, round * 10 + 10)
        .flatMap((n) => keys.map((id) => redis.add(id, { id, n })));
      await Promise.all([...adding, redis.send("XADD", "orders", "*", "key", "K0", "data", `{poison ${round}`)]);
      const holding = async () => (await redis.send("XPENDING", "orders", "g").catch(() => []))[3] ?? [];
      const holds = (held, { child }) => held.some(([name]) => name.includes(`-${child.pid}-`));
      const busy = await holding();
      const victim = consumers.find((each) => holds(busy, each)) ?? consumers[round % 3];
      victim.child.kill("SIGKILL");
      await victim.ended;
      if (holds(await holding(), victim)) caught++;
      if (round === 5) await redis.kill().then(redis.start);
      consumers[consumers.indexOf(victim)] = await start();
    }
    await drained(redis);
    const runtime = await open({ store, paused: true });
    onTestFinished(() => runtime.close());
    for (const id of keys) expect(await signalsOf(runtime, `checkout/${id}`)).toEqual(steps.slice(1));
    expect((await lettersOf(consumers[0])).map(({ excerpt }) => excerpt).sort()).toEqual(
      steps.slice(0, 10).map((n) => `{poison ${n}`),
    );
    expect(caught, "kills that left entries unacknowledged").toBeGreaterThan(0);
  },
);
