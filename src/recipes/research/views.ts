import type { OutputsOf, RunOutput, Views } from "../../index.js";
import type { ResearchResult } from "./dossier.js";
import { WORDS } from "./words.js";

const say = (en: string, zh: string) => ({ en, zh });
const FILE = "report.md";
const KIND = { label: say("Kind", "类型"), words: { report: say("report", "报告"), digest: say("digest", "摘录") } };
const SECTION = { field: "heading", label: say("Section", "章节") };

export const VIEWS: Views = {
  result: [
    { field: "kind", ...KIND },
    { field: "rounds", label: say("Rounds", "轮次") },
  ],
  panels: [
    {
      title: say("Research", "调研"),
      fields: [
        { field: "input.question", label: say("Question", "问题") },
        { field: "data.asked", label: say("To clear up", "需要澄清"), strong: true },
        { field: "input.kind", ...KIND },
      ],
    },
    {
      title: say("Sections that fail", "未通过的章节"),
      only: { reason: ["max_rounds"] },
      table: "data",
      columns: [
        SECTION,
        { field: "paragraphs", label: say("As written", "现有内容") },
        { field: "findings.problem", label: say("Findings", "审查意见") },
      ],
    },
    { title: say("Report", "报告"), text: { output: FILE } },
    {
      title: say("Sources that did not answer", "未能查询的来源"),
      table: "result.missing",
      columns: [
        {
          field: "source",
          label: say("Source", "来源"),
          words: Object.fromEntries(
            (["documents", "web", "knowledge"] as const).map((source) => [
              source,
              say(WORDS.en.source[source], WORDS.zh.source[source]),
            ]),
          ),
        },
        { field: "detail", label: say("Why", "原因") },
      ],
    },
  ],
  answers: {
    publish: {
      label: say("Publish it as it stands?", "按现状发布？"),
      description: say(
        "Sections whose citations fail are left out. Otherwise your note guides the writer through more rounds.",
        "引用不符的章节不会发布。如不发布，您的备注将用于指导后续的修改。",
      ),
    },
  },
};

export function outputs({ run }: OutputsOf): RunOutput[] {
  const { hash, kind } = (run.result ?? {}) as Partial<ResearchResult>;
  return hash ? [{ name: FILE, label: kind === "digest" ? say("Digest", "摘录") : say("Report", "报告"), hash }] : [];
}
