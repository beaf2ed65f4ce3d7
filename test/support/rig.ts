import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { open, tool } from "loopwright";
import { testClock } from "loopwright/testing";
import { onTestFinished } from "vitest";
import { z } from "zod";

export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "loopwright-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A store with a test clock. Each `deploy` closes the last runtime and opens another, as a restart would. */
export function rig(defaults = {}) {
  const store = scratch();
  const clock = testClock();
  let runtime: Awaited<ReturnType<typeof open>> | undefined;
  onTestFinished(() => runtime?.close());
  return {
    store,
    clock,
    async deploy(tasks = [], options = {}) {
      await runtime?.close();
      runtime = await open({ store, clock, tasks, ...defaults, ...options });
      return runtime;
    },
  };
}

/** Runs a task once in a store of its own. */
export async function runOnce(task, input = undefined, options = {}) {
  const { deploy, clock, store } = rig(options);
  const runtime = await deploy([task]);
  return { runtime, clock, store, deploy, outcome: await runtime.run(task, input, { id: "run" }) };
}

/** A payment tool, and the list of what it really did. */
export function payments(overrides = {}) {
  const paid = [];
  const pay = tool({
    name: "pay",
    input: z.object({ id: z.string(), cents: z.number().int().positive() }),
    output: z.object({ receipt: z.string() }),
    effect: "unrepeatable",
    run: (input, { key }) => {
      paid.push({ ...input, key });
      return { receipt: `receipt ${paid.length}` };
    },
    ...overrides,
  });
  return { pay, paid };
}

/** A promise that the test settles by hand. */
export function gate() {
  let release: (value?: unknown) => void;
  const opened = new Promise((resolve) => {
    release = resolve;
  });
  return { opened, open: (value = undefined) => release(value) };
}
