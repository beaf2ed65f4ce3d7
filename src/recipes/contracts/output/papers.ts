import { basename, extname } from "node:path";
import { type Change, type DocumentFile, writeClean, writeRedline } from "../../../documents.js";
import type { Files } from "../../../index.js";
import { CSV_MARK, toCsv } from "../../../tables.js";
import type { Assessment } from "../assess.js";
import type { ContractResult, FileRole, Matter, WordedFinding } from "../case.js";
import { changesOf } from "../editing/revision.js";
import type { Working } from "../editing/working.js";
import { clip } from "../reading/fold.js";
import type { Filing } from "./filing.js";
import { reportOf, type Story } from "./report.js";

export interface Material {
  file: DocumentFile;
  story: Story;
  matter: Matter;
  working: Working;
  assessment: Assessment;
  untracked: (WordedFinding & { block?: number })[];
  result: ContractResult;
  author: string;
  date: Date;
}

/** A name that every file system takes, with room left for what is added to it. */
function stemOf(name: string): string {
  const chars = [
    ...basename(name, extname(name))
      .replace(/[\\/:*?"<>|\p{Cc}]/gu, "_")
      .replace(/^[. ]+|[. ]+$/g, ""),
  ];
  while (Buffer.byteLength(chars.join("")) > 160) chars.pop();
  return chars.join("") || "contract";
}

/** Open findings, as comments where they stand in the original. */
function remarksOf({ working, assessment, untracked, matter }: Material): Change[] {
  const onFindings = assessment.open.flatMap(({ span, rule, message }) => {
    const place = span && working.trace(span);
    return place ? [{ ...place, comment: `[${rule}] ${message[matter.language]}` }] : [];
  });
  const onChanges = untracked.flatMap(({ block, message }) =>
    block === undefined ? [] : [{ block, start: 0, end: matter.original[block]?.text.length ?? 0, comment: message }],
  );
  return [...onFindings, ...onChanges];
}

/** One row for each question, and one for each error that could be waived instead. */
function sheetOf({ story: { run }, result, matter: { language } }: Material): string {
  const zh = language === "zh";
  const rows = [
    ...result.questions.map(({ id, question, optional }) => [
      `${optional ? (zh ? "（选填）" : "(optional) ") : ""}${question}`,
      "",
      id,
      run,
    ]),
    ...result.findings
      .filter(({ severity }) => severity === "error")
      .map(({ id, message, quote }) => [
        `${zh ? "（如需豁免，请填写理由）" : "(To waive this, give a reason) "}${message} ${clip(quote, 80)}`,
        "",
        `waive.${id}`,
        run,
      ]),
  ];
  return CSV_MARK + toCsv([["question", "answer", "field", "run"], ...rows]);
}

/** Makes a run's files and keeps them in the store. */
export async function papersOf(material: Material, files: Files): Promise<Pick<Filing, "name" | "files">> {
  const { file, story, matter, working, result, author, date } = material;
  const stem = stemOf(file.name);
  const papers: [FileRole, string, Uint8Array | string][] = [
    ["original", extname(file.name).slice(0, 12), file.bytes],
    ["report", ".report.md", reportOf(story, matter, working.revision, result)],
  ];
  if (story.shelf !== "checked") {
    const changes = changesOf(matter.original, working.revision, (reasons) =>
      reasons.map(({ rule, text }) => `[${rule}] ${text}`).join("\n"),
    );
    const bare = changes.map((change) => ({ ...change, comment: undefined }) as Change);
    const clean = await writeClean(file, bare);
    papers.push(
      ["clean", `.clean.${clean.extension}`, clean.bytes],
      [
        "redline_internal",
        ".redline-internal.docx",
        await writeRedline(file, [...changes, ...remarksOf(material)], { author, date, comments: true }),
      ],
      ["redline_send", ".redline-to-send.docx", await writeRedline(file, bare, { author, date, comments: false })],
    );
  }
  if (story.shelf === "escalated") papers.push(["questions", ".questions.csv", sheetOf(material)]);
  const kept = await Promise.all(
    papers.map(
      async ([role, ending, content]) =>
        [role, { name: stem + ending, hash: await files.put(Buffer.from(content)) }] as const,
    ),
  );
  return { name: stem, files: Object.fromEntries(kept) };
}
