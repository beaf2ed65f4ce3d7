import { createHash } from "node:crypto";
import { LoopwrightError, type Problem } from "../../index.js";
import { cleanCell, readTables, type Table, type TableRow } from "../../tables.js";
import { clipped, folded, type Ticket } from "./ticket.js";

/** Where a file has two of a field's names, the earlier one wins. */
const NAMES = {
  id: "ticket_id ticket_no ticket_number case_id case_number conversation_id 工单号 工单编号 工单id 咨询编号 会话id id 编号",
  subject: "subject ticket_subject title summary 标题 主题 工单标题 工单主题 问题标题",
  text: `text message body description ticket_description content question inquiry enquiry details comment 内容 工单内容
    问题描述 咨询内容 留言内容 反馈内容 消息内容 问题内容 工单描述 客户问题 描述 留言 正文 问题 消息`,
  customer: `customer customer_name requester_name requester contact_name buyer user username 客户 客户名称 客户姓名 买家
    买家昵称 买家会员名 用户 用户名 用户昵称 提交人 联系人 姓名 name`,
  contact: `contact email email_address customer_email requester_email contact_email from phone mobile 联系方式 邮箱 电子邮箱
    客户邮箱 手机 手机号 手机号码 电话 联系电话`,
  order_id: "order_id order_no order_number order 订单号 订单编号 关联订单 关联订单号 订单",
  status: "status ticket_status state 状态 工单状态 处理状态",
  created: "created_at created created_time date time 创建时间 提交时间 时间 日期",
};
type Field = keyof typeof NAMES;
type Places = Partial<Record<Field, number>>;

const CLOSED =
  /^(closed|solved|resolved|done|completed|spam|deleted|已?(关闭|解决|完成|完结|结单|办结)|已处理|已回复)$/;
/** What a spreadsheet makes of a long number: the digits are gone. */
const ROUNDED = /^\d([.,]\d+)?e\+\d+$/i;
const TOTAL = /^(合\s*计|总\s*计|共\s*计?\s*\d|(grand )?total\b)/i;
const HEADER_ROWS = 50;

