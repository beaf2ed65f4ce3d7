import type { OutputsOf, RunOutput, ViewField, Views, Wording } from "../../index.js";
import type { FileRole } from "./case.js";
import { type Keepsake, recordKey } from "./previous.js";
import { say } from "./rules/finding.js";

const FINDING: ViewField[] = [
  { field: "wording", label: say("审查意见", "Finding") },
  { field: "quote", label: say("原文", "Text") },
];

const QUESTION: ViewField[] = [
  { field: "wording", label: say("问题", "Question") },
  {
    field: "optional",
    label: say("是否必答", "Answer"),
    words: { false: say("必答", "needed"), true: say("选填", "optional") },
  },
];

const COUNTS: ViewField[] = [
  { field: "counts.changes", label: say("修改", "Changes") },
  { field: "counts.errors", label: say("错误", "Errors") },
  { field: "counts.warnings", label: say("提示", "Warnings") },
  { field: "counts.questions", label: say("问题", "Questions") },
];

const QUESTIONS = say("待答问题", "Questions");

export const VIEWS: Views = {
  result: COUNTS,
  panels: [
    {
      title: say("合同", "Contract"),
      fields: [
        { field: "input.name", label: say("文件", "File") },
        { field: "input.party", label: say("我方", "Acting for") },
        { field: "input.previous", label: say("上一稿", "Previous draft") },
        ...COUNTS.map((count) => ({ ...count, field: `result.${count.field}` })),
      ],
    },
    { title: QUESTIONS, table: "data.questions", columns: QUESTION },
    { title: QUESTIONS, table: "result.questions", columns: QUESTION, only: { page: "run" } },
    { title: say("修订稿", "Redline"), redline: { output: ".redline-to-send.docx" } },
    {
      title: say("未解决的审查意见", "Open findings"),
      table: "result.findings",
      columns: [
        {
          field: "severity",
          label: say("级别", "Severity"),
          words: { error: say("错误", "error"), warning: say("提示", "warning") },
        },
        ...FINDING,
      ],
    },
    {
      title: say("已豁免", "Waived"),
      table: "result.waived",
      columns: [
        ...FINDING,
        { field: "reason", label: say("理由", "Reason") },
        { field: "by", label: say("豁免人", "By") },
      ],
    },
  ],
  answers: {
    waive: {
      label: say("豁免", "Waive a finding"),
      description: say(
        "如要保留原文，请在相应的意见下填写理由。",
        "To let a finding stand, give your reason under it.",
      ),
    },
  },
};

const LABELS: Record<FileRole, Wording> = {
  redline_send: say("修订稿（发给对方，不含批注）", "Redline to send (no comments)"),
  redline_internal: say("修订稿（内部使用，含批注，请勿外发）", "Internal redline (with our comments: do not send)"),
  clean: say("清洁稿", "Clean copy"),
  report: say("审查报告（内部使用）", "Report (internal)"),
  questions: say("问题表", "Sheet of questions"),
  original: say("原稿", "Original"),
};

/** The files of the run's latest filing, from the store. */
export async function outputs({ runtime, run }: OutputsOf): Promise<RunOutput[]> {
  const { files = {} } = (await runtime.shared.get<Keepsake>(recordKey(run.id))).value?.filing ?? {};
  return Object.entries(LABELS).flatMap(([role, label]) => {
    const file = files[role as FileRole];
    return file ? [{ ...file, label }] : [];
  });
}
