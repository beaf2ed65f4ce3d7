import { readFileSync, statSync } from "node:fs";
import { parseEnv } from "node:util";
import { type Model, type ModelOptions, model } from "../harness/model.js";
import { messageOf } from "../journal/errors.js";
import { isObject, type Json, mapStrings } from "../journal/json.js";
import type { Caps } from "../runtime/caps.js";
import type { OpenOptions } from "../runtime/open.js";
import type { Language } from "../runtime/wording.js";
import { decodeText } from "../sources/tables/decode.js";
import { DETAILS, type Detail } from "../telemetry/log.js";
import { camel, dashed, FLAGS, type FlagName, type GivenFlags } from "./flags.js";
import { usageError } from "./usage.js";
import { WORDS, type Words } from "./words.js";

export const CONFIG_FILE = "loopwright.yaml";
export const DEFAULT_STORE = ".loopwright";

export interface Config {
  store: string;
  out: string;
  model: Model | undefined;
  checkerModel: Model | undefined;
  /** A model that a file names, with the settings that it would have on the command line. */
  modelNamed(name: string, options: ModelOptions): Model;
  /** What every command passes to `open`. */
  policy: Pick<OpenOptions, "blobs" | "environment" | "permissions" | "secrets" | "caps">;
  role: string | undefined;
  maxRounds: number;
  concurrency: number;
  intervalMs: number;
  lang: Language;
  words: Words;
  detail: Detail;
  json: boolean;
  quiet: boolean;
  verbose: boolean;
  strict: boolean;
  dryRun: boolean;
  /** The flags as they were typed. */
  given: GivenFlags;
  /** The file's sections: `models`, `permissions`, `secrets`, `caps`, and each recipe's options under its name. */
  sections: Record<string, Record<string, unknown>>;
  /** The file's rules for the supervisor, or false, as written. */
  supervisor: unknown;
}

export function textOf(file: string): string | undefined {
  return statSync(file, { throwIfNoEntry: false })?.isFile() ? decodeText(readFileSync(file)) : undefined;
}

/** Keys may be written `max-rounds`, `max_rounds` or `maxRounds`. */
export const sameName = (key: string, name: string): boolean => dashed(key).replaceAll("_", "-") === dashed(name);

/** A section with its keys as the library writes them. Anything else is left for the library to refuse. */
export function camelKeys(section: unknown): unknown {
  if (!isObject(section)) return section;
  return Object.fromEntries(Object.entries(section).map(([key, value]) => [camel(key), value]));
}

/** A part of the file with `${NAME}` and `${NAME:-default}` filled in. Only a command that uses the part needs them set. */
export function withVariables<Part>(part: Part, where: string): Part {
  const fill = (_: string, name: string | undefined, fallback: string | undefined): string => {
    const value = name === undefined ? "${" : process.env[name]?.trim() || fallback;
    if (value !== undefined) return value;
    throw usageError(`${CONFIG_FILE}: ${where} needs the variable ${name}, which is not set.`);
  };
  return mapStrings(part as Json, (text) => text.replace(/\$\$\{|\$\{(\w+)(?::-([^}]*))?\}/g, fill)) as Part;
}

/** The names of loops and providers stay as they are written. */
function capsIn(section: Record<string, unknown>): Caps {
  const byName = (group: unknown): unknown =>
    isObject(group) ? Object.fromEntries(Object.entries(group).map(([name, caps]) => [name, camelKeys(caps)])) : group;
  return camelKeys(Object.fromEntries(Object.entries(section).map(([key, group]) => [key, byName(group)]))) as Caps;
}

async function readConfigFile(): Promise<Pick<Config, "sections" | "supervisor"> & { flags: GivenFlags }> {
  let parsed: unknown;
  try {
    const text = textOf(CONFIG_FILE);
    parsed = text === undefined ? {} : ((await import("yaml")).parse(text.replace(/\r\n?/g, "\n")) ?? {});
  } catch (error) {
    throw usageError(`${CONFIG_FILE} cannot be read: ${messageOf(error)}`);
  }
  if (!isObject(parsed)) throw usageError(`${CONFIG_FILE} must hold settings, such as "store: data".`);
  const flags: GivenFlags = {};
  const sections: Config["sections"] = {};
  let supervisor: unknown;
  const names = Object.keys(FLAGS) as FlagName[];
  for (const [key, value] of Object.entries(parsed)) {
    const name = names.find((each) => sameName(key, each));
    if (key === "supervisor") supervisor = value;
    else if (!name && isObject(value)) sections[key] = value;
    else if (!name)
      throw usageError(`${CONFIG_FILE} has no setting "${key}". It takes: ${names.map(dashed).join(", ")}.`);
    else if ("value" in FLAGS[name] ? typeof value === "object" : typeof value !== "boolean") {
      throw usageError(`${CONFIG_FILE}: ${key} must be ${"value" in FLAGS[name] ? "one value" : "true or false"}.`);
    } else flags[name] = "value" in FLAGS[name] ? String(value) : (value as boolean);
  }
  return { flags, sections, supervisor };
}

