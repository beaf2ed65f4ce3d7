import { type Change, changesOf } from "../journal/changes.js";
import { LoopwrightError } from "../journal/errors.js";
import { hasEnded, type JournalEvent } from "../journal/events.js";
import { dryTask } from "../journal/forks.js";
import { type Json, sha256 } from "../journal/json.js";
import type { Backlog, Pruned } from "../journal/store.js";
import type { Grant, Signed } from "./answers.js";
import { ASIDE, type Aside } from "./aside.js";
import { type Checkup, checkUp } from "./checkup.js";
import type { AnyTask, Files, Task } from "./context.js";
import { checkKeys, checkOneOf, type Duration, misuse, positiveMs } from "./definition.js";
import type { Engine, EngineHooks } from "./engine.js";
import { type Activity, ENVIRONMENT, type Environment } from "./environment.js";
import { HEARSAY, type Hearsay } from "./hearsay.js";
import { releaseHeld } from "./held.js";
import { TAKE_FORK } from "./inheriting.js";
import { type Observation, observationOf } from "./outcome.js";
import { listWorkers, type WorkerInfo } from "./presence.js";
import { parseRecorded } from "./recorded.js";
import { createRun, type Started, type StartOptions } from "./starting.js";
import { existingRun, Steering } from "./steering.js";
import { DOOR_VALUES, type DoorValues, doorValuesOf, filesOf, type SharedValues, sharedValuesOf } from "./storage.js";
import type { Switches } from "./switch-terms.js";
import { SWITCHBOARD, Switchboard, switchesOf } from "./switchboard.js";
import { ToolsSeen } from "./tools-seen.js";
import {
  type Request,
  type RequestQuery,
  type Run,
  type RunOutcome,
  type RunQuery,
  type Stats,
  type Trend,
  type TrendQuery,
  toRunFilter,
  toSpent,
  toTrendFilter,
  toView,
} from "./views.js";
import { closedError, Worker } from "./worker.js";

export interface RuntimeParts extends Omit<Environment, "notify" | "startRun" | "switches"> {
  newId(): string;
  patienceMs: number;
  concurrency: number;
  engineFor(hooks: EngineHooks): Engine;
  /** Called once the store is closed. */
  cleanUp?(): void;
}

const ALL = Number.MAX_SAFE_INTEGER;

/** An open store, and this process's part in executing its runs. Made by `open`. */
export class Runtime {
  readonly #parts: RuntimeParts;
  readonly #env: Environment;
  readonly #worker: Worker;
  readonly #asides: Worker[] = [];
  readonly #listeners = new Set<(activity: Activity) => void>();
  readonly #waiting = new Set<Promise<unknown>>();
  #closing: Promise<void> | undefined;
  #closed = false;
  /** Values that span runs, from outside any run. */
  readonly shared: SharedValues;
  /** Files kept in the store. */
  readonly files: Files;
  /** What turns a model, a tool or a loop aside while something is wrong. */
  readonly switches: Switches;
  readonly [SWITCHBOARD]: Switchboard;
  readonly [DOOR_VALUES]: DoorValues;

