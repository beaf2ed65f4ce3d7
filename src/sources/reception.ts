import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { LoopwrightError } from "../journal/errors.js";
import { sha256 } from "../journal/json.js";
import type { Runtime } from "../runtime/runtime.js";
import { type Draft, type Original, type StoredLetter, settleLetters } from "./dead-letters.js";
import { keepsFiles, type Offered, type Taken } from "./intake.js";
import { hashOf, masked, maskedText, unlessUnfit } from "./masking.js";
import { type DataMessage, entriesOf, type Target, takeData } from "./messages.js";
import type { Problem } from "./recipe.js";
import type { Message, Receipt, Source } from "./source.js";

/** A door, as the sources of one of its loops see it. */
export interface Host extends Target {
  now(): number;
  /** Takes files in as one batch, in a pass of the recipe. */
  takeFiles(files: readonly Offered[]): Promise<Taken[]>;
  log(level: "info" | "warn" | "error", fields: Record<string, unknown>, message: string): void;
}

type Named = Pick<Source, "name" | "map">;

/** So that one bad export cannot push out every other dead letter. */
const LETTERS_EACH = 100;
const [MAX_TEXT, MAX_EXCERPT, MAX_WHAT] = [1000, 2000, 300];

function problemsIn({ runs, problems }: Receipt): Problem[] {
  const closed = runs.filter(({ as }) => as === "closed");
  const late = closed.map(({ id }) => ({ message: `${id} has ended for good, so its changed input was not applied.` }));
  return [...problems.map(({ row, message }) => ({ row, message })), ...late];
}

function bounded(problems: readonly Problem[]): readonly Problem[] {
  const more = problems.length - LETTERS_EACH;
  return more > 1 ? [...problems.slice(0, LETTERS_EACH), { message: `It has ${more} more problems.` }] : problems;
}

const entryAt = ({ data, rows }: DataMessage, row = 0): unknown =>
  entriesOf(data)?.[rows ? rows.indexOf(row) : row - 1];

async function contentHash(runtime: Runtime, message: Message): Promise<string | undefined> {
  if ("data" in message) return hashOf(runtime, message.data);
  return sha256("file" in message ? message.file.bytes : `${message.unreadable}\n${message.text}`).slice(0, 32);
}

/** Takes a loop's files and messages in, and keeps what cannot be taken as dead letters. */
export class Reception {
  readonly #host: Host;

  constructor(host: Host) {
    this.#host = host;
  }

  async #settle(source: string, origin: string, drafts: readonly Draft[]): Promise<void> {
    const { runtime, prepared } = this.#host;
    const from = { task: prepared.task.name, source, origin, at: this.#host.now() };
    for (const { id, message } of await settleLetters(runtime, from, drafts))
      this.#host.log("warn", { source, letter: id, error: message }, "dead letter");
  }

