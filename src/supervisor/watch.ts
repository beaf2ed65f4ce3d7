import { isStoreFault } from "../journal/errors.js";
import { SUPERVISOR } from "../journal/summary.js";
import type { AnyTask } from "../runtime/context.js";
import type { Environment } from "../runtime/environment.js";
import { task } from "../runtime/task.js";
import type { Language } from "../runtime/wording.js";
import { carryOut, completed } from "./actions.js";
import { decide } from "./decide.js";
import type { Lookout } from "./lookout.js";
import type { Rules } from "./rules.js";
import { newState, type State, type StoredDecision } from "./shapes.js";

/** The input of each lap but the first. */
interface Lap {
  lap: number;
  state: State;
}

/** The result of a step `watch`. */
export interface Watched {
  decisions: StoredDecision[];
  state: State;
}

export const WATCH = "watch ";
/** A new lap may go to another worker, which must first read its windows, so one lap sees many decisions through. */
const LAP = 50;
const THOROUGH_EVERY = 5;
/** A failure in this process brings the next look forward to this. */
const SOON_MS = 50;

/**
 * The driver. One step looks until there is something to decide, and the next acts. So a quiet day stores nothing, and
 * whatever gives a run to one process at a time does the same for the supervisor. The run's result is the open alerts.
 */
export class Watch {
  readonly task: AnyTask;
  /** Whether this process has the run. */
  isLooking = false;
  readonly #env: Environment;
  readonly #rules: Rules;
  readonly #lookout: Lookout;
  readonly #lang: Language;
  readonly #onError: (error: unknown) => void;
  /** Callers who wait for a look to begin, and those who wait for what it decided to be done. */
  #asking: (() => void)[] = [];
  #answered: (() => void)[] = [];
  #wake: (() => void) | undefined;
  #soon: NodeJS.Timeout | undefined;
  #isStirred = false;
  #thoroughAt = 0;

  constructor(env: Environment, rules: Rules, lookout: Lookout, lang: Language, onError: (error: unknown) => void) {
    this.#env = env;
    this.#rules = rules;
    this.#lookout = lookout;
    this.#lang = lang;
    this.#onError = onError;
    this.task = task<Lap | null, never>({
      name: SUPERVISOR,
      run: async (input, ctx) => {
        let { lap, state } = input ?? { lap: 0, state: newState() };
        for (let turn = 1; turn <= LAP; turn++) {
          const before = state;
          const watched = await ctx.step(`${WATCH}${turn}`, ({ signal }) => this.#watch(before, signal));
          state = watched.state;
          if (watched.decisions.some(({ action }) => action === "alert" || action === "over"))
            ctx.report(Object.values(state.alerts));
          await ctx.step(`act ${turn}`, ({ signal }) => this.#act(watched.decisions, `${lap}/${turn}`, signal));
        }
        this.isLooking = false;
        return ctx.continueWith({ lap: lap + 1, state });
      },
    });
  }

  /** Resolves once a look that began after this call has been acted on. */
  look(): Promise<void> {
    return new Promise((resolve) => {
      this.#asking.push(resolve);
      this.#wake?.();
    });
  }

  /** On a simulated clock it does nothing, so that what is decided there never depends on real time. */
  stir(): void {
    if (this.#env.clock.skipTo) return;
    this.#soon ??= setTimeout(() => {
      [this.#soon, this.#isStirred] = [undefined, true];
      this.#wake?.();
    }, SOON_MS).unref();
  }

  /** It keeps no process alive. */
  #rest(signal: AbortSignal): Promise<void> {
    const [{ clock }, { every }] = [this.#env, this.#rules];
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        callOff?.();
        signal.removeEventListener("abort", wake);
        if (this.#wake === wake) this.#wake = undefined;
        resolve();
      };
      const timer = clock.skipTo ? undefined : setTimeout(wake, every).unref();
      const callOff = clock.skipTo && clock.timer(every, wake);
      signal.addEventListener("abort", wake);
      this.#wake = wake;
    });
  }

  async #watch(before: State, signal: AbortSignal): Promise<Watched> {
    let state = before;
    const answer = (): void => {
      for (const resolve of this.#answered.splice(0)) resolve();
    };
    const leave = (): void => {
      this.isLooking = false;
    };
    this.isLooking = true;
    signal.addEventListener("abort", leave);
    for (answer(); !signal.aborted; ) {
      [this.#answered, this.#asking, this.#isStirred] = [this.#asking, [], false];
      try {
        const watched = await this.#lookOnce(state, this.#answered.length > 0);
        if (watched.decisions.length > 0) return watched;
        state = watched.state;
      } catch (error) {
        if (!signal.aborted) this.#onError(error);
      }
      answer();
      if (this.#asking.length === 0 && !this.#isStirred && !signal.aborted) await this.#rest(signal);
    }
    return { decisions: [], state };
  }

  async #lookOnce(before: State, asked: boolean): Promise<Watched> {
    const now = this.#env.clock.now();
    const thorough = asked || now >= this.#thoroughAt;
    if (thorough) this.#thoroughAt = now + THOROUGH_EVERY * this.#rules.every;
    const { state, decisions } = decide(await this.#lookout.view(thorough), before, this.#rules);
    return { state, decisions: decisions.length > 0 ? await completed(this.#env, decisions) : [] };
  }

  /** A step that throws would end the run, so this waits for a store that is out of reach, and reports anything else. */
  async #act(decisions: readonly StoredDecision[], turn: string, signal: AbortSignal): Promise<void> {
    for (let index = 0; index < decisions.length && !signal.aborted; ) {
      try {
        await carryOut(this.#env, decisions[index] as StoredDecision, `${SUPERVISOR}/${turn}/${index}`, this.#lang);
        index++;
      } catch (error) {
        if (signal.aborted) return;
        this.#onError(error);
        if (isStoreFault(error)) await this.#rest(signal);
        else index++;
      }
    }
  }
}
