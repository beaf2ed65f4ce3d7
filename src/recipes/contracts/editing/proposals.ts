import { z } from "zod";
import type { Text } from "../playbook.js";
import { clip, tidy } from "../reading/fold.js";
import { groupBy } from "../reading/group.js";
import type { Span } from "../reading/lines.js";
import { locate } from "../reading/locate.js";
import type { Identified } from "../rules/check.js";
import { type Fix, say } from "../rules/finding.js";
import { type Bounds, sift, whyNot } from "./guard.js";
import type { Amendment, Working } from "./working.js";

const Edit = z.object({
  finding: z.number().int().describe("The number of the finding that it settles."),
  paragraph: z.number().int().nullish().describe("The number in square brackets."),
  find: z.string().nullish().describe("Words that stand once in that paragraph, copied exactly."),
  title: z.string().nullish().describe("Only for a new clause."),
  text: z
    .string()
    .max(4000)
    .describe("What replaces `find`; or else the new clause, or a new paragraph to follow `paragraph`."),
  reason: z.string(),
});
export type Edit = z.output<typeof Edit>;
export const Edits = z.object({ edits: z.array(Edit).max(200) });

/** An edit that code would not make. */
export interface Refusal {
  finding: string;
  edit: string;
  why: Text;
}

function anchor({ draft: { lines } }: Working, { paragraph, find, title, text }: Edit): Fix | Text {
  const line = lines[(paragraph ?? 0) - 1];
  const words = tidy(text);
  if (!find?.trim()) {
    if (words.trim() === "") return say("它没有内容。", "It has no text.");
    if (title?.trim()) return { title: tidy(title).trim(), text: words.trim() };
    return line ? { after: line.index, text: words.trim() } : say("它没有指明段落。", "It names no paragraph.");
  }
  const search = (anyCase: boolean): Span[] => {
    const near = line ? locate([line], find, anyCase) : [];
    return near.length > 0 ? near : locate(lines, find, anyCase);
  };
  const exact = search(false);
  const [span, another] = exact.length > 0 ? exact : search(true);
  if (!span) return say("原文中没有它要替换的文字。", "The words that it would replace are not in the draft.");
  if (another) return say("它要替换的文字不止一处。", "The words that it would replace stand in more than one place.");
  // The words are found without the spaces at their ends.
  const { text: whole = "" } = lines[span.line] ?? {};
  const start = span.start - Number(/^\s/.test(find) && whole[span.start - 1] === " ");
  return { span: { ...span, start, end: span.end + Number(/\s$/.test(find) && whole[span.end] === " ") }, text: words };
}

/** Edits that each look sound may together drop a clause or swap the sides, so those in one paragraph are judged as one too. */
function whyNotTogether(working: Working, fixes: readonly Fix[], fault: Identified, bounds: Bounds): Text | undefined {
  const replacements = fixes.filter((fix) => "span" in fix).sort((a, b) => a.span.start - b.span.start);
  for (const [line, own] of groupBy(replacements, ({ span }) => span.line)) {
    const [first, last] = [own[0], own.at(-1)];
    if (!first || !last || first === last) continue;
    const whole = working.draft.lines[line]?.block.text ?? "";
    const text = own.map((fix, at) => whole.slice(own[at - 1]?.span.end ?? fix.span.start, fix.span.start) + fix.text);
    const why = whyNot(working, { span: { ...first.span, end: last.span.end }, text: text.join("") }, fault, bounds);
    if (why) return why;
  }
  return undefined;
}

/** Turns a model's edits into amendments. Each that would change a fact, drop a clause or stray from its finding is refused. */
export function vet(
  working: Working,
  todo: readonly Identified[],
  edits: readonly Edit[],
  bounds: Bounds,
  round: number,
): { amendments: Amendment[]; refused: Refusal[] } {
  const refused: Refusal[] = [];
  const sources = new Map<Amendment, Edit[]>();
  const refuse = (edit: Edit, why: Text): void => {
    refused.push({
      finding: todo[edit.finding - 1]?.id ?? "",
      edit: clip(tidy(edit.find ? `${edit.find} → ${edit.text}` : edit.text), 300),
      why,
    });
  };
  for (const edit of edits.filter(({ finding }) => !todo[finding - 1]))
    refuse(edit, say("它没有对应的审查意见。", "It answers no finding."));
  for (const [index, fault] of todo.entries()) {
    const own = edits.filter(({ finding }) => finding === index + 1);
    const [fixes, passed] = [[] as Fix[], [] as Edit[]];
    for (const edit of own) {
      const fix = anchor(working, edit);
      const isClash =
        "span" in fix &&
        fixes.some(
          (other) =>
            "span" in other &&
            other.span.line === fix.span.line &&
            other.span.start < fix.span.end &&
            fix.span.start < other.span.end,
        );
      const why =
        "zh" in fix
          ? fix
          : isClash
            ? say("它与另一处修改重叠。", "It overlaps another edit.")
            : whyNot(working, fix, fault, bounds);
      if (why) refuse(edit, why);
      else {
        fixes.push(fix as Fix);
        passed.push(edit);
      }
    }
    const why = whyNotTogether(working, fixes, fault, bounds);
    if (why) for (const edit of passed) refuse(edit, why);
    const text = clip(tidy(own[0]?.reason ?? ""), 500);
    if (fixes.length > 0 && !why)
      sources.set({ fixes, reason: { id: fault.id, rule: fault.rule, text, by: "model", round } }, passed);
  }
  const { sound, harmful } = sift(working, [...sources.keys()], bounds);
  for (const [amendment, why] of harmful) for (const edit of sources.get(amendment) ?? []) refuse(edit, why);
  return { amendments: sound, refused };
}
