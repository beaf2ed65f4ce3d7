import { isObject } from "../journal/json.js";
import { checkKeys, misuse } from "./definition.js";
import type { Allowance, Environment, Permissions } from "./environment.js";
import { framesAround } from "./frame.js";

export type Touched = Readonly<Record<string, string | number | readonly (string | number)[]>>;

/** A task that makes a call, with those around it. A frame is one. */
export interface Caller {
  readonly name: string;
  readonly parent: Caller | undefined;
  readonly slice: { env: Pick<Environment, "permissions" | "environment">; state: { role?: string } };
}

interface Callee {
  name: string;
  effect: string;
  production?: boolean;
}

export const PAGING_TOOL = "read_more";

const isNames = (value: unknown): boolean => Array.isArray(value) && value.every((item) => typeof item === "string");

export function checkPermissions(permissions: Permissions): void {
  checkKeys(permissions, ["roles", "tasks"], "permissions");
  for (const [group, allowances] of Object.entries(permissions)) {
    for (const [name, allowance] of Object.entries((allowances ?? {}) as Record<string, Allowance>)) {
      const what = `permissions.${group}.${name}`;
      checkKeys(allowance, ["tools", "scope"], what);
      if (!isNames(allowance.tools)) throw misuse(`${what}.tools must be a list of names.`);
      if (Object.values(allowance.scope ?? {}).every((kinds) => isObject(kinds) && Object.values(kinds).every(isNames)))
        continue;
      throw misuse(
        `${what}.scope must give, for each tool, lists of values as text: { read_order: { region: ["north"] } }.`,
      );
    }
  }
}

/** A pattern that ends in `*` stands for everything that begins so. */
export const matches = (pattern: string, text: string): boolean =>
  pattern.endsWith("*") ? text.startsWith(pattern.slice(0, -1)) : pattern === text;

const matchesAny = (patterns: readonly string[], text: string): boolean =>
  patterns.some((pattern) => matches(pattern, text));

function allowancesAround(frame: Caller): [who: string, Allowance][] {
  const { roles, tasks = {} } = frame.slice.env.permissions ?? {};
  const { role = "default" } = frame.slice.state;
  const listed = framesAround(frame).filter(({ name }) => Object.hasOwn(tasks, name));
  const byTask = listed.map(({ name }): [string, Allowance] => [`The task "${name}"`, tasks[name] as Allowance]);
  return roles
    ? [[`The role "${role}"`, (Object.hasOwn(roles, role) && roles[role]) || { tools: [] }], ...byTask]
    : byTask;
}

/** Why a tool may not be called here at all, if it may not. */
export function whyNotAllowed(frame: Caller, { name, effect, production }: Callee): string | undefined {
  if (effect !== "read" && effect !== "workspace" && !production && frame.slice.env.environment === "production") {
    return `${name} has an outside effect, and is not marked for production.`;
  }
  // Paging gives back only what the agent was already allowed to read.
  if (name === PAGING_TOOL && effect === "read") return undefined;
  const [who] = allowancesAround(frame).find(([, { tools }]) => !matchesAny(tools, name)) ?? [];
  return who && `${who} may not call ${name}.`;
}

/** Why a call may not touch this data, if it may not. A tool that does not say what it touches fails any limit on it. */
export function whyOutOfScope(frame: Caller, tool: string, touched: () => Touched | undefined): string | undefined {
  for (const [who, { scope = {} }] of tool === PAGING_TOOL ? [] : allowancesAround(frame)) {
    const limits = Object.entries(scope).flatMap(([pattern, kinds]) =>
      matches(pattern, tool) ? Object.entries(kinds) : [],
    );
    for (const [kind, allowed] of limits) {
      const values = [touched()?.[kind] ?? []].flat().map(String);
      if (values.length === 0) return `${who} limits ${tool} by ${kind}, and this call does not say which it touches.`;
      // A path that climbs is not inside the folder that it begins with.
      const outside = values.find((value) => !matchesAny(allowed, value) || /(^|[\\/])\.\.([\\/]|$)/.test(value));
      if (outside !== undefined) return `${who} may not use ${tool} on the ${kind} "${outside}".`;
    }
  }
  return undefined;
}
