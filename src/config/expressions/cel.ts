import { type ASTNode, Environment } from "@marcbachmann/cel-js";

/** Functions that give an int. */
const COUNTING = /^(?:size|int|uint|indexOf|lastIndexOf|get[A-Z]\w+)$/;
const STRING = /[rRbB]?(?:"""[\s\S]*?"""|'''[\s\S]*?'''|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')/.source;
const WORD = String.raw`[\p{L}_][\p{L}\p{N}_]*`;

function numbers(list: unknown[]): number[] {
  if (list.every((each) => typeof each === "number")) return list;
  throw new Error("the list must hold only numbers");
}

/** By its decimal digits, so that 1.005 gives 1.01. Halves go away from zero. */
function round(value: number, digits = 0): number {
  const scaled = Number((Math.abs(value) * 10 ** digits).toPrecision(15));
  return (Math.sign(value) * Math.round(scaled)) / 10 ** digits;
}

/** Takes off the noise of binary fractions, so that 150 * 1.1 is 165 and a sum of money can be compared. */
function tidy<Value>(value: Value): Value | number {
  if (typeof value !== "number" || Number.isInteger(value)) return value;
  const near = Number(value.toFixed(6));
  return near !== 0 && Math.abs(near - value) < Math.max(1e-9, Math.abs(value) * 1e-15) ? near : value;
}

function divisor(value: unknown): unknown {
  if (value === 0) throw new Error("division by zero");
  return value;
}

/** "0" is not 0, and "true" is not true, though whoever compares them means that they are. */
function comparable(value: unknown, literal: unknown): unknown {
  const [text, other] = typeof value === "string" ? [value.trim(), literal] : [literal, value];
  if (typeof text !== "string" || text === "") return value;
  if (typeof other === "number" ? Number(text) !== other : typeof other !== "boolean" || text !== String(other))
    return value;
  throw new Error(`string == ${typeof other} is never true, though the values look alike`);
}

/** Every name is let through here: `Names` knows which exist at each place in a file. */
export const CEL = new Environment({
  unlistedVariablesAreDyn: true,
  homogeneousAggregateLiterals: false,
  enableOptionalTypes: true,
  limits: { maxAstNodes: 10_000 },
})
  .registerOperator("double % double", (a: number, b: number) => a % b)
  .registerFunction("divisor(A): A", divisor)
  .registerFunction("comparable(A, dyn): A", comparable)
  .registerFunction("tidy(A): A", tidy)
  .registerFunction("round(double): double", round)
  .registerFunction("round(double, double): double", round)
  .registerFunction("abs(double): double", Math.abs)
  .registerFunction("sum(list): double", (list) => numbers(list).reduce((sum, each) => tidy(sum + each), 0))
  .registerFunction("min(list): double", (list) => numbers(list).reduce((a, b) => Math.min(a, b), Infinity))
  .registerFunction("max(list): double", (list) => numbers(list).reduce((a, b) => Math.max(a, b), -Infinity))
  .registerFunction("min(double, double): double", Math.min)
  .registerFunction("max(double, double): double", Math.max);

/** The arguments that must be ints, by function, from which place on. */
const TAKES_INTS: Readonly<Record<string, number>> = { substring: 0, split: 1, indexOf: 1, lastIndexOf: 1 };

export const FUNCTIONS = [...new Set(CEL.getDefinitions().functions.map(({ name }) => name))].filter(
  (name) => !["divisor", "tidy", "comparable"].includes(name),
);

/**
 * CEL's names are ASCII with no hyphen. `input.金额`, and `outputs.send-mail` for such a node, become lookups by text.
 * Pasted spaces become plain ones.
 */
export function withAnyNames(text: string, hyphenated: readonly string[]): string {
  const name = [
    ...hyphenated.toSorted((a, b) => b.length - a.length).map((each) => `${each}(?![\\p{L}\\p{N}_-])`),
    WORD,
  ].join("|");
  const isAscii = (each: string): boolean => /^\w+$/.test(each);
  const tested = new RegExp(`${STRING}|\\bhas\\(\\s*((?:(?:${name})\\.)+)(${name})\\s*\\)`, "gu");
  return text
    .replace(new RegExp(`(${STRING})|[\\u00A0\\u3000]`, "g"), (_, string?: string) => string ?? " ")
    .replace(tested, (whole, path?: string, last = "") =>
      path === undefined || isAscii(path.replaceAll(".", "") + last) ? whole : `("${last}" in ${path.slice(0, -1)})`,
    )
    .replace(new RegExp(`${STRING}|\\.(\\??)(${name})`, "gu"), (whole, optional?: string, field = "") =>
      optional === undefined || isAscii(field) ? whole : `[${optional}"${field}"]`,
    );
}

export function childrenOf(node: ASTNode): ASTNode[] {
  if (node.op === "value" || node.op === "id") return [];
  return [node.args].flat(2).filter((each): each is ASTNode => typeof each === "object");
}

/**
 * The same expression with one kind of number. CEL keeps ints and doubles apart, and JSON has no ints, so as it stands
 * `input.amount * 2` is an error, and `7 / 2` is 3.
 */
export function withOneKindOfNumber(node: ASTNode): string {
  const of = withOneKindOfNumber;
  const call = (name: string, written: string): string => (COUNTING.test(name) ? `double(${written})` : written);
  switch (node.op) {
    case "value": {
      const written = node.input.slice(node.start, node.end);
      if (typeof node.args === "bigint" && node.args > Number.MAX_SAFE_INTEGER)
        throw new Error(`${written} is too long to keep exactly; an id goes in quotes`);
      return typeof node.args === "bigint" ? `${node.args}.0` : written;
    }
    case "id":
      return node.args === "int" ? "double" : node.args;
    case ".":
    case ".?":
      return `${of(node.args[0])}${node.op}${node.args[1]}`;
    case "[]":
    case "[?]":
      return `${of(node.args[0])}${node.op.slice(0, -1)}dyn(${of(node.args[1])})]`;
    case "call":
      return call(node.args[0], `${node.args[0]}(${node.args[1].map(of).join(", ")})`);
    case "rcall": {
      const [name, receiver, given] = node.args;
      const all = given.map((each, index) => (index >= (TAKES_INTS[name] ?? Infinity) ? `int(${of(each)})` : of(each)));
      return call(name, `${of(receiver)}.${name}(${all.join(", ")})`);
    }
    case "list":
      return `[${node.args.map(of).join(", ")}]`;
    case "map":
      return `{${node.args.map(([key, value]) => `${of(key)}: ${of(value)}`).join(", ")}}`;
    case "?:":
      return `(${of(node.args[0])} ? dyn(${of(node.args[1])}) : dyn(${of(node.args[2])}))`;
    case "!_":
    case "-_":
      return `(${node.op[0]}${of(node.args)})`;
    case "/":
    case "%":
      return `tidy(${of(node.args[0])} ${node.op} divisor(${of(node.args[1])}))`;
    case "+":
    case "-":
    case "*":
      return `tidy(${of(node.args[0])} ${node.op} ${of(node.args[1])})`;
    case "==":
    case "!=": {
      const [literal, other] = node.args[0].op === "value" ? node.args : [node.args[1], node.args[0]];
      const checked = literal.op === "value" ? `comparable(${of(other)}, ${of(literal)})` : of(other);
      return `(${checked} ${node.op} ${of(literal)})`;
    }
    default:
      return `(${of(node.args[0])} ${node.op} ${of(node.args[1])})`;
  }
}
