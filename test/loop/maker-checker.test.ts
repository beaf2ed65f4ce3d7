import { agent, escalate, loop, pass, revise, task } from "loopwright";
import { scriptedModel } from "loopwright/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { payments, runOnce } from "../support/rig.js";

const counting = ({ previous = 0 }) => previous + 1;
const wants =
  (n) =>
  ({ work }) =>
    work === n ? pass() : revise(`Make it ${n}.`);

test("S3: work that passes on the last allowed round is done, and act gets exactly that work", async () => {
  const { outcome } = await runOnce(
    loop({ name: "l", maker: counting, checkers: [wants(3)], rounds: 3, act: ({ work }) => `acted on ${work}` }),
  );
  expect(outcome).toMatchObject({ status: "done", output: "acted on 3", rounds: 3 });
});

test("findings reach the maker word for word, and a checker starts fresh without the maker's reasoning", async () => {
  const fix = 'Write "¥15"\nnot 15.';
  const makes = scriptedModel(['<think>private</think>{"n":1}', { expect: fix, json: { n: 2 } }]);
  const checks = scriptedModel([{ json: { verdict: "revise", findings: [{ fix }] } }, { json: { verdict: "pass" } }]);
  const maker = agent({ name: "maker", model: makes, output: z.object({ n: z.number() }) });
  const { outcome } = await runOnce(
    loop({ name: "l", maker, checkers: [agent({ name: "checker", model: checks })] }),
    "the goal",
  );
  expect(outcome.output).toEqual({ n: 2 });
  expect(checks.requests[0].text).toContain("the goal");
  expect(checks.requests[0].text).not.toContain("private");
  expect(checks.requests[1].text).not.toContain("¥15");
});

test("checkers run in order and stop at the first that does not pass; none can change the work", async () => {
  const asked = [];
  const meddling = ({ work }) => {
    work.n = 99;
    return pass();
  };
  const checkers = [meddling, ({ work }) => wants(2)({ work: work.n }), ({ work }) => asked.push(work.n) && pass()];
  const { outcome } = await runOnce(
    loop({ name: "l", maker: ({ previous }) => ({ n: (previous?.n ?? 0) + 1 }), checkers }),
  );
  expect([outcome.output, asked]).toEqual([{ n: 2 }, [2]]);
});

test("rounds that run out escalate with high priority; guidance and more rounds resume the loop", async () => {
  const briefs = [];
  const maker = (brief) => briefs.push(brief) && counting(brief);
  const { runtime, outcome } = await runOnce(loop({ name: "l", maker, checkers: [wants(3)], rounds: 2 }));
  expect(outcome).toMatchObject({
    status: "escalated",
    reason: "max_rounds",
    requests: [{ priority: "high", data: { work: 2 } }],
  });
  await runtime.answer(outcome.requests[0].id, { note: "Try three.", grant: { rounds: 1 } });
  expect((await runtime.result("run")).output).toBe(3);
  expect(briefs[2].findings).toEqual([
    { number: 1, fix: "Make it 3." },
    { number: 2, fix: "Try three." },
  ]);
});

test("work that comes back unchanged escalates as stuck, and a rejection ends the run", async () => {
  const { runtime, outcome } = await runOnce(loop({ name: "l", maker: () => 1, checkers: [wants(2)], rounds: 9 }));
  expect(outcome).toMatchObject({ reason: "stuck", rounds: 2 });
  await runtime.reject(outcome.requests[0].id);
  expect((await runtime.result("run")).status).toBe("rejected");
});

test("a checker can send the work to a person, and onImpasse can take over", async () => {
  const options = { name: "l", maker: counting, checkers: [() => escalate("No invoice.")] };
  expect((await runOnce(loop(options))).outcome).toMatchObject({ reason: "needs_input", detail: "No invoice." });
  expect((await runOnce(loop({ ...options, onImpasse: ({ summary }) => summary }))).outcome.output).toBe("No invoice.");
});

test.each([
  ["prose from a model", () => agent({ name: "c", model: scriptedModel(["Passed", "审查通过", "未审查通过"]) })],
  [
    "a verdict quoted in prose",
    () => agent({ name: "c", model: scriptedModel(Array(3).fill('I would not say {"verdict":"pass"}.')) }),
  ],
  ["true", () => () => true],
  ["nothing", () => () => {}],
  ["a pass with findings", () => () => ({ verdict: "pass", findings: ["but"] })],
])("S2: %s is not a pass", async (_, checker) => {
  let acted = false;
  const act = () => {
    acted = true;
  };
  const { outcome } = await runOnce(loop({ name: "l", maker: counting, checkers: [checker()], act }));
  expect([outcome.status, outcome.reason, acted]).toEqual(["escalated", "stuck", false]);
});

test("a maker or checker with a visible effect is refused when it is defined", () => {
  const { pay } = payments();
  const inner = agent({ name: "inner", model: scriptedModel([]), tools: [pay] });
  const outer = agent({ name: "outer", model: scriptedModel([]), tools: [inner] });
  expect(() => loop({ name: "l", maker: outer, checkers: [pass] })).toThrow(/maker "outer" can call pay/);
  expect(() => loop({ name: "l", maker: counting, checkers: [pay] })).toThrow(/checker "pay"/);
});

test.each(["call", "shared", "start"])("a hidden effect by %s is refused on the call, however deep", async (how) => {
  const { pay, paid } = payments();
  const claim = { id: "A", cents: 1 };
  const ways = {
    call: (ctx) => ctx.call("x", pay, claim),
    shared: (ctx) => ctx.shared.set("x", "k", 1),
    start: (ctx) => ctx.start("x", pay, claim),
  };
  const deep = task({ name: "deep", run: (_, ctx) => ways[how](ctx) });
  const maker = task({ name: "sly", run: (_, ctx) => ctx.call("deep", deep, null) });
  const { outcome, runtime } = await runOnce(loop({ name: "l", maker, checkers: [pass] }));
  expect(outcome).toMatchObject({ status: "failed", reason: "forbidden" });
  expect([paid, (await runtime.runs()).length, (await runtime.shared.get("k")).version]).toEqual([[], 1, 0]);
});

test("what checkers note reaches the next maker and the act, round by round", async () => {
  const briefs = [];
  const counting = loop({
    name: "counting",
    maker: ({ previous = 0, notes }) => briefs.push(notes) && previous + 1,
    checkers: [
      ({ work }) => ({ ...pass(), notes: { saw: work } }),
      ({ work }) => (work < 2 ? { ...revise("More."), notes: "low" } : pass()),
    ],
    act: ({ notes }) => notes,
  });
  const { outcome } = await runOnce(counting);
  expect(outcome.output).toEqual([[{ saw: 1 }, "low"], [{ saw: 2 }]]);
  expect(briefs).toEqual([undefined, [{ saw: 1 }, "low"]]);
});
