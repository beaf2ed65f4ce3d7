import type { Duration } from "../../runtime/definition.js";
import { both, folded, type Problems, say, suggestion, type Words } from "../problems.js";
import type { Variables } from "../variables.js";
import { colonSlip } from "./lines.js";
import type { Node, Scalar } from "./tree.js";

/** One file as it is being read. */
export interface Source {
  problems: Problems;
  variables: Variables;
  /** Paths in the file start here. */
  folder: string;
}

export type Reader<Value> = (node: Node, source: Source, key: string) => Value | undefined;

const UNITS: readonly [RegExp, string, number][] = [
  [/^(?:ms|msecs?|milliseconds?|毫秒)$/, "ms", 1],
  [/^(?:s|secs?|seconds?|秒钟?)$/, "s", 1000],
  [/^(?:m|mins?|minutes?|分钟?)$/, "m", 60_000],
  [/^(?:h|hrs?|hours?|个?小时)$/, "h", 3_600_000],
  [/^(?:d|days?|天)$/, "d", 86_400_000],
  [/^(?:w|weeks?|周)$/, "", 604_800_000],
];

export function mustBe(key: string, what: Words): Words {
  return say(`"${key}" must be ${what.en}.`, `“${key}”应当是${what.zh}。`);
}

export function scalarOf(node: Node, { problems }: Source, key: string): Scalar | undefined {
  if (node.kind !== "scalar") {
    const hint = say(
      "If it is text with a colon or a bracket in it, put it in quotes.",
      "如果文字里有冒号或括号，请加引号。",
    );
    return problems.add(node.at, both(mustBe(key, say("one value", "单个值")), hint));
  }
  if (!node.plain || !/^[“‘「][^“”‘’「」]*[”’」]$/.test(node.text)) return node;
  const en = `These quotes are full-width or curly, so YAML takes them for part of the text. Type " or '.`;
  return problems.add(node.at, say(en, "这里用了全角引号，YAML 会把它当作内容的一部分。请改用半角引号 \" 或 '。"));
}

