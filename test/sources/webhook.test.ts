import { createHmac } from "node:crypto";
import refunds from "loopwright/recipes/refunds";
import { webhook } from "loopwright/sources";
import { testClock } from "loopwright/testing";
import { beforeEach, expect, test } from "vitest";
import { gate } from "../support/rig.js";
import { served } from "../support/service.js";
import {
  anything,
  bytesIn,
  checkout,
  deliver,
  idsIn,
  lettersOf,
  orders,
  refundRow,
  SECRET,
  signed,
  stateOf,
  withEnv,
} from "./rig.js";

beforeEach(() => withEnv({ HOOK_SECRET: SECRET }));

async function hooked(loop, options = {}, settings = {}) {
  const it = await served(
    [{ loop, sources: [webhook({ name: "shop", secretEnv: "HOOK_SECRET", ...options })] }],
    settings,
  );
  const path = `${loop.name}/shop`;
  const post = (body, headers) => it.as(undefined).post(`/hooks/${path}`, body, headers);
  return { ...it, post, send: (id, data, headers = {}) => deliver(it.as(undefined), path, id, data, headers) };
}

test("the published examples of Standard Webhooks and of GitHub are accepted", async () => {
  withEnv({ HOOK_SECRET: "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", HUB_SECRET: "It's a Secret to Everybody" });
  const standard = await hooked(anything, {}, { clock: testClock(1_614_265_330_000) });
  const reply = await standard.post('{"test": 2432232314}', {
    "webhook-id": "msg_p5jXN8AQM9LWM0D4loKWxJek",
    "webhook-timestamp": "1614265330",
    "webhook-signature": "v2,other v1,AAAA v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
  });
  expect(reply.body).toEqual({
    runs: [{ id: "anything/shop/msg_p5jXN8AQM9LWM0D4loKWxJek", as: "new" }],
    deadLetters: 0,
  });
  const hub = await hooked(anything, { scheme: "sha256", secretEnv: "HUB_SECRET" });
  const signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
  expect((await hub.post("Hello, World!", { "x-hub-signature-256": signature })).body).toEqual({
    runs: [],
    deadLetters: 1,
  });
  expect(await lettersOf(hub)).toMatchObject([{ excerpt: "Hello, World!", retriable: false }]);
});

test("a caller without the secret gets one answer wherever it knocks, and nothing is stored", async () => {
  const it = await hooked(orders, { backlog: 1 }, { worker: false });
  await it.send("m0", { id: "first", cents: 1 });
  const [body, anyone] = ['{"id":"unsigned-order","cents":1}', it.as(undefined)];
  const replies = await Promise.all([
    it.post(body, {}),
    it.post(body, signed("m1", `${body} `)),
    it.post(body, { ...signed("m1", body), "webhook-id": "m2" }),
    it.post(body, { ...signed("m1", body), "webhook-signature": "v1," }),
    it.post(body, signed("m1", body, { secret: `whsec_${"A".repeat(32)}` })),
    it.post(body, signed("m1", body, { at: Date.now() - 360_000 })),
    it.post(body, signed("m1", body, { at: Date.now() + 600_000 })),
    it.admin.post("/hooks/orders/shop", body),
    anyone.post("/hooks/orders/other", body, signed("m1", body)),
    anyone.post("/hooks/other/shop", body, signed("m1", body)),
  ]);
  expect([...new Set(replies.map((reply) => `${reply.status} ${reply.bytes}`))]).toEqual([
    expect.stringMatching(/^401 /),
  ]);
  expect([await lettersOf(it), bytesIn(it.store).includes("unsigned-order")]).toEqual([[], false]);
});

test("a repeat changes nothing, on this server or another, and a body over the limit is refused", async () => {
  const one = await hooked(anything, {}, { limits: { bodyBytes: 100 } });
  const two = await hooked(anything, {}, { store: one.store });
  const replies = await Promise.all([one, two, one, two].map((it) => it.send("m1", { n: 1 })));
  expect(replies.map(({ body }) => body.runs[0].as).sort()).toEqual(["known", "known", "known", "new"]);
  await one.send("m2", { n: 1 });
  expect((await one.send("m3", { text: "x".repeat(100) })).status).toBe(413);
  expect(await idsIn(one)).toEqual(["anything/shop/m1", "anything/shop/m2"]);
});

test("with the plain scheme, a replay under another delivery id is known, and a shop's header in base64 will do", async () => {
  const it = await hooked(anything, { scheme: "sha256", header: "X-Shop-Hmac" });
  const headers = { "x-shop-hmac": createHmac("sha256", SECRET).update("a=1&b=%E4%B8%AD").digest("base64") };
  const send = (more) =>
    it.post("a=1&b=%E4%B8%AD", { ...headers, "content-type": "application/x-www-form-urlencoded", ...more });
  const [{ id }] = (await send({ "x-delivery": "1" })).body.runs;
  expect((await send({ "x-delivery": "2" })).body.runs).toEqual([{ id, as: "known" }]);
  expect((await it.admin.when(id, "done")).result).toEqual({ a: "1", b: "中" });
  expect((await it.post("a=2", headers)).status).toBe(401);
});

