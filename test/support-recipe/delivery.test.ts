import { expect, test } from "vitest";
import { inRepo, startNode } from "../support/command.js";
import { testGateway } from "../support/gateway.js";
import { exportOf } from "../support/shop.js";
import { endpoint, helpDesk } from "./help-desk.js";

const QUESTION = "Is shipping free?";

test("replies and notices are posted with a key and their own tokens, and a lost answer is sent under the same key", async () => {
  const { start, args, write, lines } = helpDesk();
  const loseFirst = (_, count) => (count === 1 ? "drop" : undefined);
  const [replies, hooks, legal] = [await endpoint(loseFirst), await endpoint(loseFirst), await endpoint()];
  write("groups.yaml", `legal:\n  takes: legal\n  webhook: ${legal.url}/l?k=1\ndesk:\n`);
  const tickets = { A: { text: QUESTION, email: "a@example.com" }, B: "转人工", C: "I will sue." };
  const flags = ["--reply-url", replies.url, "--webhook", hooks.url, "--groups", "groups.yaml"];
  const env = { LOOPWRIGHT_REPLY_TOKEN: "reply-token", LOOPWRIGHT_WEBHOOK_TOKEN: "hook-token" };
  for (const _ of [1, 2]) expect((await start(args(tickets, flags), env).ended).code).toBe(0);
  for (const { heard, accepted } of [replies, hooks]) expect([heard.length, accepted.size]).toEqual([2, 1]);
  expect(replies.heard[0]).toEqual({
    key: expect.stringMatching(/^\w{64}$/),
    url: "/",
    authorization: "Bearer reply-token",
    body: {
      ...{ ticket_id: "A", customer: "", contact: "a@example.com", subject: "", language: "en", by: "rules" },
      message: expect.stringContaining("¥99"),
    },
  });
  expect([hooks.heard[0].authorization, hooks.heard[0].body]).toEqual([
    "Bearer hook-token",
    {
      ...{ ticket_id: "B", run: "support/B", group: "desk", priority: "high", why: "asked_for_person" },
      ...{ summary: expect.stringContaining("转人工"), customer: "", contact: "", subject: "", text: "转人工" },
    },
  ]);
  expect(legal.heard).toMatchObject([{ url: "/l?k=1", authorization: undefined, body: { ticket_id: "C" } }]);
  expect([lines("replies"), lines("notices")]).toEqual([[], []]);
});

test("a webhook that fails leaves the ticket with a person, and its notice in a file", async () => {
  const { pass, requests, lines } = helpDesk();
  const hooks = await endpoint(({ ticket_id }) => Number(ticket_id));
  const { code, of } = await pass({ 403: "Hiring?", 500: "Hiring?" }, "--webhook", hooks.url);
  expect([code, of[403].notice_via, of[500].notice_via, hooks.heard.length]).toEqual([0, "file", "file", 4]);
  expect((await requests()).map(({ kind }) => kind)).toEqual(["question", "question"]);
  expect(lines("notices").map(({ webhook_error }) => webhook_error.slice(-4))).toEqual(["403.", "500."]);
});

test("a reply that is refused waits for a person, who sends it again or has it written to the file", async () => {
  const { pass, run, requests, lines } = helpDesk();
  const replies = await endpoint((_, count) => (count <= 2 ? 401 : undefined));
  const { of } = await pass({ A: QUESTION, B: QUESTION }, "--reply-url", replies.url);
  expect(of.A).toMatchObject({ status: "escalated", reply_via: null, detail: expect.stringContaining("answered 401") });
  await run("retry", "A");
  await run("answer", (await requests())[0].request, "--note", "by hand");
  const after = (await pass(undefined, "--reply-url", replies.url)).of;
  expect([after.A.reply_via, after.B.reply_via]).toEqual(["http", "file"]);
  expect([[...replies.accepted.values()], lines("replies")]).toMatchObject([
    [{ ticket_id: "A" }],
    [{ ticket_id: "B" }],
  ]);
});