/** Case, spaces, marks and a note in brackets do not matter, and "Ticket #" is "ticket no". */
const keyOf = (name: string): string =>
  folded(cleanCell(name))
    .replace(/\(.*\)/, "")
    .replace(/(?<=\w ?)#/, "no")
    .replace(/[^\p{L}\p{N}]/gu, "");

const KEYS = Object.entries(NAMES).map(([field, names]) => [field, names.split(/\s+/).map(keyOf)] as const);

function placesOf({ cells }: TableRow): Places {
  const whole = cells.map(keyOf);
  // JSON may wrap each ticket, as `ticket.id`.
  const inner = cells.map((name) => keyOf(name.replace(/^(ticket|data|fields|attributes)\./i, "")));
  const found = KEYS.flatMap(([field, keys]) => {
    const place = [whole, inner].flatMap((names) => keys.map((key) => names.indexOf(key))).find((at) => at >= 0);
    return place === undefined ? [] : [[field, place]];
  });
  return Object.fromEntries(found);
}

interface Sheet {
  name: string | undefined;
  header: TableRow;
  places: Places;
  body: TableRow[];
}

function sheetOf({ name, rows }: Table): Sheet | undefined {
  const [best] = rows
    .slice(0, HEADER_ROWS)
    .map((header, index) => ({ header, index, places: placesOf(header) }))
    .filter(({ places }) => places.text !== undefined)
    .sort((a, b) => Object.keys(b.places).length - Object.keys(a.places).length);
  // An API's answer with an empty list, `{ "message": "ok", "data": [] }`, is no ticket.
  const isBare =
    best?.header.number === 0 && Object.keys(best.places).every((key) => key === "text" || key === "status");
  if (isBare && rows[1]?.cells.includes("[]")) return undefined;
  return best && { name, header: best.header, places: best.places, body: rows.slice(best.index + 1) };
}

/** A header that comes again, in either language, or a total under the table. */
function isFurniture(row: TableRow, { header, places }: Sheet): boolean {
  const filled = row.cells.map(cleanCell).filter(Boolean);
  if (row.problem || filled.length === 0) return !row.problem;
  if (TOTAL.test(filled[0] as string) && cleanCell(row.cells[places.text as number] ?? "") === "") return true;
  if (filled.some((cell) => cell.length > 40)) return false;
  const own = placesOf(row);
  return row.cells.join() === header.cells.join() || (own.text === places.text && Object.keys(own).length > 1);
}

/** A row's ticket, or what is wrong with the row. */
function ticketIn(row: TableRow, { header, places }: Sheet): Ticket | string {
  const cell = (field: Field): string => cleanCell(row.cells[places[field] ?? -1] ?? "").replace(/\r\n?/g, "\n");
  const counts = `It has ${row.cells.length} cells and the header has ${header.cells.length}.`;
  if (row.problem) return row.problem;
  if (row.cells.slice(header.cells.length).some((extra) => cleanCell(extra) !== ""))
    return `${counts} A text with a comma needs quotes around it.`;
  if (row.unterminated && row.cells.length < header.cells.length) return `${counts} The file may have been cut off.`;
  const [subject, text, customer, contact] = [cell("subject"), cell("text"), cell("customer"), cell("contact")];
  if (subject === "" && text === "") return "It has no text.";
  const said = { subject, text, customer, contact, order_id: cell("order_id") };
  if (places.id === undefined) {
    const hash = createHash("sha256").update(JSON.stringify([said, cell("created")]));
    return { id: hash.digest("hex").slice(0, 16), ...said };
  }
  const id = cell("id");
  if (id === "") return "It has no ticket id.";
  if (ROUNDED.test(id)) return `A spreadsheet has rounded the ticket id to ${id}. Export that column as text.`;
  if (id.length > 200 || /\p{Cc}/u.test(id)) return "Its ticket id is over 200 characters, or has a line break in it.";
  return { id, ...said };
}

function noTextColumn(tables: readonly Table[]): LoopwrightError {
  const names = clipped(tables[0]?.rows[0]?.cells.join(", ") ?? "", 300);
  const message = `It has no column for the tickets' text. Name one text, message, description, 内容 or 问题描述. Its first names are: ${names}.`;
  return new LoopwrightError("UNREADABLE_INPUT", message);
}

export interface Tickets {
  items: { item: Ticket; row: number }[];
  problems: Problem[];
  /** How many rows were left alone because their status says that they are closed. */
  closed: number;
}

/** Reads a help desk's export. A bad row is named, and holds back no other. */
export async function readTickets(bytes: Uint8Array): Promise<Tickets> {
  const tables = await readTables(bytes);
  const sheets = tables.flatMap((table) => sheetOf(table) ?? []);
  const isEmptyList = tables.length > 0 && tables.every(({ rows }) => rows.length === 1 && rows[0]?.cells.length === 0);
  if (sheets.length === 0 && !isEmptyList) throw noTextColumn(tables);
  const seen = new Map<string, Tickets["items"][number]>();
  const problems: Problem[] = [];
  let closed = 0;
  // A JSON envelope comes as one more table after its list, and its "message" is no ticket.
  for (const sheet of sheets.filter(({ name }, index) => name !== undefined || index === 0)) {
    const place = sheet.name !== undefined && tables.length > 1 ? `Sheet "${sheet.name}": ` : "";
    for (const row of sheet.body.filter((each) => !isFurniture(each, sheet))) {
      const item = ticketIn(row, sheet);
      const earlier = typeof item === "string" ? undefined : seen.get(item.id);
      if (typeof item === "string") problems.push({ row: row.number, message: place + item });
      else if (CLOSED.test(folded(cleanCell(row.cells[sheet.places.status ?? -1] ?? "")))) closed++;
      else if (!earlier) seen.set(item.id, { item, row: row.number });
      else if (JSON.stringify(earlier.item) !== JSON.stringify(item)) {
        const message = `${place}Row ${earlier.row} is another ticket with the id ${item.id}. Give this one its own.`;
        problems.push({ row: row.number, message });
      }
    }
  }
  return { items: [...seen.values()], problems, closed };
}
