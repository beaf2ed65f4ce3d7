import { createHmac } from "node:crypto";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { open, task } from "loopwright";
import { testClock } from "loopwright/testing";
import { expect, test } from "vitest";
import { hooksOf } from "../../src/server/notify/hook.js";
import { messageAbout } from "../../src/server/notify/message.js";
import { desk, inRepo, sample, until } from "../support/command.js";
import { sendJson, serve } from "../support/http.js";
import { scratch } from "../support/rig.js";
import { served, serving } from "../support/service.js";

const publicUrl = "https://loops.example.com";
const asking = (name) =>
  task({ name, run: ({ summary, priority }, ctx) => ctx.ask("ask", { kind: "approval", summary, priority }) });
const [asker, other] = [asking("asker"), asking("other")];

/** A webhook on loopback. `answer(count)` gives the status, the body and the headers. */
async function webhook(answer = (_) => [200, { code: 0 }]) {
  const got = [];
  const url = await serve(({ headers }, body, response) => sendJson(response, ...answer(got.push({ headers, body }))));
  return { got, url: `${url}/hook/the-hooks-key`, after: (count) => until(() => got.length >= count) };
}

/** Opens requests from another runtime on the store. */
async function askIn(store, summaries, options = {}) {
  const runtime = await open({ store, tasks: [asker], ...options });
  await Promise.all(summaries.map((summary) => runtime.run(asker, { summary })));
  await runtime.close();
}

/** Serves an example, on a store in which one large refund awaits approval. */
async function example(name, env) {
  const at = desk();
  const [head, ...rows] = readFileSync(sample("orders.csv"), "utf8").split("\n");
  await at.run("run", "refunds", at.write("one.csv", `${head}\n${rows[12]}\n`), "--today", "2026-06-16");
  const text = readFileSync(inRepo(`examples/notify/${name}.yaml`), "utf8");
  expect(readFileSync(inRepo("docs/telemetry.md"), "utf8")).toContain(text);
  at.write("loopwright.yaml", text);
  const [{ request }] = (await at.run("requests", "--json")).lines;
  return { request, ...(await serving(at, ["refunds", "--today", "2026-06-16"], env)) };
}

test("the Slack example tells of a request from before it began, and waits out a rate limit", async () => {
  const { got, url, after } = await webhook((count) => (count === 1 ? [429, {}, { "retry-after": "1" }] : [200, "ok"]));
  const { request, output } = await example("slack", { SLACK_WEBHOOK_URL: url });
  await after(2);
  expect(got[1].body).toEqual(got[0].body);
  expect(got[1].body.blocks.map(({ text }) => text.text)).toEqual([
    expect.stringMatching(/Approval needed · refunds\/REF-013\n.*25,999/),
    `<${publicUrl}/#/inbox/${request}|Open the inbox>`,
  ]);
  expect(output.stderr).toContain("HTTP 429");
  expect(output.stderr).not.toContain("the-hooks-key");
});

test("the Feishu example signs its message, and takes an error code under a 200 for a failure", async () => {
  const { got, url, after } = await webhook((count) => [
    200,
    count === 1 ? { code: 11232, msg: "frequency limited" } : { code: 0 },
  ]);
  const { request, output } = await example("feishu", { FEISHU_WEBHOOK_URL: url, FEISHU_SECRET: "bot-secret" });
  await after(2);
  const { timestamp, sign, content } = got[1].body;
  expect(sign).toBe(createHmac("sha256", `${timestamp}\nbot-secret`).update("").digest("base64"));
  expect(timestamp).toMatch(/^\d{10}$/);
  expect(content.post.zh_cn).toMatchObject({
    title: expect.stringContaining("待审批"),
    content: [[{ text: expect.stringContaining("退款") }], [{ href: `${publicUrl}/#/inbox/${request}` }]],
  });
  expect(output.stderr).toContain("11232");
});

test("the example with a body of its own fills it in, and takes its header from the environment", async () => {
  const { got, url, after } = await webhook();
  const { request } = await example("own", { PAGER_URL: url, PAGER_KEY: "pager-key" });
  await after(1);
  expect(got[0]).toMatchObject({
    headers: { authorization: "Bearer pager-key" },
    body: { details: { link: `https://example.com/loops/#/inbox/${request}`, requests: 1 } },
  });
  await expect(example("own", { PAGER_URL: url })).rejects.toThrow("needs the variable PAGER_KEY");
});

