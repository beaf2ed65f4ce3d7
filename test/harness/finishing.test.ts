import { tool } from "loopwright";
import { expect, test } from "vitest";
import { payments, rig, runOnce } from "../support/rig.js";

const A = { id: "A", cents: 1 };

test("a read that is polled holds no worker, and keeps its ticket through a restart", async () => {
  const tickets = [];
  const report = tool({
    name: "report",
    effect: "read",
    poll: "1h",
    run: (_, call) => call.pending("job-7"),
    confirm: (_, { ticket }) =>
      tickets.push(ticket) < 3 ? { status: "pending" } : { status: "happened", output: "the report" },
  });
  const other = tool({ name: "other", effect: "read", run: () => "ran" });
  const { deploy, clock } = rig({ concurrency: 1 });
  const first = await deploy([report]);
  expect([(await first.run(report, null, { id: "run" })).status, (await first.run(other, null)).output]).toEqual([
    "waiting",
    "ran",
  ]);
  const runtime = await deploy([report], { paused: true });
  while ((await runtime.result("run")).status === "waiting") clock.advance("1h");
  expect([(await runtime.result("run")).output, tickets]).toEqual(["the report", Array(3).fill("job-7")]);
});

test("a polled read whose job keeps getting lost is started a bounded number of times", async () => {
  let started = 0;
  const lost = tool({
    name: "lost",
    effect: "read",
    run: (_, call) => call.pending(String(++started)),
    confirm: () => ({ status: "absent" }),
  });
  expect([(await runOnce(lost)).outcome.status, started]).toEqual(["failed", 3]);
});

async function calledBack(more = {}) {
  const signals = [];
  const { pay } = payments({
    callback: { timeout: "1d" },
    run: (_, call) => signals.push(call.callback) && call.pending(),
    ...more,
  });
  return { ...(await runOnce(pay, A)), pay, signals };
}

test("a callback finishes a call after a restart, and one that does not fit is dropped", async () => {
  const { outcome, deploy, pay, signals } = await calledBack();
  expect(outcome).toMatchObject({ status: "waiting", reason: "signal" });
  const runtime = await deploy([pay]);
  await runtime.signal("run", signals[0], { output: { receipt: 5 } });
  expect((await runtime.result("run")).status).toBe("waiting");
  await runtime.signal("run", signals[0], { output: { receipt: "r" } });
  expect([(await runtime.result("run")).output, signals.length]).toEqual([{ receipt: "r" }, 1]);
});

test("a callback can report a failure", async () => {
  const { runtime, signals } = await calledBack();
  await runtime.signal("run", signals[0], { error: "no funds" });
  expect(await runtime.result("run")).toMatchObject({ status: "failed", detail: "no funds" });
});

test("a callback that comes before the tool has returned is kept", async () => {
  const runtime = await rig().deploy();
  const { pay } = payments({
    callback: { timeout: "1d" },
    run: async (_, call) =>
      (await runtime.signal(call.run, call.callback, { output: { receipt: "early" } })) && call.pending(),
  });
  expect((await runtime.run(pay, A)).output).toEqual({ receipt: "early" });
});

test.each([
  [{}, { reason: "in_doubt" }],
  [{ confirm: () => ({ status: "happened", output: { receipt: "found" } }) }, { status: "done" }],
])("a callback that never comes counts as a lost reply (%#)", async (more, expected) => {
  const { runtime, clock, signals } = await calledBack(more);
  clock.advance("1d");
  expect(await runtime.result("run")).toMatchObject(expected);
  expect(signals).toHaveLength(1);
});
