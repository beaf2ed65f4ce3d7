import { basename, dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { type Equipment, equipment } from "./harness/equipment.js";
import { type Loaded, readCatalog, type Source } from "./harness/skills/catalog.js";
import { isManifest } from "./harness/skills/folder.js";
import { SkillSupply } from "./harness/skills/supply.js";
import { type BrokenSkill, SkillError } from "./harness/skills/trouble.js";
import type { Review } from "./loop/roles.js";
import type { Verdict } from "./loop/verdict.js";
import type { AnyTask, Task } from "./runtime/context.js";
import { checkKeys, misuse } from "./runtime/definition.js";
import { decodeText } from "./sources/tables/decode.js";

export { type BrokenSkill, SkillError, type SkillPhase } from "./harness/skills/trouble.js";

type Folder = string | URL;

export interface SkillsOptions {
  /** Whose code and scripts may run: every skill's, or those in the folders of these names. Default: none. */
  trust?: boolean | readonly string[];
  /** The skills whose whole text is always in the prompt. Default: none, until a trigger matches or the agent asks. */
  use?: "all" | readonly string[];
}

export interface Skill {
  name: string;
  description: string;
  /** Its folder. */
  path: string;
  version: string | undefined;
  /** SKILL.md after its front matter. */
  body: string;
  warnings: string[];
}

/** What `agent({ skills })` takes. */
export interface Skills extends Equipment<"skills"> {
  /** What is on disk now, each skill after those that it requires. */
  list(): Promise<{ skills: Skill[]; setAside: BrokenSkill[] }>;
}

/** The default export of the `skill.ts` beside a SKILL.md. */
export interface SkillCode<Work = unknown> {
  /** Offered while the skill is in use. */
  tools?: readonly AnyTask[];
  /** They judge the output of an agent that uses the skill, before its own `check`. A checker's verdict is not judged. */
  rules?: readonly ((review: Review<unknown, Work> & { agent: string }) => Verdict | Promise<Verdict>)[];
  /** Run by `doctor`, and fails by throwing. `call` runs a tool as in a dry run, so an effect takes its `preview`. */
  smoke?: (rig: { call<Input, Output>(tool: Task<Input, Output>, input: Input): Promise<Output> }) => unknown;
}

const isNames = (value: unknown): boolean => Array.isArray(value) && value.every((name) => typeof name === "string");

function pathOf(folder: unknown): string {
  if (!(folder instanceof URL) && (typeof folder !== "string" || folder === ""))
    throw misuse("A skill's folder must be a path or a file URL.");
  const path = resolve(folder instanceof URL ? fileURLToPath(folder) : folder);
  return isManifest(basename(path)) ? dirname(path) : path;
}

function sourceOf(folders: readonly unknown[], trust: SkillsOptions["trust"] = false): Source {
  if (typeof trust !== "boolean" && !isNames(trust)) throw misuse("trust must be true, false or a list of names.");
  return { folders: folders.map(pathOf), trust, decode: decodeText };
}

function shown({ name, description, path, version, body, warnings }: Loaded): Skill {
  return { name, description, path, version, body, warnings: [...warnings] };
}

/**
 * Skills for an agent. Each folder is one skill or holds several, and of two with one name the first wins. They are read
 * before every turn and never here, so a folder that is missing or broken fails no run.
 */
export function skills(folders: Folder | readonly Folder[], options: SkillsOptions = {}): Skills {
  checkKeys(options, ["trust", "use"], "skills");
  const { trust, use = [] } = options;
  if (use !== "all" && !isNames(use)) throw misuse('skills: use must be "all" or a list of names.');
  const supply = new SkillSupply(sourceOf([folders].flat(), trust), use);
  return {
    ...equipment("skills", [supply]),
    async list() {
      const { skills: loaded, setAside } = await supply.catalog();
      return { skills: loaded.map(shown), setAside };
    },
  };
}

/** Reads the one skill in a folder now, and with `trust` runs its module. Throws a `SkillError` if it cannot be used. */
export async function loadSkill(folder: Folder, options: Pick<SkillsOptions, "trust"> = {}): Promise<Skill> {
  checkKeys(options, ["trust"], "loadSkill");
  const path = pathOf(folder);
  const catalog = await readCatalog(sourceOf([path], options.trust));
  const skill = catalog.skills.find((each) => each.path === path);
  if (skill) return shown(skill);
  const inner = catalog.skills.map((each) => each.path).slice(0, 5);
  const hint = inner.length > 0 ? ` Give one skill's folder: ${inner.join(", ")}.` : "";
  const { phase = "discover", cause = `It has no SKILL.md.${hint}` } =
    catalog.setAside.find((each) => each.path === path) ?? {};
  throw new SkillError(phase, cause, path);
}
