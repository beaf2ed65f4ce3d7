import type { Block } from "../../../documents.js";
import type { Language } from "../../../index.js";
import { translateFileNote } from "../../../kit.js";
import type { ContractResult, Matter } from "../case.js";
import type { Revision } from "../editing/revision.js";
import type { Text } from "../playbook.js";
import { clip, leadUpTo } from "../reading/fold.js";
import { NO_REPLY, type Round } from "../rounds.js";
import type { ContractFinding } from "../rules/check.js";
import { say } from "../rules/finding.js";
import type { Shelf } from "./filing.js";

export interface Story {
  name: string;
  run: string;
  shelf: Shelf;
  /** The reader's warnings. */
  unread: string[];
  received: ContractFinding[];
  rounds: Round[];
  /** Answers that could not be used. */
  unused: { id: string; text: string; why: Text }[];
  model: string | undefined;
}

const SHELVES: Readonly<Record<Shelf, Text>> = {
  completed: say("已完成：没有未解决的错误。", "Completed: no error is open."),
  escalated: say("需要人工处理。", "A person is needed."),
  checked: say("仅审查，未作修改。", "Checked only. Nothing was edited."),
};
const SEVERITIES = { error: say("错误", "error"), warning: say("提示", "warning") };
const EDITORS = {
  playbook: say("规则", "playbook"),
  model: say("模型", "model"),
  person: say("人工", "person"),
};
export const UNJUDGED: Readonly<Record<string, Text>> = {
  "completeness.other": say("本类交易特有的条款是否缺失", "clauses that this particular deal needs"),
  "clarity.other": say("条款之间的矛盾、歧义和失效的引用", "contradictions, ambiguity and broken references"),
  "fairness.other": say("解除、责任限制等条款是否对等", "the balance of termination, liability and other clauses"),
  "compliance.other": say(
    "条款是否合法，以及用少见措辞写成的违规条款",
    "legality, and breaches of the standard in unusual words",
  ),
};

/** The draft's words stay text, and never become Markdown or HTML. */
const literal = (text: string): string => text.replace(/\s+/g, " ").replace(/[\\`*_[\]<>|#~&]/g, "\\$&");

function table(head: readonly Text[], rows: readonly (readonly string[])[], language: Language): string {
  const line = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
  return [
    line(head.map((each) => each[language])),
    line(head.map(() => "---")),
    ...rows.map((row) => line(row.map(literal))),
  ].join("\n");
}

function findingsTable(findings: readonly ContractFinding[], language: Language): string {
  if (findings.length === 0) return say("无。", "None.")[language];
  const head = [
    say("级别", "Severity"),
    say("规则", "Rule"),
    say("原文", "Text"),
    say("意见", "Finding"),
    say("编号", "Id"),
  ];
  return table(
    head,
    findings.map(({ id, rule, severity, quote, message }) => [
      SEVERITIES[severity][language],
      rule,
      clip(quote, 240),
      message,
      id,
    ]),
    language,
  );
}

function changesTable(original: readonly Block[], { replacements, insertions }: Revision, language: Language): string {
  const changes = [
    ...replacements.map(({ block, start, end, text, reasons }) => {
      const whole = original[block]?.text ?? "";
      const lead = leadUpTo(whole, start, 16);
      return { at: block + start / 1e6, was: lead + whole.slice(start, end), now: lead + text, reasons };
    }),
    ...insertions.map(({ after, text, reasons }) => ({ at: after + 0.99, was: "", now: text, reasons })),
  ].sort((a, b) => a.at - b.at);
  const head = [say("轮次", "Round"), say("来源", "By"), say("原文", "Was"), say("改为", "Now"), say("理由", "Reason")];
  const rows = changes.map(({ was, now, reasons }) => [
    [...new Set(reasons.map(({ round }) => round))].join(", "),
    [...new Set(reasons.map(({ by }) => EDITORS[by][language]))].join(", "),
    was,
    now,
    reasons.map(({ text }) => text).join(" "),
  ]);
  return rows.length > 0 ? table(head, rows, language) : say("无。", "None.")[language];
}

function roundSection(
  { findings, refused, discarded = [], reply }: Round,
  number: number,
  language: Language,
): string[] {
  const zh = language === "zh";
  return [
    `### ${zh ? `第 ${number} 轮之后` : `After round ${number}`}`,
    findingsTable(findings, language),
    [
      ...(reply === "unusable" ? [`- ${NO_REPLY[language]}`] : []),
      ...refused.map(
        ({ edit, why }) =>
          `- ${zh ? "代码拒绝了一处修改" : "Code refused an edit"}: "${literal(edit)}". ${literal(why[language])}`,
      ),
      ...discarded.map(
        ({ quote }) =>
          `- ${zh ? "一条审查意见所引文字不在稿中，已舍弃" : "A finding was discarded, since the draft does not say"}: "${literal(clip(quote, 200))}"`,
      ),
    ].join("\n"),
  ];
}

