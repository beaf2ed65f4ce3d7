import { type NumberedRun, type PayloadColumns, RUN_COLUMNS } from "../columns.js";
import { consequences } from "../deliveries.js";
import { LoopwrightError } from "../errors.js";
import { ROOT } from "../paths.js";
import type { Appended, CellChange, Claim, Delivered, Fence, OutsideEvent, Space, Write } from "../store.js";
import { accepts } from "../summary.js";
import { Change, type PackedCell, trySetCells } from "./change.js";
import type { Session } from "./database.js";
import { isCutOff } from "./faults.js";
import type { Due } from "./jobs.js";
import type { Parts } from "./parts.js";
import { Reads, runOf } from "./reads.js";

/** What an attempt at a write gives, and the events that it stored. */
interface Outcome<T> {
  result: T;
  change?: Change;
}

type PackedWrite = Write & { packed: PayloadColumns; cell: PackedCell | undefined };

const ALL = Number.MAX_SAFE_INTEGER;
/** Only a slice that was taken over, and never wrote again, leaves its summary behind. */
const MAX_REMEMBERED = 10_000;

export async function lockRun(session: Session, id: string): Promise<NumberedRun | undefined> {
  return (await session.all<object>(`SELECT ${RUN_COLUMNS} FROM runs WHERE id = $1 FOR UPDATE`, [id])).map(runOf)[0];
}

/** When a run needs a job, if it does. One that is executing has its job. */
function dueOf({ id, task, status, wakeAt }: NumberedRun): Due | undefined {
  if (wakeAt === null || status === "running") return undefined;
  return { id, task, wakeAt: status === "queued" ? 0 : wakeAt };
}

