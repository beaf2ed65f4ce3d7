import type { Ended, EventOf, StepKind } from "../journal/events.js";
import type { Json } from "../journal/json.js";
import { ancestors } from "../journal/paths.js";
import type { RunState, StepRecord } from "../journal/state.js";
import type { Lineage } from "./versions.js";

type Ending = EventOf<"step.ended">;
export type Receiver = (event: Ending) => void;

/** A live result's place in line. It stays empty while the store decides on a conditional write. */
export interface Ticket {
  receiver: Receiver;
  event?: Ending | "refused";
}

/** A replay that only looks for the code of calls. It goes into ended tasks, and passes over what no longer matches. */
export interface Revisit {
  inside: ReadonlySet<string>;
  /** By path: the tool that the code gave for each call, and how to undo it. */
  met: Map<string, Asking>;
  /** With it, nothing is passed over, and it is told of all that the code does. */
  audit?: Audit;
}

/** What the code says of a step as it asks for it. */
export interface Asking {
  kind: StepKind;
  source?: string;
  /** The versions of what it is given and of what it gives. */
  input?: Lineage;
  output?: Lineage;
  undoer?: unknown;
  /** What it is given, for `replay` to compare. */
  given?(): Json | undefined;
  /** For a model: what is new in its prompt. */
  prompt?: { briefing?: { instructions: string; tools: Json[] }; messages: Json[] };
  /** Works its result out afresh, and records nothing. `replay` does so if the step is `pure`, or when told to. */
  redo?(again: { path: string; tools: object; recorded: Json | undefined }): unknown;
  pure?: boolean;
}

/** Compares what the code does with what the journal says that it did. */
export interface Audit {
  asked(path: string, asking: Asking, within: { checking: boolean; permits: readonly unknown[] }): void;
  /** A task's code has come to its end. */
  ended(path: string, ending: Ended & { payload?: Json; next?: { input: Json | undefined } }): void;
  reported(result: Json | undefined): void;
  /** A result is next in line. Gives what to hand over, or nothing if the replay ends here. */
  handing(event: Ending): Ending | undefined;
}

/**
 * Hands results to task code one at a time and in journal order, first the recorded ones and then the live ones, so
 * that a race has the same winner in every slice. It notices when the code no longer matches its history.
 */
export class Playback {
  readonly #state: RunState;
  readonly #recorded: string[];
  #cursor = 0;
  /** Steps that began and did not end. The code must ask for them again before anything new may happen. */
  readonly #unfinished = new Set<string>();
  readonly #receivers = new Map<string, Receiver>();
  readonly #passedOver = new Set<string>();
  /** Results that were passed over and then asked for. They go first, so that they have the same place in every slice. */
  readonly #belated: [Receiver, Ending][] = [];
  #line: Ticket[] = [];
  #served = 0;
  #firstNew: string | undefined;
  #mismatch: string | undefined;
  /** When the last result that was handed over ended. */
  time: number;

  readonly revisit: Revisit | undefined;

  constructor(state: RunState, revisit?: Revisit) {
    this.revisit = revisit;
    this.#state = state;
    this.time = state.startedAt ?? 0;
    // A task that ended gives its recorded outcome without running, so the steps inside it are never asked for.
    const reachable = (path: string): boolean =>
      !ancestors(path).some((outer) => state.steps.get(outer)?.ended && !revisit?.inside.has(outer));
    this.#recorded = state.order.filter(reachable);
    for (const [path, record] of state.steps) {
      if (!record.ended && !record.optional && reachable(path)) this.#unfinished.add(path);
    }
  }

  /** Whether the history holds more than the code has reached. */
  get behind(): boolean {
    return this.#cursor < this.#recorded.length || this.#unfinished.size > 0;
  }

  /** Tells of a step that the code asks for. Gives true if it must be carried out; else its record will be handed over. */
  ask(path: string, kind: StepKind, effectHash: string | undefined, receiver: Receiver): boolean {
    const record = this.#state.steps.get(path);
    if (!record) {
      this.#firstNew ??= path;
      return true;
    }
    const otherEffect = effectHash !== undefined && record.hash !== undefined && effectHash !== record.hash;
    if (record.kind !== kind) this.refuse(`recorded "${path}" as a ${record.kind}, but the code asked for a ${kind}`);
    else if (otherEffect && record.inherited) {
      this.refuse(`took over the effect "${path}", to which its input gives other arguments. Fork at that step`);
    } else if (otherEffect && record.optional) {
      this.refuse(
        `made the effect "${path}" before it was retried, and now asks for it with other arguments. If no code changed, reject this and start a new run`,
      );
    } else if (otherEffect) {
      this.refuse(`recorded the effect "${path}" with another tool or other arguments than the code now gives`);
    }
    this.#unfinished.delete(path);
    if (!record.ended) return this.#mismatch === undefined;
    if (this.#passedOver.has(path)) this.#belated.push([receiver, record.ended]);
    else this.#receivers.set(path, receiver);
    return false;
  }

  refuse(mismatch: string): void {
    if (!this.revisit) this.#mismatch ??= mismatch;
  }

  /** Takes the next place in line. */
  ticket(receiver: Receiver): Ticket {
    const ticket = { receiver };
    this.#line.push(ticket);
    return ticket;
  }

  /** Hands over one result, if the next one is ready. */
  next(): boolean {
    if (this.#mismatch !== undefined) return false;
    const belated = this.#belated.shift();
    if (belated) return this.#hand(...belated);
    for (; this.#cursor < this.#recorded.length; this.#cursor++) {
      const path = this.#recorded[this.#cursor] as string;
      const record = this.#state.steps.get(path) as StepRecord;
      const receiver = this.#receivers.get(path);
      if (receiver) {
        this.#cursor++;
        this.#receivers.delete(path);
        return this.#hand(receiver, record.ended as Ending);
      }
      if (!record.optional && (!this.revisit || this.revisit.audit)) return false;
      this.#passedOver.add(path);
    }
    const ticket = this.#line[this.#served];
    if (!ticket?.event) return false;
    if (++this.#served === this.#line.length) [this.#line, this.#served] = [[], 0];
    return ticket.event === "refused" || this.#hand(ticket.receiver, ticket.event);
  }

  #hand(receiver: Receiver, recorded: Ending): boolean {
    const audit = this.revisit?.audit;
    const event = audit ? audit.handing(recorded) : recorded;
    if (!event) return false;
    this.time = Math.max(this.time, event.at);
    receiver(event);
    return true;
  }

  /** A step whose own record differs from what the code asked for. */
  get refused(): string | undefined {
    return this.#mismatch;
  }

  /** Once the code has paused and nothing more can be handed over: how it departs from its history, if it does. */
  departure(): string | undefined {
    const missed = this.#recorded[this.#cursor] ?? this.#unfinished.values().next().value;
    if (this.#mismatch !== undefined || missed === undefined) return this.#mismatch;
    const instead = this.#firstNew === undefined ? "did not ask for it" : `asked for "${this.#firstNew}"`;
    return `recorded "${missed}" here, but the code ${instead}`;
  }
}
