import type { Json, JsonObject } from "../../journal/json.js";
import { say, type Words } from "../problems.js";
import { colonSlip } from "../reading/lines.js";
import { proseOf, type Source, slipIn } from "../reading/scalars.js";
import type { Node, Scalar } from "../reading/tree.js";
import { isSecretName, type Use, useUnder } from "../variables.js";
import { compile, type Expression, locate, type Values } from "./expression.js";
import { fields, type Scope } from "./names.js";

/** The file's own text, with its variables filled in, and the expressions between. Data is never searched for either. */
export type Part = string | Expression;

export interface Template<Value = Json> {
  (values: Values): Value;
  shape?: JsonObject;
}

/** What a value without quotes is. A number that would not come back as it was typed, such as 007 or +86138…, is text. */
export function literalOf(text: string): Json {
  if (/^(?:~|null|)$/i.test(text)) return null;
  if (/^(?:true|false)$/i.test(text)) return text.toLowerCase() === "true";
  const isNumber = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/.test(text) && Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER;
  return isNumber ? Number(text) : text;
}

/** A value as it stands in text. */
export function asText(value: Json): string {
  return typeof value === "string" ? value : value === null ? "" : JSON.stringify(value);
}

/** Where the expression that begins here ends. Braces in its strings and maps do not end it. */
function endOf(text: string, from: number): number {
  let depth = 0;
  for (const { 0: token, index } of text.slice(from).matchAll(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[{}]/g)) {
    if (token === "}" && depth === 0 && text[from + index + 1] === "}") return from + index;
    depth += token === "{" ? 1 : token === "}" ? -1 : 0;
  }
  return text.indexOf("}}", from);
}

/** Text that its author most likely meant as data, and that would be sent on as it stands. */
function mistakeIn(node: Scalar, scope: Scope): Words | undefined {
  const variable = `(?:${Object.keys(scope).join("|")})`;
  const text = node.text.trim();
  const path = new RegExp(`^(?:[\\w( !]*\\()?${variable}(?:\\.[\\p{L}_?]|\\[)`, "u");
  const isBare = node.plain && (path.test(text) || (/^(?:input|work|outputs|item|reply)$/.test(text) && text in scope));
  if (isBare && !text.includes("{{")) {
    const en = `For the data, write {{ ${text} }}. For these very words, put them in quotes.`;
    return say(en, `要引用数据，请写 {{ ${text} }}。如果就是这几个字，请加引号。`);
  }
  if (new RegExp(`(?<![{$])\\{ ?${variable}(?:\\.[\\p{L}\\w.]+)? ?\\}|｛｛|\\{ \\{ ?${variable}\\b`, "u").test(text))
    return say("Data goes in two ordinary braces: {{ input.id }}.", "引用数据要用两层半角花括号：{{ input.id }}。");
  if (!/^\$\{\{(?:(?!\{\{).)*\}\}$/s.test(text)) return undefined;
  const en = 'Leave out the "$" before {{. If a dollar sign is meant, write {{ "$" + string(…) }}.';
  return say(en, '请去掉 {{ 前面的“$”。如果确实要美元符号，请写 {{ "$" + string(…) }}。');
}

export function partsOf(node: Scalar, scope: Scope, source: Source, use: Use = "recorded"): Part[] {
  const { text } = node;
  const mistake = mistakeIn(node, scope);
  if (mistake) source.problems.add(node.at, mistake);
  const parts: Part[] = [];
  for (let from = 0; from < text.length; ) {
    const open = text.indexOf("{{", from);
    const own = text.slice(from, open < 0 ? undefined : open);
    if (own) parts.push(source.variables.fill(own, node, use));
    const close = open < 0 ? -1 : endOf(text, open + 2);
    if (open >= 0 && close < 0)
      source.problems.add(locate(text.slice(open), node, source), say("This {{ has no }}.", "这个 {{ 缺少对应的 }}。"));
    if (close < 0) break;
    parts.push(compile(text.slice(open + 2, close), node, scope, source));
    from = close + 2;
  }
  return parts;
}

/** Joins the parts, with the data among them made fit for its place. */
export function render(parts: readonly Part[], values: Values, fit = (text: string): string => text): string {
  return parts.map((part) => (typeof part === "string" ? part : fit(asText(part(values))))).join("");
}

export function textTemplate(node: Scalar, scope: Scope, source: Source, use?: Use): Template<string> {
  const parts = partsOf(node, scope, source, use);
  return (values) => render(parts, values);
}

/** The expression that is all of a value, but for the line break that ends a block. */
export function wholeOf(parts: readonly Part[]): Expression | undefined {
  const [only, other] = parts.filter((part) => part !== "\n");
  return typeof only === "function" && other === undefined ? only : undefined;
}

function scalarTemplate(node: Scalar, scope: Scope, source: Source, use: Use): Template {
  const { text } = source.problems;
  const literal = node.plain ? literalOf(node.text) : node.text;
  if (literal !== null && typeof literal !== "string") return () => literal;
  // On a line of its own, "total：3" was meant as a key and a value.
  const isAlone = text.slice(text.lastIndexOf("\n", node.at) + 1, node.at).trim() === "";
  if (((isAlone || node.quoted === "colon") && slipIn(node, source)) || !proseOf(node, source, "")) return () => null;
  if (node.plain && node.text === "")
    source.problems.add(
      node.at,
      say('A value is missing here. For nothing, write null or "".', '这里缺少值。如果确实为空，请写 null 或 ""。'),
    );
  if (literal === null) return () => null;
  const parts = partsOf(node, scope, source, use);
  const whole = wholeOf(parts);
  if (whole) return whole;
  const isVariable = node.plain && use !== "credential" && /^\$\{[^}]*\}$/.test(node.text);
  if (isVariable && !isSecretName(node.text.replace(/^\$\{|(?::-.*)?\}$/g, ""))) {
    const value = render(parts, {});
    return () => (value === "" ? "" : literalOf(value));
  }
  return Object.assign((values: Values) => render(parts, values), { shape: { type: "string" } });
}

/** A value of any kind. Text that is one `{{ }}` and nothing else gives the data as it is: a number stays a number. */
export function template(node: Node, scope: Scope, source: Source, use: Use = "recorded"): Template {
  if (node.kind === "scalar") return scalarTemplate(node, scope, source, use);
  if (node.kind === "list") {
    const items = node.items.map((item) => template(item, scope, source, use));
    return (values) => items.map((item) => item(values));
  }
  const entries = node.entries.map(({ key, value }): [string, Template] => {
    const slip = key.plain && /：|\s/.test(key.text) ? colonSlip(key.text) : undefined;
    if (slip) source.problems.add(key.at + slip.index, slip.words);
    if (key.text.includes("{{"))
      source.problems.add(key.at, say("A key cannot have {{ }} in it.", "键里不能用 {{ }}。"));
    return [key.text, template(value, scope, source, useUnder(key.text, use))];
  });
  const shape = fields(Object.fromEntries(entries.map(([name, each]) => [name, each.shape])));
  const make = (values: Values): Json => Object.fromEntries(entries.map(([name, each]) => [name, each(values)]));
  return Object.assign(make, { shape });
}
