import { expect, test } from "vitest";
import { desk, until } from "../support/command.js";
import { testGateway } from "../support/gateway.js";
import { storyOf } from "../support/outages.js";
import { testPostgres } from "../support/postgres.js";
import { serving } from "../support/service.js";
import { exportOf } from "../support/shop.js";

const postgres = testPostgres();
const rows = Array.from({ length: 60 }, (_, n) => ({ refund_id: `R${n}` }));

test("of two workers one supervises; killed in an outage, it is relieved by the other, which repeats nothing", async () => {
  let down = true;
  const gateway = await testGateway({ forgetsKeys: true, mood: () => (down ? "503" : undefined) });
  const [at, store] = [desk(), await postgres.database()];
  at.write(
    "loopwright.yaml",
    JSON.stringify({ store, supervisor: { recovery: { probe: "2s", "max-probe": "3s", calm: "2s" } } }),
  );
  const args = ["refunds", "--today", "2026-06-16", "--gateway", gateway.url];
  const { admin } = await serving(at, [...args, "--no-worker"]);
  const read = async (path) => (await admin.get(`/api/${path}`)).body;
  expect((await read("alerts")).supervised).toBe(false);
  const workers = [at.start(["worker", ...args]), at.start(["worker", ...args])];
  await until(async () => (await read("workers")).workers.length === 2 && (await read("alerts")).supervised);

  const form = new FormData();
  form.append("file", new Blob([exportOf(rows)]), "orders.csv");
  await admin.post("/api/loops/refunds/files", form);
  const said = (words) => workers.filter(({ output }) => output.stderr.includes(words));
  await until(async () => said("alert raised").length > 0 && (await read("switches")).switches.length > 0);
  const [first] = said("alert raised");
  first.child.kill("SIGKILL");
  down = false;

  await until(async () => said("alert over").length > 0 && gateway.ledger.notifications.length >= rows.length);
  expect([said("alert raised"), said("alert over")]).toEqual([[first], workers.filter((worker) => worker !== first)]);
  expect(storyOf((await read("decisions")).decisions.reverse())).toEqual([
    "alert outage",
    "intake refunds paused",
    "intake refunds normal",
    "over outage",
  ]);
  expect(gateway.ledger.refunds.map(({ refund_id }) => refund_id).sort()).toEqual(
    rows.map(({ refund_id }) => refund_id).sort(),
  );
  expect([(await read("requests")).total, (await read("overview")).tasks.map(({ task }) => task)]).toEqual([
    0,
    ["refunds"],
  ]);
  expect((await read("runs?limit=100")).runs).toHaveLength(rows.length);
});
