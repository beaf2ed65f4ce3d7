import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import semver from "semver";
import { codeOf } from "../../journal/errors.js";
import { CODE_FILES, type Code, loadCode } from "./code.js";
import { type Decode, findSkills, isManifest, type Place, readBounded } from "./folder.js";
import { type Manifest, readManifest } from "./manifest.js";
import { type BrokenSkill, SkillError, type SkillPhase, troubleOf } from "./trouble.js";

export interface Source {
  /** Absolute. */
  folders: readonly string[];
  trust: boolean | readonly string[];
  decode: Decode;
}

export interface Loaded extends Manifest {
  path: string;
  trusted: boolean;
  /** The name of its module, if it has one. */
  entry: string | undefined;
  code?: Code;
  /** It has code or scripts, and no trust. */
  withheld?: string;
}

/** The skills that can be used, each after those that it requires, and those that cannot. */
export interface Catalog {
  skills: Loaded[];
  setAside: BrokenSkill[];
}

/** By content, since two edits can fall within one tick of a file system's clock. */
const manifests = new Map<string, { bytes: Buffer; manifest: Manifest }>();

function manifestAt(path: string, name: string, decode: Decode): Manifest {
  const bytes = readBounded(join(path, name), name);
  const known = manifests.get(path);
  if (known?.bytes.equals(bytes)) return known.manifest;
  const manifest = readManifest(decode(bytes), basename(path));
  manifests.set(path, { bytes, manifest });
  return manifest;
}

function read({ path, names }: Place, { trust, decode }: Source): Loaded {
  if (names instanceof Error) {
    const cause = { ENOENT: "There is no such folder.", ENOTDIR: "It is not a folder." }[codeOf(names) ?? ""];
    throw new SkillError("discover", cause ?? names.message);
  }
  const manifest = manifestAt(path, names.find(isManifest) as string, decode);
  // By its folder, which the user chose, and not by the name that it gives itself.
  const trusted = typeof trust === "boolean" ? trust : trust.includes(basename(path));
  const entry = CODE_FILES.find((name) => names.includes(name));
  const runnable = [entry, names.includes("scripts") && "scripts/"].filter(Boolean).join(" and ");
  if (trusted || !runnable) return { ...manifest, path, trusted, entry };
  const how = `--trust-skill, or trust: [${JSON.stringify(basename(path))}]`;
  const withheld = `It is not trusted, so only its text is used, and not ${runnable}. Trust it with ${how}.`;
  return { ...manifest, path, trusted, entry, withheld, warnings: [...manifest.warnings, withheld] };
}

export function broken(skill: Pick<Loaded, "name" | "description" | "path">, thrown: unknown, phase: SkillPhase) {
  const { name, description, path } = skill;
  return { name, description, path, ...troubleOf(thrown, phase) } satisfies BrokenSkill;
}

/** Reads every SKILL.md. Of two with one name the first wins. A required skill is also looked for next door. */
function gather(source: Source): { found: Map<string, Loaded>; setAside: BrokenSkill[] } {
  const found = new Map<string, Loaded>();
  const setAside: BrokenSkill[] = [];
  const met = new Set<string>();
  const take = (place: Place): void => {
    if (met.size === met.add(place.path).size) return;
    try {
      const skill = read(place, source);
      const first = found.get(skill.name);
      if (first) setAside.push(broken(skill, new Error(`The skill at ${first.path} has the same name.`), "discover"));
      else found.set(skill.name, skill);
    } catch (error) {
      setAside.push(broken({ name: basename(place.path), description: "", path: place.path }, error, "read"));
    }
  };
  for (const folder of source.folders) findSkills(folder).forEach(take);
  for (const { path, requires } of found.values()) {
    for (const { name } of requires) {
      const beside = join(dirname(path), name);
      if (!found.has(name) && basename(beside) === name && existsSync(join(beside, "SKILL.md")))
        findSkills(beside).forEach(take);
    }
  }
  return { found, setAside };
}

function checkVersion({ name, version }: Loaded, range: string | undefined): void {
  const exact = semver.valid(version) ?? semver.coerce(version);
  if (!range || (exact && semver.satisfies(exact, range, { includePrerelease: true }))) return;
  const has = version === undefined ? "gives no version" : `is ${version}`;
  throw new SkillError("dependencies", `It requires ${name} ${range}, which ${has}.`);
}

/** The skills as they are on disk now. Code is loaded last, and only for a trusted skill whose other needs are met. */
export async function readCatalog(source: Source): Promise<Catalog> {
  const { found, setAside } = gather(source);
  const skills = new Map<string, Loaded>();
  const failed = new Set(setAside.map(({ name }) => name).filter((name) => !found.has(name)));

  async function load(skill: Loaded, chain: readonly string[]): Promise<void> {
    if (skills.has(skill.name) || failed.has(skill.name)) return;
    const trail = [...chain, skill.name];
    try {
      for (const { name, range } of skill.requires) {
        if (trail.includes(name)) {
          const circle = [...trail.slice(trail.indexOf(name)), name].join(" → ");
          throw new SkillError("dependencies", `It requires itself: ${circle}.`);
        }
        const needed = found.get(name);
        if (needed) await load(needed, trail);
        if (!needed || failed.has(name)) {
          const fate = failed.has(name) ? "was set aside" : "is missing";
          throw new SkillError("dependencies", `It requires ${name}, which ${fate}.`);
        }
        checkVersion(needed, range);
      }
      if (skill.trusted && skill.entry) skill.code = await loadCode(skill.path, skill.entry);
      skills.set(skill.name, skill);
    } catch (error) {
      failed.add(skill.name);
      setAside.push(broken(skill, error, "code"));
    }
  }

  for (const skill of found.values()) await load(skill, []);
  return { skills: [...skills.values()], setAside };
}
