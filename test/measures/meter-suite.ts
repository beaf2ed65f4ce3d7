import fc from "fast-check";
import { agent, open, ToolFailure, task } from "loopwright";
import { graph } from "loopwright/graph";
import { suggestBudgets, supervise } from "loopwright/supervisor";
import { testClock } from "loopwright/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { ENVIRONMENT } from "../../src/runtime/environment.js";
import { Meter } from "../../src/supervisor/measures/meter.js";
import { payments } from "../support/rig.js";
import { drafting, lookUp, repeating, stepping } from "./loops.js";

const atLeast = (least) => expect.toSatisfy((value) => value >= least && value < least + 60_000);

/** What measures must show on any store. */
export function meterSuite(name: string, newStore: () => string | Promise<string>, newClock = testClock) {
  async function setUp(tasks, options = {}) {
    const clock = newClock();
    const runtime = await open({ store: await newStore(), clock, tasks });
    onTestFinished(() => runtime.close());
    const meter = new Meter(runtime, options);
    await meter.refresh();
    const read = async (query = {}) => meter.refresh().then(() => meter.measures(query));
    const rebuilt = async (query = {}) => {
      const fresh = new Meter(runtime, options);
      return fresh.refresh().then(() => fresh.measures(query));
    };
    return { runtime, clock, meter, read, rebuilt };
  }

  describe(`measures on ${name}`, () => {
    test("a loop, its agent, its tool and its model are each measured, and alike after a restart", async () => {
      const loop = drafting();
      const { runtime, read, rebuilt, meter } = await setUp([loop], { timeZone: "Asia/Shanghai" });
      for (const round of [1, 1, 2, 9]) await runtime.run(loop, { round, turns: 2 });
      const measures = await read();
      expect(measures).toMatchObject([
        {
          ...{ kind: "loop", name: "drafting", started: 4, calls: 3, completionRate: 1, failureRate: 0 },
          ...{ firstRoundPassRate: 0.5, escalated: 1, interventionRate: 0.25, tokens: 1400, usd: 0.0014 },
          steps: { p50: 4, max: 8 },
          rounds: { p50: 1, p95: 2 },
        },
        { kind: "node", name: "writer", loop: "drafting", calls: 7, steps: { mean: 3 }, rounds: null, tokens: 1400 },
        { kind: "tool", name: "look_up", calls: 7, failures: 0 },
        { kind: "model", calls: 14, tokens: 1400 },
      ]);
      expect(meter.spentToday()).toEqual({ drafting: 1400 });
      expect(await rebuilt()).toEqual(measures);
    });

    test("a primary that fails while its fallback answers is failing, and its 429s are told apart", async () => {
      const statuses = [429, 500, 429];
      const fallback = repeating("spare", "Done.");
      const refuse = () => ({ error: Object.assign(new Error("No."), { statusCode: statuses.pop() }) });
      const primary = repeating("first", refuse, { fallback, retry: { attempts: 1 } });
      const asker = agent({ name: "asker", instructions: "Answer.", model: primary });
      const heard = [];
      const { runtime, read, meter, clock } = await setUp([asker], { onCall: (call) => heard.push(call) });
      for (const id of ["a", "b", "c"]) await runtime.run(asker, "Hello", { id }).then(() => clock.advance("1s"));
      expect(await read({ kind: "model" })).toMatchObject([
        { name: primary.name, calls: 3, failureRate: 1, rateLimited: 2, tokens: 0 },
        { name: fallback.name, calls: 3, failureRate: 0 },
      ]);
      expect(meter.failures({ kind: "model", name: primary.name }).map(({ run }) => run)).toEqual(["c", "b", "a"]);
      expect(heard.map(({ ok }) => ok)).toEqual([false, true, false, true, false, true]);
    });

    test("a tool that is down shows before any call of it has ended", async () => {
      const { pay } = payments({
        retry: { attempts: 5 },
        run() {
          throw new ToolFailure("It answered 429.", { code: "GATEWAY", retryAfter: "1h" });
        },
      });
      const paying = task({ name: "paying", run: (_, ctx) => ctx.call("pay", pay, { id: "a", cents: 1 }) });
      const { runtime, read, meter } = await setUp([paying]);
      expect((await runtime.run(paying, null, { id: "one" })).status).toBe("waiting");
      expect(await read({ kind: "tool" })).toMatchObject([{ calls: 1, failures: 1, rateLimited: 1, refused: 0 }]);
      expect(meter.failures({ kind: "tool", name: "pay" })).toMatchObject([
        { run: "one", step: "pay", code: "GATEWAY" },
      ]);
      expect(meter.toolCalls()).toEqual([]);
    });

    test("failed and repeated calls are waste, and only the last failures and calls are kept", async () => {
      const looking = task({
        name: "looking",
        async run(ids: string[], ctx) {
          for (const [place, id] of ids.entries()) await ctx.try(`look ${place}`, lookUp, { id });
        },
      });
      const { runtime, read, meter } = await setUp([looking]);
      await runtime.run(looking, [...Array(12).fill("missing"), ...Array.from({ length: 108 }, (_, n) => `${n % 90}`)]);
      expect(await read()).toMatchObject([{ stepEfficiency: 0.75 }, { calls: 120, failures: 12, refused: 12 }]);
      const failures = meter.failures({ kind: "tool", name: "look_up" }).map(({ step }) => step);
      expect([failures.length, failures[0], failures[9]]).toEqual([10, "look 11", "look 2"]);
      expect([meter.toolCalls().length, meter.toolCalls()[0].step]).toEqual([100, "look 119"]);
    });

    test("a graph's nodes are measured by name, with their latency", async () => {
      const slow = task({ name: "slow", run: (_, ctx) => ctx.sleep("rest", "200ms") });
      const flow = graph({
        name: "flow",
        nodes: { first: () => 1, second: slow },
        edges: [{ from: "first", to: "second" }],
      });
      const { runtime, read } = await setUp([flow]);
      const { id } = await runtime.start(flow, null);
      await runtime.result(id);
      expect(await read({ kind: "node" })).toMatchObject([
        { name: "first", calls: 1, steps: { max: 1 } },
        { name: "second", calls: 1, latencyMs: { p50: atLeast(200), p95: atLeast(200) } },
      ]);
    });

    test("a run that began before the window counts whole, and an idle store costs one read", async () => {
      const waiting = task({
        name: "waiting",
        async run(_, ctx) {
          await ctx.step("before", () => 1);
          await ctx.waitFor("news", { signal: "news" });
          await ctx.step("after", () => 2);
        },
      });
      const { runtime, read, rebuilt, clock, meter } = await setUp([waiting, stepping]);
      await runtime.run(stepping, 1);
      await runtime.run(waiting, null, { id: "late" });
      clock.advance("3h");
      const histories = vi.spyOn(runtime[ENVIRONMENT].store, "histories");
      expect(await read()).toEqual([]);
      expect(histories).not.toHaveBeenCalled();
      await runtime.signal("late", "news");
      await runtime.result("late");
      // The supervisor's own run is left out.
      const supervisor = await supervise(runtime);
      await supervisor.look();
      await supervisor.close();
      const measures = await read();
      expect(measures).toMatchObject([
        { started: 0, calls: 1, steps: { max: 2 }, latencyMs: { max: atLeast(10_800_000) } },
      ]);
      expect(await rebuilt()).toEqual(measures);
      histories.mockClear();
      const tail = vi.spyOn(runtime[ENVIRONMENT].store, "tail");
      await meter.refresh();
      expect([tail.mock.calls.length, histories.mock.calls.length]).toEqual([1, 0]);
    });

    test("a read that fails on the way loses nothing and counts nothing twice", async () => {
      const { runtime } = await setUp([stepping]);
      await Promise.all([1, 2, 3].map((steps) => runtime.run(stepping, steps)));
      const meter = new Meter(runtime, { goals: { stepping: { rewards: { size: ({ steps }) => steps } } } });
      for (const method of ["histories", "events"] as const) {
        vi.spyOn(runtime[ENVIRONMENT].store, method).mockRejectedValueOnce(new Error("The store is away."));
        await expect(meter.refresh()).rejects.toThrow("away");
      }
      await runtime.run(stepping, 6);
      await Promise.all([meter.refresh(), meter.refresh()]);
      expect(meter.measures()).toMatchObject([{ started: 4, calls: 4, rewards: { size: { runs: 4, mean: 3 } } }]);
    });

    test("windows that meet add up, and none holds what came before it", async () => {
      const move = fc.record({ steps: fc.nat(3), seconds: fc.constantFrom(0, 1, 7, 100, 900), looks: fc.boolean() });
      const property = fc.asyncProperty(
        fc.array(move, { minLength: 8, maxLength: 15 }),
        fc.nat(),
        async (moves, pick) => {
          const { runtime, clock, meter, read } = await setUp([stepping]);
          const ends = [];
          for (const { steps, seconds, looks } of moves) {
            clock.advance(`${seconds}s`);
            ends.push((await runtime.run(stepping, steps)).updatedAt);
            if (looks) await meter.refresh();
          }
          const calls = async (query) => (await read(query))[0]?.calls ?? 0;
          const [all, middle] = [await calls({}), ends[pick % ends.length]];
          expect(all).toBe(ends.filter((at) => at >= meter.since).length);
          expect((await calls({ until: middle })) + (await calls({ since: middle }))).toBe(all);
          expect(await calls({ since: middle })).toBeLessThanOrEqual(ends.filter((at) => at >= middle).length);
          await runtime.close();
        },
      );
      await fc.assert(property, { seed: 9, numRuns: 5 });
    });

    test("rewards see input and output, and objectives count what failed or stalled beyond their limit", async () => {
      const loop = drafting();
      const rewards = {
        echo: ({ input, output }) => output && output.steps === input,
        broken: ({ steps }) => (steps === 6 ? Number.NaN : null),
      };
      const objectives = {
        quick: { target: "99.9%", steps: 5 },
        loose: { target: 0.5, steps: 5 },
        right: { target: "75%", reward: "echo" },
      } as const;
      const goals = {
        stepping: { rewards, objectives },
        drafting: { objectives: { brief: { target: 1, rounds: 2 } } },
      };
      const { runtime, read, rebuilt } = await setUp([stepping, loop], { goals });
      await runtime.run(stepping, 5);
      expect((await read())[0].objectives[0]).toMatchObject({ runs: 1, share: 1, status: "unproven" });
      for (const steps of [1, 6, 0]) await runtime.run(stepping, steps, { id: `of ${steps}` });
      const stalled = await runtime.run(loop, { round: 9, turns: 1 });
      expect((await read({ name: "drafting" }))[0].objectives).toMatchObject([{ runs: 1, met: 0, status: "missed" }]);
      await runtime.cancel(stalled.id);
      const measures = await read({ kind: "loop" });
      expect(measures).toMatchObject([
        { objectives: [{ runs: 1 }] },
        {
          rewards: {
            echo: { runs: 3, mean: 1 },
            broken: { runs: 0, errors: 1, error: expect.stringContaining("of 6") },
          },
          objectives: [
            { name: "quick", target: 0.999, runs: 4, met: 2, status: "missed" },
            { name: "loose", share: 0.5, status: "met" },
            { name: "right", runs: 4, met: 3, status: "met" },
          ],
        },
      ]);
      expect(await rebuilt({ kind: "loop" })).toEqual(measures);
    });

    test("a pruned run still ended, but has no say in steps or budgets", async () => {
      const loop = drafting();
      const { runtime, clock, rebuilt } = await setUp([loop]);
      await runtime.run(loop, { round: 1, turns: 3 });
      clock.advance("1m");
      await runtime.prune({ olderThan: "1s" });
      await runtime.run(loop, { round: 1, turns: 1 });
      expect(await rebuilt({ kind: "loop" })).toMatchObject([{ calls: 2, steps: { count: 1, mean: 2 } }]);
      const { suggestions, pruned } = await suggestBudgets(runtime);
      expect(pruned).toEqual({ drafting: 1 });
      expect(suggestions[0]).toMatchObject({ unit: "turns", runs: 1, max: 1, suggested: null, wouldCut: null });
    });
  });
}
