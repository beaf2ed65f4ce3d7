import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { messageOf } from "../journal/errors.js";
import { fingerprint, type Json, type JsonObject, sha256 } from "../journal/json.js";
import { misuse } from "../runtime/definition.js";
import { fileProblem } from "../sources/intake.js";
import type { Problem } from "../sources/recipe.js";
import { decodeText } from "../sources/tables/decode.js";
import { type JsonRecord, parseExactly, readJsonLines } from "../sources/tables/json-rows.js";
import { checkSize, unreadable } from "../sources/tables/table.js";
import { type Case, type Move, toCase } from "./case.js";

/** A case that is ready to run: its paths are absolute. */
export interface Entry {
  case: Case;
  /** Its line, or its place in a list. */
  row: number;
  /** Changes when the case or a file that it names does, so that a baseline is not held against another question. */
  hash: string;
}

export interface CaseSet {
  entries: Entry[];
  problems: Problem[];
}

const unnamed = ({ input = null, file = null }: JsonObject): string => fingerprint([input, file]).slice(0, 8);

function located<Holder extends Case | Move>(holder: Holder, folder: string): Holder {
  if (!("file" in holder) || typeof holder.file !== "string") return holder;
  const file = resolve(folder, holder.file);
  if (!existsSync(file)) throw misuse(`There is no file ${holder.file} in ${folder}.`);
  return { ...holder, file };
}

/** Git may check a text out with either line ending. */
function contentHash(holder: Case | Move): string {
  if (!("file" in holder) || typeof holder.file !== "string" || !statSync(holder.file).isFile()) return "";
  return sha256(readFileSync(holder.file, "latin1").replaceAll("\r\n", "\n"));
}

function toEntry({ number: row, value }: JsonRecord, folder: string): Entry {
  const written = toCase(value, unnamed);
  const ready = { ...located(written, folder), script: written.script?.map((move) => located(move, folder)) };
  const { note: _, ...tested } = written;
  const hash = fingerprint([tested as unknown as Json, [ready, ...(ready.script ?? [])].map(contentHash)]);
  return { case: ready, row, hash: hash.slice(0, 16) };
}

function toSet(records: readonly JsonRecord[], folder: string): CaseSet {
  const set: CaseSet = { entries: [], problems: [] };
  const rows = new Map<string, number>();
  for (const record of records) {
    try {
      if (record.problem) throw misuse(record.problem);
      const entry = toEntry(record, folder);
      const { id } = entry.case;
      if (rows.has(id)) throw misuse(`The id "${id}" is also that of line ${rows.get(id)}. Give each case its own.`);
      rows.set(id, entry.row);
      set.entries.push(entry);
    } catch (error) {
      set.problems.push({ row: record.number, message: messageOf(error) });
    }
  }
  return set;
}

const listed = (cases: readonly unknown[]): JsonRecord[] => cases.map((value, place) => ({ number: place + 1, value }));

/** JSON Lines; or what an editor's formatter makes of them, which is one list or one object over many lines. */
function recordsIn(text: string): JsonRecord[] {
  const lines = readJsonLines(text, parseExactly);
  if (lines[0]?.problem === undefined && !Array.isArray(lines[0]?.value)) return lines;
  try {
    return listed([parseExactly(text)].flat());
  } catch {
    return lines;
  }
}

/** Reads a set from a file or a list. A line that is wrong becomes a problem, and does not stop the others. */
export function readSet(cases: string | readonly unknown[]): CaseSet {
  if (Array.isArray(cases)) return toSet(listed(cases), process.cwd());
  if (typeof cases !== "string") throw misuse("The cases must be a list, or the path of a JSON Lines file.");
  try {
    const found = statSync(cases);
    if (found.isDirectory()) throw misuse("It is a folder. Give the JSON Lines file of the cases.");
    checkSize(found.size);
    return toSet(recordsIn(decodeText(readFileSync(cases))), dirname(resolve(cases)));
  } catch (error) {
    throw unreadable(`${cases}: ${fileProblem(cases, error).message}`);
  }
}
