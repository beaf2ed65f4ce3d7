import { setTimeout as delay } from "node:timers/promises";
import { agent, ToolFailure, task, tool } from "loopwright";
import { poll } from "loopwright/sources";
import { expect, test } from "vitest";
import { until } from "../support/command.js";
import { gate, rig } from "../support/rig.js";
import { served } from "../support/service.js";
import { applied, counts, payer, speaker, supervise, times } from "./rig.js";

const paused = { kind: "intake", target: "payer", to: "paused" };

async function pass(runtime, clock, seconds, step = 10) {
  for (let gone = 0; gone < seconds; gone += step) {
    clock.advance(`${step}s`);
    await runtime.drain();
  }
}

test("a paused loop's runs stay queued and untouched, other loops go on, and the pause can end by itself", async () => {
  const [{ deploy, clock }, { loop, gateway }] = [rig(), payer()];
  const other = task({ name: "other", run: async () => "ok" });
  const runtime = await deploy([loop, other]);
  await runtime.switches.set({ ...paused, for: "1h" });
  await times(300, (n) => runtime.start(loop, `${n}`, { id: `run ${n}` }));
  await runtime.drain();
  expect([(await runtime.result("run 0")).status, (await runtime.run(other, undefined)).output]).toEqual([
    "queued",
    "ok",
  ]);
  expect([await counts(runtime, "payer"), (await runtime.events("run 0")).length]).toEqual([{ queued: 300 }, 1]);
  await pass(runtime, clock, 3600, 3600);
  expect([await counts(runtime, "payer"), new Set(gateway.paid).size]).toEqual([{ done: 300 }, 300]);
});

test.each([
  ["refuses", {}],
  ["refuses, with no delay between tries", { retry: { attempts: 3, delay: "1ms" } }],
  ["cannot be reached, nor asked", { confirm: true }],
])("while a gateway %s, probes use up no attempt, nobody is asked, and then all is paid once", async (_, options) => {
  const unreachable = {
    run({ id }) {
      gateway.calls++;
      if (gateway.down) throw new Error("socket hang up");
      return gateway.paid.push(id);
    },
    confirm({ id }) {
      gateway.calls++;
      if (gateway.down) throw new Error("socket hang up");
      return gateway.paid.includes(id) ? { status: "happened", output: 0 } : { status: "absent" };
    },
  };
  const { loop, gateway } = payer(options.confirm ? unreachable : options);
  const { deploy, clock } = rig({ patience: "0ms" });
  const runtime = await deploy([loop]);
  gateway.down = true;
  await times(3, (n) => runtime.run(loop, `early ${n}`));
  await supervise(runtime, { ...paused, probe: { every: "30s" } });
  await runtime.start(loop, "late", { id: "late" });
  await pass(runtime, clock, 1200);
  expect([gateway.calls, await runtime.requests()]).toEqual([3 + 40, []]);
  expect(await counts(runtime, "payer")).toEqual({ paused: 4 });
  expect(await applied(runtime, "late")).toMatchObject([{ probe: true }, { to: "paused", by: "supervisor" }]);
  gateway.down = false;
  await pass(runtime, clock, 30);
  expect(gateway.paid).toHaveLength(1);
  await supervise(runtime, { ...paused, to: "normal" });
  await pass(runtime, clock, 10);
  expect([await counts(runtime, "payer"), gateway.paid.length]).toEqual([{ done: 4 }, 4]);
});

test("a pause excuses no final refusal, and an unrepeatable effect in doubt still goes to a person", async () => {
  const run = ({ id }) => Promise.reject(id === "declined" ? new ToolFailure("declined") : new Error("lost"));
  const [{ deploy, clock }, { loop }] = [rig(), payer({ effect: "unrepeatable", run })];
  const runtime = await deploy([loop]);
  await runtime.switches.set({ ...paused, probe: { every: "10s", count: 2 } });
  for (const id of ["declined", "lost", "third"]) await runtime.start(loop, id);
  await pass(runtime, clock, 10);
  expect(await counts(runtime, "payer")).toEqual({ tool_failed: 1, in_doubt: 1, queued: 1 });
});

test("a paused loop whose only model is down escalates nothing", async () => {
  const [{ deploy, clock }, only] = [rig(), speaker("only")];
  const asker = agent({ name: "asker", model: only.model });
  const runtime = await deploy([asker]);
  only.down = true;
  await supervise(runtime, { ...paused, target: "asker", probe: { every: "10s" } });
  await runtime.start(asker, "hello", { id: "run" });
  await pass(runtime, clock, 60);
  expect([only.calls.length, await counts(runtime, "asker")]).toEqual([6, { paused: 1 }]);
  only.down = false;
  await pass(runtime, clock, 10);
  expect((await runtime.result("run")).output).toBe("only");
});

test("a source that fetches stops while its loop is paused, and then takes what it had left", async () => {
  const [{ loop, gateway }, waiting] = [payer(), []];
  const source = poll({ every: "10ms", fetch: () => ({ items: waiting.splice(0) }) });
  const { runtime, viewer } = await served([{ loop, sources: [source] }]);
  await runtime.switches.set(paused);
  await until(async () => (await viewer.get("/api/loops")).body.loops[0].sources[0].state === "paused");
  waiting.push("a", "b");
  await delay(300);
  expect(waiting).toHaveLength(2);
  await runtime.switches.release({ kind: "intake", target: "payer" });
  await until(() => gateway.paid.length === 2);
});

