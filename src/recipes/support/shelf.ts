import { readFile, stat } from "node:fs/promises";
import { LoopwrightError, type Problem, type Process, type Runtime } from "../../index.js";
import { type Corpus, keepCorpus, openCorpus, readFolder } from "../../search.js";
import { type Policy, type RefundCase, readExport } from "../refunds/index.js";
import { isOver, Orders } from "./orders.js";

function refusal(what: string, path: string): (error: Error & { code?: string }) => never {
  return ({ code, message }) => {
    const cause = code === "ENOENT" ? "There is no such file." : code === "EISDIR" ? "It is a folder." : message;
    throw new LoopwrightError("INVALID_OPTION", `The ${what} ${path} cannot be read. ${cause}`);
  };
}

interface Exported {
  orders: Orders;
  problems: Problem[];
  /** The rows that say that a refund is over, or that cannot be read for certain. */
  stops: RefundCase[];
}

async function readOrders(bytes: Uint8Array, policy: Policy): Promise<Exported> {
  const { items, problems, changes = [] } = await readExport(bytes, policy);
  const rows = items.map(({ item }) => item);
  return {
    orders: new Orders(rows),
    problems,
    stops: [...rows.filter((row) => isOver(row) || row.doubts.length > 0), ...changes],
  };
}

/** The files as the store has them, or why they could not be read. */
type Kept = Record<"corpus" | "orders", { hash?: string; error?: string } | undefined>;

const KEPT = "support/shelf";
/** How long a worker goes by files that it has read from its own disk. */
const WORKER_FRESH_MS = 10_000;

/** What tickets are looked up in. Each is read when it is first needed, and runs read it only inside steps. */
export class Shelf {
  /** The knowledge folder. */
  folder: string | undefined;
  readonly export: { file: string; policy: Policy } | undefined;
  #corpus: Promise<Corpus> | undefined;
  #orders: Promise<Exported> | undefined;
  #stamp = "";
  #process: Process | undefined;
  #keptOrders: { hash: string; orders: Exported } | undefined;
  #readAt = 0;

  constructor(folder: string | undefined, exported: Shelf["export"]) {
    this.folder = folder;
    this.export = exported;
  }

  attach(process: Process): void {
    this.#process = process;
  }

  /** A worker has no passes and need not have the files, so it goes by what the last pass of any process kept. */
  async #kept(part: keyof Kept): Promise<{ runtime: Runtime; hash: string | undefined } | undefined> {
    if (!this.#process?.worker) return undefined;
    const { runtime } = this.#process;
    if (performance.now() - this.#readAt > WORKER_FRESH_MS) this.forget();
    const { hash, error } = (await runtime.shared.get<Kept>(KEPT)).value?.[part] ?? {};
    if (error !== undefined) throw new LoopwrightError("INVALID_OPTION", error);
    return { runtime, hash };
  }

  /** In a fleet, puts the files into the store as they are now. */
  async keep({ fleet, files, shared }: Runtime): Promise<void> {
    if (!fleet) return;
    const kept = async <T>(
      reading: Promise<T | undefined>,
      put: (read: T) => Promise<string>,
    ): Promise<Kept["corpus"]> =>
      reading.then(
        async (read) => (read === undefined ? undefined : { hash: await put(read) }),
        ({ message }: Error) => ({ error: message }),
      );
    const exported = this.export && readFile(this.export.file).catch(refusal("export", this.export.file));
    const [corpus, orders] = await Promise.all([
      kept(this.corpus(), (read) => keepCorpus(files, read)),
      kept(Promise.resolve(exported), files.put),
    ]);
    const { value: last, version } = await shared.get<Kept>(KEPT);
    // A process that was given neither must not take them from the workers.
    const value = { corpus: corpus ?? last?.corpus, orders: orders ?? last?.orders };
    if (JSON.stringify(value) !== JSON.stringify(last)) await shared.commit([{ key: KEPT, value, version }]);
  }

  async corpus(): Promise<Corpus | undefined> {
    const kept = await this.#kept("corpus");
    if (kept?.hash) return openCorpus(kept.runtime.files, kept.hash);
    if (this.folder === undefined) return undefined;
    this.#corpus ??= readFolder(this.folder).catch(refusal("knowledge folder", this.folder));
    return this.#corpus;
  }

  async orders(): Promise<Exported | undefined> {
    if (!this.export) return undefined;
    const { file, policy } = this.export;
    const kept = await this.#kept("orders");
    if (kept?.hash) {
      const { hash, runtime } = kept;
      if (this.#keptOrders?.hash !== hash)
        this.#keptOrders = { hash, orders: await readOrders((await runtime.files.get(hash)) as Uint8Array, policy) };
      return this.#keptOrders.orders;
    }
    this.#orders ??= readFile(file)
      .then((bytes) => readOrders(bytes, policy))
      .catch(refusal("export", file));
    return this.#orders;
  }

  /** The export's `stops`, if it has changed since they were last given. */
  async newStops(): Promise<RefundCase[]> {
    const file = this.export && (await stat(this.export.file).catch(() => undefined));
    const stamp = `${file?.mtimeMs} ${file?.size}`;
    if (!file || stamp === this.#stamp) return [];
    this.#stamp = stamp;
    return (await this.orders().catch(() => undefined))?.stops ?? [];
  }

  /** The export may lie in the folder of tickets, and is none of them. */
  async isExport(bytes: Uint8Array): Promise<boolean> {
    const own = this.export && (await readFile(this.export.file).catch(() => undefined));
    return own?.equals(bytes) ?? false;
  }

  /** Has the next ticket see the files as they are then. */
  forget(): void {
    this.#corpus = undefined;
    this.#orders = undefined;
    this.#readAt = performance.now();
  }
}
