import { join } from "node:path";
import { codeOf, messageOf } from "../journal/errors.js";
import type { Runtime } from "../runtime/runtime.js";
import { deadLetter, deadLetters, discardLetter, type StoredLetter } from "../sources/dead-letters.js";
import type { Prepared } from "../sources/intake.js";
import { Passes } from "../sources/passes.js";
import { Reception } from "../sources/reception.js";
import { secretsOf, sourcesOf } from "../sources/setup.js";
import type { Config } from "./config.js";
import { commandToGoOn } from "./hints.js";
import { loadLoop, prepare } from "./load.js";
import { parseOwn } from "./own-flags.js";
import { configuredSources } from "./sources.js";
import { isMissing, openFor } from "./store.js";
import { oneLine, print, printJson, table, timeOf, warn } from "./terminal.js";
import { EXIT, usageError } from "./usage.js";

const asUsage = (error: unknown): never => {
  throw codeOf(error) === "NOT_FOUND" ? usageError(messageOf(error)) : error;
};

export async function list(runtime: Runtime, { json, words }: Config, query: { task?: string }): Promise<number> {
  const letters = await deadLetters(runtime, query);
  const rows = letters.map(({ id, at, task, source, what, message }) => [id, timeOf(at), task, source, what, message]);
  if (json) for (const letter of letters) printJson(letter);
  else print(table(rows) || words.noDeadLetters);
  return EXIT.ok;
}

export async function discard(runtime: Runtime, config: Config, ids: readonly string[]): Promise<number> {
  for (const id of ids) await deadLetter(runtime, id).catch(asUsage);
  for (const id of new Set(ids)) {
    await discardLetter(runtime, id);
    if (config.json) printJson({ id, action: "discard" });
    else if (!config.quiet && !config.dryRun) print(config.words.letterDiscarded(id));
  }
  if (config.dryRun) warn(config.words.dryRun);
  return EXIT.ok;
}

function receptionOf(runtime: Runtime, prepared: Prepared, { out, dryRun }: Config): Reception {
  const place = { folder: join(out, prepared.recipe.name), dryRun, inputs: [], watched: [] };
  const passes = new Passes(runtime, prepared, place);
  const takeFiles: Passes["takeIn"] = (files) => passes.prepare().then(() => passes.takeIn(files));
  return new Reception({ runtime, prepared, passes, takeFiles, now: Date.now, log() {} });
}

async function chosen(runtime: Runtime, task: string, ids: readonly string[]): Promise<StoredLetter[]> {
  const all =
    ids.length > 0 ? ids : (await deadLetters(runtime, { task })).flatMap((each) => (each.retriable ? [each.id] : []));
  const letters = await Promise.all(all.map((id) => deadLetter(runtime, id).catch(asUsage)));
  const other = letters.find((letter) => letter.task !== task);
  if (other) throw usageError(`Dead letter ${other.id} belongs to ${other.task}, not to ${task}.`);
  return letters;
}

/** It needs the loop's code, to read the files and messages again. The runs are queued, and not executed. */
export async function retry([loop = "", ...rest]: readonly string[], config: Config): Promise<number> {
  const { words } = config;
  const recipe = await loadLoop(loop, config);
  const flagsAt = rest.findIndex((arg) => arg.startsWith("-"));
  const ids = flagsAt < 0 ? rest : rest.slice(0, flagsAt);
  const prepared = await prepare(
    recipe,
    parseOwn("dead-letters retry", loop, recipe, rest.slice(ids.length)).flags,
    config,
  );
  const sources = sourcesOf(prepared, configuredSources(recipe.name, config));
  const dryRun = config.dryRun || (await isMissing(config.store));
  const runtime = await openFor({ ...config, dryRun }, [prepared.task], secretsOf(prepared, sources));
  try {
    const [letters, reception] = [await chosen(runtime, recipe.name, ids), receptionOf(runtime, prepared, config)];
    let [left, moved] = [0, undefined as string | undefined];
    for (const letter of new Map(letters.map((each) => [each.origin, each])).values()) {
      const { runs, problems } = await reception.retry(letter, sources).catch((error) => {
        if (codeOf(error) !== "NOT_RETRIABLE") throw error;
        return { runs: [], problems: [{ message: messageOf(error) }] };
      });
      if (config.json) printJson({ id: letter.id, action: "retry", runs, problems });
      else for (const { message } of problems) warn(oneLine(`${letter.what.replace(/, row \d+$/, "")}: ${message}`));
      left += problems.length;
      moved ??= runs.find(({ as }) => as === "new" || as === "changed")?.id;
    }
    if (!config.json && !config.quiet) {
      print(words.lettersRetried(Math.max(0, letters.length - left), left));
      if (config.dryRun || moved)
        print(config.dryRun ? words.dryRun : words.goOn(await commandToGoOn(runtime, moved ?? "", config)));
    }
    return left > 0 ? EXIT.usage : EXIT.ok;
  } finally {
    await runtime.close();
  }
}
