import { ToolFailure, task, tool } from "loopwright";
import { alerts } from "loopwright/supervisor";
import { expect, test } from "vitest";
import { asker, caller, supervised } from "../support/outages.js";

const PRIMARY = "scripted:primary";

test("under steady load it switches a failing model to its fallback, alerts once, and switches back", async () => {
  const { ask, primary, backup } = asker();
  const it = await supervised([ask]);
  await it.pass(100, ask);
  primary.down = true;
  await it.pass(6, ask, { each: 4 });
  expect(await it.story()).toEqual(["alert outage", `model ${PRIMARY} fallback`]);
  const [alert] = await alerts(it.runtime);
  // It links the failures so far, and a look may come at any point after the fifth.
  const { failures, figures } = alert.evidence;
  expect([figures.failures >= 5, failures.length]).toEqual([true, Math.min(10, figures.failures)]);
  for (const { run, step } of alert.evidence.failures)
    expect(await it.runtime.events(run)).toContainEqual(expect.objectContaining({ path: step, result: "failed" }));

  const failedBefore = primary.failed;
  await it.pass(100, ask, { each: 1, seconds: 2 });
  // After 5, 10, 20, 40 and 60 seconds, and each minute from then on.
  expect(primary.failed - failedBefore).toBeLessThanOrEqual(7);
  primary.down = false;
  await it.pass(70, ask, { seconds: 2 });
  expect(await it.story()).toEqual([
    "alert outage",
    `model ${PRIMARY} fallback`,
    `model ${PRIMARY} normal`,
    "over outage",
  ]);
  const backupBefore = backup.calls;
  await it.pass(30, ask, { seconds: 10 });
  expect(backup.calls).toBe(backupBefore);
  expect(await it.story()).toHaveLength(4);
  expect([await alerts(it.runtime), await it.statuses()]).toEqual([[], { done: 524 }]);
});

test("one call at a time, it switches as soon as callers pass the model over, and says why in its language", async () => {
  const { ask, primary } = asker();
  const it = await supervised([ask], { lang: "zh" });
  primary.down = true;
  await it.pass(5, ask, { each: 1 });
  expect(await it.story()).toEqual(["alert outage", `model ${PRIMARY} fallback`]);
  const [alert] = await alerts(it.runtime);
  expect([...new Set(alert.evidence.failures.map(({ code }) => code))]).toEqual(["HTTP_503"]);
  expect((await it.runtime.switches.list())[0].supervisor.why).toContain(`模型 ${PRIMARY} 不可用`);
});

test("with no fallback it pauses the loop, and afterwards retries the few runs that escalated first", async () => {
  const { ask, primary } = asker({ backed: false });
  const it = await supervised([ask]);
  await it.pass(100, ask);
  primary.down = true;
  await it.pass(60, ask);
  expect((await alerts(it.runtime))[0].evidence.failures).toHaveLength(10);
  const during = await it.runtime.requests();
  expect(during.length).toBeGreaterThan(0);
  expect(during.length).toBeLessThanOrEqual(4);
  primary.down = false;
  await it.pass(70, undefined, { seconds: 2 });
  expect(await it.story()).toEqual([
    "alert outage",
    "intake ask paused",
    "intake ask normal",
    "retry outage",
    "over outage",
  ]);
  expect(await it.statuses()).toEqual({ done: 320 });
  expect((await it.runtime.request(during[0].id)).answer).toMatchObject({ decision: "retry", by: "supervisor" });
});

