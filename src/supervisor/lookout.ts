import { endOfDay } from "../runtime/days.js";
import type { Environment } from "../runtime/environment.js";
import { DAILY_SPEND } from "../runtime/ledger.js";
import type { Goals } from "../sources/goals.js";
import { audit } from "./audit.js";
import { Meter } from "./measures/meter.js";
import type { Load } from "./measures/shapes.js";
import { type Rules, reachOf } from "./rules.js";
import type { View } from "./shapes.js";
import { Streaks } from "./streaks.js";

/** By then a new process has called its tools, and so knows their schemas. */
const FIRST_AUDIT_MS = 60_000;
const BREAK_MS = 10_000;

/** Reads what is new in the store, and makes the view that a decision rests on. All that it keeps can be read again. */
export class Lookout {
  readonly #env: Environment;
  readonly #rules: Rules;
  readonly #meter: Meter;
  readonly #streaks = new Streaks();
  #auditAt: number | undefined;
  #audited: View["audited"];
  #dayEndsAt = 0;
  #watched = { since: 0, until: 0 };

  constructor(env: Environment, rules: Rules, goals: Readonly<Record<string, Goals>> | undefined) {
    this.#env = env;
    this.#rules = rules;
    this.#meter = new Meter(env, {
      keep: `${reachOf(rules)}ms`,
      goals: rules.objectives && goals,
      timeZone: rules.spend && this.#timeZone,
      onCall: (call) => this.#streaks.hear(call),
    });
  }

  get #timeZone(): string {
    return this.#env.caps?.timeZone ?? "UTC";
  }

  async view(thorough: boolean): Promise<View> {
    const meter = this.#meter;
    await meter.refresh();
    const { now } = meter;
    const isUnbroken = now - this.#watched.until <= Math.max(BREAK_MS, 2 * this.#rules.every);
    this.#watched = { since: isUnbroken ? this.#watched.since : now, until: now };
    if (this.#rules.spend && now >= this.#dayEndsAt) this.#dayEndsAt = endOfDay(now, this.#timeZone);
    const loads = thorough ? await this.#loads() : [];
    if (thorough) await this.#audit(now);
    return {
      ...{ now, thorough, loads, streaks: this.#streaks.all, audited: this.#audited },
      measures: (query) => meter.measures(query),
      failures: (subject, since) => meter.failures(subject, since),
      spentToday: Object.values(meter.spentToday()).reduce((sum, spent) => sum + spent, 0),
      watchedSince: this.#watched.since,
      dayEndsAt: this.#dayEndsAt,
      capped: await this.#capped(loads),
    };
  }

  async #loads(): Promise<Load[]> {
    const { caps } = this.#env;
    const loads = await this.#meter.load();
    return loads.map((load) => ({ ...load, slots: Math.min(load.slots, caps?.concurrency(load.loop) ?? load.slots) }));
  }

  async #capped(loads: readonly Load[]): Promise<string[]> {
    const [{ caps, store }, capped] = [this.#env, [] as string[]];
    for (const { loop: task } of loads.filter(({ loop }) => caps?.microUsdPerDay(loop) !== undefined))
      if ((await store.runs({ task, reason: DAILY_SPEND, limit: 1 })).length > 0) capped.push(task);
    return capped;
  }

  async #audit(now: number): Promise<void> {
    const rule = this.#rules.audit;
    this.#auditAt ??= now + Math.min(rule?.every ?? 0, FIRST_AUDIT_MS);
    if (!rule || now < this.#auditAt) return;
    this.#auditAt = now + rule.every;
    const calls = this.#meter.toolCalls().filter(({ at }) => at >= this.#meter.since);
    this.#audited = await audit(this.#env, calls.slice(0, rule.calls));
  }
}