/** The writes to runs that exist, and to cells. */
export class Writes {
  readonly #parts: Parts;
  /** The runs that execute here, as they were last written, so that an append need not read first. */
  readonly #executing = new Map<string, NumberedRun>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  #posted<T>({ result, change }: Outcome<T>, news = false): T {
    if (!change) return result;
    const { run } = change;
    const due = dueOf(run);
    this.#parts.notices.post([
      {
        run: run.id,
        task: run.task,
        ...(due && { dueInMs: Math.max(0, due.wakeAt - run.updatedAt) }),
        ...(news && { news }),
      },
    ]);
    if (news) return result;
    this.#executing.delete(run.id);
    if (run.status === "running") this.#executing.set(run.id, run);
    if (this.#executing.size > MAX_REMEMBERED) this.#executing.delete(this.#executing.keys().next().value as string);
    return result;
  }

  /**
   * Works on a run in a transaction that has its row locked, until that commits. If the answer to a commit is lost, the next
   * attempt first looks whether it happened, so that nothing is written twice.
   */
  #locked<T>(
    id: string,
    work: (session: Session, run: NumberedRun | undefined) => Promise<Outcome<T>>,
    doubted: Outcome<T>[] = [],
  ): Promise<Outcome<T>> {
    const { db } = this.#parts;
    const attempt = async (session: Session): Promise<Outcome<T>> => {
      let outcome: Outcome<T> | undefined;
      try {
        return await session.transaction(async () => {
          const run = await lockRun(session, id);
          for (const earlier of doubted) if (await earlier.change?.isStored(session)) return earlier;
          outcome = await work(session, run);
          return outcome;
        });
      } catch (error) {
        if (outcome && isCutOff(error)) doubted.push(outcome);
        throw error;
      }
    };
    return db.patiently(() => db.lend(attempt));
  }

  /** Stores a change with the wake-up that it causes. */
  async #store(session: Session, change: Change, dedupe?: string): Promise<void> {
    const due = dueOf(change.run);
    await Promise.all([
      change.store(session, { dedupe }),
      due && this.#parts.jobs.send(session, [due], change.run.updatedAt),
    ]);
  }

  /** `allowed` has the last word, within the transaction. A run that is not due yet has its timer set again. */
  async claim(id: string, now: number, allowed?: (session: Session) => Promise<boolean>): Promise<Claim | undefined> {
    const { db, blobs, jobs, notices } = this.#parts;
    await blobs.ready();
    let early: NumberedRun | undefined;
    const outcome = await this.#locked(id, async (session, run) => {
      if (!run || run.wakeAt === null) return { result: undefined };
      // Whoever queued it may have a clock that is ahead of ours.
      if (run.status !== "queued" && run.wakeAt > now) {
        await jobs.send(session, [dueOf(run) as Due], now);
        early = run;
        return { result: undefined };
      }
      if (allowed && !(await allowed(session))) return { result: undefined };
      const change = new Change(run);
      change.add({ type: "run.resumed", epoch: run.epoch + 1, path: ROOT, at: now });
      await change.store(session);
      return { result: change.run, change };
    });
    if (early) notices.post([{ task: early.task, dueInMs: (early.wakeAt as number) - now }]);
    const run = this.#posted(outcome);
    // A long history is read with no lock held. What has come since the claim is news, and not part of it.
    const events = run && (await new Reads(db, blobs).events(id, run.lapSeq - 1, ALL));
    return events && { run: { ...run }, events: events.filter(({ seq }) => seq <= run.seq) };
  }

  async #packCell(space: Space, { key, version, value }: CellChange): Promise<PackedCell> {
    return { space, key, version, ...(await this.#parts.blobs.pack(this.#parts.db, value)) };
  }

  /** The usual append is one statement: there is no news, at most one cell, and no wake-up to commit with it. */
  async #appendAtOnce(
    fence: Fence,
    writes: readonly PackedWrite[],
    doubted: Outcome<Appended>[],
  ): Promise<Outcome<Appended> | undefined> {
    const run = this.#executing.get(fence.run);
    const [cell, another] = writes.flatMap((write) => write.cell ?? []);
    if (run?.epoch !== fence.epoch || run.seq !== fence.seen || another) return undefined;
    const change = new Change(run);
    const outcome = {
      result: { news: [], seqs: writes.map(({ event, packed }) => change.add(event, packed)) },
      change,
    };
    if (dueOf(change.run)) return undefined;
    try {
      return (await this.#parts.db.lend((session) => change.store(session, { cell }))) ? outcome : undefined;
    } catch (error) {
      // Whatever went wrong is met again in a transaction, which waits out an outage.
      if (isCutOff(error)) doubted.push(outcome);
      return undefined;
    }
  }

  async append(fence: Fence, given: readonly Write[]): Promise<Appended> {
    const { db, blobs } = this.#parts;
    const writes: PackedWrite[] = [];
    for (const write of given) {
      const cell = write.set && (await this.#packCell(write.set.space, write.set));
      writes.push({ ...write, cell, packed: await blobs.pack(db, write.event.payload) });
    }
    const inTurn = async (session: Session, run: NumberedRun | undefined): Promise<Outcome<Appended | undefined>> => {
      if (run?.epoch !== fence.epoch || run.status !== "running" || run.seq < fence.seen) return { result: undefined };
      const news = run.seq > fence.seen ? await new Reads(session, blobs).events(run.id, fence.seen, ALL) : [];
      const [change, seqs] = [new Change(run), [] as (number | null)[]];
      for (const { event, quiet, chained, cell, packed } of writes) {
        const blocked = (quiet && news.length > 0) || (chained && seqs.at(-1) === null);
        seqs.push(!blocked && (!cell || (await trySetCells(session, [cell]))) ? change.add(event, packed) : null);
      }
      if (change.events.length === 0) return { result: { news, seqs } };
      await this.#store(session, change);
      return { result: { news, seqs }, change };
    };
    const doubted: Outcome<Appended>[] = [];
    const outcome =
      (await this.#appendAtOnce(fence, writes, doubted)) ?? (await this.#locked(fence.run, inTurn, doubted));
    const appended = this.#posted<Appended | undefined>(outcome);
    if (appended) return appended;
    throw new LoopwrightError("FENCED", `Run ${fence.run} has moved on from epoch ${fence.epoch}.`);
  }

  async deliver(id: string, event: OutsideEvent, dedupe: string | undefined): Promise<Delivered> {
    const { db, blobs, jobs } = this.#parts;
    const packed = await blobs.pack(db, event.payload);
    const outcome = await this.#locked<Delivered>(id, async (session, run) => {
      if (!run) return { result: { as: "unknown", events: [] } };
      const isAnswer = event.type === "request.answered";
      const [known] = await session.all<{ seen: boolean; open: boolean }>(
        `SELECT EXISTS (SELECT FROM deliveries WHERE run = $1 AND digest_of(key) = digest_of($2)) AS seen,
           EXISTS (SELECT FROM requests WHERE run = $1 AND closed_seq IS NULL AND id = COALESCE($3, id)) AS open`,
        [run.no, dedupe, isAnswer ? event.request : null],
      );
      if (known?.seen) return { result: { as: "duplicate", events: [] } };
      if (!accepts(run, event) || (isAnswer && !known?.open)) return { result: { as: "closed", events: [] } };
      const open = known?.open && !isAnswer ? await new Reads(session, blobs).requests({ run: id, limit: ALL }) : [];
      const change = new Change(run);
      change.add(event, packed);
      for (const following of consequences(run, event, open)) change.add(following);
      // The timer comes before the job, as it does for whoever fires it, so that the two cannot wait for each other.
      const timer = dueOf(run);
      if (timer?.wakeAt && change.run.wakeAt !== timer.wakeAt) await jobs.callOff(session, timer);
      await this.#store(session, change, dedupe);
      return { result: { as: "delivered", task: run.task, events: change.events }, change };
    });
    return this.#posted(outcome, true);
  }

  async wake(task: string, reasons: readonly string[], now: number): Promise<void> {
    const { db, jobs, notices } = this.#parts;
    // A run whose row is locked is being woken or claimed as it is.
    const query = `UPDATE runs SET wake_at = $3 WHERE no IN (SELECT no FROM runs WHERE task = $1 AND reason = ANY ($2)
      AND status IN ('waiting', 'escalated') FOR UPDATE SKIP LOCKED) RETURNING id, task, wake_at AS "wakeAt"`;
    const attempt = (session: Session): Promise<Due[]> =>
      session.transaction(async () => {
        const runs = await session.search<Due>(query, [task, reasons, now]);
        await jobs.send(session, runs, now);
        return runs;
      });
    const [first] = await db.patiently(() => db.lend(attempt));
    if (first) notices.post([{ task, dueInMs: 0 }]);
  }

  async setCells(space: Space, changes: readonly CellChange[]): Promise<boolean> {
    const { db } = this.#parts;
    const last = new Map(changes.map((change) => [change.key, change]));
    if (changes.some(({ key, version }) => last.get(key)?.version !== version)) return false;
    // In one order everywhere, so that no two transactions wait for each other.
    const sorted = [...last.values()].sort((a, b) => (a.key < b.key ? -1 : 1));
    const cells = await Promise.all(sorted.map((change) => this.#packCell(space, change)));
    let doubt: unknown;
    const attempt = async (session: Session): Promise<boolean> => {
      const setAll = (): Promise<boolean> => trySetCells(session, cells);
      try {
        return await (cells.length > 1 ? session.transaction(setAll, Boolean) : setAll());
      } catch (error) {
        if (isCutOff(error) && (cells.length === 1 || session.committing)) doubt = error;
        throw error;
      }
    };
    const set = await db.patiently(() => db.lend(attempt));
    // The versions may have been changed by the commit whose answer was lost, so "no" could be untrue.
    if (!set && doubt) throw doubt;
    return set;
  }
}
