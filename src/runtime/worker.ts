import { LoopwrightError } from "../journal/errors.js";
import { hasEnded } from "../journal/events.js";
import { isDryTask, loopOf } from "../journal/forks.js";
import type { Claim, StoredRun } from "../journal/store.js";
import type { RunSummary } from "../journal/summary.js";
import type { AnyTask } from "./context.js";
import { checkTask } from "./ctx.js";
import { misuse } from "./definition.js";
import type { Engine, EngineHooks, Execution } from "./engine.js";
import type { Environment } from "./environment.js";
import { Hearsay, type Move } from "./hearsay.js";
import { historyDue, inherit } from "./inheriting.js";
import { DAILY_SPEND, ledgerOf } from "./ledger.js";
import { SELF_ENDING, SWITCHED_OFF } from "./parking.js";
import { Presence } from "./presence.js";
import { Slice } from "./slice.js";
import { checkNotSupervisor } from "./starting.js";
import { Suspects } from "./suspects.js";
import type { InForce } from "./switchboard.js";
import { noteSwitch } from "./switching.js";
import { begin } from "./undo.js";

/** Waiters that watch no run in particular. */
const ANY = Symbol("any run");
const MOVES_REMEMBERED = 1000;
/** By then every process has learnt that a switch was lifted, and no run is still on its way to wait for it. */
const SETTLED_MS = 2500;
type Waiter = (error?: { cause: unknown }) => void;

export function closedError(): LoopwrightError {
  return new LoopwrightError("CLOSED", "The runtime is closed. Its runs go on when the store is opened again.");
}

export function unknownRun(id: string): LoopwrightError {
  return new LoopwrightError("UNKNOWN_RUN", `There is no run ${id} in this store.`);
}

/** This process's part in executing runs: it knows the tasks' code, and lets callers wait for results. */
export class Worker {
  readonly hearsay = new Hearsay();
  readonly #env: Environment;
  readonly #engine: Engine;
  readonly #patienceMs: number;
  readonly #isAside: boolean;
  readonly #tasks = new Map<string, AnyTask>();
  readonly #declared = new Set<string>();
  readonly presence: Presence;
  readonly #suspects = new Suspects();
  readonly #waiters = new Map<string | typeof ANY, Set<Waiter>>();
  /** The runs that moved last, each with its number, for a caller that was reading at the time. */
  readonly #moves = new Map<string, number>();
  readonly #executing = new Set<string>();
  #wakingAgain: NodeJS.Timeout | undefined;
  #mark = 0;
  #slicesEnded = 0;
  #started = false;
  #stopped = false;

