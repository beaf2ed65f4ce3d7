import { LoopwrightError } from "../journal/errors.js";
import { hasEnded } from "../journal/events.js";
import { fingerprint, type Json, sha256 } from "../journal/json.js";
import type { Write } from "../journal/store.js";
import type { KeyRecord, KeyState } from "../runtime/key-record.js";
import type { Step } from "../runtime/step.js";
import { lineageOf, upgraded } from "../runtime/versions.js";
import { sleepUntil } from "../runtime/waiting.js";
import { withTimeout } from "./timeout.js";
import { actsOutside, type Contract } from "./tool-contract.js";

/** How long to wait before looking again at something that began `waitedMs` ago. */
export function pollDelayMs(waitedMs: number): number {
  return Math.min(300_000, Math.max(200, waitedMs));
}

const isOpen = (record: KeyRecord | undefined): boolean => record?.state === "unsure" || record?.state === "held";

/** The key of a call by a tool that has no `key`. `owner` is its lap and path. */
export const ownKey = (tool: string, store: string, run: string, owner: string): string =>
  sha256(JSON.stringify([tool, store, run, owner]));

export const keyAt = (base: string, generation: number): string =>
  generation === 0 ? base : sha256(`${base}\n${generation}`);

/**
 * A call's claim on its effect. A tool with `key` has a record that spans runs, and so has any effect of a fork, which it
 * shares with the original and its other forks. Any other call is its own effect.
 */
export class EffectKey {
  readonly #step: Step;
  readonly #contract: Contract;
  readonly #input: unknown;
  readonly #owner: string;
  readonly #base: string;
  readonly #args: string | undefined;
  readonly #via: string | undefined;
  #record: KeyRecord | undefined;
  #version = 0;

  constructor(step: Step, contract: Contract, input: unknown, args: Json | undefined, via?: string) {
    this.#via = via;
    const { env, run, state } = step.slice;
    this.#step = step;
    this.#contract = contract;
    this.#input = input;
    this.#owner = `${state.lap}:${step.path}`;
    if (!contract.key && state.fork && actsOutside(contract.effect)) {
      const { made, root } = state.fork;
      this.#args = fingerprint([contract.name, args ?? null]);
      this.#base = made?.[this.#args] ?? ownKey(contract.name, env.store.id, root, `${this.#owner}\n${this.#args}`);
      return;
    }
    if (!contract.key) {
      this.#base = ownKey(contract.name, env.store.id, run.id, this.#owner);
      return;
    }
    const key = contract.key(input);
    if ((typeof key !== "string" && !Number.isFinite(key)) || key === "") {
      throw new LoopwrightError(
        "INVALID_KEY",
        `The key of ${contract.name} must be text or a number, not ${JSON.stringify(key)}.`,
      );
    }
    this.#base = sha256(JSON.stringify([contract.name, String(key)]));
    this.#args = fingerprint(env.vault.mask(input, `The input of ${contract.name}`));
  }

