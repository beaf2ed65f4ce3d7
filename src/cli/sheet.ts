import { writeFile } from "node:fs/promises";
import { startsWith } from "../documents/limits.js";
import { codeOf, messageOf } from "../journal/errors.js";
import type { Runtime } from "../runtime/runtime.js";
import type { Request } from "../runtime/views.js";
import { summaryIn } from "../runtime/wording.js";
import { cleanCell, readTables } from "../sources/tables/read.js";
import { type Table, unreadable } from "../sources/tables/table.js";
import { CSV_MARK, toCsv } from "../sources/tables/write.js";
import { withFields } from "../sources/typed.js";
import type { Config } from "./config.js";
import { fieldAnswers, requestFor } from "./field-sheet.js";
import { choicesOf, fieldsOf } from "./fields.js";
import { oneLine, printJson, warn } from "./terminal.js";
import { EXIT, exitCodeFor, usageError } from "./usage.js";
import { answerOf, grantOf, readBytes } from "./values.js";

/** Columns that tell the person what is asked, and are not read back. */
const FOR_READING = ["run", "kind", "reason", "priority", "summary", "how"];
const ACTIONS: Readonly<Record<string, string>> = {
  approve: "approve",
  批准: "approve",
  同意: "approve",
  reject: "reject",
  驳回: "reject",
  answer: "answer",
};

function columnsOf(request: Request): string[] {
  if (request.tool !== undefined) return [];
  return request.schema && request.schema.type !== "object" ? ["value"] : fieldsOf(request).map(({ name }) => name);
}

function howOf(request: Request, lang: string): string {
  if (request.kind === "approval") return "action: approve|reject";
  if (request.needs) return `grant: ${request.needs}=…`;
  return (
    fieldsOf(request)
      .map((field) => `${field.name}: ${choicesOf(field, lang)}`)
      .join("; ") || (request.schema ? "value" : "note")
  );
}

/** Writes the open requests as a sheet to fill in. It never replaces a file, which may hold someone's answers. */
export async function writeSheet(file: string, requests: readonly Request[], { lang }: Config): Promise<void> {
  // A field that shares its name with one of the sheet's own columns is written `set.name`.
  const own = ["request", ...FOR_READING, "action", "grant", "note", "by"];
  const fields = [...new Set(requests.flatMap(columnsOf))].map((name) => (own.includes(name) ? `set.${name}` : name));
  const head = [
    "request",
    "run",
    "summary",
    "how",
    "action",
    ...fields,
    ...(requests.some(({ needs }) => needs) ? ["grant"] : []),
    "note",
  ];
  const rows = requests.map((request) => [
    request.id,
    request.run,
    summaryIn(request, lang),
    howOf(request, lang),
    ...head.slice(4).map(() => ""),
  ]);
  await writeFile(file, CSV_MARK + toCsv([head, ...rows]), { flag: "wx" }).catch((error) => {
    throw usageError(
      codeOf(error) === "EEXIST"
        ? `${file} exists, and may hold answers. Give another name.`
        : `Cannot write ${file}: ${messageOf(error)}`,
    );
  });
}

async function answerRow(
  runtime: Runtime,
  cells: Map<string, string>,
  signer: string | undefined,
): Promise<{ request: Request; action: string } | undefined> {
  const take = (name: string): string | undefined => {
    const text = cells.get(name);
    cells.delete(name);
    return text;
  };
  const id = take("request") ?? "";
  for (const name of FOR_READING) take(name);
  const by = take("by") ?? signer;
  if (cells.size === 0) return undefined;
  const request = await runtime.request(id);
  if (!request) throw usageError(`There is no request "${id}" in this store.`);
  const written = take("action") ?? (request.kind === "approval" ? take("decision") : "answer") ?? "";
  const action = Object.hasOwn(ACTIONS, written.toLowerCase()) ? ACTIONS[written.toLowerCase()] : undefined;
  const [note, grant] = [take("note"), take("grant")];
  const pairs = [...cells].map(([name, text]) => [name.replace(/^set\./, ""), text] as const);
  if (action === "reject") await runtime.reject(id, { by, note });
  else if (action === "approve")
    await runtime.approve(id, {
      by,
      note,
      set: pairs.length > 0 ? withFields(request.tool && request.data, pairs, request.schema) : undefined,
    });
  else if (action === "answer")
    await runtime.answer(id, {
      by,
      note,
      grant: grantOf(grant ? [grant] : []),
      value: answerOf(request, undefined, pairs),
    });
  else throw usageError(`action must be approve, reject or answer, not "${written}".`);
  return { request, action };
}

