import { agent, model, ToolFailure, task, tool } from "loopwright";
import { decisions, supervise } from "loopwright/supervisor";
import { scriptedModel } from "loopwright/testing";
import { rig } from "./rig.js";

/** A scripted model that answers 503 while `down` is set, and counts its calls. */
export function flakyModel(modelId) {
  const health = { down: false, status: 503, calls: 0, failed: 0 };
  const doStream = (options) => {
    health.calls++;
    if (health.down) health.failed++;
    const error = Object.assign(new Error("unavailable"), { statusCode: health.status, isRetryable: true });
    return scriptedModel([health.down ? { error } : `from ${modelId}`]).doStream(options);
  };
  return { health, source: { ...scriptedModel([]), modelId, doStream } };
}

export function asker({ backed = true, options = {} } = {}) {
  const [primary, backup] = [flakyModel("primary"), flakyModel("backup")];
  const chain = model(primary.source, { ...options, ...(backed ? { fallback: backup.source } : {}) });
  return {
    ask: agent({ name: "ask", instructions: "Answer.", model: chain }),
    primary: primary.health,
    backup: backup.health,
  };
}

/** A tool that cannot be reached while `down` is set, and a loop that calls it once. */
export function caller(overrides = {}) {
  const health = { down: false, done: [], failed: 0 };
  const send = tool({
    name: "send",
    effect: "idempotent",
    run(input) {
      if (!health.down) return health.done.push(input);
      health.failed++;
      throw new ToolFailure("It cannot be reached.", { retry: true });
    },
    ...overrides,
  });
  return { health, send, post: task({ name: "post", run: (input, ctx) => ctx.call("send", send, input) }) };
}

/** A supervised store on a test clock, where retries have no jitter. */
export async function supervised(tasks, options = {}, opening = {}) {
  const { clock, deploy, store } = rig({ patience: "0s", random: () => 0.5, ...opening });
  const errors = [];
  let started = 0;
  const it = {
    clock,
    store,
    runtime: undefined,
    supervisor: undefined,
    async restart(next = tasks, more = {}) {
      it.runtime = await deploy(next, more);
      it.supervisor = await supervise(it.runtime, { onError: (error) => errors.push(error), ...options });
    },
    /** Lets time pass in steps, with `each` new runs of a task in every one. */
    async pass(steps, loop = undefined, { each = 2, seconds = 1, input = (n): unknown => `item ${n}` } = {}) {
      for (let step = 0; step < steps; step++) {
        if (loop)
          await Promise.all(
            Array.from({ length: each }, () => it.runtime.start(loop, input(started), { id: `run/${started++}` })),
          );
        await it.runtime.drain();
        if (!(await it.supervisor.look())) throw new Error("Nothing looked.");
        if (errors.length > 0) throw errors[0];
        await it.runtime.drain();
        clock.advance(`${seconds}s`);
      }
    },
    /** Oldest first. */
    decided: async () => (await decisions(it.runtime, { limit: 500 })).decisions.reverse(),
    async story() {
      return storyOf(await it.decided());
    },
    async statuses() {
      const counts = {};
      for (const { status, runs } of await it.runtime.stats()) counts[status] = (counts[status] ?? 0) + runs;
      return counts;
    },
  };
  await it.restart();
  return it;
}

/** What was decided, in short, less the pacing of probes. */
export const storyOf = (decided) =>
  decided
    .filter(({ action }) => action !== "probe" && action !== "renew")
    .map(({ action, rule, move }) => (move ? `${move.kind} ${move.target} ${move.to}` : `${action} ${rule}`));