test("a reply that may have arrived never goes to the file, or under another key", async () => {
  const { start, args, pass, run, lines } = helpDesk();
  const replies = await endpoint((_, count) => (count === 1 ? void first.child.kill("SIGKILL") : undefined));
  const first = start(args({ A: QUESTION }, ["--reply-url", replies.url]));
  await first.ended;
  expect((await pass(undefined)).of.A).toMatchObject({ status: "escalated", reason: "in_doubt" });
  await run("retry", "A");
  expect((await pass(undefined, "--reply-url", replies.url)).of.A.status).toBe("done");
  expect([replies.heard.length, replies.accepted.size, lines("replies")]).toEqual([2, 1, []]);
});

const KINDS = [() => QUESTION, () => "转人工", (n) => `Please refund ORD-${100 + (n % 4)}.`];
const MANY = Object.fromEntries(Array.from({ length: 24 }, (_, n) => [`T${n}`, KINDS[n % 3](n)]));
const ORDERS = exportOf([0, 1, 2, 3].map((n) => ({ refund_id: `R${n}`, order_id: `ORD-${100 + n}` })));
const isOnce = (rows, field, count) =>
  expect([rows.length, new Set(rows.map((row) => row[field])).size]).toEqual([count, count]);

test("killed at every fourth request, it sends each reply and notice under one key, and pays each refund once", async () => {
  const { start, args, write, requests } = helpDesk();
  let [current, heard, kills] = [undefined, 0, 0];
  const strike = () => void (++heard % 4 === 0 && kills < 6 && !current.child.killed && current.child.kill("SIGKILL"));
  const [replies, hooks, gateway] = [
    await endpoint(strike),
    await endpoint(strike),
    await testGateway({ forgetsKeys: true }),
  ];
  gateway.onEffect = strike;
  const flags = ["--reply-url", replies.url, "--webhook", hooks.url, "--gateway", gateway.url];
  for (; ; kills++) {
    current = start(args(MANY, [...flags, "--orders", write("orders.csv", ORDERS), "--concurrency", "3"]));
    if ((await current.ended).signal === null) break;
  }
  expect([kills, (await current.ended).code, (await requests()).length]).toEqual([6, 0, 8]);
  isOnce([...replies.accepted.values()], "ticket_id", 16);
  isOnce([...hooks.accepted.values()], "ticket_id", 8);
  isOnce(gateway.ledger.refunds, "refund_id", 4);
});

test("killed as it works and as it writes, it puts each reply, notice and payout in one file", async () => {
  const { cwd, args, write, lines, pass } = helpDesk();
  const flags = ["--orders", write("orders.csv", ORDERS)];
  // It dies just after its nth file has appeared, before the store knows of that.
  const dying = `import fs from "node:fs/promises"; import { syncBuiltinESMExports } from "node:module";
    const { rename } = fs; let left = Number(process.env.FILES);
    fs.rename = async (from, to) => { await rename(from, to); if (/-\\d+\\.csv$/.test(to) && --left === 0) process.kill(process.pid, "SIGKILL"); };
    syncBuiltinESMExports();`;
  const command = ["--import", `./${write("dying.mjs", dying)}`, inRepo("dist/cli/main.js"), ...args(MANY, flags)];
  const working = startNode([...command, "--verbose"], cwd);
  working.child.stderr.on("data", () => /refunds\/R/.test(working.output.stderr) && working.child.kill("SIGKILL"));
  expect((await working.ended).signal).toBe("SIGKILL");
  for (const FILES of ["1", "2", "2"]) expect((await startNode(command, cwd, { FILES }).ended).signal).toBe("SIGKILL");
  expect((await pass(undefined, ...flags)).code).toBe(0);
  isOnce(lines("replies"), "ticket_id", 16);
  isOnce(lines("notices"), "ticket_id", 8);
  isOnce(lines("payouts", "refunds"), "refund_id", 4);
});