  constructor(
    env: Environment,
    patienceMs: number,
    slots: number,
    engineFor: (hooks: EngineHooks) => Engine,
    isAside = false,
  ) {
    this.#isAside = isAside;
    this.#env = env;
    this.#patienceMs = patienceMs;
    this.presence = new Presence(env, () => ({ loops: [...this.#tasks.keys()], slots, busy: this.#engine.active }));
    env.switches.listeners.add((lifted) => this.#lifted(lifted));
    this.#engine = engineFor({
      switches: env.switches,
      execute: (claim) => this.#execute(claim),
      worthAnotherLook: (task) => this.#worthAnotherLook(task),
      onSliceEnd: (run) => {
        this.#slicesEnded++;
        this.#tell(this.#engine.active === 0 ? [run, ANY] : [run]);
      },
      onError: (cause, run) => {
        for (const listener of this.hearsay.faults) listener(cause, run);
        this.#tell(run === undefined ? [...this.#waiters.keys()] : [run, ANY], { cause });
      },
      onOutage: (error) => {
        for (const listener of this.hearsay.faults) listener(error);
      },
      onMove: (move) => this.#heard(move),
    });
  }

  /** Takes the top-level tasks. One of them stands in for any task of its name that another starts. */
  declare(tasks: readonly AnyTask[]): void {
    for (const { name } of tasks) this.#declared.add(name);
    for (const task of tasks) this.register(task);
  }

  register(task: unknown): void {
    checkTask(task, "What is run");
    if (!this.#isAside) checkNotSupervisor(task.name);
    const known = this.#tasks.get(task.name);
    if (known === task) return;
    if (known)
      throw misuse(`Two different tasks are named "${task.name}". Runs find their code by name, so rename one.`);
    this.#tasks.set(task.name, task);
    if (this.#started) this.#work(task.name);
    for (const started of task.starts ?? []) if (!this.#declared.has(started.name)) this.register(started);
  }

  codeOf(name: string): AnyTask | undefined {
    return this.#tasks.get(name);
  }

  start(): void {
    if (this.#started || this.#stopped) return;
    this.#started = true;
    if (!this.#isAside) this.presence.begin();
    for (const name of this.#tasks.keys()) this.#work(name);
  }

  /** A new process may have new code, a gateway that has come back, or a daily cap that is higher or gone. */
  async #worthAnotherLook(task: string): Promise<string[]> {
    const hasRoom = (await ledgerOf(this.#env, task)?.hasMoreRoom()) ?? true;
    return ["pending", "changed_code", SWITCHED_OFF, ...(hasRoom ? [DAILY_SPEND] : [])];
  }

  async #lifted(switches: readonly InForce[]): Promise<void> {
    if (!this.#started || !switches.some(({ to }) => to === "off" || to === "stopped")) return;
    const { store, clock } = this.#env;
    const wake = async (): Promise<void> => {
      for (const task of this.#tasks.keys()) if (!this.#stopped) await store.wake(task, [SWITCHED_OFF], clock.now());
    };
    clearTimeout(this.#wakingAgain);
    // If the store is out of reach, the runs look by themselves.
    this.#wakingAgain = setTimeout(() => void wake().catch(() => {}), SETTLED_MS).unref();
    await wake().catch(() => {});
  }

  #isPaused(task: string): boolean {
    return this.#env.switches.inForce("intake", task) !== undefined;
  }

  #work(task: string): void {
    this.#engine.work(task);
    ledgerOf(this.#env, task)?.watch();
  }

  hold(task: string): Promise<() => void> {
    return this.#engine.hold(task);
  }

  /** Says that a run was created or has news. */
  wake(run: string): void {
    void this.#engine.wake(run);
    this.#moved(run);
  }

  #moved(run: string): void {
    this.#moves.delete(run);
    this.#moves.set(run, ++this.#mark);
    if (this.#moves.size > MOVES_REMEMBERED) this.#moves.delete(this.#moves.keys().next().value as string);
    this.#tell([run]);
  }

  #heard(move: Move | undefined): void {
    for (const listener of this.hearsay.moves) listener(move);
    if (!move) return;
    this.#moved(move.run);
    if (this.#engine.active === 0 && this.#tasks.has(move.task)) this.#tell([ANY]);
  }

  /** Take it before reading a run, and give it to `changeSince`. */
  get mark(): number {
    return this.#mark;
  }

  async changeSince(mark: number, run: string, withinMs?: number): Promise<void> {
    if ((this.#moves.get(run) ?? 0) <= mark) await this.change(run, withinMs);
  }

  #execute(claim: Claim): Execution {
    const history = historyDue(claim);
    if (history) return { done: inherit(this.#env, claim, history), lookForNews() {}, stop() {} };
    const slice = new Slice(this.#env, claim);
    const task = this.#tasks.get(claim.run.task) as AnyTask;
    const paused = this.#env.switches.inForce("intake", task.name);
    if (paused?.probe) noteSwitch(slice, paused, { probe: true });
    this.#executing.add(claim.run.id);
    return {
      done: slice
        .drive(() => begin(slice, task), this.#isAside ? "execute" : this.#suspects.treat(slice.state))
        .finally(() => {
          this.#executing.delete(claim.run.id);
          this.#suspects.release(slice.state);
        }),
      lookForNews: () => slice.lookForNews(),
      stop: () => slice.stop("close"),
    };
  }

  #tell(whom: (string | typeof ANY)[], error?: { cause: unknown }): void {
    for (const key of whom) for (const waiter of [...(this.#waiters.get(key) ?? [])]) waiter(error);
  }

  /** Resolves when something may have changed. Its timer also keeps the process alive while a caller waits. */
  change(run: string | typeof ANY = ANY, withinMs = this.#engine.pollMs): Promise<void> {
    const waiters = this.#waiters.get(run) ?? new Set();
    this.#waiters.set(run, waiters);
    return new Promise((resolve, reject) => {
      const waiter: Waiter = (error) => {
        clearTimeout(timer);
        waiters.delete(waiter);
        if (waiters.size === 0) this.#waiters.delete(run);
        if (error) reject(error.cause);
        else resolve();
      };
      const timer = setTimeout(waiter, withinMs);
      waiters.add(waiter);
    });
  }

  /** Whether a run is due, or waits on a timer short enough to sit out. */
  #movesSoon({ wakeAt, wakeFor }: Pick<RunSummary, "wakeAt" | "wakeFor">): boolean {
    if (wakeAt === null) return false;
    const wait = wakeAt - this.#env.clock.now();
    return wait <= 0 || (wait <= this.#patienceMs && SELF_ENDING.includes(wakeFor ?? ""));
  }

  /** A simulated clock jumps to a timer once nothing else is going on. Gives whether it did. */
  #skipTo(time: number): boolean {
    const { clock } = this.#env;
    if (!clock.skipTo || this.#engine.active > 0 || time <= clock.now()) return false;
    clock.skipTo(time);
    return true;
  }

  /** A loop's dry forks execute only in a process that asks for one's result. Gives whether this one now does. */
  #adopt(task: string): boolean {
    const code = isDryTask(task) && !this.#tasks.has(task) && !this.#stopped && this.#tasks.get(loopOf(task));
    if (code) this.executeAs(task, code);
    return Boolean(code);
  }

  /** Executes the runs that are filed under another name than their code's. */
  executeAs(task: string, code: AnyTask): void {
    const isNew = !this.#tasks.has(task);
    this.#tasks.set(task, code);
    if (isNew && this.#started) this.#work(task);
  }

  /** Executes, or follows whoever does, until the run has ended or is waiting. */
  async settle(id: string): Promise<StoredRun> {
    this.start();
    for (;;) {
      await this.#engine.wake();
      const [ended, mark] = [this.#slicesEnded, this.#mark];
      const run = await this.#env.store.run(id);
      if (!run) throw unknownRun(id);
      if (this.#adopt(run.task)) continue;
      if (this.#stopped || hasEnded(run.status) || !this.#movesSoon(run)) return run;
      await this.#env.switches.refresh();
      if (this.#isPaused(run.task) && !this.#executing.has(id) && ended === this.#slicesEnded) return run;
      if (this.#skipTo(run.wakeAt ?? 0) || ended !== this.#slicesEnded) continue;
      const told =
        this.#engine.owns(run.task) && !(this.#env.clock.skipTo && run.status !== "running" && run.status !== "queued");
      await this.changeSince(mark, id, (told ? 20 : 1) * this.#engine.pollMs);
    }
  }

  /** Executes, or follows whoever does, until none of the known tasks' runs can move. */
  async drain(signal?: AbortSignal): Promise<void> {
    this.start();
    const { store, clock } = this.#env;
    while (!this.#stopped && !signal?.aborted) {
      await this.#engine.wake();
      if (this.#engine.active === 0) {
        const until = clock.now() + this.#patienceMs;
        const tasks = [...this.#tasks.keys()].filter((task) => !this.#isPaused(task));
        const upcoming = await Promise.all(tasks.map((task) => store.upcoming(task, until, 10_000)));
        const times = upcoming.flat().flatMap((run) => (this.#movesSoon(run) ? [run.wakeAt ?? 0] : []));
        if (times.length === 0 && this.#engine.active === 0) return;
        if (times.length > 0 && this.#skipTo(times.reduce((a, b) => Math.min(a, b)))) continue;
      }
      await this.change();
    }
  }

  get stopped(): boolean {
    return this.#stopped;
  }

  async stop(): Promise<void> {
    await this.presence.leave(this.#engine.close());
    this.#stopped = true;
    this.#tell([...this.#waiters.keys()]);
  }
}
