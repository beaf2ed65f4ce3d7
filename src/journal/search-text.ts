import type { Json } from "./json.js";

const MAX_VALUE = 80;
const MAX_TEXT = 600;
const MAX_VISITED = 200;

/** Capitals and full-width forms do not count in a search. */
export const foldCase = (text: string): string =>
  text
    .toWellFormed()
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\p{Cc}/gu, " ");

/** What a run can be found by: its id, and the beginnings of the values in its first input, outermost first. */
export function searchText(id: string, input: Json | undefined): string {
  const values: (Json | undefined)[] = [input];
  let text = "";
  for (const value of values) {
    if (text.length >= MAX_TEXT) break;
    if (typeof value === "string" || typeof value === "number")
      text += `\n${foldCase(String(value).slice(0, MAX_VALUE))}`;
    else if (typeof value === "object" && value !== null)
      values.push(...Object.values(value).slice(0, Math.max(0, MAX_VISITED - values.length)));
  }
  return foldCase(id) + text;
}
