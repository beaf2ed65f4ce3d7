import { type Offset, say, type Words } from "../problems.js";

/** Why a value got quotes that its author left out. */
export type Quoted = "template" | "mark" | "colon";

export interface Survey {
  /** The text with quotes put in. */
  text: string;
  /** The values that got them, by where they begin in the file. */
  quoted: Map<Offset, Quoted>;
  /** Where a place in `text` is in the file. */
  original(offset: number): Offset;
  /** Slips of typing. One that is not `certain` counts only if the YAML does not parse. */
  slips: { at: Offset; words: Words; certain: boolean }[];
}

const STRING = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'`;
const KEY = new RegExp(String.raw`^(?:${STRING}|[^\s"'#[{&*!|>](?:[^:#]|:(?!\s|$)|(?<!\s)#)*?)[ \t]*:(?:[ \t]+|$)`);
/** What YAML would misread is stepped over: strings, and expressions in braces. */
const BEFORE_COMMENT = /^(?:\{\{.*?\}\}|(?<!\w)(?:"[^"]*"|'[^']*')|(?!\s#).)*/;
const ONE_STRING = new RegExp(String.raw`^(?:${STRING})\s*(?:#.*)?$`);
const STRING_AND_MORE = new RegExp(String.raw`^(?:${STRING})(?!['"]).*\S`);
const BRACED = String.raw`\{\{(?:(?!\}\}).)*\}\}|\$\{(?!\{)[^}]*\}`;
/** Inside [ ] or { }: a string, or a value with no quotes. */
const IN_BRACKETS = new RegExp(
  String.raw`(?<![\w.])(?:${STRING})|(?<=(?:[[,]|:\s)\s{0,20})(?!\s)(?:${BRACED}|[^"'[\]{},:#]|:(?!\s))+(?=[,\]}]|$)`,
  "g",
);
/** The patterns above may backtrack, so a longer line is left as it is. */
const LONGEST_LINE = 4000;

const COLON = {
  wide: say(
    'The colon here is full-width (：). Type ":" and a space.',
    "这里用了全角冒号（：）。请改成半角冒号“:”，后面加一个空格。",
  ),
  tight: say("A colon needs a space after it.", "冒号后面要有一个空格。"),
};
const TAB = say(
  "This line is indented with a tab. YAML takes only spaces.",
  "这一行用 Tab 缩进。YAML 只能用空格缩进。",
);
const ODD_SPACE = say(
  "This is a full-width or non-breaking space, as pasted text often has. Type an ordinary one.",
  "这里是全角空格或不换行空格（粘贴的文字里常有）。请改成普通空格。",
);
const DASH = say('An item of a list begins with "-" and a space.', "列表的每一项要以半角“-”加一个空格开头。");
const COMMA = say(
  'Inside { }, keys are separated by "," and not by a full-width comma.',
  "{ } 里的各项要用半角逗号“,”分隔。",
);
const GOES_ON = say(
  "This value goes on in the next line, and so needs quotes. If that line is a key, indent it less.",
  "这个值延续到了下一行，所以要加引号。如果下一行是另一个键，请减少它的缩进。",
);
const ARROW_AND_KEY = say(
  'An edge with more keys has "from" and "to" in place of the arrow.',
  "边上还要写别的键时，请把箭头改成“from”和“to”。",
);
const FENCE = say("Remove this ``` line, which was copied with the text.", "请删掉这一行 ```，它是复制时带进来的。");

/** What is wrong with text that was meant as `key: value`, if it looks so. */
export function colonSlip(text: string): { index: number; words: Words } | undefined {
  const [, key, colon] = /^([\p{L}\p{N}_?-]{1,64} ?)(：|:(?!\s|\/\/|$))/u.exec(text) ?? [];
  return key === undefined ? undefined : { index: key.length, words: colon === "：" ? COLON.wide : COLON.tight };
}

/** Whether a value on one line is no YAML as it stands, or not what it looks like, and can only be text. */
function needOfQuotes(value: string): Quoted | undefined {
  if (value.startsWith("{{")) return "template";
  if (/^(?:!(?!!str\s)|[@`%])/.test(value) || /^\*(?![^\s*]+$)/.test(value)) return "mark";
  if (/^["']/.test(value)) return !ONE_STRING.test(value) && STRING_AND_MORE.test(value) ? "mark" : undefined;
  if (value.startsWith("[")) return /^\[[^[\]]*\](?:\.\w+\(| *(?:==|!=|\+) )/.test(value) ? "mark" : undefined;
  if (/^[{&|>*!]/.test(value)) return undefined;
  if (/:(?:\s|$)/.test(value)) return "colon";
  return /\s#/.test(value) && value.includes("{{") ? "template" : undefined;
}

/** The parts of a line's value that need quotes. */
function spansIn(rest: string, isWhole: boolean): { index: number; text: string; why: Quoted }[] {
  const value = ONE_STRING.test(rest) ? rest : (BEFORE_COMMENT.exec(rest)?.[0] ?? "").trimEnd();
  const why = isWhole ? needOfQuotes(value) : undefined;
  if (why) return [{ index: 0, text: value, why }];
  if (!/^(?:\[|\{(?!\{))/.test(value)) return [];
  return [...value.matchAll(IN_BRACKETS)].flatMap(({ 0: text, index }) =>
    /^["']/.test(text) || !text.includes("{") ? [] : [{ index, text: text.trimEnd(), why: "template" as const }],
  );
}

function slipsIn(line: string, start: Offset, lead: number): Survey["slips"] {
  const slip = (index: number, words: Words, certain: boolean): Survey["slips"] => [
    { at: start + index, words, certain },
  ];
  const [margin = ""] = /^\s*/.exec(line) ?? [];
  if (margin.includes("\t")) return slip(margin.indexOf("\t"), TAB, false);
  const odd = /^( *(?:- *)*(?:[\p{L}\p{N}_?-]+:)? *)[\u00A0\u2000-\u200B\u3000]/u.exec(line);
  if (odd) return slip(odd[1]?.length ?? 0, ODD_SPACE, true);
  if (line.startsWith("```")) return slip(0, FENCE, true);
  const rest = line.slice(lead);
  if (/^(?:-[\p{L}{"]|[–—－•] )/u.test(rest) && lead === margin.length) return slip(lead, DASH, KEY.test(rest));
  const comma = /^([^"'{]*\{(?!\{)[^"'，]*)，\s*\w+: /.exec(rest);
  if (comma) return slip(lead + (comma[1]?.length ?? 0), COMMA, false);
  const colon = colonSlip(rest);
  return colon && !/^[^\s：]*:(\s|$)/.test(rest) ? slip(lead + colon.index, colon.words, false) : [];
}

const indentOf = (line: string): number => line.search(/\S|$/);
const isBlank = (line: string): boolean => /^\s*(?:#|$)/.test(line);

function withQuotes(source: string, added: readonly Offset[]): Pick<Survey, "text" | "original"> {
  return {
    text: [0, ...added].map((from, index) => source.slice(from, added[index])).join("'"),
    original(offset) {
      const later = added.findIndex((at, index) => at + index >= offset);
      return offset - (later < 0 ? added.length : later);
    },
  };
}

/**
 * Goes over the lines before YAML does. It puts quotes around values that can only be text, such as `{{ input.id }}`,
 * and notes slips for which a parser's message would not help. The later lines of a long value are left alone.
 */
export function survey(source: string): Survey {
  const found: Pick<Survey, "quoted" | "slips"> = { quoted: new Map(), slips: [] };
  const added: Offset[] = [];
  const lines = source.split("\n");
  /** Lines that are indented more than this go on with a value. */
  let inside = Number.POSITIVE_INFINITY;
  let [next, parent] = [0, -1];
  for (const [number, line] of lines.entries()) {
    const start = next;
    next += line.length + 1;
    if (isBlank(line) || /^(?:---|\.\.\.|%YAML|%TAG)(?:\s|$)/.test(line)) continue;
    const lead = /^\s*(?:-(?:[ \t]+|$))*/.exec(line)?.[0].length ?? 0;
    if (indentOf(line) > inside) {
      if (/^ *- [^:]*(?:->|→)/.test(lines[number - 1] ?? "") && /^ *\w+: /.test(line))
        found.slips.push({ at: start + lead, words: ARROW_AND_KEY, certain: false });
      found.slips.push(...slipsIn(line, start, lead).filter(({ words }) => words === TAB && line.startsWith("\t")));
      continue;
    }
    const slips = slipsIn(line, start, lead);
    found.slips.push(...slips);
    const key = KEY.exec(line.slice(lead, LONGEST_LINE))?.[0] ?? "";
    const from = lead + key.length + (/^&\S+\s*/.exec(line.slice(lead + key.length))?.[0].length ?? 0);
    const level = key || slips.length > 0 ? lead : lead > indentOf(line) ? line.lastIndexOf("-", lead - 1) : parent;
    const hasValue = !isBlank(line.slice(from)) && !(slips.length > 0 && !key);
    [inside, parent] = hasValue ? [level, parent] : [Number.POSITIVE_INFINITY, level];
    if (!hasValue || line.length > LONGEST_LINE) continue;
    let following = number + 1;
    while (following < lines.length && isBlank(lines[following] ?? "")) following++;
    const isWhole = following === lines.length || indentOf(lines[following] ?? "") <= level;
    if (!isWhole && /^(?:\{\{|!)/.test(line.slice(from)))
      found.slips.push({ at: start + from, words: GOES_ON, certain: false });
    for (const { index, text, why } of spansIn(line.slice(from), isWhole)) {
      const at = start + from + index;
      found.quoted.set(at, why);
      added.push(at, ...[...text.matchAll(/'/g)].map((quote) => at + quote.index), at + text.length);
    }
  }
  return { ...found, ...withQuotes(source, added) };
}
