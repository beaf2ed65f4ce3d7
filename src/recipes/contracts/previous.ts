import { diffArrays } from "diff";
import { type DocumentFile, readDocument, type TrackedChange } from "../../documents.js";
import type { Language } from "../../index.js";
import type { Waiver, WordedFinding } from "./case.js";
import type { Answer } from "./editing/answers.js";
import { differences } from "./editing/revision.js";
import type { Filing } from "./output/filing.js";
import { clip, fold, squeeze } from "./reading/fold.js";
import { numberingOf } from "./reading/outline.js";
import { shortHash } from "./rules/check.js";

/** What a run leaves for the next draft, and for putting its files back. */
export interface Keepsake {
  answers: Record<string, Answer>;
  waivers: Record<string, Waiver>;
  /** The hash of a stored `Sent`. A run that was cancelled before it wrote anything has neither. */
  sent?: string;
  filing?: Filing;
}

/** What we sent: its paragraphs, and the tracked changes that were in it. */
export interface Sent {
  paragraphs: string[];
  author: string;
  tracked: TrackedChange[];
}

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

/** What differs from the draft that we sent, once every tracked change that is new since then is rejected. */
export async function untrackedChanges(
  sent: Sent,
  file: DocumentFile,
  language: Language,
): Promise<(WordedFinding & { block?: number })[]> {
  const agreed = ({ author, date }: TrackedChange): boolean =>
    author === sent.author || sent.tracked.some((each) => each.author === author && each.date === date);
  const { blocks } = await readDocument(file, { agreed });
  // Paragraphs that are empty either way are blocks in one reading and not in the other.
  const usual = (await readDocument(file)).blocks.flatMap(({ text }, block) => (text.trim() === "" ? [] : [block]));
  const ours = sent.paragraphs.filter((text) => wordsOf(text) !== "").map((text) => ({ text }));
  // Word may rename the author of our changes. A paragraph that reads as we sent it is unchanged, whoever is named.
  const rejected = new Set(blocks.map(({ text, before = text }) => wordsOf(before)));
  const unmatched = new Set(ours.map(({ text }) => wordsOf(text)).filter((words) => !rejected.has(words)));
  const theirs = blocks.flatMap(({ text, before: was = text }) => {
    const block = text.trim() === "" ? undefined : usual.shift();
    const before = unmatched.has(wordsOf(text)) ? text : was;
    return wordsOf(before) === "" ? [] : [{ text: before, block, quote: text.slice(0, 600) }];
  });
  const parts = diffArrays(
    ours.map(({ text }) => wordsOf(text)),
    theirs.map(({ text }) => wordsOf(text)),
  );
  const changes: { before: string; after: string; block?: number; quote?: string }[] = [];
  let gone: string[] = [];
  const flush = (): void => {
    changes.push(...gone.splice(0).map((before) => ({ before, after: "" })));
  };
  for (const { count, added: isNew, removed } of parts) {
    if (removed) gone = ours.splice(0, count).map(({ text }) => text);
    else if (isNew)
      changes.push(
        ...theirs.splice(0, count).map(({ text, ...place }) => ({ before: gone.shift() ?? "", after: text, ...place })),
      );
    else {
      flush();
      for (const each of [ours, theirs]) each.splice(0, count);
    }
  }
  flush();
  return changes.map(({ before, after, block, quote = "" }) => {
    const wording = {
      zh: `对方未留修订痕迹就${describe(before, after, "zh")}。`,
      en: `Without tracking it, the other side ${describe(before, after, "en")}.`,
    };
    const id = `untracked-${shortHash(`${before}\n${after}`)}`;
    return { id, rule: "changes.untracked", severity: "warning", quote, message: wording[language], wording, block };
  });
}