  get #mine(): boolean {
    return this.#record?.run === this.#step.slice.run.id && this.#record.step === this.#owner;
  }

  /** Where the record is kept, for an undo to find it. */
  get cell(): string | undefined {
    const { undo, pivot } = this.#contract;
    return this.#args !== undefined && (undo || pivot) ? this.#base : undefined;
  }

  /** Another call left it without learning whether it happened. */
  get inherited(): boolean {
    return !this.#mine && isOpen(this.#record);
  }

  /** It was left open by the tool and this is its fallback, or the other way round, so no lookup here can be believed. */
  get foreign(): boolean {
    return isOpen(this.#record) && this.#record?.via !== this.#via;
  }

  /** Whether the tool itself has begun this effect, and not learnt its fate. */
  async isLeftOpen(): Promise<boolean> {
    if (this.#args === undefined) return false;
    const record = (await this.#step.slice.env.store.cell("effects", this.#base)).value as KeyRecord | undefined;
    return isOpen(record) && record?.via === undefined;
  }

  /** Reads the record, waiting while another call works on the effect. Gives the result if it is already done. */
  async look(): Promise<{ output: Json | undefined } | undefined> {
    if (this.#args === undefined) return undefined;
    const step = this.#step;
    const { store } = step.slice.env;
    for (;;) {
      const cell = await store.cell("effects", this.#base);
      const record = cell.value as KeyRecord | undefined;
      // A fingerprint cannot be migrated. Across versions, the same key is taken to mean the same arguments.
      if (record && record.inputVersion !== lineageOf(this.#contract.input)?.version) record.args = this.#args;
      [this.#record, this.#version] = [record, cell.version];
      if (!record || record.state === "free") return undefined;
      // A dry fork takes a result that is there, and previews any other call without waiting or asking.
      if (step.slice.state.fork?.dry && (record.state !== "done" || record.args !== this.#args)) return undefined;
      const holder = record.state === "held" && !this.#mine ? await store.run(record.run) : undefined;
      const attended = holder !== undefined && !hasEnded(holder.status);
      if (record.args !== this.#args) {
        if (record.state !== "done" && !attended && (await this.#provesAbsent(record))) continue;
        const message = `Run ${record.run} already used this key of ${this.#contract.name} with other arguments. One key is one effect.`;
        throw new LoopwrightError("KEY_CONFLICT", message);
      }
      if (record.state === "done")
        return { output: upgraded(this.#contract.output, record.output, record.outputVersion) };
      if (!attended) return undefined;
      step.unsettled = false;
      const until = step.now + pollDelayMs(step.now - (step.record?.startedAt ?? 0));
      await sleepUntil(step, until, "pending", `Run ${record.run} is working on the same effect.`);
    }
  }

  /** Frees a key that an earlier call left open, if that never happened. Its value stays, in case that call still lands. */
  async #provesAbsent(record: KeyRecord): Promise<boolean> {
    const { confirm, effect } = this.#contract;
    if (!confirm || effect !== "idempotent" || record.via !== undefined || this.foreign) return false;
    const key = keyAt(this.#base, record.generation);
    const found = await withTimeout(this.#step, this.#contract, (signal) =>
      confirm(this.#input, { key, signal: signal() }),
    );
    if (found.status !== "absent" && found.status !== "failed") return false;
    const value = { ...record, state: "free", args: found.status === "absent" ? (this.#args as string) : record.args };
    await this.#step.slice.env.store.setCells("effects", [{ key: this.#base, version: this.#version, value }]);
    return true;
  }

  get #generation(): number {
    const record = this.#record;
    return record ? record.generation + (record.args === this.#args ? 0 : 1) : 0;
  }

  /** What the tool is given. `refusals` counts this call's final failures, for a call with no record. */
  value(refusals: number): string {
    return keyAt(this.#base, this.#args === undefined ? refusals : this.#generation);
  }

  /** The change that must be committed together with an event. `renewed` frees the key under a new generation. */
  become(state: KeyState | "renewed", output?: Json): Write["set"] {
    if (this.#args === undefined || this.#step.slice.state.fork?.dry) return undefined;
    const value: KeyRecord = {
      state: state === "renewed" ? "free" : state,
      generation: this.#generation + (state === "renewed" ? 1 : 0),
      args: this.#args,
      run: this.#step.slice.run.id,
      step: this.#owner,
      via: state === "held" && !this.inherited ? this.#via : this.#record?.via,
      ...(output === undefined ? {} : { output }),
      inputVersion: lineageOf(this.#contract.input)?.version,
      outputVersion: lineageOf(this.#contract.output)?.version,
    };
    return { space: "effects", key: this.#base, version: this.#version, value };
  }

  /** Notes that a change was committed. */
  became(set: Write["set"]): void {
    if (set) [this.#record, this.#version] = [set.value as KeyRecord, set.version + 1];
  }
}
