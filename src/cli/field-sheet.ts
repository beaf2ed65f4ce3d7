import type { Runtime } from "../runtime/runtime.js";
import type { Request } from "../runtime/views.js";
import { cleanCell } from "../sources/tables/read.js";
import type { Table } from "../sources/tables/table.js";
import { fieldsOf } from "./fields.js";
import { usageError } from "./usage.js";

type Pair = [field: string, text: string];

/**
 * Reads a sheet that has a row for each field: the columns `field`, `answer` and `run`. Gives the answers by run, or
 * nothing for a sheet of another kind.
 */
export function fieldAnswers(tables: readonly Table[]): Map<string, Pair[]> | undefined {
  const namesOf = (cells: readonly string[]): string[] => cells.map((cell) => cleanCell(cell).toLowerCase());
  const isHead = ({ cells }: { cells: string[] }): boolean =>
    ["field", "answer"].every((name) => namesOf(cells).includes(name));
  const rows = tables.find((table) => table.rows.some(isHead))?.rows;
  if (!rows) return undefined;
  const start = rows.findIndex(isHead);
  const names = namesOf(rows[start]?.cells ?? []);
  const byRun = new Map<string, Pair[]>();
  for (const { number, cells, problem } of rows.slice(start + 1)) {
    const [field = "", cell = "", run = ""] = ["field", "answer", "run"].map((name) =>
      cleanCell(cells[names.indexOf(name)] ?? ""),
    );
    // A workbook's date comes with a time, though nobody typed one.
    const text = cell.replace(/(?<=^\d{4}-\d\d-\d\d) 00:00:00$/, "");
    if (problem) throw usageError(`Row ${number}: ${problem}`);
    if (text === "" || isHead({ cells })) continue;
    if (field === "") throw usageError(`Row ${number} has an answer, "${text}", and no field.`);
    if (/^\d(?:\.\d+)?E\+\d+$/i.test(text))
      throw usageError(
        `Row ${number}: a spreadsheet has rounded this number to ${text}. Format the cell as text, and type it again.`,
      );
    if (/^#(?:N\/A|[A-Z][A-Z/\d]+[!?])$/.test(text))
      throw usageError(
        `Row ${number}: a spreadsheet has left the error ${text} here. Format the cell as text, and type it again.`,
      );
    const pairs = byRun.get(run) ?? [];
    if (pairs.some(([name, other]) => name === field && other !== text))
      throw usageError(`Row ${number} gives ${field} a second answer.`);
    byRun.set(run, [...pairs, [field, text]]);
  }
  return byRun;
}

/** The request of a run that has these fields. A recipe writes such a sheet before the request has an id. */
export async function requestFor(runtime: Runtime, run: string, pairs: readonly Pair[]): Promise<Request> {
  if (run === "")
    throw usageError('The sheet has no "run" column, so name the request: loopwright answer <request> --file FILE');
  if (!(await runtime.get(run))) throw usageError(`There is no run ${run} in this store.`);
  const open = await runtime.requests({ run });
  const fits = (request: Request): boolean =>
    fieldsOf(request).some(({ name }) => pairs.some(([field]) => field === name));
  const request = open.find(fits) ?? open[0];
  if (!request) throw usageError(`Run ${run} asks nothing now. It may have been answered already.`);
  return request;
}
