import type { Db, PgBoss } from "pg-boss";
import { sha256 } from "../json.js";
import { ANSWER_MS, type Database, type Session } from "./database.js";

/** One attempt at a job. With its `retryCount`, nothing that a stale attempt does can touch its successor. */
export interface Job {
  id: string;
  retryCount: number;
  run: string;
  task: string;
}

/** A run that should execute, now or at a time. */
export interface Due {
  id: string;
  task: string;
  wakeAt: number;
}

const SCHEMA = "loopwright_jobs";
const TIMERS = "timers";
const DAY = 86_400;
/** pg-boss takes a job away after this long even if its heart beats. It allows no more. */
export const JOB_LIFE_SECONDS = 14 * DAY;
/** A timer that is further off fires early, and is set again. */
const LONGEST_TIMER_SECONDS = 365 * DAY;
const PAGE = 500;

/** A run has at most one job at work and one waiting. A run that keeps failing escalates by itself, so no job is given up. */
const RUN_QUEUE = {
  policy: "stately",
  heartbeatSeconds: 10,
  expireInSeconds: JOB_LIFE_SECONDS,
  retryLimit: 2 ** 30,
  retryDelay: 0,
  retentionSeconds: 365 * DAY,
} as const;

/** A queue's name can hold only a few kinds of character, and a task's nearly any. */
const queueOf = (task: string): string => `run/${task.replace(/\W+/g, "-").slice(0, 40)}/${sha256(task).slice(0, 12)}`;

/** A UUID by which a run's timer can be found again. */
const timerOf = ({ id, wakeAt }: Due): string =>
  sha256(`${wakeAt} ${id}`).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");

const within = (session: Session): { db: Db } => ({
  db: { executeSql: async (sql, values) => ({ rows: await session.all(sql, values) }) },
});

/** The jobs in pg-boss: a queue for each task, and one of timers, in which a wake-up for later cannot swallow one for now. */
export class Jobs {
  readonly boss: PgBoss;
  readonly #db: Database;
  readonly #made = new Set<string>();

  constructor(db: Database) {
    this.#db = db;
    const { connectionString, ...settings } = db.settings;
    const options = { ...settings, query_timeout: ANSWER_MS, connectionString, schema: SCHEMA, max: 3 };
    this.boss = new db.drivers.PgBoss({
      ...(options as object),
      // The engine says when to look for dead workers, and a process that executes nothing does not.
      supervise: false,
      monitorIntervalSeconds: 1,
      schedule: false,
      registerInstance: false,
      openTelemetry: { enabled: false },
    });
    // These are of idle connections. Whatever matters fails a call.
    this.boss.on("error", () => {});
  }

