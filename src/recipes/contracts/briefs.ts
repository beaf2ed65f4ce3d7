import type { Language } from "../../index.js";
import type { Assessment } from "./assess.js";
import type { Refusal } from "./editing/proposals.js";
import { type Draft, quoteOf } from "./reading/draft.js";
import { clip, leadUpTo } from "./reading/fold.js";
import type { Line } from "./reading/lines.js";
import type { Identified } from "./rules/check.js";
import { aliasOf, type Fix } from "./rules/finding.js";

const MAX_OUTLINE = 120;

const shown = ({ index, block }: Line): string =>
  `[${index + 1}] ${block.cell ? "| " : ""}${block.label ? `${block.label} ` : ""}${block.text}`;

function setting(draft: Draft, side: number | undefined, language: Language): string {
  const { limits, kinds } = draft.playbook;
  const parties = draft.sides.map(({ aliases, name }) => `${aliases.join(" / ")}: ${name ?? "(not named)"}`).join("; ");
  const outline = draft.lines
    .filter((line) => line.clause === line.index)
    .slice(0, MAX_OUTLINE)
    .map((line) => clip(shown(line), 50));
  return [
    `The contract is of the kind "${draft.kind}", which needs: ${kinds[draft.kind]?.required.join(", ")}. Its parties are ${parties}.`,
    side === undefined ? "You are neutral." : `You act for ${aliasOf(draft, side)}.`,
    `The house limits: penalties within ${limits.penalty_percent}% of the price, alike for both sides, and a daily rate has a cap; at most ${limits.advance_percent}% paid before delivery; payment within ${limits.payment_days} days; confidentiality for the term and ${limits.confidentiality_years} years after.`,
    `Write your explanations in ${language === "zh" ? "Chinese" : "English"}.`,
    `Its clauses:\n${outline.join("\n")}`,
  ].join("\n");
}

function suggestion(draft: Draft, fix: Fix): string {
  if ("title" in fix) return `add the clause ${JSON.stringify(fix.title)}: ${JSON.stringify(fix.text)}`;
  if ("after" in fix) return `add after [${fix.after + 1}]: ${JSON.stringify(fix.text)}`;
  const { span, text } = fix;
  if (span.end > span.start) return `replace ${JSON.stringify(quoteOf(draft, span))} with ${JSON.stringify(text)}`;
  return `after ${JSON.stringify(leadUpTo(draft.lines[span.line]?.block.text ?? "", span.start, 12))} add ${JSON.stringify(text)}`;
}

/** The editor is shown the findings and their paragraphs, and never needs the whole of a long contract. */
export function editorBrief(
  draft: Draft,
  { side }: Assessment,
  todo: readonly (readonly [number, Identified])[],
  refused: readonly Refusal[],
  guidance: string | undefined,
  language: Language,
): string {
  const findings = todo.map(([number, { id, rule, span, quote, message, fix = [] }]) =>
    [
      `${number}. ${rule}${span ? ` in [${span.line + 1}]: ${JSON.stringify(quote)}` : ""}`,
      `   ${message[language]}`,
      ...fix.map((each) => `   The playbook would ${suggestion(draft, each)}`),
      ...refused
        .filter(({ finding }) => finding === id)
        .map(({ edit, why }) => `   Your edit ${JSON.stringify(edit)} was refused. ${why.en}`),
    ].join("\n"),
  );
  const named = new Set(todo.flatMap(([, { span, related = [] }]) => [...(span ? [span.line] : []), ...related]));
  return [
    "You are the editor. Settle each finding with anchored edits, and change nothing else.",
    setting(draft, side, language),
    ...(guidance ? [`A person's guidance: ${guidance}`] : []),
    `The findings:\n${findings.join("\n")}`,
    `The paragraphs that they name:\n${draft.lines
      .filter(({ index }) => named.has(index))
      .map(shown)
      .join("\n")}`,
  ].join("\n\n");
}

/** One brief for each part of the draft, with its first paragraph. A part ends with a clause where it can. */
export function reviewerBriefs(
  draft: Draft,
  { side, open, waived }: Assessment,
  language: Language,
): { brief: string; from: number }[] {
  const size = draft.playbook.review_characters;
  const parts: Line[][] = [[]];
  let used = 0;
  for (const line of draft.lines.filter(({ text }) => text.trim() !== "")) {
    if (used > 0 && (used + line.text.length > size || (used > size * 0.8 && line.clause === line.index)))
      [used, parts[parts.length]] = [0, []];
    parts.at(-1)?.push(line);
    used += line.text.length + 8;
  }
  return parts.map((lines, index) => {
    const [from, to] = [lines[0]?.index ?? 0, lines.at(-1)?.index ?? 0];
    const known = [...open, ...waived]
      .filter(({ span }) => !span || (span.line >= from && span.line <= to))
      .slice(0, 60);
    const brief = [
      `You are the reviewer. Judge ${parts.length > 1 ? `part ${index + 1} of ${parts.length} of ` : ""}this draft for completeness, clarity, fairness and compliance.`,
      setting(draft, side, language),
      ...(known.length > 0
        ? [
            `Already known, so leave these out:\n${known.map(({ rule, quote }) => `- ${rule} ${clip(quote, 60)}`).join("\n")}`,
          ]
        : []),
      `The draft:\n${lines.map(shown).join("\n")}`,
    ].join("\n\n");
    return { brief, from };
  });
}
