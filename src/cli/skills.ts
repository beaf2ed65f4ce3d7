import { chmodSync, cpSync, existsSync, readdirSync, statSync } from "node:fs";
import { isAbsolute, join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { whySetAside } from "../harness/skills/trouble.js";
import { type BrokenSkill, type Skill, skills } from "../skills.js";
import type { Config } from "./config.js";
import { clip, oneLine, print, printJson } from "./terminal.js";
import { EXIT, usageError } from "./usage.js";

export interface SkillFlags {
  skill?: string;
  trustSkill?: boolean;
}

interface Line extends Pick<Skill, "name" | "description" | "path" | "warnings"> {
  error?: Pick<BrokenSkill, "phase" | "cause">;
}

const BUILT_IN = fileURLToPath(new URL("../../skills", import.meta.url));
const USUAL_FOLDERS = ["skills", ".agents/skills", ".claude/skills"];

/** The usual folders that are there, and those that recipes are given in the config file. */
export function projectSkillFolders({ sections }: Config): string[] {
  const configured = Object.values(sections).flatMap(({ skill }) => (typeof skill === "string" ? [skill] : []));
  return [...USUAL_FOLDERS.filter((folder) => existsSync(folder)), ...configured];
}

async function linesFor(folders: string[], trust: boolean): Promise<Line[]> {
  const found = await skills(folders, { trust }).list();
  return [
    ...found.skills.map(({ name, description, path, warnings }) => ({ name, description, path, warnings })),
    ...found.setAside.map(({ phase, cause, ...skill }) => ({
      ...skill,
      warnings: [whySetAside({ phase, cause })],
      error: { phase, cause },
    })),
  ];
}

function show(line: Line, { json, words }: Config): void {
  const { name, description, path, warnings, error } = line;
  const near = relative(".", path) || ".";
  const place = path.startsWith(BUILT_IN) ? words.builtIn : near.startsWith("..") || isAbsolute(near) ? path : near;
  const notes = warnings.map((warning) => `${error ? words.broken : words.warning}: ${oneLine(warning)}`);
  if (json) printJson(line);
  else print([oneLine(`${name} (${place})`), clip(description, 300), ...notes].filter(Boolean).join("\n    "));
}

async function copy(name: string, folder: string, config: Config): Promise<number> {
  const builtIn = await linesFor([BUILT_IN], true);
  const original = builtIn.find((each) => each.name === name);
  if (!original)
    throw usageError(
      `There is no built-in skill "${name}". There are: ${builtIn.map((each) => each.name).join(", ")}.`,
    );
  const target = join(folder, name);
  if (existsSync(target)) throw usageError(`${target} is there already. Remove it, or give another folder.`);
  if (!config.dryRun) {
    cpSync(original.path, target, { recursive: true, dereference: true });
    // A package may be installed read-only.
    for (const file of ["", ...readdirSync(target, { recursive: true, encoding: "utf8" })])
      chmodSync(join(target, file), statSync(join(target, file)).mode | 0o200);
  }
  if (config.json) printJson({ ...original, path: resolve(target) });
  else if (!config.quiet) print(config.dryRun ? config.words.dryRun : config.words.copiedSkill(target));
  return EXIT.ok;
}

/** Lists the skills in a folder, or else the built-in ones and the project's; or copies a built-in one to be edited. */
export async function listSkills(
  folder: string | undefined,
  flags: { copy?: string; trustSkill?: boolean },
  config: Config,
): Promise<number> {
  if (flags.copy !== undefined) return copy(flags.copy, folder ?? "skills", config);
  if (folder !== undefined && !existsSync(folder)) throw usageError(`There is no folder ${folder}.`);
  // The built-in ones are read apart, since a copy keeps the name of its original.
  const builtIn = folder === undefined ? await linesFor([BUILT_IN], true) : [];
  const own = await linesFor(folder === undefined ? projectSkillFolders(config) : [folder], flags.trustSkill ?? false);
  const lines = [...builtIn, ...own.filter(({ path }) => !builtIn.some((line) => line.path === path))];
  for (const line of lines) show(line, config);
  if (lines.length === 0 && !config.json) print(config.words.noSkills);
  if (lines.some(({ error }) => error?.phase === "read" || error?.phase === "parse")) return EXIT.usage;
  return config.strict && lines.some(({ warnings }) => warnings.length > 0) ? EXIT.notDone : EXIT.ok;
}
