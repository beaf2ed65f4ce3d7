import { isObject } from "../journal/json.js";
import { checkTimeZone } from "./days.js";
import { checkKeys, checkName, count, misuse, shown, toMicroUsd } from "./definition.js";

/** Limits over all the processes that share a store. Give each of them the same. */
export interface Caps {
  /** By the name of a top-level task. */
  loops?: Readonly<Record<string, LoopCaps>>;
  /** By a provider's name, such as `deepseek`, or by a server's address, such as `http://10.0.0.5:8000`, which wins. */
  providers?: Readonly<Record<string, Rate>>;
  /** Where a day begins at midnight, such as `Asia/Shanghai`. Default: `UTC`. */
  timeZone?: string;
}

interface LoopCaps {
  /** Its runs that execute at once. A run that waits holds no place. */
  concurrency?: number;
  /** On models and on tools that have a `cost`. A run that meets it waits as `daily_spend`. */
  usdPerDay?: number;
}

export interface Rate {
  requestsPerMinute?: number;
  /** A call counts its input and its maximum output until its real usage is known. */
  tokensPerMinute?: number;
}

function entriesOf(section: unknown, keys: readonly string[], what: string): [string, Record<string, unknown>][] {
  if (section === undefined) return [];
  if (!isObject(section)) throw misuse(`${what} must be an object, not ${shown(section)}.`);
  return Object.entries(section).map(([name, caps]) => {
    checkName(name, `A name in ${what}`);
    checkKeys(caps, keys, `${what}.${name}`);
    return [name, caps as Record<string, unknown>];
  });
}

function providerKey(name: string): string {
  if (/^https?:\/\//i.test(name) && URL.canParse(name)) return new URL(name).origin;
  if (/^[\w-]+$/.test(name)) return name;
  throw misuse(`caps.providers takes a provider's name, with no model, or an http(s) address, not ${shown(name)}.`);
}

const ifSet = (value: unknown, read: typeof count, what: string): number | undefined =>
  value === undefined ? undefined : read(value, what);

/** The caps of one runtime. They are asked for at each decision, and neither the journal nor the store keeps a copy. */
export class CapsInForce {
  readonly timeZone: string;
  readonly #loops = new Map<string, { concurrency?: number; microUsd?: number }>();
  readonly #providers = new Map<string, Rate>();

  constructor(caps: Caps = {}) {
    checkKeys(caps, ["loops", "providers", "timeZone"], "caps");
    if (caps.timeZone !== undefined) checkTimeZone(caps.timeZone, "caps.timeZone");
    this.timeZone = caps.timeZone ?? "UTC";
    for (const [name, loop] of entriesOf(caps.loops, ["concurrency", "usdPerDay"], "caps.loops"))
      this.#loops.set(name, {
        concurrency: ifSet(loop.concurrency, count, `caps.loops.${name}.concurrency`),
        microUsd: ifSet(loop.usdPerDay, toMicroUsd, `caps.loops.${name}.usdPerDay`),
      });
    for (const [name, rate] of entriesOf(caps.providers, ["requestsPerMinute", "tokensPerMinute"], "caps.providers")) {
      const key = providerKey(name);
      if (this.#providers.has(key)) throw misuse(`caps.providers names the server ${key} twice.`);
      this.#providers.set(key, {
        requestsPerMinute: ifSet(rate.requestsPerMinute, count, `caps.providers.${key}.requestsPerMinute`),
        tokensPerMinute: ifSet(rate.tokensPerMinute, count, `caps.providers.${key}.tokensPerMinute`),
      });
    }
  }

  concurrency(task: string): number | undefined {
    return this.#loops.get(task)?.concurrency;
  }

  microUsdPerDay(task: string): number | undefined {
    return this.#loops.get(task)?.microUsd;
  }

  rate(provider: string): Rate | undefined {
    return this.#providers.get(provider);
  }
}
