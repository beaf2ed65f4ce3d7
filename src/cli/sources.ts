import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { codeOf, messageOf } from "../journal/errors.js";
import { isObject } from "../journal/json.js";
import { checkKeys, checkName, type Duration, misuse } from "../runtime/definition.js";
import type { ServedLoopOptions } from "../server/loop-options.js";
import { cron } from "../sources/cron.js";
import { folder } from "../sources/folder.js";
import { valueAt } from "../sources/payload.js";
import type { AnyRecipe } from "../sources/recipe.js";
import { redisStream } from "../sources/redis/stream.js";
import type { Meaning, Source } from "../sources/source.js";
import { urlPoll } from "../sources/url-poll.js";
import { webhook } from "../sources/webhook.js";
import { CONFIG_FILE, type Config } from "./config.js";
import { camel } from "./flags.js";
import { warn } from "./terminal.js";
import { usageError } from "./usage.js";

const KINDS: Readonly<Record<string, (options: never) => Source>> = {
  folder,
  cron,
  poll: urlPoll,
  webhook,
  redis: redisStream,
};

/** One way to read a message: as an item, or as a signal to the run of the item with this id. All are dotted paths. */
interface Rule {
  when?: Record<string, unknown>;
  item?: string;
  signal?: string;
  id?: string;
  value?: string;
}

function checkRule(rule: Rule): void {
  checkKeys(rule, "signal" in Object(rule) ? ["when", "signal", "id", "value"] : ["when", "item"], "A rule of map");
  const { when = {}, ...paths } = rule;
  if (!isObject(when) || Object.values(when).flat().some(isObject))
    throw misuse("map: when must give paths with their values, as in { data.status: paid }.");
  for (const [key, path] of Object.entries(paths)) checkName(path, `map: ${key}`);
  if (rule.signal && !rule.id) throw misuse("map: a signal needs id, the path of the id of the item that it is about.");
}

function meaningsBy({ item, signal, id = "", value }: Rule, data: unknown, loop: string): Meaning[] {
  const at = (path: string | undefined): unknown => {
    const found = path === undefined ? data : valueAt(data, path);
    if (found === undefined) throw new Error(`The message has nothing at "${path}".`);
    return found;
  };
  if (signal === undefined) return [at(item)].flat().map((each) => ({ item: each }));
  if (typeof at(id) === "object") throw new Error(`The message has no text or number at "${id}".`);
  return [{ signal, run: `${loop}/${at(id)}`, value: at(value) }];
}

/** The first rule whose `when` holds says what a message is. One that fits no rule is ignored. */
function mapBy(written: unknown, loop: string): Source["map"] {
  const rules = [written].flat() as Rule[];
  if (rules.length === 0) throw misuse("map has no rule, so it would ignore everything.");
  rules.forEach(checkRule);
  return (data: unknown, { headers }) => {
    const holds = ([path, wanted]: [string, unknown]): boolean => {
      const header = /^\$headers\.(.+)/.exec(path)?.[1]?.toLowerCase();
      const found = header ? headers[header] : valueAt(data, path);
      return found !== undefined && [wanted].flat().some((each) => String(each) === String(found));
    };
    const rule = rules.find(({ when = {} }) => Object.entries(when).every(holds));
    return rule && meaningsBy(rule, data, loop);
  };
}

function sourceOf(entry: unknown, loop: string, config: Config): Source {
  const [[kind = "", given] = [], other] = Object.entries(isObject(entry) ? entry : {});
  const make = Object.hasOwn(KINDS, kind) && !other ? KINDS[kind] : undefined;
  const settings = kind === "folder" && typeof given === "string" ? { path: given } : given;
  if (!make || !isObject(settings))
    throw misuse(`It must be one of ${Object.keys(KINDS).join(", ")}, with its settings indented under it.`);
  const options = Object.fromEntries(
    Object.entries(settings).map(([key, value]) => [key === "timezone" ? "timeZone" : camel(key), value]),
  );
  if (options.map !== undefined) options.map = mapBy(options.map, loop);
  if (kind === "folder") options.every ??= scanInterval(config);
  return make(options as never);
}

const scanInterval = ({ intervalMs }: Config): Duration => `${Math.ceil(intervalMs)}ms`;

/** The sources that the config file gives a loop. */
export function configuredSources(loop: string, config: Config): Source[] {
  const all = config.sections.sources ?? {};
  const entries = (Object.hasOwn(all, loop) ? all[loop] : undefined) ?? [];
  if (!Array.isArray(entries))
    throw usageError(`${CONFIG_FILE}: the sources of ${loop} must be a list, with a dash before each.`);
  return entries.map((entry, index) => {
    try {
      return sourceOf(entry, loop, config);
    } catch (error) {
      if (codeOf(error) !== "INVALID_OPTION") throw error;
      throw usageError(`${CONFIG_FILE}: source ${index + 1} of ${loop}: ${messageOf(error)}`);
    }
  });
}

/** Loops to serve, each with the sources from the config file and its folder in the inbox. */
export function withSources(
  loops: readonly (ServedLoopOptions & { loop: AnyRecipe })[],
  inbox: unknown,
  config: Config,
): ServedLoopOptions[] {
  if (inbox !== undefined && (typeof inbox !== "string" || inbox === "")) throw usageError("--inbox must be a folder.");
  // Made unasked, a mistyped one would be watched in silence while the files gather elsewhere.
  if (inbox && !existsSync(inbox))
    throw usageError(`--inbox: there is no folder ${inbox}. Make it, or correct the path.`);
  for (const name of config.quiet || config.json ? [] : Object.keys(config.sections.sources ?? {}))
    if (!loops.some(({ loop }) => loop.name === name)) warn(config.words.notServed(name));
  return loops.map((entry) => {
    const { name, take } = entry.loop;
    const path = inbox && !take && join(inbox, name);
    // It is expected to be missing at first, so it is made before the source can warn of that.
    if (path && !existsSync(path)) mkdirSync(path, { recursive: true });
    const own = path ? [folder({ name: "inbox", path, every: scanInterval(config) })] : [];
    return { ...entry, sources: [...own, ...configuredSources(name, config)] };
  });
}