  async #worded(what: string, { row, message }: Problem): Promise<Pick<StoredLetter, "what" | "message">> {
    const { runtime } = this.#host;
    return {
      what: (await maskedText(runtime, what, MAX_WHAT)) + (row === undefined ? "" : `, row ${row}`),
      message: await maskedText(runtime, message, MAX_TEXT),
    };
  }

  /** A file stays where it is, so a corrected one at the same path clears its dead letters. */
  async takePaths(source: string, paths: readonly string[]): Promise<Receipt[]> {
    const receipts: Receipt[] = [];
    if (paths.length === 0) return receipts;
    for (const [index, taken] of (await this.#host.takeFiles(paths)).entries()) {
      const path = resolve(paths[index] as string);
      // Another server may have taken it in and cleared it away.
      const problems = taken.hash || existsSync(path) ? problemsIn(taken) : [];
      const drafts = bounded(problems).map((problem) => ({
        identity: JSON.stringify([path, problem]),
        write: async () => ({ ...(await this.#worded(basename(path), problem)), original: { path } }),
      }));
      await this.#settle(source, `file ${path}`, drafts);
      receipts.push({ runs: taken.runs, problems });
    }
    return receipts;
  }

  async #record(source: Named, message: Message): Promise<Receipt> {
    if ("data" in message) return takeData(this.#host, source, message);
    if ("file" in message) return (await this.#host.takeFiles([message.file]))[0] as Taken;
    return { runs: [], problems: [{ message: String(message.unreadable) }] };
  }

  /** Where the recipe names the items, several rows may make one, so all are kept. Otherwise only those that failed. */
  #partToKeep(message: DataMessage, problems: readonly Problem[]): DataMessage {
    const rows = [...new Set(problems.map(({ row }) => row ?? 0))].sort((a, b) => a - b);
    const data = rows.map((row) => entryAt(message, row));
    return this.#host.prepared.recipe.id || data.includes(undefined) ? message : { ...message, data, rows };
  }

  async #kept(message: Message, problems: readonly Problem[]): Promise<Original | undefined> {
    const { runtime, prepared } = this.#host;
    const { key } = message;
    if ("file" in message && keepsFiles(prepared))
      return { key, name: message.file.name, file: await runtime.files.put(message.file.bytes) };
    const safe =
      "data" in message ? await masked(runtime, this.#partToKeep(message, problems)).catch(unlessUnfit) : undefined;
    return safe === undefined
      ? undefined
      : { key, message: await runtime.files.put(Buffer.from(JSON.stringify(safe))) };
  }

  #draftsOf(source: string, message: Message, origin: string, problems: readonly Problem[]): Promise<Draft[]> {
    const { runtime } = this.#host;
    const what = "file" in message ? message.file.name : (message.key ?? source);

    let kept: Promise<Original | undefined> | undefined;
    const drafts = bounded(problems).map(async (problem) => {
      const entry = "data" in message ? entryAt(message, problem.row) : undefined;
      // A poll may give the same bad entry on every page, each time in another place.
      const which =
        entry !== undefined && !message.key ? [source, await hashOf(runtime, entry)] : [origin, problem.row];
      const write: Draft["write"] = async () => {
        const part = "data" in message ? await masked(runtime, entry ?? message.data).catch(unlessUnfit) : undefined;
        const text = "unreadable" in message ? message.text : JSON.stringify(part);
        kept ??= this.#kept(message, problems);
        const excerpt = text && (await maskedText(runtime, text, MAX_EXCERPT));
        return { ...(await this.#worded(what, problem)), excerpt, original: await kept };
      };
      return { identity: JSON.stringify([which, problem.message]), write };
    });
    return Promise.all(drafts);
  }

  async take(source: Named, message: Message, from?: string): Promise<Receipt> {
    const receipt = await this.#record(source, message);
    const problems = problemsIn(receipt);
    const which = message.key ? sha256(message.key) : await contentHash(this.#host.runtime, message);
    const origin = from ?? `message ${source.name} ${which}`;
    await this.#settle(source.name, origin, await this.#draftsOf(source.name, message, origin, problems));
    return { runs: receipt.runs, problems };
  }

  /** Takes a dead letter's file or message in again, with today's code. What still fails stays a dead letter. */
  async retry(letter: StoredLetter, sources: readonly Named[]): Promise<Receipt> {
    const { runs, problems } = await this.#again(letter, sources);
    const worded: Problem[] = [];
    for (const { row, message } of bounded(problems))
      worded.push({ row, message: await maskedText(this.#host.runtime, message, MAX_TEXT) });
    return { runs, problems: worded };
  }

  async #again(letter: StoredLetter, sources: readonly Named[]): Promise<Receipt> {
    const { id, original, origin, what } = letter;
    const refusal = (why: string): Error => new LoopwrightError("NOT_RETRIABLE", `Dead letter ${id} (${what}): ${why}`);
    if (!original) throw refusal("It could not be read, so it was not kept. Have it sent again, and discard this.");
    if ("path" in original) {
      if (!existsSync(original.path)) throw refusal("The file is no longer there. Put it back, or discard this.");
      return (await this.takePaths(letter.source, [original.path]))[0] as Receipt;
    }
    const source = sources.find(({ name }) => name === letter.source);
    if (!source) throw refusal(`${letter.task} no longer has the source ${letter.source}.`);
    const bytes = await this.#host.runtime.files.get("file" in original ? original.file : original.message);
    if (!bytes) throw refusal("Its content is missing from the store.");
    const message: Message =
      "file" in original
        ? { key: original.key, file: { name: original.name, bytes } }
        : (JSON.parse(Buffer.from(bytes).toString()) as DataMessage);
    return this.take(source, message, origin);
  }
}
