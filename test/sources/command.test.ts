import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { loadConfig } from "../../src/cli/config.js";
import { configuredSources } from "../../src/cli/sources.js";
import { desk, inRepo, sample, until } from "../support/command.js";
import { sendJson, serve } from "../support/http.js";
import { served, serving } from "../support/service.js";
import { anything, bytesIn, deliver, idsIn, lettersOf, refundRow, SECRET, stateOf, when, withEnv } from "./rig.js";

const LOOP = `import { task } from "loopwright";
import { z } from "zod";
export default task({ name: "orders", input: z.object({ id: z.string(), cents: z.number().max(LIMIT) }), run: async () => 1 });`;

const fromYaml = async (text, loop = "anything") =>
  configuredSources(loop, { ...(await loadConfig({})), sections: { sources: { [loop]: parse(text) } } });

test("serve --inbox takes each loop's files, clears away a reviewed contract, and keeps a broken file as a dead letter", async () => {
  const here = desk();
  mkdirSync(join(here.cwd, "in/refunds"), { recursive: true });
  // The later export is there at the start too, so nothing is done by the earlier one alone.
  here.write("in/refunds/1.json", JSON.stringify([refundRow("R1"), refundRow("R2")]));
  here.write("in/refunds/2.json", JSON.stringify([refundRow("R1", { 退款状态: "退款关闭" })]));
  here.write("in/refunds/3.csv", "a,b\n1,2\n");
  const it = await serving(here, ["refunds", "contracts", "--inbox", "in"]);
  const draft = readdirSync(inRepo("samples/contracts")).sort()[0];
  cpSync(inRepo(`samples/contracts/${draft}`), join(here.cwd, "in/contracts", draft));
  expect((await it.admin.when("refunds/R2", "done")).result.decision).toBe("refund");
  expect((await it.admin.when("refunds/R1", "done")).result.decision).toBe("skip");
  await until(() => !existsSync(join(here.cwd, "in/contracts", draft)));
  expect(await stateOf(it)).toMatchObject({ name: "inbox", kind: "folder", state: "ok", lastAt: expect.any(Number) });
  expect(await lettersOf(it)).toMatchObject([
    { task: "refunds", what: "3.csv", message: expect.stringContaining("no column") },
  ]);
  cpSync(sample("orders.csv"), join(here.cwd, "in/refunds/3.csv"));
  await when(
    () => lettersOf(it),
    (letters) => letters.length === 0,
  );
  it.child.kill("SIGTERM");
  expect((await it.ended).code).toBe(0);
});

test("the example's poll, callback and own source work together, and every answered message survives a SIGKILL", async () => {
  const shop = await serve((request, _, response) =>
    sendJson(response, 200, { items: request.url.endsWith("=0") ? [{ id: "A", cents: 500 }] : [], cursor: 1 }),
  );
  const [here, env] = [desk(), { SHOP_URL: shop, PAYMENT_SECRET: SECRET }];
  const first = await serving(here, [inRepo("examples/shop-sources.ts")], env);
  await first.admin.when("checkout/A", "waiting");
  await first.admin.when("checkout/canary-1", "waiting");
  const paid = { type: "payment.succeeded", data: { order: "A", cents: 500 } };
  expect((await deliver(first.as(undefined), "checkout/payments", "m1", paid)).status).toBe(200);
  first.child.kill("SIGKILL");
  await first.ended;
  const second = await serving(here, [inRepo("examples/shop-sources.ts")], env);
  expect((await second.admin.when("checkout/A", "done")).result).toEqual({ isPaid: true });
  await second.admin.when("checkout/canary-2", "waiting");
});

test("run --watch runs the config's schedule and folder, and the command lists, retries and discards dead letters", async () => {
  const here = desk();
  here.write("orders.mjs", LOOP.replace("LIMIT", "100"));
  const sources = [
    { folder: "in" },
    { cron: { schedule: "* * * * * *", time_zone: "UTC", input: { id: "tick", cents: 1 } } },
    { webhook: { secret_env: "UNSET" } },
  ];
  here.write("loopwright.yaml", stringify({ sources: { orders: sources } }));
  const watching = here.start(["run", "orders.mjs", "--watch", "--json"]);
  await until(() => existsSync(join(here.cwd, "in")));
  here.write("in/a.jsonl", '{"id":"A","cents":1}\n{"id":"B","cents":500}\n{"id":"C"}\n');
  await until(() => ["orders/A", "orders/cron/20"].every((id) => watching.output.stdout.includes(id)));
  watching.child.kill("SIGINT");
  expect(await watching.ended).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/only serve can.*a\.jsonl, row 2/s),
  });

  const letters = (await here.run("dead-letters", "--json")).lines;
  expect(letters.map(({ what }) => what)).toEqual(["a.jsonl, row 2", "a.jsonl, row 3"]);
  here.write("orders.mjs", LOOP.replace("LIMIT", "1000"));
  expect(await here.run("dead-letters", "retry", "orders.mjs")).toMatchObject({
    code: 2,
    stdout: expect.stringContaining("taken in: 1. Left: 1."),
  });
  expect((await here.run("dead-letters", "discard", letters[0].id)).code).toBe(2);
  expect((await here.run("dead-letters", "discard", letters[1].id)).code).toBe(0);
  expect((await here.run("dead-letters")).stdout).toBe("There are no dead letters.\n");
});

