import { readFile, stat } from "node:fs/promises";
import { LoopwrightError, type Problem } from "../../index.js";
import { type Corpus, readFolder } from "../../search.js";
import { type Case, type Policy, readExport } from "../refunds/index.js";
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
  stops: Case[];
}

async function readOrders(file: string, policy: Policy): Promise<Exported> {
  const { items, problems, changes = [] } = await readExport(await readFile(file), policy);
  const rows = items.map(({ item }) => item);
  return {
    orders: new Orders(rows),
    problems,
    stops: [...rows.filter((row) => isOver(row) || row.doubts.length > 0), ...changes],
  };
}

/** What tickets are looked up in. Each is read when it is first needed, and runs read it only inside steps. */
export class Shelf {
  /** The knowledge folder. */
  folder: string | undefined;
  readonly export: { file: string; policy: Policy } | undefined;
  #corpus: Promise<Corpus> | undefined;
  #orders: Promise<Exported> | undefined;
  #stamp = "";

  constructor(folder: string | undefined, exported: Shelf["export"]) {
    this.folder = folder;
    this.export = exported;
  }

  async corpus(): Promise<Corpus | undefined> {
    if (this.folder === undefined) return undefined;
    this.#corpus ??= readFolder(this.folder).catch(refusal("knowledge folder", this.folder));
    return this.#corpus;
  }

  async orders(): Promise<Exported | undefined> {
    if (!this.export) return undefined;
    this.#orders ??= readOrders(this.export.file, this.export.policy).catch(refusal("export", this.export.file));
    return this.#orders;
  }

  /** The export's `stops`, if it has changed since they were last given. */
  async newStops(): Promise<Case[]> {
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
  }
}