/** The report for our own side, in Markdown. */
export function reportOf(story: Story, matter: Matter, revision: Revision, result: ContractResult): string {
  const { language, party } = matter;
  const t = (zh: string, en: string): string => say(zh, en)[language];
  const section = (title: string, items: readonly string[]): string[] =>
    items.length > 0 ? [`## ${title}`, items.map((item) => `- ${item}`).join("\n")] : [];
  const parts = [
    `# ${t("审查报告", "Review")}: ${literal(story.name)}`,
    `${SHELVES[story.shelf][language]} ${t("本报告仅供内部使用，是律师审查的准备，不能代替律师审查。", "This report is internal. It prepares a lawyer's review, and does not replace one.")}`,
    [
      `- ${t("运行", "Run")}: ${literal(story.run)}`,
      `- ${t("合同类型", "Kind")}: ${literal(result.kind)}${matter.isForm ? t("（空白格式文本，印刷文字不作改动）", " (a blank form, whose printed text is kept)") : ""}`,
      `- ${t("立场", "Side")}: ${party === undefined ? t("中立", "neutral") : literal(party)}`,
      `- ${t("模型", "Model")}: ${story.model === undefined ? t("无，仅按规则", "none, rules only") : literal(story.model)}`,
      ...(story.shelf !== "checked" && story.rounds.at(-1)?.reply === "unusable" ? [`- ${NO_REPLY[language]}`] : []),
    ].join("\n"),
    ...section(
      t("待答问题", "Questions"),
      result.questions.map(
        ({ id, question, optional }) =>
          `\`${id}\`${optional ? t("（选填）", " (optional)") : ""}: ${literal(question)}`,
      ),
    ),
    ...section(
      t("未采用的答复", "Answers that were not used"),
      story.unused.map(({ id, text, why }) => `\`${id}\`: "${literal(text)}". ${literal(why[language])}`),
    ),
    `## ${t("未解决的意见", "Open findings")}`,
    findingsTable(result.findings, language),
    ...section(
      t("已豁免", "Waived"),
      result.waived.map(({ rule, quote, reason, by }) => literal(`${rule} "${clip(quote, 120)}": ${reason} (${by})`)),
    ),
    ...section(
      t("未作判断的规则", "Rules that were not judged"),
      result.not_judged.map(
        (rule) => `${rule}: ${UNJUDGED[rule]?.[language] ?? t("已在审查标准中关闭", "switched off in the playbook")}`,
      ),
    ),
    ...section(
      t("文件中未读取的部分", "Parts of the file that were not read"),
      story.unread.map((warning) => literal(translateFileNote(warning, language))),
    ),
    ...(story.shelf === "checked"
      ? story.rounds.flatMap((round) => roundSection(round, 1, language).slice(2))
      : [
          `## ${t("修改", "Changes")}`,
          changesTable(matter.original, revision, language),
          `## ${t("各轮意见", "Findings by round")}`,
          `### ${t("收稿时", "As received")}`,
          findingsTable(story.received, language),
          ...story.rounds.flatMap((round, index) => roundSection(round, index + 1, language)),
        ]),
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}
