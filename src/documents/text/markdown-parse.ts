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
  return { text, comments, frontMatter: front !== "" };
}

const CHUNK = 4000;

/**
 * The parser takes quadratic time on long lists, so it gets the text in parts. A part ends where nothing can be
 * open: outside a fence, before an unindented line that follows an empty one or starts a list item or a heading.
 */
export function* parseInParts(text: string): Generator<{ root: Root; base: number }> {
  const definitions = text.match(/^ {0,3}\[[^\]\n]{1,200}\]:[ \t]*\S+/gm)?.slice(0, 200) ?? [];
  const parse = (from: number, to: number): Root => {
    const part = text.slice(from, to);
    const root = fromMarkdown(part.includes("[") ? [part, ...definitions].join("\n\n") : part, OPTIONS);
    return { ...root, children: root.children.filter(({ position }) => (position?.start.offset ?? 0) < part.length) };
  };
  let base = 0;
  let fenced = false;
  for (const { index, 1: fence } of text.matchAll(/^ {0,3}(```|~~~)|(?<=\n\r?\n)\S|^(?:\d+\.|[-*+]|#+) /gm)) {
    if (fence) fenced = !fenced;
    if (fence || fenced || index - base < CHUNK) continue;
    yield { root: parse(base, index), base };
    base = index;
  }
  yield { root: parse(base, text.length), base };
}

export function decodeEntity(entity: string): string {
  const [paragraph] = fromMarkdown(`a${entity}a`).children;
  const [text] = paragraph?.type === "paragraph" ? paragraph.children : [];
  return text?.type === "text" ? text.value.slice(1, -1) : entity;
}
