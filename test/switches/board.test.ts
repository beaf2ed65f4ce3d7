import { open, task } from "loopwright";
import { expect, type MockInstance, onTestFinished, test, vi } from "vitest";
import { scopeOf } from "../../src/runtime/ctx.js";
import { rig } from "../support/rig.js";
import { applied, counts, payer, supervise, times } from "./rig.js";

const name = { kind: "intake", target: "payer" };

test("a person overrides the supervisor in either direction, until the setting ends or is handed back", async () => {
  const { deploy, clock } = rig();
  let runtime = await deploy();
  const position = async () => (await runtime.switches.list())[0]?.to;
  await supervise(runtime, { ...name, to: "paused", why: "outage" });
  await runtime.switches.set({ ...name, to: "normal", by: "ada", why: "false alarm", for: "1h" });
  expect(await supervise(runtime, { ...name, to: "paused" })).toMatchObject({ to: "normal", person: { by: "ada" } });
  runtime = await deploy();
  expect(await position()).toBe("normal");
  clock.advance("1h");
  expect(await position()).toBe("paused");
  await runtime.switches.set({ ...name, to: "paused", by: "bo" });
  await supervise(runtime, { ...name, to: "normal" });
  expect(await position()).toBe("paused");
  expect(await runtime.switches.release({ ...name, by: "bo", why: "over" })).toEqual({ ...name, to: "normal" });
  expect(await runtime.switches.list()).toEqual([]);
  const history = await runtime.switches.history();
  expect(history.map(({ id, as, by, to, why }) => [id, as, by, to, why])).toEqual([
    [6, "person", "bo", "auto", "over"],
    [5, "supervisor", "supervisor", "normal", undefined],
    [4, "person", "bo", "paused", undefined],
    [3, "supervisor", "supervisor", "paused", undefined],
    [2, "person", "ada", "normal", "false alarm"],
    [1, "supervisor", "supervisor", "paused", "outage"],
  ]);
  expect(await runtime.switches.history({ ...name, before: 5, limit: 2 })).toEqual(history.slice(2, 4));
  expect(await runtime.switches.history({ kind: "tool" })).toEqual([]);
});

test("a decision that is repeated after a restart changes nothing, and changes made at once are all kept", async () => {
  const { deploy } = rig();
  let runtime = await deploy();
  await supervise(runtime, { ...name, to: "paused" }, "first");
  await supervise(runtime, { ...name, to: "normal" }, "second");
  runtime = await deploy();
  expect((await supervise(runtime, { ...name, to: "paused" }, "first")).to).toBe("normal");
  await times(12, (n) => runtime.switches.set({ kind: "tool", target: `tool ${n}`, to: "off" }));
  expect([(await runtime.switches.list()).length, (await runtime.switches.history()).length]).toEqual([12, 14]);
});

test.each([
  [{ kind: "pause" }, "A switch's kind must be one of"],
  [{ to: "off" }, 'must be one of "paused", "normal", not "off"'],
  [{ target: "" }, "A switch's target must be text"],
  [{ kind: "model", target: "gpt", to: "fallback" }, "provider:id"],
  [{ kind: "concurrency", to: 0 }, "whole number above zero"],
  [{ for: "soon" }, "must be a duration"],
  [{ until: 5 }, "a time to come"],
  [{ for: "1h", until: 2e12 }, "not both"],
  [{ to: "normal", probe: { every: "1s" } }, "takes no probe"],
  [{ reason: "x" }, 'has no option "reason"'],
])("the change %j is refused", async (change, message) => {
  const runtime = await rig().deploy();
  await expect(runtime.switches.set({ ...name, to: "paused", ...change })).rejects.toThrow(message);
  expect(await runtime.switches.history()).toEqual([]);
});

test("task code cannot reach a switch through ctx.shared", async () => {
  const runtime = await rig().deploy();
  await runtime.switches.set({ ...name, to: "paused" });
  const meddler = task({ name: "meddler", run: (_, ctx) => ctx.shared.set("set", "board", { switches: [] }) });
  await runtime.run(meddler, undefined);
  expect(await runtime.switches.list()).toHaveLength(1);
  expect((await runtime.shared.list("")).map(({ key }) => key)).toEqual(["board"]);
});

test("steps do not read the store for switches, and a run that none touches has no event of one", async () => {
  const { loop } = payer();
  const runtime = await rig().deploy([loop]);
  await runtime.switches.set({ kind: "tool", target: "other", to: "off" });
  let reads: MockInstance;
  const spy = async (_, ctx) => {
    reads = vi.spyOn(scopeOf(ctx).slice.env.store, "cell");
  };
  await runtime.run(task({ name: "spy", run: spy }), undefined);
  const began = performance.now();
  await times(200, (n) => runtime.run(loop, `${n}`, { id: `run ${n}` }));
  const own = reads.mock.calls.filter(([space]) => space === "switches");
  expect(own.length).toBeLessThanOrEqual(1 + (performance.now() - began) / 500);
  expect(await applied(runtime, "run 7")).toEqual([]);
});

test("another process's change is obeyed once the clock has moved", async () => {
  const [{ deploy, store, clock }, { loop }] = [rig(), payer()];
  const runtime = await deploy([loop]);
  const other = await open({ store, clock, paused: true });
  onTestFinished(() => other.close());
  await runtime.drain();
  await other.switches.set({ ...name, to: "paused" });
  clock.advance("1s");
  expect((await runtime.run(loop, "a")).status).toBe("queued");
  await other.switches.release(name);
  clock.advance("1s");
  await runtime.drain();
  expect(await counts(runtime, "payer")).toEqual({ done: 1 });
});
