import { z } from "zod";
import { both, folded, nearest, type Offset, say, suggestion } from "../problems.js";
import { colonSlip } from "./lines.js";
import { mustBe, type Reader, type Source, slipIn } from "./scalars.js";
import { isNothing, type Mapping, type Node, type Scalar, twice } from "./tree.js";

const READERS = new WeakMap<z.ZodType, Reader<unknown>>();
const ORIGINS = new WeakMap<object, { at: Offset; keys: Map<string, Scalar>; isFlawed: boolean }>();

/** Other products' words, for a suggestion. They are not accepted, so that each thing has one name. */
const SYNONYMS: Readonly<Record<string, readonly string[]>> = {
  instructions: ["prompt", "system", "systemprompt"],
  checkers: ["check", "checks"],
  check: ["when", "if", "condition", "rule", "assert"],
  when: ["if", "condition"],
  otherwise: ["else", "default"],
  rounds: ["maxrounds", "iterations", "maxiterations"],
  input: ["with", "args", "parameters", "params"],
  task: ["use", "uses", "tool", "agent", "loop", "graph", "run", "call"],
  each: ["foreach", "map", "items"],
  nodes: ["steps"],
  url: ["http", "endpoint"],
  command: ["run", "cmd", "shell"],
  query: ["params"],
  body: ["json", "data"],
  fix: ["message", "error"],
  retry: ["retries", "attempts"],
  mcpServers: ["mcp", "servers"],
  from: ["source"],
  to: ["target", "next"],
};
const NO_TOOL = say(
  "A url, command or module goes under tools, and is named here.",
  "url、command、module 要先定义在 tools 下，这里只写它的名字。",
);
const SETTINGS = ["sources", "goals", "caps", "permissions", "supervisor", "serve"];
const IN_SETTINGS = say(
  "It goes in loopwright.yaml, which holds the settings.",
  "它应当写在设置文件 loopwright.yaml 里。",
);
const WANTS_KEYS = say(
  'keys and values, each "key: value" on an indented line',
  "一组键值：换行缩进后，每行写一个“键: 值”",
);

/** A part of the format that editors know as `written`, and that `read` makes a value of. */
export function leaf<Value>(written: z.ZodType, read: Reader<Value>): z.ZodType<Value> {
  READERS.set(written, read);
  return written as z.ZodType<Value>;
}

/** Where a part that was read is, or one of its keys. */
export function placeOf(part: object, key?: string): Offset {
  const origin = ORIGINS.get(part);
  return (key === undefined ? undefined : origin?.keys.get(key)?.at) ?? origin?.at ?? 0;
}

/** Gives a changed copy of a part the places of the original. */
export function samePlace<Copy extends object>(part: object, copy: Copy): Copy {
  const origin = ORIGINS.get(part);
  if (origin) ORIGINS.set(copy, origin);
  return copy;
}

/** Whether a problem was found in it, so that some of it is missing. */
export const isFlawed = (part: object): boolean => ORIGINS.get(part)?.isFlawed ?? false;

const hasKey = (node: Node, name: string): boolean =>
  node.kind === "mapping" && node.entries.some(({ key }) => folded(key.text) === folded(name));

export function meantKey(typed: string, known: readonly string[]): string | undefined {
  return known.find((name) => SYNONYMS[name]?.includes(folded(typed))) ?? nearest(typed, known);
}

function mappingOf(node: Node, source: Source, key: string): Mapping | undefined {
  if (node.kind === "mapping") return node;
  if (slipIn(node, source)) return undefined;
  const hasDashes = node.kind === "list" && node.items.some(({ kind }) => kind === "mapping");
  const dashes = hasDashes ? say('Leave out the "-" signs.', "请去掉各行开头的“-”。") : "";
  return source.problems.add(node.at, both(mustBe(key, WANTS_KEYS), dashes));
}

/** Says that a key is not known, and gives the one that was probably meant. */
function stranger(key: Scalar, known: readonly string[], { problems }: Source, within: string): string | undefined {
  const slip = colonSlip(key.text);
  const meant = meantKey(slip ? key.text.slice(0, slip.index) : key.text, known);
  const cause = say(`"${within}" has no key "${key.text}".`, `“${within}”里不能写“${key.text}”。`);
  if (slip) problems.add(key.at + slip.index, slip.words);
  else if (known.includes("mcpServers") && SETTINGS.includes(key.text)) problems.add(key.at, both(cause, IN_SETTINGS));
  else problems.add(key.at, both(cause, suggestion(key.text, known, meant)));
  return meant;
}

function readObject(shape: z.ZodRawShape, node: Mapping, source: Source, within: string): object | undefined {
  const { problems } = source;
  const [before, names] = [problems.count, Object.keys(shape)];
  const [value, keys, misspelt] = [{} as Record<string, unknown>, new Map<string, Scalar>(), new Set<string>()];
  for (const { key, value: given } of node.entries) {
    // As in Compose and GitLab, these hold what anchors share.
    if (/^(?:x-|\.)/.test(key.text)) continue;
    const name = names.find((each) => folded(each) === folded(key.text));
    const earlier = name === undefined ? undefined : keys.get(name);
    if (name === undefined) misspelt.add(stranger(key, names, source, within) ?? "");
    else if (earlier) problems.add(key.at, twice(problems, earlier));
    else {
      keys.set(name, key);
      const part = read(shape[name] as z.ZodType, given, source, name);
      if (part !== undefined) value[name] = part;
    }
  }
  const lacking = names.filter((name) => !(shape[name] instanceof z.ZodOptional) && value[name] === undefined);
  for (const name of lacking.filter((each) => !keys.has(each) && !misspelt.has(each)))
    problems.add(node.at, say(`"${within}" needs "${name}".`, `“${within}”缺少“${name}”。`));
  ORIGINS.set(value, { at: node.at, keys, isFlawed: problems.count > before });
  return lacking.length > 0 ? undefined : value;
}

