import type { Root } from "mdast";
import { fromMarkdown, type Options } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { cjkFriendlyExtension } from "micromark-extension-cjk-friendly";
import { gfm } from "micromark-extension-gfm";

/** Only these are HTML. Anything else in angle brackets, such as `<Company name>`, is a form's blank. */
export const TAG =
  /<\/?(?:a|b|i|u|s|p|em|br|hr|h[1-6]|t[drh]|[ou]l|li|div|img|sup|sub|ins|del|span|font|mark|code|html|body|label|small|table|thead|tbody|tfoot|center|strong|details|summary|section|colgroup|col|caption|blockquote)(?:\s+[\w:-]+\s*=\s*(?:"[^"<\n]*"|'[^'<\n]*'|[^\s"'<>]+))*\s*\/?>/;

const OPTIONS: Options = {
  extensions: [
    gfm({ singleTilde: false }),
    cjkFriendlyExtension(),
    {
      disable: {
        // In an agreement, an indented paragraph is not code and `[ ]` is a box to tick.
        null: [
          "codeIndented",
          "tasklistCheck",
          "htmlFlow",
          "htmlText",
          "emailAutolink",
          "protocolAutolink",
          "wwwAutolink",
          "gfmFootnoteDefinition",
          "gfmFootnoteCall",
          "gfmPotentialFootnoteCall",
        ],
      },
    },
  ],
  // The one with a transform finds bare addresses, and loses their positions.
  mdastExtensions: gfmFromMarkdown().filter(({ transforms }) => !transforms),
};

/** What would be taken for marks, and is text. */
const NOT_MARKS = new RegExp(
  [
    "(?<!\\\\)_{3,}",
    "__(?=[年月日元份个天%])",
    "\\[\\*+\\]",
    "\\{\\{[^{}|\\n]{0,200}\\}\\}",
    "(?<=\\d)\\*(?=\\d)|(?<=\\d)\\*{3,}(?=\\d)",
    "(?<=\\])\\((?!<?(?:[a-z]+:|[#/.]|[\\w%/-]+\\.\\w|\\)))",
    "(?<=\\]):(?![ \\t]*<?(?:[a-z]+:|[#/.]))",
    // Lists and quotations that nest deeper than any reader could follow.
    "(?<![^\\n])(?:> ?|[-*+] |\\d\\. ){60}",
    TAG.source,
  ].join("|"),
  "g",
);

const blanked = (text: string): string => text.replace(/[^\r\n]/g, " ");

export interface Masked {
  /** As long as the source, with filler where the parser must find nothing. */
  text: string;
  comments: Map<number, number>;
  frontMatter: boolean;
}

export function mask(source: string): Masked {
  const front =
    /^---[ \t]*\r?\n(?:[a-z_][\w-]*:.*\r?\n)(?:(?:[\w-]+:|[ #-]).*\r?\n){0,100}?---[ \t]*(?=\r?\n)/.exec(source)?.[0] ??
    "";
  let text = blanked(front) + source.slice(front.length);
  // A whole document that was copied from a chat, with its fence.
  const [fence] = /^\s*```(?:markdown|md)?[ \t]*(?=\r?\n)/.exec(text) ?? [];
  const closing = text.trimEnd().length - 3;
  if (fence && text.indexOf("```", fence.length) === closing)
    text = blanked(fence) + text.slice(fence.length, closing) + blanked(text.slice(closing));
  const comments = new Map<number, number>();
  const closed = text.lastIndexOf("-->") + 3;
  const hidden = text.slice(0, closed).replace(/<!--[\s\S]*?-->/g, (found: string, from: number) => {
    comments.set(from, from + found.length);
    return "%".repeat(found.length);
  });
  text = (hidden + text.slice(closed)).replace(NOT_MARKS, (found) => found.replace(/[^\r\n]/g, "%"));
  // Text that was copied from a web page has no-break spaces after its markers.
  text = text.replace(/^[\u00a0 ]*(?:#{1,6}|[>*+-]|\d+[.)])\u00a0/gm, (marker) => marker.replaceAll("\u00a0", " "));
  return { text, comments, frontMatter: front !== "" };
}

const PART = 4000;
const DIVIDER = /^[ \t]*\|?[ \t]*:?-+:?[ \t]*(?:\|[ \t:|-]*)$/;

/** A stretch of the text that is parsed alone. `base` turns the parser's offsets into the text's. */
export interface Part {
  root: Root;
  base: number;
  /** It starts in the middle of a table, under a copy of the table's first row. */
  continued: boolean;
}

const isTable = (lines: string): boolean => fromMarkdown(lines, OPTIONS).children[0]?.type === "table";

/**
 * Where the text can be cut: outside a fence, before an unindented line that starts a paragraph, an item, a heading
 * or a row. Failing those for long, before any unindented line. A cut in a table comes with the table's head.
 */
function* cutsOf(text: string): Generator<{ at: number; head: string }> {
  let [last, previous, head, fenced] = [0, "", "", false];
  for (const { index: at, 0: line } of text.matchAll(/[^\r\n]+|(?<=\n)(?=\r?\n)/g)) {
    const divider = line.length < 2000 && DIVIDER.test(line);
    if (!line.includes("|") || /^(?:>|#+ |[-*+] |\d+[.)] )/.test(line)) head = "";
    const starts = head !== "" || previous.trim() === "" || /^(?:\d+\.|[-*+]|#+) /.test(line);
    if (!fenced && !divider && /^[^\s=]/.test(line) && at - last > (starts ? PART : PART * 4)) {
      last = at;
      yield { at, head };
    }
    if (/^ {0,3}(?:```|~~~)/.test(line)) fenced = !fenced;
    if (divider && head === "" && !fenced && isTable(`${previous}\n${line}`)) head = `${previous}\n${line}\n`;
    previous = line;
  }
  yield { at: text.length, head: "" };
}

/** The parser takes quadratic time on long lists, tables and paragraphs, so it gets the text in parts. */
export function* parseInParts(text: string): Generator<Part> {
  const definitions = text.match(/^ {0,3}\[[^\]\n]{1,200}\]:[ \t]*\S+/gm)?.slice(0, 200) ?? [];
  let start = { at: 0, head: "" };
  for (const end of cutsOf(text)) {
    const part = start.head + text.slice(start.at, end.at);
    const root = fromMarkdown(part.includes("[") ? [part, ...definitions].join("\n\n") : part, OPTIONS);
    const children = root.children.filter(({ position }) => (position?.start.offset ?? 0) < part.length);
    yield { root: { ...root, children }, base: start.at - start.head.length, continued: start.head !== "" };
    start = end;
  }
}

export function decodeEntity(entity: string): string {
  const [paragraph] = fromMarkdown(`a${entity}a`).children;
  const [text] = paragraph?.type === "paragraph" ? paragraph.children : [];
  return text?.type === "text" ? text.value.slice(1, -1) : entity;
}
