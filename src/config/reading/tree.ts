import type * as yaml from "yaml";
import { type Alias, isAlias, isMap, isScalar, isSeq, type ParsedNode, parseAllDocuments, visit } from "yaml";
import { both, type Offset, type Problems, say, suggestion, type Words } from "../problems.js";
import { type Quoted, type Survey, survey } from "./lines.js";

/** A value as it was typed. What it means depends on where it stands. */
export interface Scalar {
  kind: "scalar";
  at: Offset;
  end: Offset;
  text: string;
  /** It was typed without quotes, so it may be a number, a yes or no, or nothing. */
  plain: boolean;
  quoted?: Quoted;
}
export interface List {
  kind: "list";
  at: Offset;
  items: Node[];
}
export interface Mapping {
  kind: "mapping";
  at: Offset;
  entries: { key: Scalar; value: Node }[];
}
export type Node = Scalar | List | Mapping;

/** Counted with every alias spelt out. */
const MAX_NODES = 100_000;
const MAX_DEPTH = 64;

export const isNothing = (node: Node): boolean =>
  node.kind === "scalar" && node.plain && /^(?:~|null|Null|NULL|)$/.test(node.text);

export const entryOf = (node: Mapping, key: string): Node | undefined =>
  node.entries.find((entry) => entry.key.text === key)?.value;

const INDENT = say(
  "The indentation is wrong here or on the line above. Keys that belong together begin in the same column; text with a colon in it needs quotes.",
  "这一行或上一行的缩进不对。同一层的键要左对齐；含冒号的文字要加引号。",
);
const QUOTE = say("Put the whole value in quotes.", "请给整个值加上半角引号。");
const BACKSLASH = say(
  "In double quotes, a backslash begins an escape such as \\n. Use single quotes.",
  "在双引号里，反斜杠表示转义（如 \\n）。请改用单引号。",
);

function causeOf({ code, message }: yaml.YAMLError): Words {
  if (code === "BAD_DQ_ESCAPE") return BACKSLASH;
  if (/closing .quote/.test(message))
    return say("A quote is not closed, or is closed by a full-width one.", "引号没有闭合，或者是用全角引号闭合的。");
  if (/^Flow (map|seq)/.test(message)) return say("A [ or { is not closed.", "[ 或 { 没有闭合。");
  if (/^(BAD_INDENT|BLOCK_AS_IMPLICIT_KEY|MULTILINE_IMPLICIT_KEY|MISSING_CHAR)$/.test(code) || /seq-item/.test(message))
    return INDENT;
  const [cause] = message.split(/: |\n/);
  return both(say(`This is not valid YAML (${cause}).`, `这里不是有效的 YAML（${cause}）。`), QUOTE);
}

/** An error's place, or for a quote that is never closed, where it opens. */
function placeOf(error: yaml.YAMLError, document: yaml.Document): number {
  let [at] = error.pos;
  if (/closing .quote|^Flow (map|seq)/.test(error.message)) {
    visit(document, (_, node) => {
      const isOpen = isScalar(node) ? node.type?.startsWith("QUOTE") : (isMap(node) || isSeq(node)) && node.flow;
      const [start = 0, , end = 0] = (isOpen && (node as ParsedNode).range) || [];
      if (isOpen && start <= error.pos[0] && end >= error.pos[0] - 1) at = start;
    });
  }
  return at;
}

class Builder {
  readonly #problems: Problems;
  readonly #survey: Survey;
  readonly #anchors = new Map<string, { node: Node; size: number; height: number }>();
  #nodes = 0;
  #deepest = 0;

  constructor(problems: Problems, surveyed: Survey) {
    this.#problems = problems;
    this.#survey = surveyed;
  }

