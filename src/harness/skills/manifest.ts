import { posix } from "node:path";
import semver from "semver";
import { isObject } from "../../journal/json.js";
import { VERSION } from "../../runtime/release.js";
import { type Field, readFrontMatter } from "./front-matter.js";
import { SkillError } from "./trouble.js";

/** What a SKILL.md says. */
export interface Manifest {
  name: string;
  description: string;
  version: string | undefined;
  body: string;
  triggers: string[];
  /** A model is not told of it, and cannot ask for it. */
  hidden: boolean;
  requires: { name: string; range: string | undefined }[];
  /** The tools that a run must be allowed to call. */
  permissions: string[];
  /** The scripts that are said to change nothing. */
  readOnlyScripts: string[];
  warnings: string[];
}

const STANDARD_KEYS = ["name", "description", "license", "compatibility", "metadata", "allowed-tools"];
const FURTHER_KEYS = ["version", "triggers", "disable-model-invocation", "loopwright"];
const OWN_KEYS = ["version", "requires", "permissions", "triggers", "read-only-scripts"];
const MAX_NAME = 64;
const MAX_DESCRIPTION = 1024;

/** A list of text, or text with commas. */
function listOf(value: unknown): string[] | undefined {
  const items: unknown = typeof value === "string" ? value.split(/[,，、\n]/) : (value ?? []);
  if (!Array.isArray(items) || !items.every((item) => typeof item === "string")) return undefined;
  return items.map((item) => item.trim()).filter(Boolean);
}

function rangeOf(range: unknown, what: string): string {
  if (typeof range === "string" && semver.validRange(range) !== null) return range;
  throw new SkillError("parse", `${what} must be a range such as ">=0.1 <2", not ${JSON.stringify(range)}.`);
}

/** Published skills give `dependencies` and the like other meanings, so ours have a block of their own, read strictly. */
function ownBlock(fields: ReadonlyMap<string, Field>): Record<string, unknown> {
  const [own, metadata] = [fields.get("loopwright"), fields.get("metadata")];
  const fault = own ? own.fault : /\bloopwright:/.test(metadata?.text ?? "") && metadata?.fault;
  if (fault) throw new SkillError("parse", `The loopwright block is not valid YAML. ${fault}.`);
  const block = (own ? own.value : isObject(metadata?.value) && metadata.value.loopwright) || {};
  if (!isObject(block)) throw new SkillError("parse", `The loopwright block must hold keys: ${OWN_KEYS.join(", ")}.`);
  // First, since a skill for a later version may well have keys that this one does not know.
  const range = rangeOf(block.version ?? "*", "loopwright.version");
  if (!semver.satisfies(VERSION, range, { includePrerelease: true }))
    throw new SkillError("version", `It needs Loopwright ${range}, and this is ${VERSION}.`);
  const stranger = Object.keys(block).find((key) => !OWN_KEYS.includes(key));
  if (stranger === undefined) return block;
  throw new SkillError("parse", `The loopwright block has no key "${stranger}". It takes: ${OWN_KEYS.join(", ")}.`);
}

function needsOf(
  block: Record<string, unknown>,
): Pick<Manifest, "requires" | "permissions" | "readOnlyScripts" | "triggers"> {
  const list = (key: string): string[] => {
    const items = listOf(block[key]);
    if (!items) throw new SkillError("parse", `loopwright.${key} must be a list of text.`);
    return items;
  };
  const requires = list("requires").map((written) => {
    const [name = "", range] = written.split(/\s*@\s*/, 2);
    return { name, range: range && rangeOf(range, `The version of ${name} in loopwright.requires`) };
  });
  return {
    requires,
    permissions: list("permissions"),
    readOnlyScripts: list("read-only-scripts").map((path) => posix.normalize(path)),
    triggers: list("triggers"),
  };
}

function nameOf(field: Field | undefined): string {
  const name = typeof field?.value === "string" ? field.value : (field?.text ?? "");
  return name.replace(/[\s\p{Cc}]+/gu, " ").trim();
}

function nameWarnings(name: string, folder: string): (string | false)[] {
  if (name === "") return ["It has no name, so its folder's is used."];
  return [
    name.length > MAX_NAME && `Its name has ${name.length} characters, and the format allows ${MAX_NAME}.`,
    !/^[\p{Ll}\p{Lo}\p{N}]+(-[\p{Ll}\p{Lo}\p{N}]+)*$/u.test(name) &&
      "Its name should have only lower-case letters, digits and single hyphens.",
    name.normalize() !== folder.normalize() && `Its name "${name}" differs from its folder's, "${folder}".`,
  ];
}

function keyWarnings(fields: ReadonlyMap<string, Field>, repeated: readonly string[]): (string | false)[] {
  const extra = [...fields.keys()].filter((key) => !STANDARD_KEYS.includes(key) && !FURTHER_KEYS.includes(key));
  const mayBeOurs = extra.some((key) => key === "dependencies" || OWN_KEYS.includes(key));
  const hint = mayBeOurs ? " What it needs of Loopwright goes under the key loopwright." : "";
  return [
    ...[...fields].map(
      ([key, { fault }]) =>
        fault !== undefined && `Its ${key} is not valid YAML, and was read as plain text. Put it in quotes.`,
    ),
    ...repeated.map((key) => `It gives ${key} more than once, and the last is used.`),
    extra.length > 0 && `These keys are ignored: ${extra.join(", ")}.${hint}`,
  ];
}

/** Reads a SKILL.md leniently: whatever does not keep it from being used is a warning. */
export function readManifest(text: string, folder: string): Manifest {
  const { fields, repeated, body } = readFrontMatter(text);
  const description = fields.get("description")?.text;
  if (!description) throw new SkillError("parse", "It has no description, so no agent could tell when to use it.");
  const needs = needsOf(ownBlock(fields));
  const name = nameOf(fields.get("name"));
  const given = fields.get("triggers");
  const triggers = listOf(given?.value ?? given?.text);
  const metadata = fields.get("metadata")?.value;
  const version = (isObject(metadata) && metadata.version) || fields.get("version")?.value;
  const warnings = [
    ...nameWarnings(name, folder),
    description.length > MAX_DESCRIPTION &&
      `Its description has ${description.length} characters, and the format allows ${MAX_DESCRIPTION}.`,
    ...keyWarnings(fields, repeated),
    !triggers && "Its triggers are not a list of words, and are ignored.",
    body === "" && "It has no instructions after its front matter.",
  ];
  return {
    name: name.slice(0, 256) || folder,
    description,
    version: typeof version === "string" ? version : undefined,
    body,
    hidden: /^(true|yes)\b/i.test(fields.get("disable-model-invocation")?.text ?? ""),
    ...needs,
    triggers: [...(triggers ?? []), ...needs.triggers],
    warnings: warnings.filter((warning) => warning !== false),
  };
}
