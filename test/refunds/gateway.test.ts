import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import fc from "fast-check";
import { httpGateway } from "loopwright/recipes/refunds";
import { expect, test } from "vitest";
import { desk } from "../support/command.js";
import { testGateway } from "../support/gateway.js";
import { exportOf, shop } from "../support/shop.js";

const shipped = { order_status: "已发货", logistics_no: "SF1" };

async function connected(options = {}) {
  const server = await testGateway(options);
  return { server, it: shop({ gateway: httpGateway(server.url) }) };
}

test("a succeeded interception goes straight on to the refund, with the bodies of the protocol", async () => {
  const { server, it } = await connected();
  expect(await it.pass([{ ...shipped, customer: "王", reason: "拍错了" }])).toMatchObject({
    status: "done",
    paid_minor: 10_000,
  });
  const bodies = (kind) => server.ledger[kind].map(({ entry: _, after: __, ...body }) => body);
  expect(bodies("intercepts")).toEqual([{ refund_id: "R1", order_id: "O-R1", logistics_no: "SF1" }]);
  expect(bodies("refunds")).toEqual([
    { refund_id: "R1", order_id: "O-R1", amount_minor: 10_000, currency: "CNY", reason: "拍错了" },
  ]);
  expect(bodies("notifications")).toEqual(
    [/拦截/, /3-5/].map((text) => ({ refund_id: "R1", customer: "王", message: expect.stringMatching(text) })),
  );
  expect(it.payouts()).toEqual([]);
});

test("a refund that stays pending is not paid, not announced and not sent again", async () => {
  const { server, it } = await connected({
    mood: ({ kind }) => kind === "refunds" && "pending",
    pendingPolls: Infinity,
  });
  await it.pass([{}]);
  expect(await it.pass([{ reason: "催" }])).toMatchObject({ status: "waiting", reason: "pending", paid_minor: 0 });
  expect(server.ledger.notifications).toEqual([]);
  server.pendingPolls = 0;
  expect(await it.pass()).toMatchObject({ status: "done", paid_minor: 10_000 });
  expect([server.ledger.refunds.length, server.ledger.notifications.length]).toEqual([1, 1]);
});

test("a refund that has long been pending is looked up once by each pass, which does not wait for the next look", async () => {
  const { server, it } = await connected({
    mood: ({ kind }) => kind === "refunds" && "pending",
    pendingPolls: Infinity,
  });
  await it.pass([{}]);
  it.clock.advance("1m");
  server.pendingPolls = server.ledger.refunds[0].entry.polls + 2;
  expect([await it.pass(), await it.pass()]).toMatchObject([{ reason: "pending" }, { status: "done" }]);
});

test("an interception that is still pending gives way to a later export, and is not asked for twice", async () => {
  const { server, it } = await connected({
    mood: ({ kind }) => kind === "intercepts" && "pending",
    pendingPolls: Infinity,
    forgetsKeys: true,
  });
  await it.pass([shipped]);
  expect((await it.pass([{ ...shipped, reason: "催" }])).reason).toBe("pending");
  expect((await it.pass([{ ...shipped, refund_status: "已撤销" }])).trouble).toBe("withdrawn_after_intercept");
  expect((await it.pass([{ ...shipped, intercept_status: "已拦截" }])).paid_minor).toBe(10_000);
  expect(server.ledger.intercepts).toHaveLength(1);
});

test("a failed refund goes to a clerk, and a retry uses a new key", async () => {
  let broken = true;
  const { server, it } = await connected({ mood: () => broken && "failed" });
  expect(await it.pass([{}])).toMatchObject({ trouble: "gateway_failed", paid_minor: 0 });
  broken = false;
  await it.runtime.retry("refunds/R1");
  expect((await it.pass()).paid_minor).toBe(10_000);
  expect(new Set(server.heard.filter(({ kind }) => kind === "refunds").map(({ key }) => key)).size).toBe(2);
});

test("a refund that is being held off by 429s is dropped when an export says it was made by hand", async () => {
  const { server, it } = await connected({ mood: () => "429" });
  await it.pass([{}]);
  expect((await it.pass([{ refund_status: "退款成功" }])).decision).toBe("skip");
  expect(server.ledger.refunds).toEqual([]);
});

test("a notice that fails after the payment is asked about, and the payment stands", async () => {
  let broken = true;
  const { server, it } = await connected({ mood: ({ kind }) => broken && kind === "notifications" && "failed" });
  expect(await it.pass([{}])).toMatchObject({ status: "escalated", paid_minor: 10_000 });
  broken = false;
  await it.runtime.retry("refunds/R1");
  expect((await it.pass()).status).toBe("done");
  expect([server.ledger.refunds.length, server.ledger.notifications.length]).toEqual([1, 1]);
});

test("a payout issued in a file is never also sent to a gateway", async () => {
  const server = await testGateway();
  const it = shop();
  await it.pass([{}]);
  await it.pass([{ reason: "changed" }], { gateway: httpGateway(server.url) });
  expect([it.payouts().length, server.heard]).toEqual([1, []]);
});

