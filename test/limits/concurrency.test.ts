import { setTimeout as delay } from "node:timers/promises";
import { open, task } from "loopwright";
import { expect, test } from "vitest";
import { desk, sample, until } from "../support/command.js";
import { gate, rig, scratch } from "../support/rig.js";

const times = (count, make) => Promise.all(Array.from({ length: count }, (_, n) => make(n)));

test("a loop never executes more runs at once than its cap, and uses all of it", async () => {
  let [now, peak] = [0, 0];
  const work = async () => {
    peak = Math.max(peak, ++now);
    await until(() => peak >= 3);
    await delay(2);
    now--;
  };
  const slow = task({ name: "slow", run: (_, ctx) => ctx.step("work", work) });
  const runtime = await rig().deploy([slow], { concurrency: 20, caps: { loops: { slow: { concurrency: 3 } } } });
  const outcomes = await times(60, () => runtime.run(slow, undefined));
  expect([peak, new Set(outcomes.map(({ status }) => status))]).toEqual([3, new Set(["done"])]);
});

test("a full loop with a long, older backlog starves no other, and its runs stay queued unclaimed", async () => {
  const held = gate();
  const full = task({ name: "full", run: (_, ctx) => ctx.step("work", () => held.opened) });
  const other = task({ name: "other", run: async () => "ok" });
  const caps = { loops: { full: { concurrency: 1 } } };
  const runtime = await rig().deploy([full, other], { concurrency: 2, caps });
  await times(600, (n) => runtime.start(full, undefined, { id: `full/${n}` }));
  for (const outcome of await times(20, () => runtime.run(other, undefined))) expect(outcome.output).toBe("ok");
  expect((await runtime.backlog("full")).runs).toBe(599);
  expect(await runtime.events("full/1")).toHaveLength(1);
  held.open();
  await runtime.drain();
  expect(await runtime.stats({ task: "full" })).toMatchObject([{ status: "done", runs: 600 }]);
});

test("a waiting run holds no place", async () => {
  const patient = task({ name: "patient", run: (_, ctx) => ctx.waitFor("go", { signal: "go" }) });
  const runtime = await rig().deploy([patient], { caps: { loops: { patient: { concurrency: 1 } } } });
  const outcomes = await times(5, () => runtime.run(patient, undefined));
  expect(outcomes.map(({ reason }) => reason)).toEqual(Array(5).fill("signal"));
});

test.each([
  [{ loop: {} }, 'caps has no option "loop"'],
  [{ loops: { a: { concurrency: 0 } } }, "caps.loops.a.concurrency must be a whole number above zero"],
  [{ loops: { a: { usdPerDay: "5" } } }, 'caps.loops.a.usdPerDay must be a number of dollars above zero, not "5"'],
  [{ loops: { a: { usd: 5 } } }, 'caps.loops.a has no option "usd"'],
  [{ loops: { a: 5 } }, "caps.loops.a must be an object"],
  [{ loops: [] }, "caps.loops must be an object"],
  [{ providers: { "openai:gpt-4o": { requestsPerMinute: 1 } } }, "a provider's name, with no model"],
  [{ providers: { "http://a/v1": {}, "http://a/v2": {} } }, "names the server http://a twice"],
  [{ timeZone: "Mars/Olympus" }, 'caps.timeZone must be a time zone such as "Asia/Shanghai"'],
])("the caps %j are refused", async (caps, message) => {
  await expect(open({ store: scratch(), caps })).rejects.toThrow(message);
});

test("the command reads caps from loopwright.yaml, refuses a model with no price, and doubts a strange name", async () => {
  const at = desk();
  at.write(
    "loopwright.yaml",
    "caps:\n  time-zone: Asia/Shanghai\n  loops:\n    refunds: { usd-per-day: 5 }\n    re_fund: { concurrency: 1 }\n",
  );
  const refused = await at.run("run", "refunds", sample(""), "--model", "ollama:qwen");
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining("ollama:qwen has no known price")]);
  const { lines } = await at.run("doctor", "--json");
  expect(lines.filter(({ check }) => check.startsWith("caps"))).toMatchObject([{ check: "caps re_fund" }]);
});
