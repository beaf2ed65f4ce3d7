import { messageOf } from "../journal/errors.js";
import type { Asked } from "../journal/events.js";
import { canonical, type Json, type JsonObject } from "../journal/json.js";
import { isWithin, ROOT } from "../journal/paths.js";
import { argumentsOf, type StepRecord } from "../journal/state.js";
import { type AnyConditions, type DoneCall, objection } from "./conditions.js";
import { type AnyTask, toolAmong } from "./context.js";
import { type Frame, framesAround } from "./frame.js";
import { rejection } from "./outcome.js";
import { copyParsed } from "./schema.js";
import { Step } from "./step.js";
import { upgraded } from "./versions.js";
import { worded } from "./wording.js";

type Invariants = NonNullable<AnyConditions["invariants"]>;

/** An invariant that does not hold, with the values that it read. */
interface Breach {
  remark: string;
  read: JsonObject;
}

/** The execution that is watched. `input` is as its code gets it. */
export interface Watched {
  task: Pick<AnyTask, "name" | "parts">;
  path: string;
  input: unknown;
}

/** Invariants share their values, which are copied once and not at each check. */
const frozen = <T>(value: T): T => copyParsed(value, Object.freeze);

/** Whether safe mode forbids this step's write. An effect that has begun is seen through. */
export const isHeldBack = (step: Step): boolean => step.slice.breaches > 0 && !step.unsettled;

/** Holds a write back while an invariant is broken anywhere in the run. */
export async function awaitSafety(step: Step): Promise<void> {
  while (isHeldBack(step)) {
    await step.park({ status: "waiting", reason: "invariant" });
    await step.checkpoint();
  }
}

/**
 * Checks one task's invariants as its steps end. Only a breach is recorded, as a request. Until that is answered the run
 * is in safe mode, and neither the task nor any around it ends.
 */
export class Sentry {
  readonly #frame: Frame;
  readonly #watched: Watched;
  readonly #invariants: Invariants;
  readonly #outputs: Record<string, Json | undefined> = Object.create(null);
  readonly #calls: DoneCall[] = [];
  /** How much of the run's history `#calls` covers. */
  #covered = 0;
  readonly #broken = new Set<string>();
  #output: { value: Json | undefined } | undefined;
  #due = false;

  constructor(frame: Frame, watched: Watched, invariants: Invariants) {
    this.#frame = frame;
    this.#watched = { ...watched, input: frozen(watched.input) };
    this.#invariants = invariants;
  }

  note(name: string, output: Json | undefined): void {
    this.#outputs[name] = frozen(output);
  }

  finish(output: Json | undefined): void {
    this.#output = { value: frozen(output) };
    this.check();
  }