  /** @internal */
  constructor(parts: RuntimeParts, tasks: readonly AnyTask[], paused: boolean) {
    this.#parts = parts;
    this[SWITCHBOARD] = new Switchboard(parts);
    this.switches = switchesOf(() => this.#open.switches);
    this.#env = {
      ...parts,
      toolsSeen: new ToolsSeen(),
      switches: this[SWITCHBOARD],
      notify: (activity) => this.#notify(activity),
      startRun: async (task, id, input, { parent, role }) => {
        if (!this.#worker.codeOf(task.name)) this.#worker.register(task);
        await this.#create(task, id, input, { role }, parent);
      },
    };
    this.#worker = new Worker(this.#env, parts.patienceMs, parts.concurrency, parts.engineFor);
    this.shared = sharedValuesOf(() => this.#open, "shared");
    this[DOOR_VALUES] = doorValuesOf(() => this.#open);
    this.files = filesOf(() => this.#open);
    this.#worker.declare(tasks);
    if (!paused) this.#worker.start();
  }

  /** Tells one store from another. */
  get storeId(): string {
    return this.#env.store.id;
  }

  /** Whether the store is PostgreSQL, so that other machines may execute its runs. */
  get fleet(): boolean {
    return this.#env.fleet === true;
  }

  get [HEARSAY](): Hearsay {
    return this.#worker.hearsay;
  }

  get [ENVIRONMENT](): Environment {
    return this.#open;
  }

  /** Executes a new fork here. For a dry one, none of its loop's real runs come with it. */
  [TAKE_FORK](id: string, task: AnyTask, dry: boolean): void {
    if (dry) this.#worker.executeAs(dryTask(task.name), task);
    else if (!this.#worker.codeOf(task.name)) this.#worker.register(task);
    this.#worker.wake(id);
  }

  [ASIDE](notify: Environment["notify"]): Aside {
    // No pause holds in a dry run's switchboard.
    const own = { ...this.#open, notify, switches: new Switchboard({ ...this.#parts, dryRun: true }) };
    const worker = new Worker(own, 0, 1, this.#parts.engineFor, true);
    this.#asides.push(worker);
    return { worker, env: this.#env };
  }

  get #open(): Environment {
    if (this.#closed) throw closedError();
    return this.#env;
  }

  get #steering(): Steering {
    return new Steering(this.#open, (run) => this.#worker.wake(run));
  }

  /** Starts or resumes a run, and executes it until it ends or waits. Short timers and retries are sat out. */
  async run<Input, Output>(
    task: Task<Input, Output>,
    input: NoInfer<Input>,
    options?: StartOptions,
  ): Promise<RunOutcome<Output>> {
    return this.#tracked(async () => this.result<Output>((await this.start(task, input, options)).id));
  }

  /** Records a run, on disk, and comes back without waiting for it. */
  async start<Input>(task: Task<Input>, input: NoInfer<Input>, options: StartOptions = {}): Promise<Started> {
    checkKeys(options, ["id", "role", "origin", "changes"], "A run");
    const { roles } = this.#env.permissions ?? {};
    if (options.role !== undefined && roles) checkOneOf(options.role, Object.keys(roles), "role");
    this.#worker.register(task);
    const { id = `${task.name}/${this.#parts.newId()}` } = options;
    const what = `The input of ${task.name}`;
    const payload = this.#open.vault.encode(input, what);
    await parseRecorded(this.#env, task.input, payload, "INVALID_INPUT", what);
    return this.#create(task, id, payload, options);
  }

  async #create(
    task: Pick<AnyTask, "name" | "input">,
    id: string,
    payload: Json | undefined,
    options: StartOptions,
    parent?: string,
  ): Promise<Started> {
    const started = await createRun(this.#open, task, id, payload, { ...options, parent });
    if (started.as === "new" || started.as === "changed") this.#worker.wake(id);
    return started;
  }

  /** Executes a run until it ends or waits; if another process executes it, follows that. */
  result<Output = Json>(id: string): Promise<RunOutcome<Output>> {
    return this.#tracked(async () => {
      const { store } = this.#open;
      const run = await this.#worker.settle(id);
      const requests = hasEnded(run.status) ? [] : await store.requests({ run: id, limit: ALL });
      const output = run.status === "done" ? { output: run.result } : {};
      return { ...toView(run), requests, ...output } as RunOutcome<Output>;
    });
  }

  /** While `work` goes on, no process begins to execute this task's runs, so that a batch of news is acted on whole. */
  async holding<T>(task: string, work: () => Promise<T>): Promise<T> {
    const release = await this.#worker.hold(task);
    try {
      return await work();
    } finally {
      release();
    }
  }

  /** Executes the runs of every known task until nothing can move. */
  drain(options: { signal?: AbortSignal } = {}): Promise<void> {
    return this.#tracked(() => this.#worker.drain(options.signal));
  }

  /** Executes runs as they fall due, and keeps the process alive, until the signal aborts or the runtime closes. */
  work(options: { signal?: AbortSignal } = {}): Promise<void> {
    return this.#tracked(async () => {
      this.#worker.start();
      this.#worker.presence.announce();
      while (!this.#worker.stopped && !options.signal?.aborted) await this.#worker.change().catch(() => {});
    });
  }

  async get(id: string): Promise<Run | undefined> {
    const run = await this.#open.store.run(id);
    return run && toView(run);
  }

  /** Oldest first. */
  async runs(query: RunQuery = {}): Promise<Run[]> {
    return (await this.#open.store.runs(toRunFilter(query))).map(toView);
  }

  /** What a run was last given to work on: its input, or the state that it continued with. */
  async input(id: string): Promise<Json | undefined> {
    const { lapSeq } = await existingRun(this.#open, id);
    return (await this.#open.store.events(id, lapSeq - 1, 1))[0]?.payload;
  }

  /** A run's journal, from the event after `after`. */
  async events(id: string, page: { after?: number; limit?: number } = {}): Promise<JournalEvent[]> {
    await existingRun(this.#open, id);
    return this.#open.store.events(id, page.after ?? 0, page.limit ?? ALL);
  }

  /** What each of a run's tool calls left. */
  async observations(id: string): Promise<Observation[]> {
    const events = await this.events(id);
    return events.flatMap((event) =>
      event.type === "step.ended" && event.kind === "tool" ? [observationOf(id, event)] : [],
    );
  }

  /** The changes to a run's state, oldest first, each with an id and a diff. */
  async changes(id: string): Promise<Change[]> {
    return changesOf(id, this.traceId(id), await this.events(id));
  }

  /** The id of a run's trace. It is the same in every process, so a run is one trace however often it resumes. */
  traceId(run: string): string {
    return sha256(`trace\n${this.storeId}\n${run}`).slice(0, 32);
  }

  /** A run's events, past and future, until it ends, whichever process executes it. */
  async *follow(id: string, options: { after?: number; signal?: AbortSignal } = {}): AsyncGenerator<JournalEvent> {
    let { after = 0 } = options;
    while (!options.signal?.aborted && !this.#closing) {
      const { mark } = this.#worker;
      const run = await existingRun(this.#open, id);
      const events = run.seq > after ? await this.#open.store.events(id, after, 500) : [];
      yield* events;
      after = events.at(-1)?.seq ?? after;
      if (hasEnded(run.status) && after >= run.seq) return;
      if (events.length === 0) await this.#worker.changeSince(mark, id).catch(() => {});
    }
  }

  /** Hears of every event that this process stores, and of streamed text. Gives the function that stops it. */
  watch(listener: (activity: Activity) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  #notify(activity: Activity): void {
    for (const listener of this.#listeners) {
      try {
        listener(activity);
      } catch (error) {
        process.emitWarning(
          new LoopwrightError("LISTENER_FAILED", "A listener given to watch() threw.", { cause: error }),
        );
      }
    }
  }

  /** Looks for damage in the store, and replays each unfinished run against this process's code. It changes nothing. */
  async check(): Promise<Checkup> {
    return checkUp(this.#open, (name) => this.#worker.codeOf(name));
  }

  /** Deletes the history of runs that ended longer ago than this. Whatever prevents a second effect is kept. */
  async prune(options: { olderThan: Duration; task?: string }): Promise<Pruned> {
    checkKeys(options, ["olderThan", "task"], "prune");
    const { store, clock } = this.#open;
    return store.prune(clock.now() - positiveMs(options.olderThan, "prune: olderThan"), clock.now(), options.task);
  }

  /** Copies the store into a new folder, without the key of its secrets. Other processes go on meanwhile; this one waits. */
  async backup(folder: string): Promise<void> {
    if (typeof folder !== "string" || folder === "") throw misuse("backup needs the path of a new folder.");
    await this.#open.store.backup(folder);
  }

  /** Counts and spending, by task, status and reason. */
  async stats(query: { task?: string } = {}): Promise<Stats[]> {
    return (await this.#open.store.tally(query.task)).map((row) => ({ ...row, usage: toSpent(row.usage) }));
  }

  /** For each task and interval: runs started and ended, escalations, rounds, latency and spending. */
  async trend(query: TrendQuery = {}): Promise<Trend[]> {
    const { store, clock } = this.#open;
    return (await store.trend(toTrendFilter(query, clock.now()))).map((row) => ({ ...row, usage: toSpent(row.usage) }));
  }

  /** A task's runs that are due and wait for a worker. */
  async backlog(task: string): Promise<Backlog> {
    return this.#open.store.backlog(task, this.#env.clock.now());
  }

  /** The processes that execute this store's runs, oldest first. One that died is listed as `gone` for 10 minutes. */
  async workers(): Promise<WorkerInfo[]> {
    return listWorkers(this.#open);
  }

  /** What people are asked, by priority and then by age. */
  async requests(query: RequestQuery = {}): Promise<Request[]> {
    checkKeys(query, ["run", "task", "since", "after", "limit"], "A query for requests");
    return this.#open.store.requests({ ...query, limit: query.limit ?? ALL });
  }

  /** How many requests are open, by task. */
  async requestCounts(): Promise<{ task: string; requests: number }[]> {
    return this.#open.store.requestCounts();
  }

  /** One request, open or not. */
  async request(id: string): Promise<Request | undefined> {
    return this.#open.store.request(id);
  }

  /** Approves a request. `set` edits a tool call's arguments, which are validated again. */
  async approve(request: string, options: Signed & { set?: Record<string, unknown> } = {}): Promise<void> {
    checkKeys(options, ["by", "note", "set"], "approve");
    await this.#steering.decide(request, { ...options, decision: "approve" });
  }

  /** Rejects a request. A model is told and goes on; with `stop`, the run ends as `rejected`. */
  async reject(request: string, options: Signed & { stop?: boolean } = {}): Promise<void> {
    checkKeys(options, ["by", "note", "stop"], "reject");
    await this.#steering.decide(request, { ...options, decision: "reject" });
  }

  /** Answers a question or an escalation, with a value, guidance or more budget. */
  async answer(request: string, options: Signed & { value?: unknown; grant?: Grant } = {}): Promise<void> {
    checkKeys(options, ["by", "note", "value", "grant"], "answer");
    await this.#steering.decide(request, { ...options, decision: "answer" });
  }

  /** Has the run try again at this request, and leaves its other requests open. */
  async retryRequest(request: string, options: Signed = {}): Promise<void> {
    checkKeys(options, ["by", "note"], "retryRequest");
    await this.#steering.decide(request, { ...options, decision: "retry" });
  }

  /** Gives a run news. It is kept until the run asks for it. With `key`, a repeat is ignored and gives false. */
  async signal(id: string, name: string, value?: unknown, options: { key?: string } = {}): Promise<boolean> {
    return this.#steering.signal(id, name, value, options);
  }

  /** Ends a run. Its tools in flight get their abort signal, and what they did is recorded first. */
  async cancel(id: string, options: Signed = {}): Promise<void> {
    await this.#steering.cancel(id, options);
  }

  /** Stops a run if it has not ended, and has its effects undone, newest first. It then ends `cancelled`, as `rolled_back`. */
  async rollback(id: string, options: Signed = {}): Promise<void> {
    await this.#steering.rollback(id, options);
  }

  /** Resumes a failed or escalated run where it stopped. Steps that succeeded are not repeated. */
  async retry(id: string, options: Signed = {}): Promise<void> {
    await this.#steering.retry(id, options);
  }

  /** Callers who wait are answered, with the run as it stands, before the store closes under them. */
  #tracked<T>(wait: () => Promise<T>): Promise<T> {
    if (this.#closed) return Promise.reject(closedError());
    const promise = wait().finally(() => this.#waiting.delete(promise));
    this.#waiting.add(promise);
    return promise;
  }

  /** Stops executing: effects in flight finish, and every run stays resumable. The store can still be read. */
  async stop(): Promise<void> {
    await Promise.all([this.#worker, ...this.#asides].map((worker) => worker.stop()));
  }

  /** Stops executing, ends the MCP servers that it started, and closes the store. */
  close(): Promise<void> {
    this.#closing ??= (async () => {
      await this.stop();
      await Promise.allSettled(this.#waiting);
      this.#closed = true;
      await releaseHeld(this.#env);
      await this.#env.store.close();
      this.#parts.cleanUp?.();
    })();
    return this.#closing;
  }
}
