import { agent, model, task } from "loopwright";
import { exportRun, fork } from "loopwright/evals";
import { assertReplays, scriptedModel } from "loopwright/testing";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { modelServer } from "../support/model-server.js";
import { payments } from "../support/rig.js";
import { CLAIM, proposing, refundDesk } from "./desk.js";

const AT = "make 1/turn 2";
const says = (cents) => scriptedModel([{ json: { cents, notice: "Again." } }]);

/** What forks promise on any store. `storeFor` gives a function that opens a new store, and then opens it again. */
export function forkSuite(storeFor) {
  async function original(paying = {}) {
    const deploy = await storeFor();
    const { desk } = refundDesk({ model: proposing(), paying });
    const runtime = await deploy([desk]);
    const [asked] = (await runtime.run(desk, CLAIM, { id: "run" })).requests;
    if (asked?.kind === "approval") await runtime.approve(asked.id);
    await runtime.result("run");
    const journal = await runtime.events("run");
    /** Records a fork in one process, and executes it in another that was told nothing. */
    const forked = async (options, changes) => {
      const { id } = await fork(await deploy([], { paused: true }), desk, "run", { at: AT, ...options });
      const code = refundDesk({ paying, ...changes });
      const other = await deploy([code.desk]);
      return { runtime: other, paid: code.paid, outcome: await other.result(id) };
    };
    return { runtime, desk, journal, forked };
  }

  test("a dry fork goes on with another model and prompt, and changes nothing", async () => {
    const server = await modelServer(() => ({ text: JSON.stringify({ cents: 400, notice: "Less." }) }));
    const paying = { key: ({ id }) => id, preview: ({ cents }) => ({ receipt: `preview of ${cents}` }) };
    const { journal, forked } = await original(paying);
    const other = model("openai-compatible:other", { url: server.url });
    const { runtime, paid, outcome } = await forked({ model: other, instructions: "Be mean." });
    expect(outcome).toMatchObject({ id: "run~1", output: { receipt: "preview of 400", count: 2, seen: 2 } });
    expect(server.requests).toHaveLength(1);
    expect(JSON.stringify(server.requests[0].messages)).toMatch(/Be mean\.[\s\S]*李伟/);
    expect([paid, (await runtime.shared.get("refunds")).value, await runtime.events("run")]).toEqual([[], 1, journal]);
    expect((await runtime.runs({ task: "desk" })).map(({ id }) => id)).toEqual(["run"]);
    await assertReplays(refundDesk({ paying }).desk, await exportRun(runtime, "run~1"));
    await assertReplays(refundDesk({ paying }).desk, await exportRun(runtime, "run"));
    // The key is still the original's.
    expect((await forked({ live: true }, { model: says(500) })).outcome.output.receipt).toBe("receipt 1");
  });

  test("an agent that is the whole run takes the instructions, and not one that it calls", async () => {
    const helper = agent({
      name: "helper",
      description: "Helps.",
      input: z.object({}),
      model: scriptedModel(["Yes."]),
    });
    const replies = [{ calls: [{ name: "helper" }] }, "Hello.", { expect: "French", text: "Bonjour." }];
    const lead = agent({ name: "lead", model: scriptedModel(replies), tools: [helper] });
    const runtime = await (await storeFor())([lead]);
    expect((await runtime.run(lead, "Go.", { id: "run" })).output).toBe("Hello.");
    const { id } = await fork(runtime, lead, "run", { at: "turn 1", instructions: "Greet in French." });
    expect((await runtime.result(id)).output).toBe("Bonjour.");
  });

  test("a dry fork stops at an approval, and asks nobody", async () => {
    const { forked } = await original({ approval: true });
    const { runtime, outcome } = await forked({}, { model: says(400) });
    expect(outcome).toMatchObject({
      status: "waiting",
      reason: "dry_run",
      detail: expect.stringContaining("Would ask"),
    });
    expect(await runtime.requests()).toEqual([]);
  });

  test("a dry fork spends nothing while its loop's spending is stopped, and no pause holds it", async () => {
    const server = await modelServer(() => ({ text: JSON.stringify({ cents: 400, notice: "Less." }) }));
    const { runtime, forked } = await original();
    await runtime.switches.set({ kind: "intake", target: "desk", to: "paused" });
    await runtime.switches.set({ kind: "spend", target: "desk", to: "stopped" });
    const other = model("openai-compatible:other", { url: server.url, price: { input: 1, output: 1 } });
    const { outcome } = await forked({ model: other });
    expect([outcome.reason, server.requests]).toEqual(["switched_off", []]);
  });

  test("a dry fork that fails or is rolled back undoes nothing of the original's", async () => {
    const undo = vi.fn();
    const { pay } = payments({ key: ({ id }) => id, undo, preview: () => ({ receipt: "none" }) });
    const paying = task({
      name: "paying",
      async run({ fails }, ctx) {
        for (const id of ["A", "B", fails ? "D" : "C"]) await ctx.call(`pay ${id}`, pay, { id, cents: 5 });
        if (fails) throw new Error("Too late.");
      },
    });
    const runtime = await (await storeFor())([paying]);
    await runtime.run(paying, { fails: false }, { id: "run" });
    const forked = async (fails) => (await fork(runtime, paying, "run", { at: "pay B", input: { fails } })).id;
    expect((await runtime.result(await forked(true))).status).toBe("failed");
    const { id } = await runtime.result(await forked(false));
    await expect(runtime.rollback(id)).rejects.toMatchObject({ code: "NOTHING_TO_UNDO" });
    expect(undo).not.toHaveBeenCalled();
  });

  test.each([
    ["a key", { key: ({ id }) => id }],
    ["no key", {}],
  ])("a live fork does not repeat an effect with %s, or ask about it again", async (_, keyed) => {
    const { forked } = await original({ approval: true, ...keyed });
    const { paid, outcome } = await forked({ live: true }, { model: says(500) });
    expect([outcome.output.receipt, paid]).toEqual(["receipt 1", []]);
  });

  test("a live fork is refused other arguments under the original's key", async () => {
    const { paid, outcome } = await (await original({ key: ({ id }) => id })).forked(
      { live: true },
      { model: says(400) },
    );
    expect([outcome.reason, paid]).toEqual(["key_conflict", []]);
  });

  test("a live fork needs its own approval for other arguments, and a second fork does not pay that again", async () => {
    const { forked } = await original({ approval: true });
    const { runtime, paid, outcome } = await forked({ live: true }, { model: says(400) });
    expect([outcome.requests.map(({ data }) => data.cents), paid]).toEqual([[400], []]);
    await runtime.approve(outcome.requests[0].id);
    expect([(await runtime.result(outcome.id)).status, paid.length]).toEqual(["done", 1]);
    const second = await forked({ live: true }, { model: says(400) });
    expect([second.outcome.status, second.paid]).toEqual(["done", []]);
  });

  test("a live fork waits for the original to end, and asks about an effect that it left in doubt", async () => {
    const { runtime, desk, forked } = await original({ run: () => Promise.reject(new Error("cut off")) });
    await expect(fork(runtime, desk, "run", { at: AT, live: true })).rejects.toThrow(/is escalated.*Cancel it first/);
    await runtime.cancel("run");
    const { paid, outcome } = await forked({ live: true }, { model: says(500), paying: {} });
    expect([outcome.reason, paid]).toEqual(["in_doubt", []]);
  });

  test("a fork with other input keeps earlier results, and stays dry from lap to lap", async () => {
    const { pay, paid } = payments({ preview: () => ({ receipt: "none" }) });
    const child = task({ name: "child", run: () => 1 });
    const laps = task({
      name: "laps",
      starts: [child],
      async run({ cents, lap }, ctx) {
        const dice = await ctx.step("dice", Math.random);
        await ctx.call("pay", pay, { id: "A", cents });
        await ctx.start("child", child, cents);
        const total = await ctx.shared.update("total", "total", (sum = 0) => sum + cents);
        return lap < 2 ? ctx.continueWith({ cents, lap: lap + 1 }) : { total, dice };
      },
    });
    const runtime = await (await storeFor())([laps]);
    const { output } = await runtime.run(laps, { cents: 5, lap: 1 }, { id: "run" });
    const forked = async (options) =>
      (await runtime.result((await fork(runtime, laps, "run", { at: "pay", ...options })).id)).output;
    expect((await forked({ lap: 1, input: { cents: 7, lap: 1 } })).total).toBe(24);
    expect(await forked({ input: (own) => ({ ...own, cents: 1 }) })).toEqual({ total: 11, dice: output.dice });
    expect([paid.length, (await runtime.shared.get("total")).value]).toEqual([2, 10]);
    expect(await runtime.runs({ task: "child" })).toHaveLength(2);
    await expect(forked({ at: "totl" })).rejects.toThrow(/no step "totl"\. The nearest are:[\s\S]*total/);
  });
}
