import { setTimeout as delay } from "node:timers/promises";
import { codeOf, LoopwrightError, messageOf } from "../journal/errors.js";
import type { Json } from "../journal/json.js";
import { type Clock, systemClock } from "../runtime/clock.js";
import { toMs } from "../runtime/definition.js";
import { DAILY_SPEND } from "../runtime/ledger.js";
import type { Runtime } from "../runtime/runtime.js";
import type { Request, Run } from "../runtime/views.js";
import { type Prepared, startItem, takeFile } from "../sources/intake.js";
import { bytesOf, type Case, type Given, type Move } from "./case.js";
import { fits, type Mismatch } from "./match.js";
import { askOf, type Witness } from "./witness.js";

/** As under `run`, a sleep this short is sat out. Here it takes no time, so there is a limit to how many. */
const SHORT_SLEEP_MS = 10_000;
const MAX_TIMERS = 1000;
const BY = "eval";

export const invalidCase = (message: string): LoopwrightError => new LoopwrightError("INVALID_CASE", message);

/** Runs at the speed of the real clock, so that timeouts hold, and can be put forward. */
export class TrialClock implements Clock {
  readonly timer = systemClock.timer;
  #ahead: number;

  constructor(start: string | undefined) {
    this.#ahead = start === undefined ? 0 : Date.parse(start) - Date.now();
  }

  now(): number {
    return Date.now() + this.#ahead;
  }

  forwardTo(time: number): void {
    this.#ahead += Math.max(0, time - this.now());
  }
}

export interface StageParts {
  runtime: Runtime;
  prepared: Prepared;
  clock: TrialClock;
  witness: Witness;
  signal: AbortSignal;
}

/** Plays the outside world for one trial: it brings the input, the people and the passing of time. */
export class Stage {
  readonly #parts: StageParts;
  readonly #runs = new Set<string>();
  #timers = 0;

  constructor(parts: StageParts) {
    this.#parts = parts;
  }

  /** Gives where the script could not be followed, if it could not. */
  async play(played: Case): Promise<Mismatch | undefined> {
    const { runtime, witness, signal } = this.#parts;
    await runtime.shared.commit(
      Object.entries(played.shared ?? {}).map(([key, value]) => ({ key, value, version: 0 })),
    );
    for (const content of played.stored ?? []) await runtime.files.put(bytesOf(content));
    await this.#give(played);
    await this.settle();
    for (const [place, move] of (played.script ?? []).entries()) {
      if (signal.aborted || witness.outage) break;
      const missed = await this.#make(move, played);
      if (missed) return { ...missed, path: `script.${place}` };
      await this.settle();
    }
    return undefined;
  }

  /** The run that is scored. */
  async scored({ item }: Case): Promise<Run> {
    const { runtime, prepared } = this.#parts;
    const items = [...this.#runs].map((id) => id.slice(prepared.task.name.length + 1));
    const chosen = item ?? (items.length === 1 ? items[0] : undefined);
    if (chosen !== undefined && items.includes(chosen))
      return (await runtime.get(`${prepared.task.name}/${chosen}`)) as Run;
    throw invalidCase(`"item" must name the one to score, of: ${items.slice(0, 10).join(", ")}.`);
  }

  /** Works until nothing can move. With `until`, time passes up to then, and each timer fires in its turn. */
  async settle(until?: number): Promise<void> {
    const { runtime, clock, witness, signal } = this.#parts;
    while (!signal.aborted) {
      await runtime.drain({ signal });
      const horizon = until ?? clock.now() + SHORT_SLEEP_MS;
      const timed = (await runtime.runs()).filter(({ wakeAt, reason }) => wakeAt !== null && reason !== DAILY_SPEND);
      const times = timed.map(({ wakeAt }) => wakeAt as number).sort((a, b) => a - b);
      const next = times.find((time) => time <= horizon || witness.retries.has(time));
      if (next === undefined || ++this.#timers > MAX_TIMERS) return;
      if (witness.retries.has(next))
        await delay(Math.max(0, next - clock.now()), undefined, { signal }).catch(() => {});
      clock.forwardTo(next);
    }
  }

  async #give({ input, file }: Given): Promise<void> {
    const { runtime, prepared } = this.#parts;
    if (file === undefined) {
      const started = await startItem(runtime, prepared, input, {}).catch((error) => {
        throw ["INVALID_INPUT", "RUN_CONFLICT"].includes(codeOf(error) ?? "") ? invalidCase(messageOf(error)) : error;
      });
      this.#runs.add(started.id);
      return;
    }
    const offered = typeof file === "string" ? file : { name: file.name, bytes: bytesOf(file) };
    const { runs, problems } = await runtime.holding(prepared.task.name, () => takeFile(runtime, prepared, offered));
    const [problem] = problems;
    if (problem) throw invalidCase(`${problem.file}${problem.row ? `:${problem.row}` : ""}: ${problem.message}`);
    if (runs.length === 0) throw invalidCase("Its file has no items.");
    for (const { id } of runs) this.#runs.add(id);
  }

  async #make(move: Move, played: Case): Promise<Omit<Mismatch, "path"> | undefined> {
    const { runtime, clock } = this.#parts;
    if ("wait" in move) {
      const until = clock.now() + toMs(move.wait, "wait");
      await this.settle(until);
      return void clock.forwardTo(until);
    }
    const expected = move as unknown as Json;
    try {
      if ("signal" in move) return void (await runtime.signal((await this.scored(played)).id, move.signal, move.value));
      if (!isReply(move)) return void (await this.#give(move));
      const open = await runtime.requests();
      const request = open.find((each) => fits(move.to ?? {}, askOf(each, each.data)));
      if (request) return void (await this.#reply(request, move));
      return move.optional
        ? undefined
        : { expected: { to: move.to ?? {} }, got: open.map((each) => askOf(each, each.data)) };
    } catch (error) {
      // The loop asked for something else than the script has, or had already ended.
      if (["INVALID_ANSWER", "RUN_ENDED", "NOT_RETRIABLE"].includes(codeOf(error) ?? ""))
        return { expected, got: messageOf(error) };
      throw codeOf(error) === "INVALID_OPTION" ? invalidCase(messageOf(error)) : error;
    }
  }

  #reply({ id }: Request, move: Reply): Promise<void> {
    const { runtime } = this.#parts;
    if ("approve" in move) return runtime.approve(id, { ...move.approve, by: BY });
    if ("reject" in move) return runtime.reject(id, { ...move.reject, by: BY });
    if ("answer" in move) return runtime.answer(id, { ...move.answer, by: BY });
    return runtime.retryRequest(id, { ...move.retry, by: BY });
  }
}

type Reply = Extract<Move, { approve: object } | { reject: object } | { answer: object } | { retry: object }>;

const isReply = (move: Move): move is Reply => ["approve", "reject", "answer", "retry"].some((kind) => kind in move);