/** An entry that cannot be read stays, with no value, so that its name is not reported as unknown as well. */
function readRecord(each: z.ZodType, node: Mapping, source: Source): object {
  const entries = node.entries.map(({ key, value }) => {
    const slip = /^\S+$/.test(key.text) || !key.plain ? undefined : colonSlip(key.text);
    if (slip) source.problems.add(key.at + slip.index, slip.words);
    return [key.text, read(each, value, source, key.text)];
  });
  const record = Object.fromEntries(entries) as object;
  ORIGINS.set(record, { at: node.at, keys: new Map(node.entries.map(({ key }) => [key.text, key])), isFlawed: false });
  return record;
}

/** One value where a list is expected is a list of one. */
function readList(each: z.ZodType, node: Node, source: Source, key: string): unknown[] {
  const items = node.kind === "list" ? node.items : [node];
  return items.map((item) => read(each, item, source, key)).filter((item) => item !== undefined);
}

function readNothing(schema: z.ZodType, node: Scalar, { problems }: Source, key: string): undefined {
  const isSection =
    schema instanceof z.ZodRecord || (schema instanceof z.ZodOptional && schema.unwrap() instanceof z.ZodRecord);
  if (isSection) return undefined;
  const hint = /^\s*#\S/.test(problems.text.slice(node.end, node.end + 8))
    ? say('Text that begins with "#" needs quotes.', "以“#”开头的文字要加引号。")
    : say(
        "Give it a value, indent the lines that belong to it, or remove it.",
        "请填上值、缩进属于它的各行，或者删掉它。",
      );
  return problems.add(node.at, both(say(`"${key}" is empty.`, `“${key}”是空的。`), hint));
}

/** Reads a node as a part of the format, forgiving what can mean only one thing, and noting every other fault. */
export function read<Schema extends z.ZodType>(
  schema: Schema,
  node: Node,
  source: Source,
  key: string,
): z.output<Schema> | undefined {
  const value = (): unknown => {
    if (isNothing(node)) return readNothing(schema, node as Scalar, source, key);
    const reader = READERS.get(schema);
    if (reader) return reader(node, source, key);
    if (schema instanceof z.ZodOptional) return read(schema.unwrap() as z.ZodType, node, source, key);
    if (schema instanceof z.ZodArray) return readList(schema.element as z.ZodType, node, source, key);
    const mapping = mappingOf(node, source, key);
    if (!mapping) return undefined;
    if (schema instanceof z.ZodRecord) return readRecord(schema.valueType as z.ZodType, mapping, source);
    return readObject((schema as z.ZodType as z.ZodObject).shape, mapping, source, key);
  };
  return value() as z.output<Schema> | undefined;
}

/** Editors are told that a list of one may be written bare. */
export function oneOrMore<Schema extends z.ZodType>(each: Schema): z.ZodType<z.output<Schema>[]> {
  const list = z.array(each);
  return leaf(z.union([each, list]), (node, source, key) => read(list, node, source, key));
}

/** A part with a short form, which is one value, and a long one. */
export function shortOr<Short extends z.ZodType, Long extends z.ZodType>(
  short: Short,
  long: Long,
): z.ZodType<z.output<Short> | z.output<Long>> {
  return leaf(z.union([short, long]), (node, source, key) =>
    node.kind === "mapping" ? read(long, node, source, key) : read(short, node, source, key),
  );
}

/** One of several kinds of thing, each known by a key that only it has. The first that fits is taken. */
export function oneKind<Kinds extends Record<string, z.ZodObject>>(
  kinds: Kinds,
): z.ZodType<z.output<Kinds[keyof Kinds]>> {
  const marks = Object.keys(kinds);
  const keys = [...new Set(Object.values(kinds).flatMap(({ shape }) => Object.keys(shape)))];
  return leaf<z.output<Kinds[keyof Kinds]>>(z.union(Object.values(kinds)), (node, source, key) => {
    const mapping = mappingOf(node, source, key);
    if (!mapping) return undefined;
    const meant = mapping.entries.map(({ key: { text } }) => meantKey(text.split(/[:：]/)[0] ?? "", keys));
    const mark = marks.find((each) => hasKey(node, each)) ?? marks.find((each) => meant.includes(each));
    if (mark) return read(kinds[mark] as z.ZodType, node, source, key) as z.output<Kinds[keyof Kinds]>;
    const cause = say(`"${key}" needs one of: ${marks.join(", ")}.`, `“${key}”需要有其中之一：${marks.join("、")}。`);
    return source.problems.add(
      node.at,
      both(cause, ["url", "command", "module"].some((each) => hasKey(node, each)) ? NO_TOOL : ""),
    );
  });
}
