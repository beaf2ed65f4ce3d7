import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { agent } from "loopwright";
import refunds from "loopwright/recipes/refunds";
import { folder } from "loopwright/sources";
import { expect, test } from "vitest";
import { desk, runExample, until } from "../support/command.js";
import { testGateway } from "../support/gateway.js";
import { scratch } from "../support/rig.js";
import { served } from "../support/service.js";
import { exportOf } from "../support/shop.js";
import { payer, speaker, supervise } from "./rig.js";

test("the command pauses a loop, says why nothing moved, notices a misspelt name, and keeps a history", async () => {
  const [{ run, write }, gateway] = [desk(), await testGateway()];
  const refund = (id) =>
    run(
      "run",
      "refunds",
      write(`${id}.csv`, exportOf([{ refund_id: id }])),
      "--today",
      "2026-06-16",
      "--gateway",
      gateway.url,
    );
  expect(await run("switch", "intake", "refunds", "paused")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("There is no store"),
  });
  await refund("R1");
  const [loop, wrong] = await Promise.all([
    run("switch", "intake", "refund", "paused"),
    run("switch", "tool", "pay", "of"),
  ]);
  expect([loop.code, loop.stderr]).toEqual([2, expect.stringContaining('Did you mean "refunds"?')]);
  expect([wrong.code, wrong.stderr]).toEqual([2, expect.stringContaining('"off", "fallback", "normal", not "of"')]);

  await run("switch", "intake", "refunds", "paused", "--why", "gateway down\u001b[2J", "--by", "ada");
  const held = await refund("R2");
  expect([held.code, gateway.ledger.refunds.length]).toEqual([0, 1]);
  expect(held.stderr).toMatch(
    /refunds is paused, so its runs are held\. Set by ada: gateway down[\s\S]+switch intake refunds auto/,
  );
  const { stdout } = await run("switches", "--lang", "zh");
  expect(stdout).toMatch(/设置者[\s\S]+intake +refunds +paused +ada/);
  expect(stdout + held.stderr).not.toContain("\u001b");

  await run("switch", "intake", "refunds", "auto", "--by", "bo");
  await refund("R2");
  expect(gateway.ledger.refunds.map(({ refund_id }) => refund_id)).toEqual(["R1", "R2"]);
  expect((await run("switches", "--history", "--json")).lines).toMatchObject([
    { to: "auto", by: "bo" },
    { to: "paused", by: "ada", as: "person" },
  ]);
});

test("a file that withdraws a refund during a pause is in before the pause ends, so that refund is not paid", async () => {
  const [gateway, inbox] = [await testGateway(), scratch()];
  const options = { today: "2026-06-16", gateway: gateway.url };
  const { runtime, admin } = await served([{ loop: refunds, options, sources: [folder({ path: inbox })] }]);
  const drop = (name, rows) => writeFileSync(join(inbox, name), exportOf(rows));
  await admin.post("/api/switches", { kind: "intake", target: "refunds", to: "paused" });
  drop("a.csv", [{}, { refund_id: "R2" }]);
  await until(() => runtime.get("refunds/R2"));
  drop("b.csv", [{ refund_status: "退款关闭" }]);
  await until(async () => (await runtime.events("refunds/R1")).length > 1);
  await admin.post("/api/switches/release", { kind: "intake", target: "refunds" });
  for (const id of ["R1", "R2"]) await admin.when(`refunds/${id}`, "done");
  expect(gateway.ledger.refunds.map(({ refund_id }) => refund_id)).toEqual(["R2"]);
});

test("a viewer reads switches, and only an admin sets them, under the token's name", async () => {
  const asker = agent({
    name: "asker",
    model: speaker("first", { fallback: speaker("spare").model }).model,
    tools: [payer().pay],
  });
  const { runtime, admin, approver, viewer } = await served([asker]);
  const name = { kind: "model", target: "scripted:first" };
  await supervise(runtime, { ...name, to: "fallback" });
  const refusals = [
    await approver.post("/api/switches", { ...name, to: "normal" }),
    await approver.post("/api/switches/release", name),
    await admin.post("/api/switches/release", name),
    await admin.post("/api/switches", { ...name, to: "paused" }),
    await admin.post("/api/switches", { ...name, to: "normal", for: "soon" }),
    await admin.post("/api/switches", { kind: "intake", target: "askr", to: "paused" }),
  ];
  expect(refusals.map(({ status }) => status)).toEqual([403, 403, 404, 400, 400, 404]);
  expect(refusals[5].body.error.message).toContain('Did you mean "asker"?');
  expect((await admin.post("/api/switches", { ...name, to: "normal", why: "tested", for: "1h" })).body.known).toBe(
    true,
  );
  expect((await viewer.get("/api/switches")).body.switches).toMatchObject([
    { ...name, to: "normal", person: { by: "the admin", why: "tested" }, supervisor: { to: "fallback" } },
  ]);
  expect((await admin.post("/api/switches/release", name)).body.switch.to).toBe("fallback");
  expect((await admin.post("/api/switches", { kind: "tool", target: "zzzz", to: "off" })).body.known).toBe(false);
  const { body } = await viewer.get("/api/switches/history?kind=model&limit=2");
  expect([body.changes.map(({ to }) => to), body.next]).toEqual([["auto", "normal"], 2]);
  expect((await viewer.get("/api/switches/history?after=2")).body).toMatchObject({ changes: [{ id: 1 }], next: null });
  expect((await viewer.get("/api/switches/targets")).body).toEqual({
    loops: ["asker"],
    models: ["scripted:first", "scripted:spare"],
    tools: ["pay"],
  });
});

test("the example", async () => {
  const { stdout, stderr } = await runExample("switches.ts", scratch());
  expect([stdout, stderr]).toEqual(["by the model\nby rules\n", ""]);
});
