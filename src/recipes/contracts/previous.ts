import { diffArrays } from "diff";
import type { Block } from "../../documents.js";
import type { Language } from "../../index.js";
import type { Waiver } from "./case.js";
import type { Answer } from "./editing/answers.js";
import { differences } from "./editing/revision.js";
import type { Filing } from "./output/filing.js";
import { clip, fold, squeeze } from "./reading/fold.js";
import { numberingOf } from "./reading/outline.js";
import { type Finding, shortHash } from "./rules/check.js";

/** What a run leaves for the next draft, and for putting its files back. */
export interface Keepsake {
  answers: Record<string, Answer>;
  waivers: Record<string, Waiver>;
  /** A stored file with its paragraphs. */
  paragraphs: string;
  filing: Filing;
}

/** Each paragraph that we sent, with what it said when we got it if that was something else. */
export type Sent = { text: string; was?: string }[];

export const recordKey = (run: string): string => `contracts/${run.replace(/^contracts\//, "")}`;

/** A number may be typed in one file and automatic in the next, and changes when a clause is added above. */
function wordsOf(text: string): string {
  const folded = fold(text)
    .trim()
    .replace(/^[•·-] */, "");
  return squeeze(folded.slice(numberingOf(folded)?.length ?? 0));
}

function describe(before: string, after: string, language: Language): string {
  const [zh, was, now] = [language === "zh", clip(before, 300), clip(after, 300)];
  if (!before) return zh ? `新增了“${now}”` : `added "${now}"`;
  if (!after) return zh ? `删除了“${was}”` : `removed "${was}"`;
  return differences(before, after)
    .slice(0, 8)
    .map(({ start, end, text }) => {
      const old = before.slice(start, end);
      if (!old || !text) return describe(old, text, language);
      return zh
        ? `将“${clip(old, 150)}”改为“${clip(text, 150)}”`
        : `changed "${clip(old, 150)}" to "${clip(text, 150)}"`;
    })
    .join(zh ? "，" : ", ");
}

/**
 * What differs from the draft that we sent, other than by tracked changes. Our own changes may come back still tracked,
 * so a paragraph that reads, with all tracking rejected, as it did before our edits is accounted for.
 */
export function untrackedChanges(
  sent: Sent,
  blocks: readonly Block[],
  language: Language,
): (Finding & { block?: number })[] {
  const ours = sent.filter(({ text }) => wordsOf(text) !== "");
  const known = new Set(ours.map(({ text }) => wordsOf(text)));
  const edited = new Map(ours.flatMap(({ text, was }) => (was ? [[wordsOf(was), text] as const] : [])));
  const theirs = blocks.flatMap(({ text, before }, block) => {
    const base = before === undefined || known.has(wordsOf(text)) ? text : (edited.get(wordsOf(before)) ?? before);
    return wordsOf(base) === "" ? [] : [{ text: base, block }];
  });
  const added = new Set(ours.flatMap(({ text, was }) => (was === "" ? [wordsOf(text)] : [])));
  const tracksOurs = blocks.some(({ before, text }) => before === "" && !known.has(wordsOf(text)));
  const parts = diffArrays(
    ours.map(({ text }) => wordsOf(text)),
    theirs.map(({ text }) => wordsOf(text)),
  );
  const changes: { before: string; after: string; block?: number }[] = [];
  let gone: string[] = [];
  const flush = (): void => {
    changes.push(
      ...gone
        .splice(0)
        .filter((text) => !(tracksOurs && added.has(wordsOf(text))))
        .map((before) => ({ before, after: "" })),
    );
  };
  for (const { count, added: isNew, removed } of parts) {
    if (removed) gone = ours.splice(0, count).map(({ text }) => text);
    else if (isNew)
      changes.push(
        ...theirs.splice(0, count).map(({ text, block }) => ({ before: gone.shift() ?? "", after: text, block })),
      );
    else {
      flush();
      for (const each of [ours, theirs]) each.splice(0, count);
    }
  }
  flush();
  return changes.map(({ before, after, block }) => ({
    id: `untracked-${shortHash(`${before}\n${after}`)}`,
    rule: "changes.untracked",
    severity: "warning",
    quote: block === undefined ? "" : (blocks[block]?.text.slice(0, 600) ?? ""),
    message:
      language === "zh"
        ? `对方未留修订痕迹就${describe(before, after, language)}。`
        : `Without tracking it, the other side ${describe(before, after, language)}.`,
    block,
  }));
}
