import type { Block } from "../document.js";
import { readMarkdown } from "./markdown.js";
import { BREAK, type Speller } from "./rewrite.js";
import { type Token, tidied, withoutTouchedMarks } from "./rewrite-inline.js";

const squeezed = (text: string): string => text.replace(/\s+/g, "");

const escaped = (text: string): string =>
  text
    .replace(/[\\`*_[\]<~|]|&(?=#?\w+;)/g, "\\$&")
    .replace(/^(\s*)([#>+=:-])/gm, "$1\\$2")
    .replace(/^(\s*\d+)([.)])/gm, "$1\\$2")
    .replace(/(?<!\\)#(?=\s*$)/, "\\#");

/** Only new text is changed. */
function spelled(tokens: readonly Token[], { cell, heading }: Block, escaping: boolean): Token[] {
  return tokens.map((token) => {
    if (!token.fresh) return token;
    const raw = escaping ? escaped(token.raw) : cell ? token.raw.replaceAll("|", "\\|") : token.raw;
    return { ...token, raw: raw.replaceAll("\n", cell || heading ? "<br>" : `  ${BREAK}`) };
  });
}

const joined = (tokens: readonly Token[]): string => tokens.map(({ raw }) => raw).join("");

function shown(markdown: string, { cell, heading }: Block): string {
  const lines = markdown.replaceAll(BREAK, "\n").replace(/\n[ \t>]+/g, "\n");
  const { places } = readMarkdown(cell ? `| ${lines} |\n|-|` : heading ? `# ${lines}` : lines);
  return places.map(({ block }) => block.text).join("");
}

/** Writes as little as it can: each way is tried in turn, and the first that reads back as the text is taken. */
export const spellMarkdown: Speller = (tokens, block) => {
  const text = tokens.map((token) => token.text).join("");
  for (const arrange of [tidied, withoutTouchedMarks]) {
    for (const escaping of [false, true]) {
      const markdown = joined(arrange(spelled(tokens, block, escaping)));
      // A backslash at the end would escape whatever follows.
      if (squeezed(shown(markdown, block)) === squeezed(text) && (escaping || !markdown.endsWith("\\")))
        return markdown;
    }
  }
  return joined(spelled([{ raw: text, text, fresh: true }], block, true));
};