test("while a secret is changed both work, and a missing or weak one stops the start without being shown", async () => {
  const next = `whsec_${"B".repeat(32)}`;
  withEnv({ NEXT_SECRET: next, WEAK: "whsec_c2hvcnQ=", ODD: "not base64 at all, but long" });
  const it = await hooked(anything, { secretEnv: ["NEXT_SECRET", "HOOK_SECRET", "UNSET"] });
  for (const secret of [SECRET, next]) expect((await it.post("1", signed("m", "1", { secret }))).status).toBe(200);
  await expect(hooked(anything, { secretEnv: "UNSET" })).rejects.toThrow(/Set UNSET/);
  await expect(hooked(anything, { secretEnv: "WEAK" })).rejects.toThrow(/WEAK could be guessed/);
  await expect(hooked(anything, { secretEnv: "ODD" })).rejects.toThrow(/^ODD must be whsec_/);
  expect(() => webhook({ secretEnv: SECRET })).toThrow(/^webhook: secretEnv must be the name [a-z ,]+\.$/);
});

test("at its bound a webhook answers 429 with Retry-After and stores nothing, until the backlog drains", async () => {
  const it = await hooked(orders, { backlog: 2 }, { worker: false });
  for (const id of ["A", "B"]) await it.send(id, { id, cents: 1 });
  const { status, headers } = await it.send("C", { id: "C", cents: 1 });
  expect([status, headers.get("retry-after"), (await stateOf(it)).state]).toEqual([429, "1", "holding_back"]);
  expect(await idsIn(it)).toHaveLength(2);
  await it.runtime.drain();
  await expect.poll(async () => (await it.send("C", { id: "C", cents: 1 })).status, { timeout: 30_000 }).toBe(200);
});

test("a callback becomes a signal once; one that comes before its run waits as a dead letter; another loop's run is out of reach", async () => {
  const map = (event, { headers }) =>
    headers["x-event"] === "ping" ? undefined : { signal: "paid", run: event.run, value: event.cents };
  const it = await hooked(checkout, { map });
  const paid = { run: "checkout/A", cents: 5 };
  expect((await it.send("m0", paid, { "x-event": "ping" })).body).toEqual({ runs: [], deadLetters: 0 });
  expect((await it.send("m1", paid, { cookie: "session=a-cookie-value" })).body.deadLetters).toBe(1);
  expect(bytesIn(it.store).includes("a-cookie-value")).toBe(false);
  await it.runtime.start(checkout, { id: "A" }, { id: "checkout/A" });
  await it.approver.post(`/api/dead-letters/${(await lettersOf(it))[0].id}/retry`);
  expect((await it.admin.when("checkout/A", "done")).result).toBe(5);
  expect((await it.send("m1", paid)).body).toEqual({ runs: [{ id: "checkout/A", as: "known" }], deadLetters: 0 });
  await it.runtime.start(anything, 1, { id: "anything/1" });
  await it.send("m2", { run: "anything/1" });
  expect(await lettersOf(it)).toMatchObject([{ message: expect.stringContaining("may not signal") }]);
});

test("a shop posts the rows that it would export, as JSON or CSV, and a long order number keeps its digits", async () => {
  const it = await hooked(refunds);
  const body = JSON.stringify({ data: { list: [refundRow("R1")] } }).replace('"order-R1"', "1234567890123456789");
  expect((await it.send("m1", body)).body.runs).toEqual([{ id: "refunds/R1", as: "new" }]);
  expect(await it.runtime.input("refunds/R1")).toMatchObject({ order_id: "1234567890123456789", paid_minor: 9900 });
  const row = refundRow("R2");
  await it.send("m2", `${Object.keys(row)}\n${Object.values(row)}\n`, { "content-type": "text/csv; charset=utf-8" });
  expect((await it.admin.when("refunds/R2", "done")).result).toMatchObject({ amount_minor: 9900 });
});

test("a message that is being taken when the service closes is recorded and answered, and later ones are refused", async () => {
  const [entered, hold] = [gate(), gate()];
  const map = async (item) => {
    entered.open();
    await hold.opened;
    return { item };
  };
  const it = await hooked(orders, { map });
  const reply = it.send("m1", { id: "A", cents: 1 });
  await entered.opened;
  const closed = it.service.close();
  expect((await it.send("m2", { id: "B", cents: 1 })).status).toBe(503);
  hold.open();
  await closed;
  expect((await reply).status).toBe(200);
  expect(await idsIn(await served([orders], { store: it.store }))).toEqual(["orders/A"]);
});
