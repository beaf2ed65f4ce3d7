import { dirname } from "node:path";
import type { Language, Pass, Report } from "../../../index.js";
import type { ContractResult } from "../case.js";
import type { Text } from "../playbook.js";
import { clip, tidy } from "../reading/fold.js";
import { say } from "../rules/finding.js";

const LISTED_DRAFTS = 12;
const LISTED_FINDINGS = 20;

const TOTALS = {
  changes: say("修改", "Changes"),
  errors: say("未解决的错误", "Open errors"),
  warnings: say("提示", "Warnings"),
  questions: say("待答问题", "Questions"),
} as const;

const SHEETS = say(
  "escalated 下的每个文件夹里都有一份 .questions.csv，也可填写后交给 answer --file。",
  "Each folder under escalated has a .questions.csv. To answer by sheet, fill it in and give it to answer --file.",
);

/** A check has no redline to open, so its errors are printed. So is anything that the other side slipped in. */
function linesOf({ files, findings }: ContractResult, dryRun: boolean, language: Language): string[] {
  const shown = findings.filter(
    ({ severity, rule }) => rule === "changes.untracked" || (severity === "error" && !files.clean),
  );
  const listed = shown
    .slice(0, LISTED_FINDINGS)
    .map(({ rule, quote, message }) => `    ${rule}: ${message}${quote && `  «${clip(quote, 60)}»`}`);
  const sheet = say(
    `    也可填写表格 ${files.questions}，再执行 answer --file。`,
    `    To answer by sheet, fill in ${files.questions} and give it to answer --file.`,
  );
  if (files.questions && !dryRun) listed.push(sheet[language]);
  return [`  ${dryRun || !files.report ? "" : dirname(files.report)}`, ...listed]
    .map(tidy)
    .filter((line) => line.trim() !== "");
}

function afresh(run: string): Text {
  const word = /^[\p{L}\d@./_-]+$/u.test(run) ? run : `'${run.replaceAll("'", "'\\''")}'`;
  return say(
    `${run} 已彻底结束。如需重新审查此稿，请加上 --previous ${word}`,
    `${run} has ended for good. To review its draft again, start afresh with --previous ${word}`,
  );
}

/** What a pass adds to the closing table. */
export async function totalsOf(
  { runtime, runs, folder, dryRun }: Pass,
  language: Language,
  hasModel: boolean,
): Promise<Required<Omit<Report, "errors">>> {
  const moved = await Promise.all(runs.map((id) => runtime.get(id)));
  const usedNone = !hasModel && moved.every((run) => run?.usage.turns === 0 && run.reason !== "model_unavailable");
  const results = moved.flatMap((run) => (run?.result ? [run.result as unknown as ContractResult] : []));
  const ended = moved.flatMap((run) =>
    run?.status === "cancelled" || run?.status === "rejected" ? [afresh(run.id)] : [],
  );
  if (results.length === 0) return { totals: [], notes: ended };
  const totals = Object.entries(TOTALS).map(([name, label]) => ({
    label,
    value: String(results.reduce((sum, { counts }) => sum + counts[name as keyof typeof TOTALS], 0)),
  }));
  const where = say(`文件在 ${folder}`, `The files are in ${folder}`);
  const rulesOnly = say(
    "未使用模型：仅按规则审查。报告列出了未作判断的部分。",
    "No model was used: rules only. Each report says what was not judged.",
  );
  const sheets = !dryRun && results.some(({ files }) => files.questions) ? [SHEETS] : [];
  const listed =
    results.length <= LISTED_DRAFTS ? results.flatMap((result) => linesOf(result, dryRun, language)) : sheets;
  return {
    totals,
    notes: [...(dryRun ? [] : [where]), ...listed, ...ended, ...(usedNone ? [rulesOnly] : [])],
  };
}