/** `byRun` is there for a sheet with a row for each field. Its answers are text, so they are read as they were shown. */
async function sheetIn(file: string): Promise<{ tables: Table[]; byRun: ReturnType<typeof fieldAnswers> }> {
  const bytes = await readBytes(file);
  const tables = await readTables(bytes).catch((error) => Promise.reject(unreadable(`${file}: ${messageOf(error)}`)));
  const byRun = fieldAnswers(tables);
  if (!byRun || !startsWith(bytes, "PK\x03\x04")) return { tables, byRun };
  const { readWorkbook } = await import("../sources/tables/workbook.js");
  return { tables, byRun: fieldAnswers(await readWorkbook(bytes, { asSeen: true })) };
}

/** The fields that a sheet gives for one request. */
export async function fieldsInSheet(file: string, { run }: Request): Promise<[string, string][]> {
  const { byRun } = await sheetIn(file);
  if (!byRun)
    throw unreadable(`${file} has no "field" and "answer" columns. Give a sheet of requests without naming one.`);
  const pairs = [...(byRun.get(run) ?? []), ...(byRun.get("") ?? [])];
  if (pairs.length === 0) throw usageError(`${file} has no answer for ${run}.`);
  return pairs;
}

interface Answered {
  code: number;
  runs: string[];
  blank: number;
}

async function answerByField(
  runtime: Runtime,
  config: Config,
  file: string,
  byRun: ReadonlyMap<string, [string, string][]>,
  by: string | undefined,
): Promise<Answered> {
  if (byRun.size === 0) throw usageError(`${file} has nothing in its "answer" column. Fill that in, and save it.`);
  const result: Answered = { code: EXIT.ok, runs: [], blank: 0 };
  for (const [run, pairs] of byRun) {
    try {
      const request = await requestFor(runtime, run, pairs);
      await runtime.answer(request.id, { by, value: answerOf(request, undefined, pairs) });
      result.runs.push(run);
      if (config.json) printJson({ request: request.id, run, action: "answer" });
    } catch (error) {
      result.code = Math.max(result.code, complain(file, error));
    }
  }
  return result;
}

function complain(where: string, error: unknown): number {
  if (codeOf(error) === "STORE_UNAVAILABLE") throw error;
  warn(oneLine(`${where}: ${messageOf(error)}`));
  return exitCodeFor(error);
}

/** Answers each row that was filled in. A bad row stops no other. */
export async function answerSheet(
  runtime: Runtime,
  config: Config,
  file: string,
  by: string | undefined,
): Promise<Answered> {
  const { tables, byRun } = await sheetIn(file);
  if (byRun) return answerByField(runtime, config, file, byRun, by);
  const isHeader = ({ cells }: { cells: string[] }): boolean =>
    cells.some((cell) => cleanCell(cell).toLowerCase() === "request");
  const rows = tables.find((table) => table.rows.some(isHeader))?.rows;
  if (!rows) throw unreadable(`${file} has no "request" column. Make a sheet with: loopwright requests --sheet FILE`);
  const start = rows.findIndex(isHeader);
  const known = (name: string): string =>
    ["request", ...FOR_READING, "action", "note"].includes(name.toLowerCase()) ? name.toLowerCase() : name;
  const names = rows[start]?.cells.map(cleanCell).map(known) ?? [];
  const result: Answered = { code: EXIT.ok, runs: [], blank: 0 };
  for (const { number, cells, problem } of rows.slice(start + 1)) {
    try {
      if (problem) throw usageError(problem);
      const filled = cells
        .map((cell, place): [string, string] => [names[place] || `column ${place + 1}`, cleanCell(cell)])
        .filter(([, text]) => text !== "");
      const done = await answerRow(runtime, new Map(filled), by);
      if (!done) result.blank++;
      else result.runs.push(done.request.run);
      if (done && config.json) printJson({ request: done.request.id, run: done.request.run, action: done.action });
    } catch (error) {
      result.code = Math.max(result.code, complain(`${file}, ${config.words.row(number)}`, error));
    }
  }
  return result;
}
