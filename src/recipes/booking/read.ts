import { LoopwrightError, type Problem, type Reading } from "../../index.js";
import { cleanCell, readTables, type Table, type TableRow } from "../../tables.js";
import { FIELDS, type FieldName, readFields } from "./fields.js";
import { MAX_PASSENGERS, Trip } from "./trip.js";

const PERSON = {
  name: "passenger passengername fullname traveller traveler 姓名 乘客 乘机人 旅客姓名",
  given_name: "firstname 名",
  family_name: "lastname surname 姓",
  birth_date: "dateofbirth dob birthday born 出生日期 生日",
  document: "passport passportnumber documentnumber idnumber 证件号 证件号码 身份证号 护照号",
};
type Column = FieldName | keyof typeof PERSON | "passengers";
type Cells = Partial<Record<Column, string>>;
type Traveller = Trip["passengers"][number];
type Row = Pick<TableRow, "number" | "problem"> & { cells: Cells };

const bare = (header: string): string =>
  header
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\d]/gu, "");

const COLUMNS = new Map(
  [
    ...Object.entries(FIELDS).map(([name, { names }]) => [name, names]),
    ...Object.entries(PERSON),
    ["passengers", "travellers travelers seats 人数 乘客人数"],
  ].flatMap(([column = "", names = ""]) =>
    [bare(column), ...names.split(" ").filter(Boolean)].map((name) => [name, column as Column] as const),
  ),
);
const REQUIRED = ["id", "from", "to", "date"] as const;
/** To pass over such a column would book something that was not asked for. */
const BINDING =
  /^max|limit|budget|^(return|cabin|prefer|depart|arriv|payment)|stops|预算|上限|返程|回程|舱|最[早晚多高]/;
const TOTAL = /^((grand )?totals?|合计|总计)[:：]?$/i;

const refusal = (message: string): LoopwrightError => new LoopwrightError("UNREADABLE_INPUT", message);

/** JSON nests a lone passenger or the limits, which a table gives as `passenger.name`. */
function columnOf(header: string): Column | undefined {
  const inner = /^(?:passengers?|limits|contact)\.(.+)/.exec(header)?.[1];
  return COLUMNS.get(bare(cleanCell(header))) ?? COLUMNS.get(bare(inner ?? ""));
}

const lacking = ({ cells }: TableRow): string[] => REQUIRED.filter((name) => !cells.map(columnOf).includes(name));

/** `NaN` counts as empty elsewhere. As a price it may be a sum that went wrong, which must not lift the limit. */
const textOf = (cell: string, column: Column | undefined): string =>
  column?.startsWith("max_price") && /^nan$/i.test(cell.trim()) ? cell.trim() : cleanCell(cell);

function rowsOf({ rows }: Table, head: TableRow): Row[] {
  const columns = head.cells.map(columnOf);
  const body = rows.slice(rows.indexOf(head) + 1).filter((row) => lacking(row).length > 0);
  const filled = (cells: readonly string[], place: number): boolean => cleanCell(cells[place] ?? "") !== "";
  for (const [place, header] of head.cells.entries()) {
    if (!columns[place] && BINDING.test(bare(header)) && body.some(({ cells }) => filled(cells, place))) {
      const known = Object.keys(FIELDS).join(", ");
      throw refusal(
        `"${header}" looks like a condition, and is not one of ${known}. Rename or remove it. A trip is one way.`,
      );
    }
  }
  return body.map(({ number, cells: written, problem }) => {
    const cells: Cells = {};
    let fault = written.some((_, place) => place >= columns.length && filled(written, place))
      ? "It has more cells than the header. Put quotes around a value with a comma."
      : undefined;
    for (const [place, column] of columns.entries()) {
      const text = textOf(written[place] ?? "", column);
      if (!column || text === "") continue;
      if ((cells[column] ?? text) !== text) fault = `Two columns give ${column}, and they differ.`;
      cells[column] = text;
    }
    return { number, cells, problem: problem ?? fault };
  });
}

function travellerOf({ name, given_name, family_name, birth_date, document }: Cells): Traveller {
  const parts = [given_name, family_name].filter(Boolean);
  const joined = /^\p{Script=Han}+$/u.test(parts.join("")) ? parts.reverse().join("") : parts.join(" ");
  const fields = Object.entries({ name: name ?? joined, birth_date, document });
  return Object.fromEntries(fields.filter(([, text]) => text));
}

function listed(entry: unknown): Traveller {
  const fields = typeof entry === "string" ? { name: entry } : (entry ?? {});
  const cells = Object.entries(fields).map(([key, value]) => [
    columnOf(key),
    cleanCell(String(value ?? "")) || undefined,
  ]);
  return travellerOf(Object.fromEntries(cells));
}

