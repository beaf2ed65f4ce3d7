import type { Asked } from "../journal/events.js";
import { canonical, copyOf, type Json, type JsonObject, setField } from "../journal/json.js";
import { isWithin, ROOT } from "../journal/paths.js";
import { type AnyConditions, type DoneCall, objection } from "./conditions.js";
import { rejection } from "./outcome.js";
import { type Frame, framesAround, Step } from "./step.js";
import { worded } from "./wording.js";

type Invariants = NonNullable<AnyConditions["invariants"]>;

/** An invariant that does not hold, with the values that it read. */
interface Breach {
  remark: string;
  read: JsonObject;
}

/** Holds a write back while an invariant is broken anywhere in the run. */
export async function awaitSafety(step: Step): Promise<void> {
  while (step.slice.breaches > 0 && !step.unsettled) {
    await step.park({ status: "waiting", reason: "invariant" });
    await step.checkpoint();
  }
}

/**
 * Checks one task's invariants as its steps end. Only a breach is recorded, as a request. Until that is answered the run
 * is in safe mode, and neither the task nor any around it ends.
 */
export class Watch {
  readonly #frame: Frame;
  readonly #task: { name: string; path: string; input: Json | undefined };
  readonly #invariants: Invariants;
  readonly #outputs = new Map<string, Json | undefined>();
  readonly #broken = new Set<string>();
  #output: { value: Json | undefined } | undefined;
  #due = false;

  constructor(frame: Frame, task: { name: string; path: string; input: Json | undefined }, invariants: Invariants) {
    this.#frame = frame;
    this.#task = task;
    this.#invariants = invariants;
  }

  note(name: string, output: Json | undefined): void {
    this.#outputs.set(name, output);
  }

  finish(output: Json | undefined): void {
    this.#output = { value: output };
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

  #calls(): DoneCall[] {
    const { order, steps } = this.#frame.slice.state;
    return order.flatMap((path) => {
      const { ended, input = null } = steps.get(path) ?? {};
      if (ended?.kind !== "tool" || ended.status !== "done" || !isWithin(path, this.#task.path)) return [];
      return [{ tool: ended.source ?? "", input: ended.edited ?? input, output: ended.payload ?? null }];
    });
  }

  #evaluate(sentence: string): Breach | undefined {
    const read: JsonObject = {};
    let early = false;
    const reading = <Value>(name: string, value: Value, present = true): Value => {
      early ||= !present;
      if (value !== undefined) setField(read, name, value as Json);
      return copyOf(value as Json) as Value;
    };
    const outputs = new Proxy(Object.fromEntries(this.#outputs), {
      get: (_, name) =>
        typeof name === "string"
          ? reading(`outputs.${name}`, this.#outputs.get(name), this.#outputs.has(name))
          : undefined,
    });
    const facts = Object.defineProperties({ outputs } as Parameters<Invariants[string]>[0], {
      input: { enumerable: true, get: () => reading("input", this.#task.input) },
      calls: { enumerable: true, get: () => reading("calls", this.#calls()) },
      output: { enumerable: true, get: () => reading("output", this.#output?.value, this.#output !== undefined) },
    });
    const found = objection(this.#invariants[sentence] as Invariants[string], facts);
    return found && !(found.threw && early) ? { remark: found.remark, read } : undefined;
  }

  /** The request that stands for an invariant, or the one to open. A person's "go on" covers the values that they saw. */
  #standing(sentence: string): (Breach & { key: string }) | undefined {
    const { inbox } = this.#frame.slice;
    const breach = this.#evaluate(sentence);
    let allowed = false;
    for (let take = 0; ; take++) {
      const key = `invariant\n${this.#task.path}\n${sentence}\n${take}`;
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
        if (answer) {
          framesAround(this.#frame)[0]?.overrule(rejection(answer, "invariant"));
          return step.halt();
        }
        const data = { task: this.#task.name, step: this.#task.path, invariant: sentence, read: breach.read };
        await step.park(step.want(ROOT, breach.key, asking(this.#task.name, sentence + breach.remark), data));
      }
      this.#broken.delete(sentence);
      slice.breaches--;
      slice.parking.stir();
      return step.halt();
    };
    // It is a branch like any step's, and leaves no record but its request.
    const step = new Step(this.#frame, this.#task.path, { kind: "ask", perform }, () => {});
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
