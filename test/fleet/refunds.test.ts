import { setTimeout as delay } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { desk, until } from "../support/command.js";
import { opened, working } from "../support/fleet.js";
import { testGateway } from "../support/gateway.js";
import { sql, testPostgres } from "../support/postgres.js";
import { serving } from "../support/service.js";
import { exportOf } from "../support/shop.js";

const postgres = testPostgres();
const REFUNDS = 2000;
const shipped = { order_status: "已发货", logistics_no: "SF1" };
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
const due = rows.map(({ refund_id }, n) => [refund_id, (100 + n) * 100 + 50 - (n % 4 === 2 ? 1500 : 0)]).sort();

test(`${REFUNDS} refunds on three workers, with SIGKILLs, long SIGSTOPs and a crash of PostgreSQL: each is paid once`, {
  timeout: 900_000,
}, async () => {
  const dice = fc.sample(fc.noBias(fc.nat(9999)), { seed: 8, numRuns: 5003 });
  let throws = 0;
  const roll = (sides) => dice[throws++ % dice.length] % sides;
  const gateway = await testGateway({ mood: () => ["drop", "500", "503", "slow", "slow", "slow"][roll(100)] });
  const { refunds, notifications, intercepts } = gateway.ledger;
  const store = await postgres.database();
  const args = ["refunds", "--today", "2026-06-16", "--gateway", gateway.url, "--quiet"];
  const server = await serving(desk(), [...args, "--no-worker"], { LOOPWRIGHT_STORE: store });
  const workers = await Promise.all([0, 1, 2].map(() => working(store, args)));
  const runtime = await opened(store);
  const form = new FormData();
  form.append("file", new Blob([exportOf(rows)]), "orders.csv");
  expect((await server.admin.post("/api/loops/refunds/files", form)).status).toBeLessThan(300);

  // Each fault is counted from the gateway's payments, so that it lands in the middle of work on any machine.
  const after = (paid) => until(() => refunds.length >= paid);
  const kill = async (place) => {
    workers[place].child.kill("SIGKILL");
    workers[place] = await working(store, args);
  };
  const freeze = async (place) => {
    const { child } = workers[place];
    child.kill("SIGSTOP");
    await delay(16_000);
    child.kill("SIGCONT");
  };
  const thaws = [];
  for (const paid of [50, 150, 250]) await after(paid).then(() => kill(roll(3)));
  await after(400).then(() => thaws.push(freeze(0)));
  for (const paid of [500, 650]) await after(paid).then(() => kill(2));
  await after(850).then(() => postgres.crash());
  await delay(3000).then(() => postgres.start());
  await after(1100).then(() => thaws.push(freeze(1)));
  for (const paid of [1300, 1500, 1700]) await after(paid).then(() => kill(2));
  await Promise.all(thaws);

  const count = async (...statuses) =>
    (await runtime.stats()).reduce((sum, { status, runs }) => sum + (statuses.includes(status) ? runs : 0), 0);
  while ((await count("queued", "running", "waiting")) > 0) await delay(250);
  const runs = await runtime.runs();
  expect(runs.filter(({ status }) => status !== "done")).toEqual([]);
  expect(refunds.map(({ refund_id, amount_minor }) => [refund_id, amount_minor]).sort()).toEqual(due);
  expect(runs.map(({ id, result }) => [id.split("/")[1], result.paid_minor]).sort()).toEqual(due);
  expect([intercepts.length, notifications.length]).toEqual([REFUNDS / 4, REFUNDS * 1.25]);
  // The gateway answers a repeated key from memory, so a second key for one refund is what would have paid it twice.
  const keys = gateway.heard.filter(({ method, kind }) => method === "POST" && kind === "refunds");
  expect(new Set(keys.map(({ key }) => key)).size).toBe(REFUNDS);
  const [{ takenOver }] = await sql(
    store,
    `SELECT count(*)::int AS "takenOver" FROM (SELECT type, lag(type) OVER (PARTITION BY run ORDER BY seq) AS before
       FROM loopwright.events) AS pairs WHERE type = 'run.resumed' AND before NOT IN ('run.created', 'run.suspended', 'run.continued')`,
  );
  expect(takenOver).toBeGreaterThan(10);
  expect((await runtime.check()).damage).toEqual([]);
  expect([server, ...workers].map(({ child }) => child.exitCode)).toEqual([null, null, null, null]);
});
