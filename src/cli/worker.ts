import { once } from "node:events";
import { builtInRecipes } from "../harness/user-code.js";
import { messageOf } from "../journal/errors.js";
import { type SetUpLoop, setUpLoops } from "../server/loop-options.js";
import { openWorker } from "../server/worker-service.js";
import { type Config, DEFAULT_STORE } from "./config.js";
import { goalsIn } from "./goals.js";
import { interruption } from "./interrupt.js";
import { chatsOf } from "./load.js";
import { portOf } from "./serve.js";
import { loopSettings } from "./served-loops.js";
import { isMissing } from "./store.js";
import { supervisorRules } from "./supervision.js";
import { oneLine, print, printJson, warn } from "./terminal.js";
import { EXIT, usageError } from "./usage.js";

export interface WorkerFlags {
  host?: string;
  port?: string;
  supervisor: boolean;
}

/** The loops that are named; or with none, each built-in one that can be set up with these settings. */
async function loopsFor(args: readonly string[], config: Config): Promise<SetUpLoop[]> {
  const named = args[0] !== undefined && !args[0].startsWith("-");
  const settings = {
    ...(await loopSettings("worker", named ? args : [...builtInRecipes(), ...args], config)),
    store: config.store,
  };
  if (named) return setUpLoops(settings);
  const loops = [];
  for (const entry of settings.loops) {
    try {
      await setUpLoops({ ...settings, loops: [entry] });
      loops.push(entry);
    } catch (error) {
      // A fault in what the user did set must stop the worker, not leave a loop without one.
      if (Object.keys(entry.options ?? {}).length > 0 && !entry.loop.oneMachine) throw error;
      if (!config.quiet && !config.json) warn(oneLine(config.words.leftOut(entry.loop.name, messageOf(error))));
    }
  }
  return setUpLoops({ ...settings, loops });
}

/** Executes runs until it is told to stop. */
export async function worker(args: readonly string[], flags: WorkerFlags, config: Config): Promise<number> {
  if (config.dryRun) throw usageError("--dry-run makes one pass, so it cannot go with worker. Use run.");
  if (flags.host !== undefined && flags.port === undefined) throw usageError("--host needs --port.");
  // It would look healthy, and wait for ever on an empty store of its own.
  if (config.store === DEFAULT_STORE && (await isMissing(config.store)))
    throw usageError("A worker needs the store that it shares. Give a postgres:// URL as --store or LOOPWRIGHT_STORE.");
  const { store, concurrency, policy, detail, quiet, words } = config;
  const address = flags.port === undefined ? undefined : { host: flags.host || "127.0.0.1", port: portOf(flags.port) };
  const loops = await loopsFor(args, config);
  const stopped = once(interruption(), "abort");
  const { url, close } = await openWorker({
    loops,
    tasks: loops.flatMap(({ prepared }) => chatsOf(prepared)),
    open: { store, concurrency, ...policy },
    telemetry: { detail, quiet },
    supervisor: supervisorRules(config, flags),
    lang: config.lang,
    goals: await goalsIn(config),
    address,
  });
  const names = loops.map(({ prepared }) => prepared.task.name);
  if (config.json) printJson({ loops: names, url });
  else if (!quiet) print(words.working(names, url));
  await stopped.finally(close);
  return EXIT.ok;
}
