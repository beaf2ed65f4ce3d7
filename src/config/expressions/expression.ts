import { Optional, type ParseResult } from "@marcbachmann/cel-js";
import { codeOf, LoopwrightError, messageOf } from "../../journal/errors.js";
import { isObject, type Json, type JsonObject } from "../../journal/json.js";
import { both, type Offset, say, type Words } from "../problems.js";
import { flagIn, type Source } from "../reading/scalars.js";
import type { Scalar } from "../reading/tree.js";
import { CEL, withAnyNames, withOneKindOfNumber } from "./cel.js";
import { Names, type Scope } from "./names.js";

/** The values of a scope's variables. Only those that an expression uses are read. */
export type Values = object;

export interface Expression<Value = Json> {
  (values: Values): Value;
  /** As it was typed, on one line. */
  text: string;
  /** The variables that it reads. */
  used: ReadonlySet<string>;
  shape?: JsonObject;
}

const HINTS: readonly [RegExp, Words][] = [
  [/^\s*else\s*$/, say('In place of "when", write "otherwise: true".', "请把“when”换成“otherwise: true”。")],
  [/[“”‘’（）！＝＞＜，。：？＆｜＋－＊]/, say("It has a full-width or curly sign.", "其中有全角符号，请改成半角。")],
  [
    /\b(?:and|or|not)\b/i,
    say('Write && for "and", || for "or" and ! for "not".', "“并且”写作 &&，“或者”写作 ||，“非”写作 !。"),
  ],
  [/===|!==|<>|=>|=<|(?<![=!<>])=(?!=)/, say("Compare with ==, !=, <= or >=.", "比较请用 ==、!=、<= 或 >=。")],
  [/\{\{/, say("An expression needs no {{ }} inside it.", "表达式里面不需要 {{ }}。")],
  [
    /(?<!\|)\|(?!\|)/,
    say("There are no filters; call a function, as in size(x).", "不支持过滤器，请用函数，如 size(x)。"),
  ],
  [/\P{ASCII}/u, say("Text needs quotes.", "文字要加半角引号。")],
];

/** The library's words for its types, in those of a shape. */
const plainly = (error: unknown): string =>
  ((error as { summary?: string }).summary ?? messageOf(error))
    .replace(/dyn<([\w<>, ]+?)>(?!>)/g, "$1")
    .replace(/(?:found )?no (?:such|matching) overload(?::| for)/, "these types do not go together:")
    .replace(/\bdouble\b/g, "number");

function mixHint(cause: string): Words {
  if (!/string \S+ (?:number|bool)|number \S+ string/.test(cause)) return say("", "");
  return say(
    "string(x) makes text of a number, and double(x) a number of text.",
    "string(x) 把数字转成文字，double(x) 把文字转成数字。",
  );
}

function toData(value: unknown): Json {
  if (value instanceof Optional) return value.hasValue() ? toData(value.value()) : null;
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "bigint") return Number(value);
  if (typeof value === "number") {
    if (Number.isFinite(value)) return value + 0;
    throw new Error(`it gives ${value}, which is no number`);
  }
  if (value instanceof Date) return value.toISOString();
  if (Array.isArray(value)) return value.map(toData);
  const isRecord = isObject(value) && [Object.prototype, null].includes(Object.getPrototypeOf(value));
  if (!isRecord && !(value instanceof Map)) throw new Error("it gives something that is not JSON data");
  const entries: [unknown, unknown][] = value instanceof Map ? [...value] : Object.entries(value as object);
  return Object.fromEntries(entries.flatMap(([key, each]) => (each === undefined ? [] : [[key, toData(each)]])));
}

function asMaps(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(asMaps);
  return isObject(value) ? new Map(Object.entries(value).map(([key, each]) => [key, asMaps(each)])) : value;
}

function evaluate(program: ParseResult, used: ReadonlySet<string>, values: Values): Json {
  const given = [...used].map((name): [string, unknown] => [name, (values as Record<string, unknown>)[name] ?? null]);
  try {
    return toData(program(Object.fromEntries(given)));
  } catch (error) {
    // The library tells a value's type by its `constructor`, which data may have as a field.
    if (codeOf(error) !== "unsupported_type") throw error;
    return toData(program(Object.fromEntries(given.map(([name, value]) => [name, asMaps(value)]))));
  }
}

export function failureAt(source: Source, at: Offset, text: string, cause: string): LoopwrightError {
  return new LoopwrightError("EXPRESSION", `${source.problems.place(at)}: ${text}: ${cause}`);
}

/** Where a part of a value's text is in the file. */
export function locate(part: string, within: Scalar, { problems }: Source, from = within.at): Offset {
  const index = problems.text.slice(from, within.end).indexOf(part.trim().split("\n")[0] ?? "");
  return index < 0 ? from : from + index;
}

function syntaxCause(text: string, error: unknown, within: Scalar, { problems }: Source): Words {
  const bare = text.replace(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\.[\p{L}_]+/gu, "");
  const isCut = within.plain && /^\s+#/.test(problems.text.slice(within.end, within.end + 8));
  const cut = say(
    'YAML drops all from " #" on, unless the whole value is in quotes.',
    "除非整个值加了引号，YAML 会丢掉从“ #”起的内容。",
  );
  const hint = HINTS.find(([sign]) => sign.test(bare))?.[1] ?? (isCut ? cut : "");
  const cause = plainly(error).replace("EOF", "the end");
  return both(say(`This expression cannot be read (${cause}).`, `这个表达式无法解析（${cause}）。`), hint);
}

function hyphenatedIn(scope: Scope): string[] {
  return Object.keys(scope.outputs?.properties ?? {}).filter((name) =>
    /^[\p{L}\p{N}_]+(?:-[\p{L}\p{N}_]+)+$/u.test(name),
  );
}

/** Checks CEL that stands in a value of the file. What it gives for a faulty one is never run. */
export function compile(
  written: string,
  within: Scalar,
  scope: Scope,
  source: Source,
  wanted?: "bool" | "list",
): Expression {
  const { problems, variables } = source;
  const [at, before] = [locate(written, within, source), problems.count];
  const text = written.trim().replace(/\s*\n\s*/g, " ");
  const filled = variables.fill(written, within, "recorded");
  const names = new Names();
  let program: ParseResult | undefined;
  let shape: JsonObject | undefined;
  try {
    const { ast } = CEL.parse(problems.count > before ? "true" : withAnyNames(filled, hyphenatedIn(scope)));
    shape = names.follow(ast, scope);
    program = CEL.parse(withOneKindOfNumber(ast));
  } catch (error) {
    problems.add(at, syntaxCause(filled, error, within, source));
  }
  for (const { name, words } of names.unknown) problems.add(locate(name, within, source, at), words);
  const { error, type = "dyn" } = (problems.count === before && program?.check()) || {};
  const cause = plainly(error ?? "");
  if (error) problems.add(at, both(say(`In this expression, ${cause}.`, `表达式有误：${cause}。`), mixHint(cause)));
  else if (wanted && type !== "dyn" && !type.startsWith(wanted)) {
    const what = wanted === "bool" ? say("true or false", " true 或 false") : say("a list", "列表");
    problems.add(
      at,
      say(
        `This must give ${what.en}, and gives a ${plainly(type)}.`,
        `这里应当得出${what.zh}，实际得出的是 ${plainly(type)}。`,
      ),
    );
  }
  const run = (values: Values): Json => {
    try {
      const value = evaluate(program as ParseResult, names.used, values);
      if (!wanted || (wanted === "bool" ? typeof value === "boolean" : Array.isArray(value))) return value;
      throw new Error(`it must give ${wanted === "bool" ? "true or false" : "a list"}`);
    } catch (thrown) {
      const why = plainly(thrown);
      const hint = codeOf(thrown) === "no_such_key" ? "Test for what may be missing with has(…)." : mixHint(why).en;
      throw failureAt(source, at, text, `${why}. ${hint}`.trim());
    }
  };
  return Object.assign(run, { text, shape, used: names.used });
}

/** An expression may be written bare, or in the braces that it would have in text. */
const unwrapped = ({ text }: Scalar): string => /^\s*\$?\{\{((?:(?!\{\{).)*)\}\}\s*$/s.exec(text)?.[1] ?? text;

export function condition(node: Scalar, scope: Scope, source: Source): Expression<boolean> {
  const flag = flagIn(node.text);
  return compile(
    flag === undefined ? unwrapped(node) : String(flag),
    node,
    scope,
    source,
    "bool",
  ) as Expression<boolean>;
}

export function listExpression(node: Scalar, scope: Scope, source: Source): Expression<Json[]> {
  return compile(unwrapped(node), node, scope, source, "list") as Expression<Json[]>;
}