function positive(name: FlagName, written: string | undefined, fallback: number, most: number, whole = true): number {
  const number = written === undefined ? fallback : /^\d*\.?\d+$/.test(written) ? Number(written) : 0;
  if (number > 0 && number <= most && (!whole || Number.isInteger(number))) return number;
  throw usageError(
    `--${dashed(name)} must be a ${whole ? "whole " : ""}number above 0 and at most ${most}, not "${written}".`,
  );
}

function languageOf(written: string | undefined): Language {
  if (written === "zh" || written === "en") return written;
  if (written !== undefined) throw usageError(`--lang must be zh or en, not "${written}".`);
  const { LC_ALL, LC_MESSAGES, LANG } = process.env;
  return /^zh/i.test(LC_ALL || LC_MESSAGES || LANG || new Intl.DateTimeFormat().resolvedOptions().locale) ? "zh" : "en";
}

function detailOf(written = "basic"): Detail {
  if (DETAILS.includes(written as Detail)) return written as Detail;
  throw usageError(`--detail must be basic, business or debug, not "${written}".`);
}

/** Flags win over variables, variables over `.env`, and those over `loopwright.yaml`. */
export async function loadConfig(given: GivenFlags): Promise<Config> {
  for (const [name, value] of Object.entries(parseEnv(textOf(".env") ?? ""))) process.env[name] ??= value;
  const { flags, sections, supervisor } = await readConfigFile();
  const setting = (name: FlagName): string | boolean | undefined => {
    const flag = FLAGS[name];
    return (
      given[name] ?? (("variable" in flag && process.env[flag.variable]) || withVariables(flags[name], dashed(name)))
    );
  };
  const text = (name: FlagName): string | undefined => setting(name) as string | undefined;
  const on = (name: FlagName): boolean => setting(name) === true;
  const [maker, checker, fallback] = [text("model"), text("checkerModel"), text("fallbackModel")];
  if ((checker || fallback) && !maker) throw usageError("--checker-model and --fallback-model need --model.");
  const named = (name: string, more: ModelOptions = {}): Model => {
    // The URL is the model's. One from another provider is not sent there, unless it has no address of its own.
    const sharesServer = name.split(":")[0] === maker?.split(":")[0] || name.startsWith("openai-compatible:");
    const own = withVariables(sections.models?.[name] ?? {}, `models.${name}`) as ModelOptions;
    const url =
      name === maker ? (text("modelUrl") ?? own.url) : (own.url ?? (sharesServer ? text("modelUrl") : undefined));
    return model(name, { ...own, url, ...(on("mask") ? { mask: true } : {}), ...more });
  };
  const backed = (name: string | undefined): Model | undefined =>
    name ? named(name, fallback ? { fallback: named(fallback) } : {}) : undefined;
  const lang = languageOf(text("lang"));
  return {
    store: text("store") ?? DEFAULT_STORE,
    out: text("out") ?? "loopwright-out",
    model: backed(maker),
    checkerModel: backed(checker ?? maker),
    modelNamed: (name, options) =>
      named(name, {
        ...(fallback ? { fallback: named(fallback) } : {}),
        ...options,
        ...(on("mask") ? { mask: true } : {}),
      }),
    policy: {
      blobs: text("blobs") || undefined,
      environment: text("env") as OpenOptions["environment"],
      permissions: sections.permissions,
      secrets: sections.secrets,
      caps: sections.caps && capsIn(sections.caps),
    },
    role: text("role"),
    maxRounds: positive("maxRounds", text("maxRounds"), 3, 1000),
    concurrency: positive("concurrency", text("concurrency"), 8, 10_000),
    intervalMs: 1000 * positive("interval", text("interval"), 10, 86_400, false),
    lang,
    words: WORDS[lang],
    detail: detailOf(text("detail")),
    json: on("json"),
    quiet: on("quiet"),
    verbose: on("verbose"),
    strict: on("strict"),
    dryRun: on("dryRun"),
    given,
    sections,
    supervisor,
  };
}