/** `passengers` is a JSON list, a count, or names with semicolons between. Other columns give one passenger a row. */
function travellersOf(passengers: string | undefined, rows: readonly Row[]): Traveller[] {
  const inRows = rows.map(({ cells }) => travellerOf(cells)).filter((each) => Object.keys(each).length > 0);
  const named = [...new Map(inRows.map((each) => [JSON.stringify(each), each])).values()];
  if (passengers === undefined) return named.length > 0 ? named : [{}];
  if (/^[-+\d.,]+$/.test(passengers)) {
    const count = /^\d+([.,]0+)?$/.test(passengers) ? Number.parseInt(passengers, 10) : 0;
    if (count >= Math.max(1, named.length) && count <= MAX_PASSENGERS)
      return Array.from({ length: count }, (_, place) => named[place] ?? {});
    throw refusal(`passengers must be from ${Math.max(1, named.length)} to ${MAX_PASSENGERS}, not ${passengers}.`);
  }
  if (named.length > 0) throw refusal("It gives passengers both as a list and in columns. Keep one.");
  try {
    const list: unknown[] = passengers.startsWith("[") ? JSON.parse(passengers) : passengers.split(/[;；、]/);
    return list.length > 0 ? list.map(listed) : [{}];
  } catch {
    throw refusal("passengers begins like a JSON list, and is not one.");
  }
}

function tripOf(rows: readonly Row[]): Trip {
  const merged: Cells = {};
  for (const { number, cells, problem } of rows) {
    if (problem) throw refusal(rows.length > 1 ? `In its row ${number}: ${problem}` : problem);
    for (const [column, text] of Object.entries(cells) as [Column, string][]) {
      if (!(column in PERSON) && (merged[column] ?? text) !== text)
        throw refusal(`Row ${number} has the same id and another ${column}. Give each trip its own id.`);
      merged[column] = text;
    }
  }
  const { values, faults } = readFields(merged);
  faults.unshift(...REQUIRED.filter((name) => !merged[name]).map((name) => `${name} is missing`));
  if (/^\d(\.\d+)?E\+\d+$/i.test(merged.id ?? "")) faults.push("a spreadsheet has rounded the id. Format it as text");
  if (faults.length > 0) throw refusal(`${faults.join("; ")}.`);
  const { data, error } = Trip.safeParse({ ...values, passengers: travellersOf(merged.passengers, rows) });
  if (data) return data;
  throw refusal(`${error.issues.map(({ path, message }) => `${path.join(".")} ${message}`).join("; ")}.`);
}

/** Rows that share an id are one trip. So is a row with only a passenger, which is what merged cells leave in a CSV. */
function gather(rows: readonly Row[], trips: Map<unknown, Row[]>): void {
  let above: Row[] | undefined;
  for (const row of rows) {
    const { id, from, to } = row.cells;
    const columns = Object.keys(row.cells);
    const isRemark = !from && !to && (TOTAL.test(id ?? "") || id?.startsWith("#"));
    if (isRemark || (columns.length === 0 && !row.problem)) continue;
    const continues = !row.problem && columns.every((column) => column in PERSON);
    above = (continues ? above : undefined) ?? trips.get(id) ?? [];
    if (above.push(row) === 1) trips.set(id ?? row, above);
  }
}

/** Reads trips from CSV, TSV, xlsx, JSON or JSON Lines. A bad row holds back its own trip and no other. */
export async function readTrips(bytes: Uint8Array): Promise<Reading<Trip>> {
  const tables = await readTables(bytes);
  const trips = new Map<unknown, Row[]>();
  const heads = tables.map(({ rows }) => rows.slice(0, 50).find((row) => lacking(row).length === 0));
  if (!heads.some(Boolean)) {
    const candidates = tables.flatMap(({ rows }) => rows.slice(0, 50).map(lacking));
    const [missing = REQUIRED] = candidates.sort((a, b) => a.length - b.length);
    throw refusal(`It has no ${missing.join(", ")}. A trip needs the columns or fields ${REQUIRED.join(", ")}.`);
  }
  for (const [place, head] of heads.entries()) if (head) gather(rowsOf(tables[place] as Table, head), trips);
  const items: Reading<Trip>["items"] = [];
  const problems: Problem[] = [];
  for (const [id, rows] of trips) {
    const row = rows[0]?.number;
    try {
      items.push({ item: tripOf(rows), row });
    } catch (error) {
      if (!(error instanceof LoopwrightError)) throw error;
      problems.push({ row, message: (typeof id === "string" ? `Trip ${id.slice(0, 100)}: ` : "") + error.message });
    }
  }
  return { items, problems };
}