test("the config gives a YAML loop a webhook, and gives a loop that takes folders a schedule", async () => {
  const here = desk();
  await here.run("init", "quotes.yaml");
  mkdirSync(join(here.cwd, "notes"));
  here.write("notes/returns.md", "# Returns\n\nReturns are accepted for thirty days.\n");
  const sources = {
    quotes: [{ webhook: { secret_env: "HOOK_SECRET", map: { item: "data" } } }],
    research: [{ cron: { schedule: "*/2 * * * * *", time_zone: "UTC", input: "notes" } }],
  };
  here.write("loopwright.yaml", stringify({ sources, research: { question: "How long are returns accepted?" } }));
  const it = await serving(here, ["quotes.yaml", "research"], { HOOK_SECRET: SECRET });
  const data = [
    { customer: "A", price: 100, cost: 60 },
    { customer: "B" },
    { id: "Q3", customer: "C", price: 9, cost: 1 },
  ];
  const { body } = await deliver(it.as(undefined), "quotes/webhook", "m1", { data });
  expect(body).toMatchObject({ runs: [{ id: "quotes/webhook/m1/1" }, { id: "quotes/Q3" }], deadLetters: 1 });
  await it.admin.when("quotes/webhook/m1/1", "done");
  const reports = async () => (await it.admin.get("/api/runs?task=research&status=done")).body.runs;
  expect((await when(reports, (runs) => runs.length > 1))[0].id).toMatch(/^research\/cron\/20/);
});

test("a URL is polled with its token and cursor, follows no redirect, and names only its host when it fails", async () => {
  withEnv({ SHOP_TOKEN: "the-token-of-the-shop" });
  const asked = [];
  const shop = await serve(({ url, headers }, _, response) => {
    asked.push([url, headers.authorization]);
    if (asked.length > 2) return response.writeHead(302, { location: "/elsewhere" }).end();
    const list = asked.length === 1 ? '{"id":1234567890123456789,"at":"a&b"}' : '{"id":2,"at":"c"}';
    response.end(`{"data":{"list":[${list}]}}`);
  });
  const sources = await fromYaml(`
    - poll:
        url: ${shop}/orders?shop=hidden
        token_env: SHOP_TOKEN
        list: data.list
        cursor: { param: since, last: at }`);
  const it = await served([{ loop: anything, sources }]);
  expect(
    (
      await when(
        () => stateOf(it),
        ({ detail }) => detail,
      )
    ).detail,
  ).toBe(`${new URL(shop).host} answered 302.`);
  expect(asked.slice(0, 3)).toEqual(
    ["", "&since=a%26b", "&since=c"].map((more) => [`/orders?shop=hidden${more}`, "Bearer the-token-of-the-shop"]),
  );
  expect([await idsIn(it), bytesIn(it.store).includes("the-token-of")]).toEqual([
    ["anything/1234567890123456789", "anything/2"],
    false,
  ]);
});

test("the docs' config is sound, and its rules tell items from signals and from what is ignored", async () => {
  const text = /```yaml\n(sources:[^`]+)```/.exec(readFileSync(inRepo("docs/sources.md"), "utf8"))[1];
  const sources = await fromYaml(stringify(parse(text).sources.refunds), "refunds");
  expect(sources.map(({ kind }) => kind)).toEqual(["folder", "poll", "webhook", "redis"]);
  const [{ map }] = await fromYaml(`
    - webhook:
        secret_env: SECRET
        map:
          - { when: { type: [created, changed] }, item: data }
          - { when: { $headers.X-Event: paid }, signal: paid, id: data.order, value: data.cents }`);
  const read = (data, headers = {}) => map(data as never, { headers });
  expect(read({ type: "changed", data: [1, 2] })).toEqual([{ item: 1 }, { item: 2 }]);
  expect(read({ data: { order: 7, cents: 5 } }, { "x-event": "paid" })).toEqual([
    { signal: "paid", run: "anything/7", value: 5 },
  ]);
  expect(read({ type: "ping" })).toBeUndefined();
  expect(() => read({ type: "created" })).toThrow('nothing at "data"');
});

test.each([
  ["folder: in", /must be a list/],
  ["- kafka: {}", /source 1 of anything: It must be one of folder, cron, poll, webhook, redis/],
  ["- cron:\n  schedule: 0 9 * * *", /indented under it/],
  ["- cron: { schedule: 0 9 * * *, time_zone: UTC, catch_up: -1 }", /catchUp must be/],
  ["- webhook: { secret: whsec_abc }", /has no option "secret"/],
  ["- webhook: { secret_env: S, map: { signal: paid } }", /needs id/],
  ["- poll: { url: 'shop.test/orders' }", /must begin with http/],
  ["- poll: { url: 'http://127.0.0.1/', every: 30 }", /must be a duration/],
  ["- redis: { stream: orders }", /one of url and urlEnv/],
])("a slip in the config is named: %s", async (text, cause) => {
  await expect(fromYaml(text)).rejects.toThrow(cause);
});

test("a mistyped inbox is refused, and a configured folder that had to be made is told of", async () => {
  const here = desk();
  const { code, stderr } = await here.run("serve", "refunds", "--inbox", "inbxo", "--port", "0");
  expect([code, existsSync(join(here.cwd, "inbxo"))]).toEqual([2, false]);
  expect(stderr).toContain("there is no folder inbxo");
  here.write("loopwright.yaml", "sources: { refunds: [{ folder: shaer }] }");
  const { output } = await serving(here, ["refunds"]);
  await until(() => output.stderr.includes("There was no folder shaer"));
});
