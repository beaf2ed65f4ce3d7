import { setTimeout as delay } from "node:timers/promises";
import { LoopwrightError } from "../journal/errors.js";
import { SUPERVISOR } from "../journal/summary.js";
import { ASIDE } from "../runtime/aside.js";
import { checkFunction, checkKeys, checkOneOf, misuse } from "../runtime/definition.js";
import type { Runtime } from "../runtime/runtime.js";
import { createRun } from "../runtime/starting.js";
import type { Language } from "../runtime/wording.js";
import type { Goals } from "../sources/goals.js";
import { type Decision, decisionsIn, worded } from "./history.js";
import { Lookout } from "./lookout.js";
import { rulesOf, type SupervisorRules } from "./rules.js";
import { Watch } from "./watch.js";

export interface SupervisorOptions {
  rules?: SupervisorRules;
  /** By loop: the objectives that it is held to, with the rewards that they name. */
  goals?: Readonly<Record<string, Goals>>;
  /** Hears of each decision that this process makes, once it is stored. */
  onDecision?(decision: Decision): void;
  /** Hears of what kept it from looking or acting. It goes on. Default: a warning. */
  onError?(error: unknown): void;
  /** Of the summaries given to `onDecision`, and of the reasons that it leaves on switches. Default: `"en"`. */
  lang?: Language;
}

export interface Supervisor {
  /** Applies every rule now, and acts. Gives false if another process supervises the store. For tests on a test clock. */
  look(): Promise<boolean>;
  /** Leaves supervising to any other process. Closing the runtime does it too. */
  close(): Promise<void>;
}

/** After so many rests a run that is free has been taken up. They are counted, since a stalled process makes no progress. */
const [RESTS, REST_MS] = [30, 100];
const WARN_EVERY_MS = 60_000;

function warn(cause: unknown): void {
  process.emitWarning(new LoopwrightError("SUPERVISOR_FAILED", `The supervisor failed: ${cause}`, { cause }));
}

function sparingly(report: (error: unknown) => void): (error: unknown) => void {
  let warnedAt = -WARN_EVERY_MS;
  return (error) => {
    if (performance.now() - warnedAt < WARN_EVERY_MS) return;
    warnedAt = performance.now();
    try {
      report(error);
    } catch (thrown) {
      warn(thrown);
    }
  };
}

/**
 * Watches all of a store's loops, raises alerts and sets switches. Of the processes that call it, one at a time does so, and
 * another goes on from its journal when it stops or dies.
 */
export async function supervise(runtime: Runtime, options: SupervisorOptions = {}): Promise<Supervisor> {
  checkKeys(options, ["rules", "goals", "onDecision", "onError", "lang"], "supervise");
  if (!(ASIDE in Object(runtime))) throw misuse("supervise needs the runtime that open() gave.");
  const [{ onDecision, lang = "en" }, rules] = [options, rulesOf(options.rules)];
  for (const name of ["onDecision", "onError"] as const) if (options[name]) checkFunction(options[name], name);
  checkOneOf(lang, ["zh", "en"], "lang");
  const onError = sparingly(options.onError ?? warn);
  const aside = runtime[ASIDE]((event) => {
    try {
      for (const decision of event.type === "text" ? [] : decisionsIn(event)) onDecision?.(worded(decision, lang));
    } catch (error) {
      onError(error);
    }
  });
  const { env, worker } = aside;
  const watch = new Watch(env, rules, new Lookout(env, rules, options.goals), lang, onError);
  await createRun({ ...env, notify() {} }, watch.task, SUPERVISOR, null, {});
  if ((await runtime.get(SUPERVISOR))?.status === "failed") await runtime.retry(SUPERVISOR).catch(onError);
  const unwatch = runtime.watch((event) => {
    if ((event.type === "attempt.ended" || event.type === "attempt.checked") && event.error) watch.stir();
  });
  worker.hearsay.faults.add((error, run) => error && run === SUPERVISOR && onError(error));
  worker.declare([watch.task]);
  worker.start();
  return {
    async look() {
      const looked = watch.look().then(() => true);
      for (let rests = 0; !worker.stopped && rests < RESTS; rests = watch.isLooking ? 0 : rests + 1) {
        const over = new AbortController();
        const waited = delay(REST_MS, false, { signal: over.signal }).catch(() => false);
        if (await Promise.race([looked, waited]).finally(() => over.abort())) return true;
      }
      return false;
    },
    close() {
      unwatch();
      return worker.stop();
    },
  };
}