  start(): Promise<void> {
    return this.#db.guarded(async () => {
      await this.boss.start();
      if (!(await this.boss.getQueue(TIMERS)))
        await this.boss.createQueue(TIMERS, { retentionSeconds: RUN_QUEUE.retentionSeconds });
    });
  }

  async #queue(task: string): Promise<string> {
    const name = queueOf(task);
    if (!this.#made.has(name) && !(await this.boss.getQueue(name))) await this.boss.createQueue(name, RUN_QUEUE);
    this.#made.add(name);
    return name;
  }

  /** Sees to it that these runs are woken, as part of the session's transaction. */
  send(session: Session, runs: readonly Due[], now: number): Promise<void> {
    return this.#db.guarded(async () => {
      const [due, later] = [runs.filter(({ wakeAt }) => wakeAt <= now), runs.filter(({ wakeAt }) => wakeAt > now)];
      for (const task of [...new Set(due.map((run) => run.task))].sort()) {
        const jobs = due.filter((run) => run.task === task).map(({ id }) => ({ singletonKey: id, data: { run: id } }));
        await this.boss.insert(await this.#queue(task), jobs, within(session));
      }
      // A delay and not a time, since the server's clock need not agree with ours.
      const timers = later.map((run) => ({
        id: timerOf(run),
        data: { id: run.id, task: run.task },
        startAfter: Math.min((run.wakeAt - now) / 1000, LONGEST_TIMER_SECONDS),
      }));
      if (timers.length > 0) await this.boss.insert(TIMERS, timers, within(session));
    });
  }

  /** Every worker looks at the timers each second, so one that news has overtaken must not stay until its time. */
  async callOff(session: Session, run: Due): Promise<void> {
    await this.#db.guarded(() => this.boss.deleteJob(TIMERS, timerOf(run), within(session)));
  }

  fetch(task: string, batchSize: number, session?: Session): Promise<Job[]> {
    return this.#db.guarded(async () => {
      const jobs = await this.boss.fetch<{ run: string }>(await this.#queue(task), {
        batchSize,
        ...(session && within(session)),
      });
      return jobs.map(({ id, retryCount, data }) => ({ id, retryCount, run: data.run, task }));
    });
  }

  /**
   * Fetches no more than keeps a task's jobs at work within a cap, which pg-boss's own `groupConcurrency` can exceed. A place
   * is an active job, so it comes back with the job of a dead worker. Gives nothing while another worker is fetching.
   */
  fetchWithin(cap: number, task: string, most: number): Promise<Job[] | undefined> {
    const lock = "SELECT pg_try_advisory_xact_lock(hashtextextended('loopwright fetch ' || $1::text, 0)) AS taken";
    const count = `SELECT count(*) AS active FROM ${SCHEMA}.job WHERE name = $1 AND policy = 'stately' AND state = 'active'`;
    return this.#db.lend(async (session) => {
      const places = async (): Promise<number> =>
        cap - ((await session.all<{ active: number }>(count, [queueOf(task)]))[0]?.active ?? 0);
      if ((await places()) <= 0) return [];
      return session.transaction(async () => {
        // Counted in a statement after the lock's, which sees what the last holder committed.
        const [[turn], free] = await Promise.all([session.all<{ taken: boolean }>(lock, [task]), places()]);
        if (!turn?.taken) return undefined;
        return free > 0 ? this.fetch(task, Math.min(free, most), session) : [];
      });
    });
  }

  /** A heartbeat for jobs of one task. Gives how many of them are still this worker's. */
  touch(task: string, jobs: readonly Job[], session?: Session): Promise<number> {
    return this.#db.guarded(async () => {
      const touched = await this.boss.touch(queueOf(task), [...jobs], session && within(session));
      return touched.affected;
    });
  }

  /** The journal is the record, so a job that is done is not kept. */
  async finish(job: Job): Promise<void> {
    await this.#db.guarded(() => this.boss.deleteJob(queueOf(job.task), job));
  }

  /** It keeps its place in the queue. */
  async giveBack(job: Job): Promise<void> {
    await this.#db.guarded(() => this.boss.fail(queueOf(job.task), job));
  }

  /** Has pg-boss put back the jobs whose heartbeat has stopped. */
  supervise(): Promise<void> {
    return this.#db.guarded(() => this.boss.supervise());
  }

  /** Turns timers that are due into jobs, in one transaction, and gives their tasks. */
  fireTimers(): Promise<{ tasks: string[]; more: boolean }> {
    return this.#db.lend((session) =>
      session.transaction(() =>
        this.#db.guarded(async () => {
          const timers = await this.boss.fetch<Due>(TIMERS, { batchSize: PAGE, ...within(session) });
          const runs = timers.map(({ data }) => ({ ...data, wakeAt: 0 }));
          await this.send(session, runs, 0);
          if (timers.length > 0) await this.boss.deleteJob(TIMERS, timers, within(session));
          return { tasks: [...new Set(runs.map(({ task }) => task))], more: timers.length === PAGE };
        }),
      ),
    );
  }

  /** Gives a job to runs of a task that are due and have none, as after a job was deleted by hand. Gives whether there were any. */
  sweep(task: string, now: number): Promise<boolean> {
    // Not a join, which after a burst is planned for tables that were small, and then compares every run with every job.
    const query = `SELECT id COLLATE "default" AS id FROM runs WHERE task = $1 AND wake_at <= $2
      EXCEPT SELECT singleton_key FROM ${SCHEMA}.job WHERE name = $3 AND policy = 'stately' AND state <= 'active'
      LIMIT ${PAGE}`;
    return this.#db.lend(async (session) => {
      const found = await session.search<{ id: string }>(query, [task, Math.floor(now), queueOf(task)]);
      const runs = found.map(({ id }) => ({ id, task, wakeAt: now }));
      await this.send(session, runs, now);
      return runs.length > 0;
    });
  }

  stop(): Promise<void> {
    return this.boss.stop({ graceful: false });
  }
}
