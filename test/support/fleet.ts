import { open } from "loopwright";
import { onTestFinished } from "vitest";
import { desk, until } from "./command.js";

export const SECRET_KEY = "the key that every process has";

/** The built `worker` command in a folder of its own, once it works. */
export async function working(store, args, env = {}) {
  const own = desk();
  const started = own.start(["worker", ...args, "--json"], { LOOPWRIGHT_STORE: store, ...env });
  await until(() => started.output.stdout.includes("\n") || started.child.exitCode !== null);
  if (started.child.exitCode !== null) throw new Error(`worker ended: ${(await started.ended).stderr}`);
  return { ...started, ...JSON.parse(started.output.stdout), cwd: own.cwd };
}

/** A runtime for the length of a test. With no tasks it executes nothing. */
export async function opened(store, tasks = [], options = {}) {
  const runtime = await open({ store, tasks, paused: tasks.length === 0, ...options });
  onTestFinished(() => runtime.close());
  return runtime;
}

/** The run, once it has this status. */
export async function when(runtime, id, status) {
  await until(async () => (await runtime.get(id))?.status === status);
  return runtime.get(id);
}