/** Text, unless a part of it was lost to a comment, or it was meant as something else. */
export function proseOf(node: Node, source: Source, key: string): Scalar | undefined {
  const { problems } = source;
  const scalar = scalarOf(node, source, key);
  if (!scalar?.plain) return scalar;
  const [cut] = /^ ?(?=#[^\s#])/.exec(problems.text.slice(scalar.end, scalar.end + 3)) ?? [];
  if (cut !== undefined) {
    const en =
      'YAML drops all from this "#" on. If it is text, put the value in quotes; if a comment, add a space after it.';
    const zh = "YAML 会丢掉从这个“#”起的内容。如果它是正文，请给整个值加引号；如果是注释，请在“#”后加一个空格。";
    return problems.add(scalar.end + cut.length, say(en, zh));
  }
  if (scalar.quoted === "mark" && /^(["']).*\1$/.test(scalar.text)) {
    const en = "A quote inside this value ends it early. Put the other kind of quotes around it.";
    return problems.add(scalar.at, say(en, "值里面的引号让它提前结束了。请在最外层改用另一种引号。"));
  }
  if (scalar.quoted !== "mark" || !/^!\w/.test(scalar.text)) return scalar;
  const en = "Tags such as !include and !env are not supported. If this is text, put it in quotes.";
  return problems.add(scalar.at, say(en, "不支持 !include、!env 之类的标签。如果它是文字，请加引号。"));
}

/** Explains text that stands where keys were expected, if a slip with a colon made it so. */
export function slipIn(node: Node, { problems }: Source): boolean {
  if (node.kind !== "scalar" || !node.plain) return false;
  if (node.quoted === "colon" && /^[\p{L}\p{N}_?-]+:\s/u.test(node.text)) {
    const en =
      "A second key cannot follow on the same line. Begin a new, indented line; if it is text, put it in quotes.";
    problems.add(node.at, say(en, "同一行不能再写第二个键。请换行并缩进；如果它是文字，请加引号。"));
    return true;
  }
  const before = problems.count;
  for (const { 0: line, index } of problems.text.slice(node.at, node.end).matchAll(/\S.*/g)) {
    const slip = colonSlip(line);
    if (slip) problems.add(node.at + index + slip.index, slip.words);
  }
  return problems.count > before;
}

/** Makes a reader of one word or number. `parse` gives nothing for what it cannot read. */
function word<Value>(parse: (text: string) => Value | undefined, cause: (key: string, text: string) => Words) {
  return ((node, source, key) => {
    const scalar = scalarOf(node, source, key);
    if (!scalar) return undefined;
    const before = source.problems.count;
    const text = source.variables.fill(scalar.text, scalar, "recorded").normalize("NFKC").trim();
    if (source.problems.count > before) return undefined;
    return parse(text) ?? source.problems.add(node.at, cause(key, scalar.text));
  }) satisfies Reader<Value>;
}

function numberIn(text: string): number {
  const isGrouped = /^[1-9]\d{0,2}(?:,\d{3}){1,}$|^\d+(?:_\d+)+$/.test(text);
  return isGrouped ? Number(text.replace(/[,_]/g, "")) : /^\+?\d*\.?\d+$/.test(text) ? Number(text) : Number.NaN;
}

export const readWhole = (least: 0 | 1): Reader<number> =>
  word(
    (text) => (Number.isSafeInteger(numberIn(text)) && numberIn(text) >= least ? numberIn(text) : undefined),
    (key) => mustBe(key, say(`a whole number, ${least} or more`, `不小于 ${least} 的整数`)),
  );

export const readAmount: Reader<number> = word(
  (text) => (numberIn(text) >= 0 ? numberIn(text) : undefined),
  (key) => mustBe(key, say("a number such as 0.5", "数字，例如 0.5")),
);

export function flagIn(text: string): boolean | undefined {
  return /^(?:true|yes|on|y|是)$/i.test(text) ? true : /^(?:false|no|off|n|否)$/i.test(text) ? false : undefined;
}

export const readFlag: Reader<boolean> = word(flagIn, (key) => mustBe(key, say("true or false", " true 或 false")));

function durationIn(text: string): Duration | undefined {
  const parts = [...text.toLowerCase().matchAll(/(\d+(?:\.\d+)?) *(\p{L}+) */guy)];
  if (parts.map(([whole]) => whole).join("").length !== text.length) return undefined;
  const units = parts.map(([, , unit = ""]) => UNITS.find(([names]) => names.test(unit)));
  const ms = parts.reduce((sum, [, amount], index) => sum + Number(amount) * (units[index]?.[2] ?? Number.NaN), 0);
  if (!(ms >= 1)) return undefined;
  return (parts.length === 1 && units[0]?.[1] ? `${parts[0]?.[1]}${units[0][1]}` : `${Math.round(ms)}ms`) as Duration;
}

export const readDuration: Reader<Duration> = word(durationIn, (key) =>
  mustBe(
    key,
    say("a time above zero with its unit, such as 10s, 5m, 2h or 14d", "大于零、带单位的时长，例如 10s、5m、2h、14d"),
  ),
);

export function readChoice<Choice extends string>(
  choices: readonly Choice[],
  synonyms: Readonly<Record<string, Choice>> = {},
): Reader<Choice> {
  const known = new Map([
    ...Object.entries(synonyms),
    ...choices.map((each): [string, Choice] => [folded(each), each]),
  ]);
  return word(
    (text) => known.get(folded(text)),
    (key, text) => both(say(`"${key}" cannot be "${text}".`, `“${key}”不能是“${text}”。`), suggestion(text, choices)),
  );
}

/** Braces that were meant to be filled in: around a variable, or around a name that the file has as a key. */
function dataIn(text: string, file: string): string | undefined {
  const [variable] =
    /\{\{\s*(?:input|work|outputs?|item|previous|findings)\b|(?<!\$)\{(?:input|work)\.\p{L}/u.exec(text) ?? [];
  if (variable || !text.includes("{{")) return variable;
  const keys = new Set(file.match(/(?<![\p{L}\p{N}_])[\p{L}\p{N}_]+(?=\??:\s)/gu));
  return [...text.matchAll(/\{\{\s*([\p{L}\p{N}_]+)/gu)].find(([, name = ""]) => keys.has(name))?.[0];
}

/** Text that is fixed when the file is loaded. */
export const readText: Reader<string> = (node, source, key) => {
  const scalar = proseOf(node, source, key);
  if (!scalar) return undefined;
  const data = dataIn(scalar.text, source.problems.text);
  if (!data) return source.variables.fill(scalar.text, scalar, "recorded");
  const at = scalar.at + Math.max(0, source.problems.text.slice(scalar.at, scalar.end).indexOf(data));
  const en = `"${key}" is fixed text, so {{ }} is not filled in. An agent gets its input as a message of its own.`;
  return source.problems.add(at, say(en, `“${key}”是固定的文字，不会填入 {{ }}。智能体的输入会作为单独的消息发给它。`));
};
