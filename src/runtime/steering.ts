import { LoopwrightError } from "../journal/errors.js";
import type { EventOf } from "../journal/events.js";
import { successorKey } from "../journal/forks.js";
import { ROOT } from "../journal/paths.js";
import type { Delivery, OutsideEvent, StoredRun } from "../journal/store.js";
import { SUPERVISOR } from "../journal/summary.js";
import { type Decision, decide, type Signed } from "./answers.js";
import { checkKeys, checkName, misuse } from "./definition.js";
import { deliver, type Environment } from "./environment.js";
import { checkUndoable } from "./undo.js";
import { currentUser } from "./user.js";
import { unknownRun } from "./worker.js";

const SIGNED = ["by", "note"];

export async function existingRun({ store }: Environment, id: string): Promise<StoredRun> {
  const run = await store.run(id);
  if (!run) throw unknownRun(id);
  return run;
}

/** What is done to a run from outside. None of it needs the task's code. */
export class Steering {
  readonly #env: Environment;
  readonly #wake: (run: string) => void;

  constructor(env: Environment, wake: (run: string) => void) {
    this.#env = env;
    this.#wake = wake;
  }

  async decide(request: string, decision: Decision): Promise<void> {
    this.#wake(await decide(this.#env, request, decision));
  }

  async signal(id: string, name: string, value: unknown, options: { key?: string }): Promise<boolean> {
    checkName(name, "A signal's name");
    checkKeys(options, ["key"], "signal");
    if (options.key !== undefined) checkName(options.key, "A signal's key");
    const { vault, clock } = this.#env;
    const payload = vault.encode(value, `The signal "${name}"`);
    await vault.save();
    const event = { type: "signal.received", name, path: ROOT, at: clock.now(), payload } as const;
    const delivery = await this.#deliver(id, event, options.key === undefined ? undefined : `${name}\n${options.key}`);
    if (delivery === "closed") throw await this.#ended(id, "take a signal");
    return delivery === "delivered";
  }

  async cancel(id: string, options: Signed): Promise<void> {
    checkKeys(options, SIGNED, "cancel");
    if ((await this.#deliver(id, this.#cancelling(options))) === "closed") throw await this.#ended(id, "be cancelled");
  }

  async rollback(id: string, options: Signed): Promise<void> {
    checkKeys(options, SIGNED, "rollback");
    await checkUndoable(this.#env, await this.#whole(id, "rolled back"));
    if ((await this.#deliver(id, { ...this.#cancelling(options), rollback: true })) === "closed")
      throw await this.#ended(id, "be rolled back");
  }

  async retry(id: string, options: Signed): Promise<void> {
    checkKeys(options, SIGNED, "retry");
    const run = await this.#whole(id, "retried");
    const { by = currentUser(), note } = options;
    if (run.status === "failed") return this.#retryFailed(run, by);
    const open = await this.#env.store.requests({ run: id, limit: Number.MAX_SAFE_INTEGER });
    const retriable = open.filter((request) => request.retry);
    if (retriable.length === 0) {
      const instead = open[0]
        ? `Answer request ${open[0].id} instead.`
        : "Only a failed or escalated run can be retried.";
      throw new LoopwrightError("NOT_RETRIABLE", `Run ${id} is ${run.status}. ${instead}`);
    }
    await Promise.all(retriable.map((request) => this.decide(request.id, { decision: "retry", by, note })));
  }

  async #retryFailed({ id, undone }: StoredRun, by: string): Promise<void> {
    const { store, clock } = this.#env;
    if (undone)
      throw new LoopwrightError(
        "NOT_RETRIABLE",
        `Run ${id} was undone, so it cannot go on. Start a new run, with another id.`,
      );
    const { value: fork } = await store.cell("doors", successorKey(id));
    if (fork) throw new LoopwrightError("NOT_RETRIABLE", `The live fork ${fork} has taken over from run ${id}.`);
    await this.#deliver(id, { type: "run.retried", by, path: ROOT, at: clock.now() });
  }

  #cancelling({ by = currentUser(), note }: Signed): EventOf<"run.cancelling"> {
    const { vault, clock } = this.#env;
    return { type: "run.cancelling", by, note: note && vault.scrub(note), path: ROOT, at: clock.now() };
  }

  async #deliver(id: string, event: OutsideEvent, dedupe?: string): Promise<Delivery> {
    if (id === SUPERVISOR && event.type === "run.cancelling")
      throw misuse("The supervisor's run never ends. Override its switches, or start without it: --no-supervisor.");
    const delivery = await deliver(this.#env, id, event, dedupe);
    if (delivery === "unknown") throw unknownRun(id);
    if (delivery === "delivered") this.#wake(id);
    return delivery;
  }

  async #whole(id: string, action: string): Promise<StoredRun> {
    const run = await existingRun(this.#env, id);
    if (run.pruned)
      throw new LoopwrightError("RUN_PRUNED", `The history of run ${id} was pruned, so it cannot be ${action}.`);
    return run;
  }

  async #ended(id: string, action: string): Promise<LoopwrightError> {
    const { status } = await existingRun(this.#env, id);
    return new LoopwrightError("RUN_ENDED", `Run ${id} is ${status}, so it cannot ${action}.`);
  }
}