test.each([
  [2, undefined, 2],
  [2, 5, 2],
  [50, 3, 3],
])("a concurrency of %d under a cap of %s runs %d at once", async (to, cap, most) => {
  let [now, peak] = [0, 0];
  const work = async () => {
    peak = Math.max(peak, ++now);
    await until(() => peak >= most);
    await delay(2);
    now--;
  };
  const slow = task({ name: "slow", run: (_, ctx) => ctx.step("work", work) });
  const runtime = await rig().deploy([slow], { concurrency: 20, caps: { loops: { slow: { concurrency: cap } } } });
  await runtime.switches.set({ kind: "concurrency", target: "slow", to });
  await times(30, () => runtime.run(slow, undefined));
  expect(peak).toBe(most);
});

test("a switched model is passed over but for probes, each run says so, and it is no last resort", async () => {
  const spare = speaker("spare");
  const [first, { deploy, clock }] = [speaker("first", { fallback: spare.model }), rig()];
  const [asker, lone] = [
    agent({ name: "asker", model: first.model }),
    agent({ name: "lone", model: speaker("first").model }),
  ];
  const runtime = await deploy([asker, lone]);
  const ask = async (id) => (await runtime.run(asker, "hello", { id })).output;
  const name = { kind: "model", target: "scripted:first" };
  await supervise(runtime, { ...name, to: "fallback", why: "failing", probe: { every: "1m" } });
  expect([await ask("a"), first.calls.length]).toEqual(["spare", 0]);
  expect(await applied(runtime, "a")).toMatchObject([{ ...name, to: "fallback", by: "supervisor", why: "failing" }]);
  expect((await runtime.run(lone, "hello")).output).toBe("first");
  clock.advance("1m");
  expect([await ask("b"), await ask("c")]).toEqual(["first", "spare"]);
  expect(await applied(runtime, "b")).toMatchObject([{ probe: true }]);
  clock.advance("1m");
  first.down = true;
  expect([await ask("d"), first.calls.length]).toEqual(["spare", 2]);
  [first.down, spare.down] = [false, true];
  const { reason, detail } = await runtime.run(asker, "hello");
  expect([reason, detail]).toEqual([
    "model_unavailable",
    expect.stringContaining("scripted:first: It is switched off"),
  ]);
  await runtime.switches.set({ ...name, to: "normal" });
  expect([await ask("e"), await applied(runtime, "e")]).toEqual(["first", []]);
});

test("a stop on spend holds model calls and tools with a cost, asks nobody, and lets free work finish", async () => {
  const [{ deploy, clock }, only] = [rig(), speaker("only")];
  const parts = {
    model: agent({ name: "asker", model: only.model }),
    paid: tool({ name: "paid", effect: "read", cost: 0.01, run: () => "paid" }),
    free: tool({ name: "free", effect: "read", run: () => "free" }),
  };
  const loop = task({ name: "loop", run: (which, ctx) => ctx.call("part", parts[which], "hello") });
  const runtime = await deploy([loop]);
  await supervise(runtime, { kind: "spend", target: "loop", to: "stopped", for: "30s" });
  for (const id of Object.keys(parts)) await runtime.run(loop, id, { id });
  expect([await counts(runtime, "loop"), only.calls.length]).toEqual([{ done: 1, switched_off: 2 }, 0]);
  expect([(await runtime.get("paid")).usage.usd, await runtime.requests()]).toEqual([0, []]);
  await pass(runtime, clock, 30);
  expect([await counts(runtime, "loop"), (await runtime.get("paid")).usage.usd]).toEqual([{ done: 3 }, 0.01]);
});

test("whatever is switched between slices, rulesOnly gives each name the answer that it first gave", async () => {
  const loop = task({
    name: "loop",
    async run(_, ctx) {
      const modes = [];
      for (let round = 0; round < 6; round++) {
        modes.push(ctx.rulesOnly(`round ${round}`));
        await ctx.step(`${modes[round] ? "rules" : "model"} ${round}`, () => null);
        await ctx.waitFor(`next ${round}`, { signal: "next" });
      }
      return modes;
    },
  });
  const runtime = await rig().deploy([loop]);
  for (let bits = 0; bits < 64; bits += 9) {
    const [id, wanted] = [`run ${bits}`, Array.from({ length: 6 }, (_, round) => Boolean(bits & (1 << round)))];
    for (const [round, on] of [...wanted, !wanted[5]].entries()) {
      await runtime.switches.set({ kind: "mode", target: "loop", to: on ? "rules-only" : "normal" });
      await (round === 0 ? runtime.start(loop, undefined, { id }) : runtime.signal(id, "next"));
      await runtime.drain();
    }
    expect((await runtime.result(id)).output).toEqual(wanted);
    expect(await applied(runtime, id)).toHaveLength(wanted.filter(Boolean).length);
  }
});

test("an effect in flight finishes when its loop is paused", async () => {
  const [began, held] = [gate(), gate()];
  const { loop } = payer({ run: () => began.open() ?? held.opened });
  const runtime = await rig().deploy([loop]);
  const outcome = runtime.run(loop, "a");
  await began.opened;
  await runtime.switches.set(paused);
  held.open("receipt");
  expect((await outcome).output).toBe("receipt");
});
