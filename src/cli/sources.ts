import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { mapBy } from "../config/message-rules.js";
import { codeOf, messageOf } from "../journal/errors.js";
import { isObject } from "../journal/json.js";
import { type Duration, misuse } from "../runtime/definition.js";
import type { ServedLoopOptions } from "../server/loop-options.js";
import { cron } from "../sources/cron.js";
import { folder } from "../sources/folder.js";
import type { AnyRecipe } from "../sources/recipe.js";
import { redisStream } from "../sources/redis/stream.js";
import type { Source } from "../sources/source.js";
import { urlPoll } from "../sources/url-poll.js";
import { webhook } from "../sources/webhook.js";
import { CONFIG_FILE, type Config, camelKeys, withVariables } from "./config.js";
import { warn } from "./terminal.js";
import { usageError } from "./usage.js";

const KINDS: Readonly<Record<string, (options: never) => Source>> = {
  folder,
  cron,
  poll: urlPoll,
  webhook,
  redis: redisStream,
};

function sourceOf(entry: unknown, loop: string, config: Config): Source {
  const [[kind = "", given] = [], other] = Object.entries(isObject(entry) ? entry : {});
  const make = Object.hasOwn(KINDS, kind) && !other ? KINDS[kind] : undefined;
  const settings = kind === "folder" && typeof given === "string" ? { path: given } : given;
  if (!make || !isObject(settings))
    throw misuse(`It must be one of ${Object.keys(KINDS).join(", ")}, with its settings indented under it.`);
  const options = camelKeys(settings) as Record<string, unknown>;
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
      return sourceOf(withVariables(entry, `source ${index + 1} of ${loop}`), loop, config);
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
