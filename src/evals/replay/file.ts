import { readFile, stat } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { z } from "zod";
import { decodeWith } from "../../documents/decode.js";
import { LoopwrightError } from "../../journal/errors.js";
import type { JournalEvent } from "../../journal/events.js";
import { isObject, type Json, sha256 } from "../../journal/json.js";
import type { Environment } from "../../runtime/environment.js";
import { fileProblem } from "../../sources/intake.js";
import type { KeptSettings } from "../../sources/settings-log.js";

/** The format of the files that this code writes. */
const FORMAT = 1;
/** Under the longest text that V8 can hold. */
const MAX_BYTES = 400 * 2 ** 20;

/** All that `replay` needs of a run. */
export interface Recording extends Pick<Environment, "environment" | "permissions"> {
  run: string;
  task: string;
  /** How the loop was set up, from each of these events on. */
  settings: { from: number; settings: KeptSettings }[];
  /** What stands in the file for personal data. */
  pseudonyms: string[];
  events: JournalEvent[];
  /** The blobs that are JSON, by their hashes in the store. */
  blobs: Record<string, Json>;
}

/** A path, or the content of the file. */
export type RunFile = string | URL | Uint8Array;

const MODEL: z.ZodType = z.looseObject({
  name: z.string(),
  get fallback() {
    return z.array(MODEL).optional();
  },
});
const SETTINGS = z.looseObject({
  options: z.record(z.string(), z.string()),
  folder: z.string(),
  model: MODEL.optional(),
  checkerModel: MODEL.optional(),
  maxRounds: z.int().positive(),
  lang: z.enum(["en", "zh"]),
});
const EVENT = z.looseObject({ type: z.string(), path: z.string(), at: z.number(), seq: z.int() });
const RECORDING = z.looseObject({
  run: z.string(),
  task: z.string(),
  settings: z.array(z.object({ from: z.int(), settings: SETTINGS })),
  pseudonyms: z.array(z.string().min(1)),
  events: z.tuple([EVENT.extend({ type: z.literal("run.created") })], EVENT),
  blobs: z.record(z.string(), z.unknown()),
});

/** Nothing but ASCII, so that no shell's code page can spoil it. */
export const ascii = (value: unknown): string =>
  JSON.stringify(value).replace(/[^ -~]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** One JSON object with an event on each line. Its checksum is of the data, so white space may change. */
export function writeRunFile({ events, blobs, ...head }: Recording): string {
  const opening = { loopwright: "run", format: FORMAT, ...head };
  const sum = sha256(JSON.stringify({ ...opening, events, blobs }));
  const text = [
    `${ascii(opening).slice(0, -1)},"events":[`,
    events.map(ascii).join(",\n"),
    `],"blobs":${ascii(blobs)},`,
    `"sha256":"${sum}"}\n`,
  ].join("\n");
  if (text.length <= MAX_BYTES) return text;
  throw new LoopwrightError("TOO_LARGE", `The export of run ${head.run} would be over 400 MB.`);
}

function parsed(text: string, refuse: (why: string) => never): unknown {
  if (text.trim() === "") refuse("It is empty. If the export failed, its error went to standard error.");
  try {
    return JSON.parse(text);
  } catch {
    const start = text.search(/\{\s*"loopwright"\s*:\s*"run"/);
    if (start < 0) return undefined;
    if (text.slice(0, start).trim() !== "")
      refuse("It has other text before the export. Export it again, without 2>&1.");
    const isWhole = /"sha256"\s*:\s*"\w{64}"\s*\}/.test(text.slice(-1000));
    return refuse(`${isWhole ? "It is damaged: it is no longer JSON" : "It is cut short"}. Export the run again.`);
  }
}

function recordingIn(text: string, refuse: (why: string) => never): Recording {
  const value = parsed(text, refuse);
  if (!isObject(value) || value.loopwright !== "run")
    return refuse("It is not an exported run. Make one with: loopwright export <run> > run.json");
  const { sha256: sum, ...content } = value;
  if (typeof content.format === "number" && content.format > FORMAT)
    refuse(`It has format ${content.format}, and this version reads format ${FORMAT}. Upgrade Loopwright.`);
  if (sum !== sha256(JSON.stringify(content)))
    refuse("It is damaged, or was edited or had its keys sorted: its checksum does not match. Export the run again.");
  const [issue] = RECORDING.safeParse(content).error?.issues ?? [];
  if (issue) refuse(`It is damaged at ${issue.path.join(".")}: ${issue.message}. Export the run again.`);
  return content as unknown as Recording;
}

async function bytesAt(path: string, refuse: (why: string) => never): Promise<Uint8Array> {
  try {
    const found = await stat(path);
    if (found.isDirectory()) throw new Error("It is a folder.");
    // PowerShell writes two bytes for each character.
    if (found.size > 2 * MAX_BYTES) throw new Error("It is too large to be an exported run.");
    return await readFile(path);
  } catch (error) {
    return refuse(fileProblem(path, error).message);
  }
}

/** Reads and checks an exported run. Text that begins with a brace is the content, and any other a path. */
export async function readRunFile(file: RunFile): Promise<Recording> {
  const isText = typeof file === "string" && /^\s*\{\s*"/.test(file);
  const path = file instanceof URL ? fileURLToPath(file) : typeof file === "string" && !isText ? file : undefined;
  const refuse = (why: string): never => {
    throw new LoopwrightError("UNREADABLE_INPUT", `${path ?? "The exported run"}: ${why}`);
  };
  if (isText) return recordingIn(file.trimStart(), refuse);
  const bytes = path === undefined ? (file as Uint8Array) : await bytesAt(path, refuse);
  let text: string | undefined;
  try {
    text = decodeWith(bytes, () => undefined);
  } catch {
    // Then it is read leniently, and the checks say what is wrong.
  }
  return recordingIn(text ?? new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes), refuse);
}