test("after an outage that used up its attempts, a refund can still be paid, with other arguments too", async () => {
  let down = true;
  const { server, it } = await connected({ mood: ({ method }) => down && method === "POST" && "503" });
  for (await it.pass([{}]); (await it.case()).status === "waiting"; await it.pass()) it.clock.advance("1m");
  down = false;
  expect((await it.answer({ decision: "refund", amount: 85 })).paid_minor).toBe(8500);
  expect(new Set(server.heard.filter(({ kind }) => kind === "refunds").map(({ key }) => key)).size).toBe(1);
});

const REFUNDS = 200;
const KILLS = 25;
const kinds = [
  {},
  { ...shipped, intercept_status: "已拦截" },
  { order_status: "已签收", sign_date: "2026-06-14", returned: "是" },
  shipped,
];
const rows = Array.from({ length: REFUNDS }, (_, n) => ({
  refund_id: `R${n}`,
  amount: `${100 + n}.50`,
  ...kinds[n % 4],
}));
const due = rows.map(({ refund_id }, n) => [refund_id, (100 + n) * 100 + 50 - (n % 4 === 2 ? 1500 : 0)]);

test.each([
  ["a sound gateway", ["slow"], false],
  [
    "a gateway that forgets keys, drops replies, answers 429 and stays pending",
    ["drop", "429", "pending", "500", "503"],
    true,
  ],
])(
  `${KILLS} SIGKILLs over ${REFUNDS} refunds, against %s: each is paid and announced once`,
  { timeout: 300_000 },
  async (_, moods, forgetsKeys) => {
    const dice = fc.sample(fc.noBias(fc.nat(9999)), { seed: 25, numRuns: 5003 });
    let throws = 0;
    const roll = (sides) => dice[throws++ % dice.length] % sides;
    const gateway = await testGateway({ mood: () => moods[roll(16)], forgetsKeys, token: "gateway-token" });
    const { start, write, cwd } = desk();
    const args = [
      "run",
      "refunds",
      write("orders.csv", exportOf(rows)),
      "--today",
      "2026-06-16",
      "--gateway",
      gateway.url,
      "--json",
      "--strict",
    ];
    const begin = () => start(args, { LOOPWRIGHT_GATEWAY_TOKEN: "gateway-token" });

    // Each kill is counted from the gateway's effects, so that it lands in the middle of work on any machine.
    for (let kills = 0; kills < KILLS; kills++) {
      const { child, ended } = begin();
      let left = 1 + roll(12);
      const wait = roll(2) * roll(12);
      gateway.onEffect = async () => {
        if (--left !== 0) return;
        if (wait > 0) await delay(wait);
        child.kill("SIGKILL");
      };
      expect((await ended).signal).toBe("SIGKILL");
    }
    gateway.onEffect = () => {};
    // The next look at a pending effect is as far off as the effect is old. On a slow machine that is longer than a
    // command sits out, and it is the next command that looks.
    let last = await begin().ended;
    for (let more = 0; more < 5 && last.lines.some(({ reason }) => reason === "pending"); more++)
      last = await begin().ended;
    const { code, lines, stderr } = last;
    expect(code, stderr).toBe(0);

    const { refunds, notifications, intercepts } = gateway.ledger;
    expect(refunds.map(({ refund_id, amount_minor }) => [refund_id, amount_minor]).sort()).toEqual(due.toSorted());
    expect(lines.map(({ item, result }) => [item, result.paid_minor]).sort()).toEqual(due.toSorted());
    expect(intercepts).toHaveLength(REFUNDS / 4);
    expect(new Set(notifications.map(({ message }) => message)).size).toBe(notifications.length);
    const announced = notifications.filter(({ message }) => message.includes("工作日"));
    expect(announced.map(({ after }) => after)).toEqual(Array(REFUNDS).fill(["succeeded"]));
    expect(notifications).toHaveLength(REFUNDS * 1.25);
    expect(readFileSync(join(cwd, ".loopwright/journal.db"), "latin1")).not.toContain("gateway-token");
  },
);

test("Retry-After is honoured, and after a 5xx the key is looked up before anything is sent again", async () => {
  const moods = ["429", "503"];
  const gateway = await testGateway({ mood: () => moods.shift() });
  const { run, write } = desk();
  expect(
    (await run("run", "refunds", write("one.csv", exportOf([{}])), "--gateway", gateway.url, "--strict")).code,
  ).toBe(0);
  expect(gateway.heard.slice(0, 4).map(({ method }) => method)).toEqual(["POST", "POST", "GET", "POST"]);
  expect(gateway.heard[1].at - gateway.heard[0].at).toBeGreaterThanOrEqual(1000);
});

test("with SIGKILLs and no gateway, no payout line is lost or in two batches", async () => {
  const { start, write, batches, run } = desk();
  const args = ["run", "refunds", write("orders.csv", exportOf(rows)), "--today", "2026-06-16", "--verbose"];
  for (const after of [1, 20, 45, 30, 60, 10, 34]) {
    const { child, output, ended } = start(args);
    child.stderr.on("data", () => output.stderr.split(/done|waiting/).length > after && child.kill("SIGKILL"));
    await ended;
  }
  await run(...args);
  const paid = batches("payouts").map(({ refund_id, amount_minor }) => [refund_id, Number(amount_minor)]);
  expect(paid.sort()).toEqual(due.filter((_, n) => n % 4 !== 3).sort());
  expect(batches("notices")).toHaveLength(REFUNDS);
});