  #stop(at: Offset, words: Words): never {
    this.#problems.add(at, words);
    return this.#problems.throwIfAny() as never;
  }

  #grow(at: Offset, nodes: number, depth: number): void {
    this.#nodes += nodes;
    this.#deepest = Math.max(this.#deepest, depth);
    if (this.#nodes <= MAX_NODES && depth <= MAX_DEPTH) return;
    const en = `With its aliases spelt out, the file has over ${MAX_NODES} values or ${MAX_DEPTH} levels.`;
    this.#stop(at, say(en, `展开别名后，文件超过了 ${MAX_NODES} 个值或 ${MAX_DEPTH} 层。`));
  }

  build(source: ParsedNode | null, near: Offset, depth: number): Node {
    const at = source ? this.#survey.original(source.range[0]) : near;
    if (!source) return { kind: "scalar", at, end: at, text: "", plain: true };
    if (isAlias(source)) return this.#alias(source, at, depth);
    const [nodes, deepest] = [this.#nodes, this.#deepest];
    this.#deepest = depth;
    this.#grow(at, 1, depth);
    if (source.tag && source.tag !== "tag:yaml.org,2002:str")
      this.#stop(at, both(say('YAML reads a leading "!" as a tag.', "YAML 会把开头的“!”当作标签。"), QUOTE));
    const node: Node = isMap(source)
      ? this.#mapping(source, at, depth)
      : isSeq(source)
        ? this.#list(source, at, depth)
        : this.#scalar(source, at);
    if (source.anchor)
      this.#anchors.set(source.anchor, { node, size: this.#nodes - nodes, height: this.#deepest - depth });
    this.#deepest = Math.max(this.#deepest, deepest);
    return node;
  }

  #alias({ source: name }: Alias, at: Offset, depth: number): Node {
    const anchor = this.#anchors.get(name);
    if (anchor) {
      this.#grow(at, anchor.size, depth + anchor.height);
      return anchor.node;
    }
    const cause = say(
      `A leading "*" repeats what "&${name}" marks, and nothing above is marked so. If it is text, put it in quotes.`,
      `开头的“*”表示引用“&${name}”标记的内容，但上文没有这个标记。如果它是文字，请加引号。`,
    );
    return this.#stop(at, both(cause, suggestion(name, [...this.#anchors.keys()])));
  }

  #scalar(source: yaml.Scalar.Parsed, at: Offset): Scalar {
    const quoted = this.#survey.quoted.get(at);
    const end = this.#survey.original(source.range[1]);
    const plain = quoted !== undefined || (source.type === "PLAIN" && !source.tag);
    if (source.type === "QUOTE_DOUBLE" && /^"(?:[A-Z]:|\.\.?)\\[^\\]/.test(this.#problems.text.slice(at, at + 6)))
      this.#problems.add(at, BACKSLASH);
    return { kind: "scalar", at, end, text: source.source, plain, quoted };
  }

  #list(source: yaml.YAMLSeq.Parsed, at: Offset, depth: number): List {
    const items = source.items.map((item) => this.build(item as ParsedNode, at, depth + 1));
    for (const item of items) {
      const typed = item.kind === "scalar" && item.plain ? this.#problems.text.slice(item.at, item.end) : "";
      if (/\n\s*- /.test(typed)) this.#problems.add(item.at + typed.search(/(?<=\n *)- /), INDENT);
      if (!source.flow || !/[，、]/.test(typed)) continue;
      const en = 'Items are separated by "," and not by a full-width comma. If this is one item, put it in quotes.';
      this.#problems.add(item.at, say(en, "各项之间要用半角逗号“,”分隔。如果这只是一项，请加引号。"));
    }
    return { kind: "list", at, items };
  }

  #mapping(source: yaml.YAMLMap.Parsed, at: Offset, depth: number): Mapping {
    const own = new Map<string, Mapping["entries"][number]>();
    const merged: Mapping["entries"] = [];
    for (const pair of source.items) {
      const key = isMap(pair.key) ? undefined : this.build(pair.key, at, depth + 1);
      if (key?.kind !== "scalar")
        this.#stop(at, both(say("YAML reads {{ or [ here as a key.", "YAML 把这里的 {{ 或 [ 当成了键。"), QUOTE));
      const value = this.build(pair.value, key.end, depth + 1);
      const earlier = own.get(key.text);
      if (key.plain && key.text === "<<") merged.push(...this.#merged(value, key.at));
      else if (earlier) this.#problems.add(key.at, twice(this.#problems, earlier.key));
      else if (pair.value) own.set(key.text, { key, value });
      else {
        const en = `"${key.text}" has no value. Inside { }, a colon needs a space after it, and text with a comma needs quotes.`;
        this.#stop(key.at, say(en, `“${key.text}”没有值。在 { } 里，半角冒号后面要有空格，含逗号的文字要加引号。`));
      }
    }
    for (const entry of merged) if (!own.has(entry.key.text)) own.set(entry.key.text, entry);
    return { kind: "mapping", at, entries: [...own.values()] };
  }

  #merged(value: Node, at: Offset): Mapping["entries"] {
    const wrong = say('"<<" takes keys and values, as in "<<: *name".', "“<<”后面要跟一组键值，例如“<<: *name”。");
    return (value.kind === "list" ? value.items : [value]).flatMap((each) =>
      each.kind === "mapping" ? each.entries : this.#stop(at, wrong),
    );
  }
}

export function twice(problems: Problems, earlier: Scalar): Words {
  const place = problems.place(earlier.at);
  return say(`"${earlier.text}" is given twice; first at ${place}.`, `“${earlier.text}”写了两次，第一次在 ${place}。`);
}

/** Parses the file, with aliases and merge keys spelt out. It throws if the file is not YAML. */
export function treeOf(problems: Problems): Node {
  const surveyed = survey(problems.text);
  const all = parseAllDocuments(surveyed.text, { schema: "failsafe", uniqueKeys: false, prettyErrors: false });
  const isEmpty = ({ contents }: yaml.Document): boolean => !contents || (isScalar(contents) && !contents.source);
  const [document, second] = all.filter((each) => !isEmpty(each) || each.errors.length > 0);
  // Later errors mostly follow from the first.
  const [error] = document?.errors.toSorted((a, b) => a.pos[0] - b.pos[0]) ?? [];
  const isBroken = error !== undefined || isScalar(document?.contents);
  for (const { at, words, certain } of surveyed.slips) if (certain || isBroken) problems.add(at, words);
  if (document && error && problems.count === 0)
    problems.add(surveyed.original(placeOf(error, document)), causeOf(error));
  if (second && !error) {
    const en = '"---" begins a second document. A file holds one: remove this line.';
    problems.add(
      surveyed.original(second.range[0]),
      say(en, "“---”表示另起一个文档，而一个文件只能有一个。请删掉这一行。"),
    );
  }
  problems.throwIfAny();
  return new Builder(problems, surveyed).build(document?.contents ?? null, 0, 0);
}