test("when the fallback fails too it pauses, in the same incident, and resumes once either is back", async () => {
  const { ask, primary, backup } = asker();
  const it = await supervised([ask]);
  primary.down = backup.down = true;
  await it.pass(30, ask, { each: 4 });
  expect(await it.story()).toEqual(["alert outage", `model ${PRIMARY} fallback`, "intake ask paused"]);
  primary.down = false;
  await it.pass(20, ask, { each: 1 });
  expect((await it.story()).slice(3).sort()).toEqual(["intake ask normal", `model ${PRIMARY} normal`]);
  await it.pass(100, ask, { each: 1, seconds: 3 });
  expect((await it.story()).filter((line) => /^(alert|over)/.test(line))).toEqual(["alert outage", "over outage"]);
  expect([await it.runtime.switches.list(), await it.statuses()]).toEqual([[], { done: 240 }]);
});

test("a loop that asks for it goes on by rules only, and each run so handled says so", async () => {
  const { ask, primary } = asker({ backed: false });
  const desk = task({
    name: "desk",
    run: async (input: string, ctx) => ((await ctx.rulesOnly("mode")) ? "by the rules" : ctx.call("ask", ask, input)),
  });
  const it = await supervised([desk], { rules: { loops: { desk: { withoutModel: "rules-only" } } } });
  primary.down = true;
  await it.pass(4, desk, { each: 10 });
  expect((await it.runtime.get("run/39")).result).toBe("by the rules");
  expect(await it.runtime.events("run/39")).toContainEqual(
    expect.objectContaining({ type: "switch.applied", by: "supervisor" }),
  );
  primary.down = false;
  await it.pass(30, desk);
  expect((await it.story()).slice(0, 3)).toEqual(["alert outage", "mode desk rules-only", "mode desk normal"]);
  expect((await it.runtime.get("run/99")).result).toBe("from primary");
});

test("the fewer steps of work by rules only raise no second alert", async () => {
  const { ask, primary } = asker({ backed: false });
  const desk = task({
    name: "desk",
    async run(input: string, ctx) {
      await ctx.step("read", () => input);
      if (!ctx.rulesOnly("mode")) for (const name of ["make", "check"]) await ctx.call(name, ask, input);
    },
  });
  const rules = { loops: { desk: { withoutModel: "rules-only" } }, drift: { window: "1m" } } as const;
  const it = await supervised([desk], { rules });
  await it.pass(15, desk, { seconds: 10 });
  primary.down = true;
  await it.pass(20, desk, { each: 4, seconds: 5 });
  primary.down = false;
  await it.pass(40, desk, { each: 4, seconds: 10 });
  expect((await it.story()).filter((line) => /^(alert|over)/.test(line))).toEqual([
    expect.stringMatching(/^alert (outage|failures)/),
    expect.stringMatching(/^over/),
  ]);
});

test("a tool that is down gives way to its fallback where the rules say so", async () => {
  const spare = tool({ name: "spare", effect: "read", run: () => "spare" });
  const { post, health } = caller({ effect: "read", fallback: spare });
  const it = await supervised([post], { rules: { tools: { send: { whenDown: "fallback" } } } });
  health.down = true;
  await it.pass(2, post, { each: 10 });
  expect((await it.runtime.get("run/19")).result).toBe("spare");
  health.down = false;
  await it.pass(20, post);
  expect((await it.story()).slice(0, 3)).toEqual(["alert outage", "tool send fallback", "tool send normal"]);
});

test("a tool that only reads pauses a loop that fails without it, and not one that copes", async () => {
  const { post, send, health } = caller({ effect: "read", retry: { attempts: 1 } });
  const coping = task({ name: "coping", run: async (input, ctx) => (await ctx.try("send", send, input)).status });
  const it = await supervised([post, coping]);
  health.down = true;
  await it.pass(10, coping);
  expect(await it.story()).toEqual(["alert outage"]);
  await it.pass(3, post);
  expect(await it.story()).toEqual(["alert outage", "intake post paused"]);
});