test("two servers on one store tell of each request once, also of one that shows up late", async () => {
  const { got, url, after } = await webhook();
  const { store } = await served([], { notify: { url, publicUrl } });
  await served([], { store, notify: { url, publicUrl } });
  await askIn(store, ["first"]);
  await after(1);
  const clock = testClock(Date.now() - 20_000);
  await askIn(store, ["late"], { clock });
  await after(2);
  await askIn(store, ["last"]);
  await after(3);
  expect(got.map(({ body }) => body.summary)).toEqual(["first", "late", "last"]);
});

test("a thousand requests are one message, which a restart does not repeat", async () => {
  const [{ got, url, after }, store] = [await webhook(), scratch()];
  await askIn(
    store,
    Array.from({ length: 1000 }, (_, n) => `case ${n}`),
  );
  const { service } = await served([], { store, notify: { url, publicUrl } });
  await after(1);
  await service.close();
  await askIn(store, ["while it was down"]);
  await served([], { store, notify: { url, publicUrl } });
  await after(2);
  expect(got.map(({ body }) => body)).toMatchObject([
    {
      count: 1000,
      title: "1000 new requests",
      summary: expect.stringMatching(/\nand 997 more$/),
      link: `${publicUrl}/#/inbox`,
    },
    { count: 1, summary: "while it was down" },
  ]);
});

test("a filter leaves out other loops and lower priorities", async () => {
  const { got, url, after } = await webhook();
  const { runtime } = await served([asker, other], { notify: { url, publicUrl, loops: ["asker"], priority: "high" } });
  await runtime.run(other, { summary: "elsewhere", priority: "high" });
  await runtime.run(asker, { summary: "can wait" });
  await runtime.run(asker, { summary: "wanted", priority: "high" });
  await after(1);
  await runtime.run(asker, { summary: "and this", priority: "high" });
  await after(2);
  expect(got.map(({ body }) => `${body.loop}: ${body.summary}`)).toEqual(["asker: wanted", "asker: and this"]);
});

test("no text can ping a channel, forge a link, add a line or call on a placeholder", () => {
  const pieces = [
    "<!channel>",
    "@here",
    '<at user_id="all">',
    "[a](b)",
    "https://",
    "evil.example",
    "{{link}}",
    "$&",
    '"}',
    "\n",
    "\u202e",
    "&",
    "😀",
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 400, size: "max" }).map((some) => some.join(""));
  const property = fc.property(text, fc.constantFrom("slack", "feishu"), (summary, format) => {
    const [hook] = hooksOf({ url: publicUrl, publicUrl, format, body: { text: "{{title}} {{summary}}" } }, "en", []);
    const request = { id: "r1", run: summary, task: "t", kind: "approval", reason: "r", priority: "low", summary };
    const { text } = messageAbout(hook, [request], 1);
    expect(text).not.toMatch(/[<>@\n\u202e]|:\/\/|evil\.ex|loops\.example/);
    expect(text).not.toMatch(format === "slack" ? /&(?!amp;|lt;|gt;)/ : /\]\(/);
    expect([text.length <= 3000, text.isWellFormed()]).toEqual([true, true]);
  });
  fc.assert(property, { seed: 7 });
});

test.each([
  [{ url: "hooks.example.com/the-hooks-key" }, /notify: url must begin with http/],
  [{ publicUrl: undefined }, /notify: publicUrl/],
  [{ body: { text: "{{sumary}}" } }, /sumary/],
  [{ headers: { key: "the-hooks-key\nx: y" } }, /the header "key"/],
  [{ loops: ["refund"] }, /asker/],
  [{ secret: "s" }, /feishu/],
])("the settings %j are refused, without repeating a key", async (wrong, message) => {
  const error = await served([asker], { notify: { url: (await webhook()).url, publicUrl, ...wrong } }).catch(
    (thrown) => thrown,
  );
  expect(error.message).toMatch(message);
  expect(error.message).not.toContain("the-hooks-key");
});