  /** A replay checks once, when it has caught up. */
  check(): void {
    if (this.#due) return;
    this.#due = true;
    const { slice } = this.#frame;
    slice.whenLive(() => {
      this.#due = false;
      for (const sentence of Object.keys(this.#invariants)) {
        if (slice.stopping || this.#broken.has(sentence) || !this.#standing(sentence)) continue;
        this.#enterSafeMode(sentence);
      }
    });
  }

  #callsSoFar(): DoneCall[] {
    const { state, tools } = this.#frame.slice;
    for (const path of state.order.slice(this.#covered)) {
      const record = state.steps.get(path) as StepRecord;
      const { kind, status, source = "", payload, version } = record.ended ?? {};
      if (kind !== "tool" || status !== "done" || !isWithin(path, this.#watched.path)) continue;
      const tool = tools.get(source) ?? toolAmong(this.#watched.task.parts, source);
      const given = argumentsOf(record);
      const [input = null, output = null] = [
        upgraded(tool?.input, given.value, given.version),
        upgraded(tool?.output, payload, version),
      ];
      this.#calls.push(frozen({ tool: source, input, output }));
    }
    this.#covered = state.order.length;
    return [...this.#calls];
  }

  #evaluate(sentence: string): Breach | undefined {
    const read = new Map<string, unknown>();
    let early = false;
    const reading = (name: string, value: unknown, present = true): unknown => {
      early ||= !present;
      read.set(name, value);
      return value;
    };
    const outputs = new Proxy(this.#outputs, {
      get: (all, name) => (typeof name === "string" ? reading(`outputs.${name}`, all[name], name in all) : undefined),
      set: () => false,
    });
    const facts = Object.defineProperties({ outputs } as Parameters<Invariants[string]>[0], {
      input: { enumerable: true, get: () => reading("input", this.#watched.input) },
      calls: { enumerable: true, get: () => reading("calls", this.#callsSoFar()) },
      output: { enumerable: true, get: () => reading("output", this.#output?.value, this.#output !== undefined) },
    });
    const found = objection(this.#invariants[sentence] as Invariants[string], facts);
    if (!found || (found.threw && early)) return undefined;
    return {
      remark: found.remark,
      read: Object.fromEntries(
        [...read].flatMap(([name, value]) => (value === undefined ? [] : [[name, this.#shown(value)]])),
      ),
    };
  }

  /** A value for the person who is asked. One that the journal cannot hold must not keep them from being asked. */
  #shown(value: unknown): Json {
    try {
      return this.#frame.slice.env.vault.encode(value, "It") ?? null;
    } catch (error) {
      return messageOf(error);
    }
  }

  /** The request that stands for an invariant, or the one to open. A person's "go on" covers the values that they saw. */
  #standing(sentence: string): (Breach & { key: string }) | undefined {
    const { inbox } = this.#frame.slice;
    const breach = this.#evaluate(sentence);
    let allowed = false;
    for (let take = 0; ; take++) {
      const key = `invariant\n${this.#watched.path}\n${sentence}\n${take}`;
      const { request } = inbox.find(ROOT, key);
      if (!request) return breach && !allowed ? { ...breach, key } : undefined;
      const { read } = request.opened.payload as { read: JsonObject };
      const decision = request.answer?.decision;
      if (decision === undefined || decision === "reject") return { remark: "", read, key };
      allowed ||= decision !== "retry" && canonical(read) === canonical(breach?.read);
    }
  }

  #enterSafeMode(sentence: string): void {
    const { slice } = this.#frame;
    const perform = async (step: Step): Promise<never> => {
      for (let breach = this.#standing(sentence); breach; breach = this.#standing(sentence)) {
        const answer = slice.inbox.find(ROOT, breach.key).request?.answer;
        if (answer && !slice.overruled) {
          slice.overruled = true;
          framesAround(this.#frame)[0]?.overrule(rejection(answer, "invariant"));
          slice.parking.stir();
        }
        if (slice.overruled) return step.halt();
        const data = {
          task: this.#watched.task.name,
          step: this.#watched.path,
          invariant: sentence,
          read: breach.read,
        };
        await step.park(step.want(ROOT, breach.key, asking(this.#watched.task.name, sentence + breach.remark), data));
      }
      this.#broken.delete(sentence);
      slice.breaches--;
      slice.parking.stir();
      return step.halt();
    };
    // It is a branch like any step's, and leaves no record but its request.
    const step = new Step(this.#frame, this.#watched.path, { kind: "ask", perform }, () => {});
    step.unsettled = true;
    this.#broken.add(sentence);
    slice.breaches++;
    step.execute().catch((error) => slice.fail(error));
  }
}

function asking(task: string, broken: string): Asked {
  const summary = worded({
    en: `Safe mode: an invariant of ${task} does not hold: ${broken}. Nothing more is written. Answer to go on in spite of it, or reject to end the run.`,
    zh: `安全模式：${task} 的不变量不成立：${broken}。已停止一切写入。答复即表示照常继续，驳回则结束本次运行。`,
  });
  return { kind: "escalation", reason: "invariant", priority: "high", ...summary, retry: true };
}
