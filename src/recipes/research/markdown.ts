import { citationsIn } from "../../search.js";
import { oneLine } from "./dossier.js";

/** Printable ASCII but the backtick, so that it can stand in a code span. */
const WORD = /([!-_a-~]+)/;
/** What Markdown readers make a link of by themselves, whatever is escaped in it. */
const ADDRESS = /:\/\/|www\.|@/i;
const MARKS = /[\\`*_[\]<>&|~#$]/g;
/** They show as nothing, or change the order in which the text around them shows. */
const UNSEEN = /[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]/g;

export const visible = (text: string): string => text.toWellFormed().replace(UNSEEN, "");

/** Puts a document's own `[3]` in round brackets, so that neither a model nor a reader takes it for one of our citations. */
export function withoutOwnCitations(text: string): string {
  let rest = visible(text);
  // Brackets within brackets come to light one layer at a time.
  for (let found = citationsIn(rest); found.length > 0; found = citationsIn(rest))
    rest = found.reduceRight(
      (all, { ids, start, end }) => `${all.slice(0, start)}(${ids.join(", ")})${all.slice(end)}`,
      rest,
    );
  return rest;
}

function escapeWord(word: string): string {
  if (!ADDRESS.test(word)) return word.replace(MARKS, "\\$&");
  const [, address, stop] = /^(.*[^,;!?](?<!(?<!www)\.))(.*)$/is.exec(word) ?? [];
  return `\`${address}\`${stop}`;
}

/** Text on one line that shows as it is written: no mark in it has a meaning, and an address is no link. */
export function literal(text: string): string {
  return withoutOwnCitations(oneLine(text))
    .split(WORD)
    .map(escapeWord)
    .join("")
    .replace(/^[-+=:(]/, "\\$&")
    .replace(/^(\d+)([.)])(?= |$)/, "$1\\$2");
}

export const quotation = (text: string): string =>
  text
    .split("\n")
    .map(literal)
    .filter(Boolean)
    .map((line) => `> ${line}`)
    .join("\n>\n");

/** A paragraph whose citations become numbers. All the rest of it is text. */
export function numbered(paragraph: string, numberOf: (id: string) => number): string {
  const spaced = (text: string): string =>
    text.trim() === "" ? "" : `${/^\s/.test(text) ? " " : ""}${literal(text)}${/\s$/.test(text) ? " " : ""}`;
  let from = 0;
  const parts = citationsIn(paragraph).map(({ ids, start, end }) => {
    const before = spaced(paragraph.slice(from, start));
    from = end;
    return before + [...new Set(ids)].map((id) => `[${numberOf(id)}]`).join("");
  });
  return (parts.join("") + spaced(paragraph.slice(from))).trim();
}
