import type { ASTNode } from "@marcbachmann/cel-js";
import { isObject, type JsonObject } from "../../journal/json.js";
import { both, say, suggestion, type Words } from "../problems.js";
import { childrenOf, FUNCTIONS } from "./cel.js";

/** The variables that an expression may use, each with its JSON Schema as far as that is known. */
export type Scope = Readonly<Record<string, JsonObject | undefined>>;

const BUILT_IN = "int uint double bool string bytes list map null_type type optional cel".split(" ");
const BINDING = ["all", "exists", "exists_one", "map", "filter", "bind"];
const DATE = /^(?:19|20)\d\d([-/])\d\d?\1\d\d?$/;

export const fields = (properties: Scope, title?: "nodes"): JsonObject => ({
  type: "object",
  properties: Object.fromEntries(Object.entries(properties).map(([name, schema]) => [name, schema ?? {}])),
  ...(title ? { title } : {}),
});

export const itemsOf = (list: JsonObject | undefined): JsonObject | undefined =>
  isObject(list?.items) ? (list.items as JsonObject) : undefined;

/** Follows an expression's names through the shapes that the file declares, and notes each that leads nowhere. */
export class Names {
  readonly unknown: { name: string; words: Words }[] = [];
  readonly used = new Set<string>();

  #lack(name: string, cause: Words, known: readonly string[]): undefined {
    this.unknown.push({ name, words: both(cause, suggestion(name, known)) });
    return undefined;
  }

  /** Gives the shape of the value, where it is a variable or a part of one. */
  follow(node: ASTNode, scope: Scope): JsonObject | undefined {
    if (node.op === "id") return this.#variable(node.args, scope);
    if (node.op === "." || node.op === ".?") return this.#field(node.args[0], node.args[1], scope);
    if (node.op === "[]" || node.op === "[?]") {
      const [of, index] = node.args;
      if (index.op === "value" && typeof index.args === "string") return this.#field(of, index.args, scope);
      this.follow(index, scope);
      return itemsOf(this.follow(of, scope));
    }
    if (node.op === "call" || node.op === "rcall") {
      const [name] = node.args;
      const cause = say(`There is no function "${name}".`, `没有“${name}”这个函数。`);
      if (!FUNCTIONS.includes(name)) this.#lack(name, cause, FUNCTIONS);
    }
    if (node.op === "rcall" && BINDING.includes(node.args[0])) {
      const [name, receiver, [bound, ...rest]] = node.args;
      const list = this.follow(receiver, scope);
      const inner = bound?.op === "id" ? { ...scope, [bound.args]: itemsOf(list) } : scope;
      for (const each of rest) this.follow(each, inner);
      return name === "filter" ? list : undefined;
    }
    if (node.op === "in") return this.#among(node.args[0], node.args[1], scope);
    const written = node.op === "-" || node.op === "/" ? node.input.slice(node.start, node.end) : "";
    if (DATE.test(written)) {
      const en = `${written} would be worked out as a sum. A date goes in quotes.`;
      return this.#lack(written, say(en, `${written} 会被当成算式。日期要加引号。`), []);
    }
    const children = childrenOf(node);
    const shapes = children.map((child) => this.follow(child, scope));
    if (node.op === "==" || node.op === "!=")
      for (const [side, child] of children.entries()) this.#compare(child, shapes[1 - side]);
    return undefined;
  }

  /** `has(input.金额)` comes here too, as `"金额" in input`. */
  #among(part: ASTNode, whole: ASTNode, scope: Scope): undefined {
    const [shape, within] = [this.follow(part, scope), this.follow(whole, scope)];
    if (whole.op === "list") for (const item of whole.args) this.#compare(item, shape);
    if (part.op === "value" && typeof part.args === "string" && within?.type === "object")
      this.#fieldOf(within, whole, part.args);
    return undefined;
  }

  /** A value that the other side can never have makes the comparison the same in every run. */
  #compare(node: ASTNode, shape: JsonObject | undefined): void {
    if (node.op !== "value" || node.args === null || !shape) return;
    const value = typeof node.args === "bigint" ? Number(node.args) : node.args;
    const written = node.input.slice(node.start, node.end);
    const type = shape.type === "integer" ? "number" : shape.type;
    if (Array.isArray(shape.enum) && !shape.enum.some((choice) => choice === value)) {
      const cause = say(`${written} is not one of its choices.`, `${written} 不在它的可选值里。`);
      this.#lack(String(value), cause, shape.enum.map(String));
    } else if (typeof type === "string" && type !== typeof value) {
      const en = `${written} is a ${typeof value}, and is compared with a value of type ${type}, so they are never equal.`;
      this.#lack(written, say(en, `${written} 是 ${typeof value}，而另一边是 ${type}，两者永远不会相等。`), []);
    }
  }

  #variable(name: string, scope: Scope): JsonObject | undefined {
    if (Object.hasOwn(scope, name)) {
      this.used.add(name);
      return scope[name];
    }
    if (BUILT_IN.includes(name)) return undefined;
    const holders = Object.keys(scope).filter((each) => Object.hasOwn((scope[each]?.properties ?? {}) as object, name));
    const cause = say(`There is no "${name}" here.`, `这里没有“${name}”。`);
    const meant = holders[0] ? `${holders[0]}.${name}` : undefined;
    const hint = meant ? suggestion(name, [], meant) : suggestion(name, [...Object.keys(scope)]);
    const quote = meant ? "" : say("Text needs quotes.", "文字要加引号。");
    this.unknown.push({ name, words: both(both(cause, hint), quote) });
    return undefined;
  }

  #field(of: ASTNode, name: string, scope: Scope): JsonObject | undefined {
    return this.#fieldOf(this.follow(of, scope), of, name);
  }

  #fieldOf(shape: JsonObject | undefined, of: ASTNode, name: string): JsonObject | undefined {
    const path = of.input.slice(of.start, of.end);
    if (["string", "number", "integer", "boolean", "array"].includes(String(shape?.type))) {
      const size = /^(?:length|size|count)$/.test(name) ? say(`Write size(${path}).`, `请写 size(${path})。`) : "";
      return this.#lack(name, both(say(`${path} has no fields.`, `${path} 没有字段。`), size), []);
    }
    const { properties, additionalProperties, patternProperties, title } = shape ?? {};
    if (!isObject(properties)) return undefined;
    if (Object.hasOwn(properties, name)) return properties[name] as JsonObject;
    if (additionalProperties || patternProperties) return undefined;
    const cause =
      title === "nodes"
        ? say(`There is no node "${name}".`, `没有名为“${name}”的节点。`)
        : say(`The shape of ${path} has no field "${name}".`, `${path} 的形状里没有“${name}”字段。`);
    return this.#lack(name, cause, Object.keys(properties));
  }
}
