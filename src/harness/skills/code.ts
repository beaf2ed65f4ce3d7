import { readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../../journal/json.js";
import type { AnyTask } from "../../runtime/context.js";
import { checkFunction, checkKeys, misuse } from "../../runtime/definition.js";
import type { Rule } from "../equipment.js";
import { Toolbox } from "../toolbox.js";
import { importAfresh } from "../user-code.js";
import { filesIn } from "./folder.js";

export const CODE_FILES = ["skill.ts", "skill.mts", "skill.js", "skill.mjs"];

export interface Code {
  /** Of its sources. */
  hash: string;
  tools: readonly AnyTask[];
  rules: readonly Rule["judge"][];
  smoke?: (rig: { call(tool: AnyTask, input: unknown): Promise<unknown> }) => unknown;
}

const PATIENCE_MS = 60_000;
const loaded = new Map<string, { hash: string; code: Promise<Code> }>();

/** Gives up on a skill's code that never settles. */
export function inTime<T>(work: Promise<T>, what: string): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`${what} took over ${PATIENCE_MS / 1000} s.`)), PATIENCE_MS);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

async function evaluate(folder: string, entry: string, hash: string): Promise<Code> {
  const exported = await inTime(importAfresh(join(folder, entry), folder), `Loading ${entry}`);
  checkKeys(exported, ["tools", "rules", "smoke"], `The default export of ${entry}`);
  const { tools = [], rules = [], smoke } = exported as Partial<Code>;
  Toolbox.of(tools, entry);
  if (!Array.isArray(rules)) throw misuse(`${entry}: rules must be a list.`);
  for (const rule of rules) checkFunction(rule, `${entry}: each rule`);
  if (smoke !== undefined) checkFunction(smoke, `${entry}: smoke`);
  return { hash, tools, rules, smoke };
}

/** Runs a skill's module, once for each version of the sources in its folder. */
export function loadCode(folder: string, entry: string): Promise<Code> {
  const sources = filesIn(folder).filter((file) => /\.[cm]?[jt]s$|^[^/]+\.json$/.test(file));
  const hash = sha256(sources.map((file) => `${file} ${sha256(readFileSync(join(folder, file)))}`).join("\n"));
  let known = loaded.get(folder);
  if (known?.hash !== hash) {
    known = { hash, code: evaluate(realpathSync(folder), entry, hash.slice(0, 16)) };
    loaded.set(folder, known);
    // What made it fail, such as a missing package, may be mended with no edit here.
    const forget = (): boolean => loaded.get(folder) === known && loaded.delete(folder);
    known.code.catch(() => setTimeout(forget, PATIENCE_MS).unref());
  }
  return known.code;
}
