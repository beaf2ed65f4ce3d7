import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import type { Cell, Store } from "../journal/store.js";
import { Consumption } from "./consumption.js";
import type { Environment, Journal } from "./environment.js";

/** A process that executes runs, as it last described itself. */
export interface WorkerInfo {
  id: string;
  host: string;
  pid: number;
  /** Of Loopwright. */
  version: string;
  /** The top-level tasks whose code it has. */
  loops: string[];
  /** How many runs it may execute at once, and how many it was executing. */
  slots: number;
  busy: number;
  /** The cores that it kept busy since it last reported. Commands that it started are not counted. */
  cpu: number;
  /** Resident. */
  memoryBytes: number;
  /** Of its heap's limit or of the memory that its container or machine has, whichever is nearer. */
  memoryShare: number;
  startedAt: number;
  seenAt: number;
  /** `draining`: it takes no more runs. `gone`: it has not been seen for 15 seconds. */
  state: "working" | "draining" | "gone";
}

/** A command that is over sooner than this writes nothing. */
const FIRST_BEAT_MS = 1000;
const BEAT_MS = 5000;
const GONE_AFTER_MS = 3 * BEAT_MS;
const FORGOTTEN_AFTER_MS = 600_000;
const MOST_WORKERS = 10_000;

const infoIn = ({ value }: Cell): WorkerInfo => value as unknown as WorkerInfo;

async function remembered(store: Store, now: number): Promise<Cell[]> {
  const cells = await store.cells("workers", "", { limit: MOST_WORKERS });
  return cells.filter((cell) => now - infoIn(cell).seenAt < FORGOTTEN_AFTER_MS);
}

/** The workers of a store, oldest first. */
export async function listWorkers({ store, clock }: Journal): Promise<WorkerInfo[]> {
  const now = clock.now();
  return (await remembered(store, now))
    .map(infoIn)
    .map((info): WorkerInfo => (now - info.seenAt > GONE_AFTER_MS ? { ...info, state: "gone" } : info))
    .sort((a, b) => a.startedAt - b.startedAt || a.pid - b.pid);
}

/** Keeps this process in the list of workers. The list is for people: no run's fate depends on it. */
export class Presence {
  readonly #env: Environment;
  readonly #describe: () => Pick<WorkerInfo, "loops" | "slots" | "busy">;
  readonly #id = randomUUID();
  readonly #consumption = new Consumption();
  #startedAt = 0;
  #state: WorkerInfo["state"] = "working";
  #place: Omit<Cell, "value"> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #writing: Promise<void> | undefined;
  #left = false;

  constructor(env: Environment, describe: () => Pick<WorkerInfo, "loops" | "slots" | "busy">) {
    this.#env = env;
    this.#describe = describe;
  }

  /** The process has begun to execute runs. */
  begin(): void {
    this.#startedAt = this.#env.clock.now();
    this.#beatIn(FIRST_BEAT_MS);
  }

  /** Lists it without delay, as befits a process that means to stay. */
  announce(): void {
    if (this.#left) return;
    this.#beatIn(BEAT_MS);
    // A beat that fails is made up for by the next.
    this.#writing = (this.#writing ?? Promise.resolve()).then(() => this.#write()).catch(() => {});
  }

  /** Shows it as draining until `drained` settles, and then takes it off the list. */
  async leave(drained: Promise<void>): Promise<void> {
    this.#state = "draining";
    if (this.#writing) this.announce();
    try {
      await drained;
    } finally {
      this.#left = true;
      clearTimeout(this.#timer);
      await this.#writing;
      const place = this.#place;
      this.#place = undefined;
      if (place) await this.#env.store.setCells("workers", [{ ...place, value: undefined }]).catch(() => {});
    }
  }

  #beatIn(delayMs: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.announce(), delayMs).unref();
  }

  async #write(): Promise<void> {
    const { store, clock } = this.#env;
    const { VERSION: version } = await import("./release.js");
    const constant = { id: this.#id, host: hostname(), pid: process.pid, version, startedAt: this.#startedAt };
    const consumed = await this.#consumption.read();
    while (!this.#left) {
      const place = this.#place ?? (await this.#findPlace());
      const value = { ...constant, ...this.#describe(), ...consumed, seenAt: clock.now(), state: this.#state };
      const written = await store.setCells("workers", [{ ...place, value }]);
      this.#place = written ? { key: place.key, version: place.version + 1 } : undefined;
      if (written) return;
    }
  }

  /** An emptied cell keeps its row, so cells are numbered and used again: restarts do not grow the store. */
  async #findPlace(): Promise<Cell> {
    const { store, clock } = this.#env;
    const listed = await remembered(store, clock.now());
    const own = listed.find((cell) => infoIn(cell).id === this.#id);
    if (own) return own;
    const taken = new Set(listed.map(({ key }) => key));
    for (let number = 0; ; number++) {
      if (taken.has(String(number))) continue;
      const cell = await store.cell("workers", String(number));
      if (cell.value === undefined || clock.now() - infoIn(cell).seenAt >= FORGOTTEN_AFTER_MS) return cell;
    }
  }
}
