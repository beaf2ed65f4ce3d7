import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { Language, Pass, Report, Run } from "../../index.js";
import { inBoth, writeWhole } from "../../kit.js";
import { CSV_MARK, toCsv } from "../../tables.js";
import { writeQueued } from "./outbox.js";
import type { SupportResult } from "./ticket.js";

const WORDS = {
  en: {
    answer: "Tickets answered from the knowledge folder",
    refund: "Tickets handed to the refund loop",
    person: "Tickets passed to a person",
    waiting: "Of those, not yet replied to",
    replies: (files: string) => `These replies have not been sent. Staff send each file once: ${files}`,
    notices: (files: string) => `Notices for the groups: ${files}`,
    would: (files: string) => `A real run would write: ${files}`,
    report: (file: string) => `Every ticket: ${file}`,
  },
  zh: {
    answer: "依据知识库答复的工单",
    refund: "转交退款流程的工单",
    person: "转人工的工单",
    waiting: "其中尚未回复",
    replies: (files: string) => `以下回复尚未发出，每个文件请由工作人员发送一次：${files}`,
    notices: (files: string) => `给各组的通知：${files}`,
    would: (files: string) => `正式运行将写入：${files}`,
    report: (file: string) => `全部工单：${file}`,
  },
};

const FIELDS = [
  "route",
  "classified_by",
  "why",
  "group",
  "priority",
  "notice_via",
  "refund_run",
  "refund_status",
  "refund_decision",
  "reply_by",
  "reply_via",
  "reply",
] as const;
const PAGE = 1000;

type Totals = Record<"answer" | "refund" | "person" | "waiting", number>;

async function rowOf({ runtime, task }: Pass, run: Run, totals: Totals): Promise<(string | null | undefined)[]> {
  const result = (run.result ?? {}) as Partial<SupportResult>;
  if (result.route && (result.reply || result.route === "person")) totals[result.route]++;
  if (result.route === "person" && run.status === "escalated" && !result.reply) totals.waiting++;
  const refund = result.refund_run ? await runtime.get(result.refund_run) : undefined;
  const { decision } = (refund?.result ?? {}) as { decision?: string };
  const cells = { ...result, refund_status: refund?.status, refund_decision: decision };
  return [run.id.slice(task.length + 1), run.status, ...FIELDS.map((field) => cells[field])];
}

async function* linesOf(pass: Pass, totals: Totals): AsyncGenerator<string> {
  yield CSV_MARK + toCsv([["ticket_id", "status", ...FIELDS]]);
  let runs: Run[] = [];
  do {
    runs = await pass.runtime.runs({ task: pass.task, after: runs.at(-1)?.id, limit: PAGE });
    yield toCsv(await Promise.all(runs.map((run) => rowOf(pass, run, totals))));
  } while (runs.length === PAGE);
}

/** Writes the replies, the notices and `report.csv`, and gives the totals. One that fails does not stop the others. */
export async function report(pass: Pass, lang: Language): Promise<Required<Report>> {
  const words = WORDS[lang];
  const [notes, errors]: [string[], string[]] = [[], []];
  const failed = (error: Error): never[] => {
    errors.push(`Cannot write to ${pass.folder}: ${error.message}. Nothing is lost: mend that, and run again.`);
    return [];
  };
  const files = (await writeQueued(pass).catch(failed)).map((name) => ({ name, path: join(pass.folder, name) }));
  for (const kind of ["replies", "notices"] as const) {
    const paths = files.filter(({ name }) => name.startsWith(kind)).map(({ path }) => path);
    if (paths.length > 0) notes.push(words[pass.dryRun ? "would" : kind](paths.join(", ")));
  }
  const totals: Totals = { answer: 0, refund: 0, person: 0, waiting: 0 };
  const file = join(pass.folder, "report.csv");
  if (pass.dryRun) for await (const _ of linesOf(pass, totals));
  else {
    await mkdir(pass.folder, { recursive: true })
      .then(() => writeWhole(file, linesOf(pass, totals)))
      .then(() => notes.push(words.report(file)), failed);
  }
  const rows = Object.entries(totals).map(([name, count]) => ({
    label: inBoth((each) => WORDS[each][name as keyof Totals]),
    value: `${count}`,
  }));
  return { totals: rows, notes, errors };
}
