import { isObject } from "../../journal/json.js";
import { shown } from "../../runtime/definition.js";
import { isWording, type Wording } from "../../runtime/wording.js";
import { FORMATS } from "./declared.js";

type Path = (string | number)[];

export interface ViewFault {
  path: Path;
  /** In both languages where a YAML file can have the fault. */
  message: Wording;
}

type Check = (value: unknown, path: Path) => ViewFault[];

export const CURRENCY_CODE = /^[A-Z]{3}$/;

/** A name that is one file's on any system. */
export const isFileName = (name: unknown): name is string =>
  typeof name === "string" && /^(?!\.+$)[^/\\\p{Cc}\p{Cs}]{1,255}$/u.test(name);

const must =
  (holds: (value: unknown) => boolean, what: string, zh?: string): Check =>
  (value, path) => {
    if (holds(value)) return [];
    const found = value === undefined ? "It is missing" : `It is ${JSON.stringify(value) ?? shown(value)}`;
    const en = `must be ${what}. ${found.slice(0, 100)}.`;
    return [{ path, message: zh ? { en, zh: `应当是${zh}。` } : en }];
  };

const optional =
  (check: Check): Check =>
  (value, path) =>
    value === undefined ? [] : check(value, path);

const list =
  (check: Check): Check =>
  (value, path) =>
    Array.isArray(value)
      ? value.flatMap((item, index) => check(item, [...path, index]))
      : must(() => false, "a list")(value, path);

const record =
  (check: Check): Check =>
  (value, path) =>
    isObject(value)
      ? Object.entries(value).flatMap(([key, item]) => check(item, [...path, key]))
      : must(() => false, "an object")(value, path);

const object =
  (checks: Record<string, Check>): Check =>
  (value, path) => {
    if (!isObject(value)) return must(() => false, "an object")(value, path);
    const known = Object.keys(checks);
    const strangers = Object.keys(value).filter((key) => !known.includes(key));
    if (strangers.length === 0) return Object.entries(checks).flatMap(([key, one]) => one(value[key], [...path, key]));
    return strangers.map((key) => ({ path: [...path, key], message: `is not known. Use: ${known.join(", ")}.` }));
  };

const oneOf = (choices: readonly string[]): Check =>
  must((value) => choices.includes(value as string), `one of ${choices.join(", ")}`);

const isPath = (value: unknown): value is string => typeof value === "string" && !value.split(".").includes("");
const isUnder = (roots: string[], value: unknown): boolean =>
  isPath(value) && roots.includes(value.split(".")[0] as string);
const under = (...roots: string[]): Check =>
  must(
    (value) => isUnder(roots, value),
    `a path that begins with ${roots.join(" or ")}, such as result.total`,
    `以 ${roots.join(" 或 ")} 开头的路径，例如 result.total`,
  );

const ROOTS = ["input", "result", "data"];
const rooted = under(...ROOTS);
const name = must((value) => typeof value === "string" && value !== "", "text");
const wording = must(
  (value) => isWording(value) && (typeof value === "string" || Object.keys(value).length === 2),
  "text, or { zh, en }",
);
const words = optional(record(wording));

const fieldWith = (field: Check, roots: string[]): Record<string, Check> => ({
  label: wording,
  field,
  format: optional(oneOf(FORMATS)),
  currency: optional(
    must(
      (value) => CURRENCY_CODE.test(String(value)) || isUnder(roots, value),
      "a code such as CNY, or a path such as result.currency",
      "币种代码（如 CNY）或路径（如 result.currency）",
    ),
  ),
  words,
});
const columns = (roots: string[]): Check =>
  list(object(fieldWith(must(isPath, "a dotted path", "用点分隔的路径"), roots)));

const strong = optional(must((value) => typeof value === "boolean", "true or false"));
const KINDS: Record<string, Record<string, Check>> = {
  fields: { fields: list(object({ ...fieldWith(rooted, ROOTS), strong })) },
  text: { text: (value, path) => (isObject(value) ? object({ output: name }) : rooted)(value, path) },
  table: { table: rooted, columns: columns(ROOTS) },
  redline: {
    redline: (value, path) =>
      object(isObject(value) && "output" in value ? { output: name } : { before: rooted, after: rooted })(value, path),
  },
};

const place = object({
  page: optional(oneOf(["run", "request"])),
  reason: optional(list(name)),
  tool: optional(list(name)),
});

const NO_PAGE = {
  en: "fits no page: a reason or a tool belongs to a request, and not to the run's page.",
  zh: "不适用于任何页面：reason 和 tool 属于请求，不属于运行页面。",
};

const only: Check = (value, path) =>
  isObject(value) && value.page === "run" && (value.reason || value.tool)
    ? [{ path, message: NO_PAGE }]
    : place(value, path);

const panel: Check = (value, path) => {
  const kinds = Object.keys(KINDS).filter((kind) => isObject(value) && kind in value);
  const common = { title: wording, only: optional(only) };
  if (kinds.length === 1) return object({ ...common, ...KINDS[kinds[0] as string] })(value, path);
  return [{ path, message: `must have exactly one of ${Object.keys(KINDS).join(", ")}.` }];
};

const hint = object({
  label: wording,
  description: optional(wording),
  format: optional(oneOf(["text", "money"])),
  words,
});

const file = object({
  name: must(isFileName, "a file's name, with no folder", "不带目录的文件名"),
  label: optional(wording),
  text: under("input", "result"),
});

const views = object({
  result: optional(columns(["result"])),
  panels: optional(list(panel)),
  answers: optional(record(hint)),
  files: optional(list(file)),
});

/** What is wrong with views as they were declared. Each message follows on from its path. */
export function faultsInViews(declared: unknown): ViewFault[] {
  return optional(views)(declared, ["views"]);
}
