import { codeOf, messageOf } from "../journal/errors.js";
import type { Runtime } from "../runtime/runtime.js";
import { FolderSource } from "../sources/folder.js";
import { familyOf } from "../sources/passes.js";
import type { Config } from "./config.js";
import { dashed } from "./flags.js";
import { rememberCommand } from "./hints.js";
import { interruption } from "./interrupt.js";
import { keepOutputForJson, loadLoop, prepare } from "./load.js";
import { parseOwn } from "./own-flags.js";
import { Progress } from "./progress.js";
import { openFor } from "./store.js";
import { ToldPasses } from "./told-passes.js";
import { EXIT, usageError } from "./usage.js";

/** Scans when a folder changes and at each interval, and closes a pass whenever the work has come to rest. */
async function keepWatching(
  runtime: Runtime,
  told: ToldPasses,
  source: FolderSource,
  progress: Progress,
  config: Config,
  signal: AbortSignal,
): Promise<void> {
  let wake = (): void => {};
  let woken = false;
  const alarm = (): void => {
    woken = true;
    wake();
  };
  const stopWatching = await source.watch(alarm);
  signal.addEventListener("abort", alarm);
  runtime.watch(({ type }) => (type === "run.ended" || type === "run.suspended") && alarm());
  for (let first = true, scans = 0; !signal.aborted; scans++) {
    woken = false;
    try {
      await told.passes.prepare();
      await told.takeIn(await source.scan(true));
      // Files that were there at the start may hold news about waiting runs, so they go in before anything executes.
      if (!first || !source.settling || scans > 60) {
        await runtime.drain({ signal: AbortSignal.timeout(Math.ceil(config.intervalMs)) });
        if (!signal.aborted && (first || told.passes.eventful)) await told.close();
        first = false;
      }
    } catch (error) {
      if (codeOf(error) !== "STORE_UNAVAILABLE") throw error;
      progress.say(messageOf(error));
      source.forget();
    }
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, woken ? 100 : source.settling ? 250 : config.intervalMs);
      wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
  await stopWatching();
}

/** Takes in the inputs, resumes the loop's unfinished runs, works until nothing can move, and prints a summary. */
export async function run(loop: string, rest: readonly string[], watch: boolean, config: Config): Promise<number> {
  keepOutputForJson(config);
  const recipe = await loadLoop(loop, config);
  const { inputs, flags } = parseOwn("run", loop, recipe, rest);
  if (watch && config.dryRun) throw usageError("--dry-run makes one pass, so it cannot go with --watch.");
  if (watch && recipe.take && inputs.length > 0)
    throw usageError(
      `${loop} takes its inputs once and does not watch them. Run it with them, then with --watch alone.`,
    );
  const prepared = await prepare(recipe, flags, config);
  const { words } = config;
  const runtime = await openFor(config, [prepared.task], recipe.secrets);
  const progress = new Progress(config);
  try {
    const signal = interruption();
    signal.addEventListener("abort", () => {
      progress.say(words.stopping);
      void runtime.stop();
    });
    const told = new ToldPasses(runtime, prepared, config, progress, { inputs, watched: watch ? inputs : [] });
    const source = new FolderSource(inputs, recipe);
    await told.passes.prepare();
    const own = Object.entries(flags).flatMap(([name, value]) => [
      `--${dashed(name)}`,
      ...(recipe.options?.[name]?.value ? [value] : []),
    ]);
    await rememberCommand(runtime, familyOf(prepared.task), ["run", loop, ...own], config);
    if (watch) {
      if (!config.quiet) progress.say(words.watching(inputs.join(", ")));
      await keepWatching(runtime, told, source, progress, config, signal);
    } else {
      await told.takeIn(recipe.take ? { files: inputs, problems: [], ignored: [] } : await source.scan(false));
      await runtime.drain();
    }
    await runtime.stop();
    const code = !watch || told.passes.eventful ? await told.close(inputs.length === 0) : EXIT.ok;
    if (watch || !signal.aborted) return watch ? EXIT.ok : code;
    progress.say(words.stopped);
    return EXIT.interrupted;
  } finally {
    progress.stop();
    await runtime.close();
  }
}