test("declined cards, and one run that keeps failing, raise an alert and pause nothing", async () => {
  const declined = caller({ run: () => Promise.reject(new ToolFailure("The card was declined.")) });
  const shop = await supervised([declined.post]);
  await shop.pass(15, declined.post);
  expect(await shop.story()).toEqual(["alert failures"]);

  const { post, health } = caller({ retry: { attempts: 30, maxDelay: "1s" } });
  const it = await supervised([post]);
  health.down = true;
  await it.pass(1, post, { each: 1 });
  await it.pass(20);
  expect([health.failed > 10, await it.story()]).toEqual([true, ["alert failures"]]);
});

test("a pause whose probes have run dry is lifted on trial, and comes back without a second alert", async () => {
  const { post, health } = caller({ retry: { attempts: 1 } });
  const it = await supervised([post]);
  health.down = true;
  await it.pass(1, post, { each: 12 });
  await it.pass(20);
  expect(await it.story()).toEqual(["alert outage", "intake post paused", "intake post normal"]);
  expect((await it.decided()).at(-1).summary).toContain("this is a trial");
  await it.pass(3, post, { each: 1 });
  expect((await it.story()).slice(3)).toEqual(["intake post paused"]);
});

test("a person's setting holds over the supervisor's, before and after the outage", async () => {
  const { post, health } = caller();
  const it = await supervised([post]);
  await it.runtime.switches.set({ kind: "intake", target: "post", to: "normal", by: "Mei" });
  health.down = true;
  await it.pass(10, post, { each: 5 });
  expect((await it.decided())[1]).toMatchObject({
    overriddenBy: "Mei",
    summary: expect.stringContaining("of Mei holds"),
  });
  expect((await it.statuses()).failed).toBeGreaterThan(30);

  health.down = false;
  await it.pass(20, post);
  await it.runtime.switches.set({ kind: "intake", target: "post", to: "paused", by: "Mei" });
  await it.pass(10, post, { seconds: 20 });
  expect((await it.story()).at(-1)).toBe("over outage");
  expect(await it.runtime.switches.list()).toMatchObject([{ to: "paused", person: { by: "Mei" } }]);
  expect((await it.statuses()).queued).toBe(20);
});

test("it answers no approval and no doubt", async () => {
  const { ask, primary } = asker({ backed: false });
  const pay = tool({
    name: "pay",
    effect: "unrepeatable",
    approval: (input) => input === "large",
    run: () => Promise.reject(new Error("lost")),
  });
  const desk = task({
    name: "desk",
    run: (input: string, ctx) => (input.startsWith("item") ? ctx.call("ask", ask, input) : ctx.call("pay", pay, input)),
  });
  const it = await supervised([desk]);
  primary.down = true;
  await it.pass(1, desk);
  for (const input of ["large", "small"]) await it.runtime.start(desk, input);
  await it.pass(10, desk);
  primary.down = false;
  await it.pass(30, desk);
  expect(await it.story()).toContain("retry outage");
  expect((await it.runtime.requests()).map(({ reason }) => reason).sort()).toEqual(["approval", "in_doubt"]);
});

test("with act: false it only tells", async () => {
  const { post, health } = caller();
  const it = await supervised([post], { rules: { act: false } });
  health.down = true;
  await it.pass(10, post);
  health.down = false;
  await it.pass(20, post, { seconds: 5 });
  expect([await it.story(), await it.runtime.switches.history()]).toEqual([["alert outage", "over outage"], []]);
});

test("it renews a switch for as long as the outage lasts, and the switch lapses once nothing supervises", async () => {
  const { post, health } = caller();
  const it = await supervised([post]);
  health.down = true;
  await it.pass(1, post, { each: 12 });
  await it.pass(100, undefined, { seconds: 30 });
  expect(await it.story()).toEqual(["alert outage", "intake post paused"]);
  expect([await it.runtime.switches.list(), (await it.statuses()).failed]).toMatchObject([
    [{ to: "paused" }],
    undefined,
  ]);
  await it.supervisor.close();
  health.down = false;
  it.clock.advance("30m");
  await it.runtime.drain();
  expect(await it.statuses()).toEqual({ done: 12 });
});
