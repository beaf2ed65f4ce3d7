import { model, ToolFailure, task, tool } from "loopwright";
import { scriptedModel } from "loopwright/testing";
import { z } from "zod";
import { SWITCHBOARD } from "../../src/runtime/switchboard.js";

export const times = (count, make) => Promise.all(Array.from({ length: count }, (_, n) => make(n)));

export const supervise = (runtime, change, decision = String(Math.random())) =>
  runtime[SWITCHBOARD].supervise(change, decision);

export const applied = async (runtime, run) =>
  (await runtime.events(run)).filter(({ type }) => type === "switch.applied");

export const counts = async (runtime, name) =>
  Object.fromEntries((await runtime.stats({ task: name })).map(({ status, reason, runs }) => [reason ?? status, runs]));

/** A scripted model named `scripted:<id>` that says its name, or fails while it is down. */
export function speaker(id, options = {}) {
  const state = { down: false };
  const script = scriptedModel(Array(500).fill(() => (state.down ? { error: new Error("overloaded") } : id)));
  return Object.assign(state, { calls: script.requests, model: model({ ...script, modelId: id }, options) });
}

/** A loop that pays once through a gateway that can be down. */
export function payer(overrides = {}) {
  const gateway = { down: false, calls: 0, paid: [] };
  const pay = tool({
    name: "pay",
    input: z.object({ id: z.string() }),
    effect: "idempotent",
    key: ({ id }) => id,
    run({ id }) {
      gateway.calls++;
      if (gateway.down) throw new ToolFailure("The gateway is down.", { retry: true });
      return gateway.paid.push(id);
    },
    ...overrides,
  });
  return { gateway, pay, loop: task({ name: "payer", run: (id, ctx) => ctx.call("pay", pay, { id }) }) };
}
