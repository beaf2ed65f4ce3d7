import { Command } from "commander";
import { codeOf, messageOf } from "../journal/errors.js";
import type { Runtime } from "../runtime/runtime.js";
import { FolderSource } from "../sources/folder.js";
import type { AnyRecipe } from "../sources/recipe.js";
import type { Config } from "./config.js";
import { dashed, flagSyntax } from "./flags.js";
import { rememberCommand } from "./hints.js";
import { keepOutputForJson, loadLoop, prepare } from "./load.js";
import { Passes } from "./passes.js";
import { Progress } from "./progress.js";
import { openFor } from "./store.js";
import { EXIT, usageError } from "./usage.js";

/** A recipe's own flags are known only once it is loaded, so they are parsed in a second round. */
function parseOwn(
  loop: string,
  recipe: AnyRecipe,
  rest: readonly string[],
): { inputs: string[]; flags: Record<string, string> } {
  const parser = new Command(`loopwright run ${loop}`).argument("[input...]", "files or folders").exitOverride();
  parser
    .description(recipe.description ?? "")
    .addHelpText("after", "\nFor the flags of every loop, see: loopwright run --help");
  const joined = (next: string, earlier: string | undefined): string => (earlier ? `${earlier},${next}` : next);
  for (const [name, { value, description, list }] of Object.entries(recipe.options ?? {})) {
    if (list) parser.option(flagSyntax(name, value), description, joined);
    else parser.option(flagSyntax(name, value), description);
  }
  parser.parse([...rest], { from: "user" });
  return {
    inputs: parser.args,
    flags: Object.fromEntries(Object.entries(parser.opts()).map(([name, value]) => [name, String(value)])),
  };
}

/** The first Ctrl-C lets effects in flight finish; the second exits at once. */
function onInterrupt(runtime: Runtime, progress: Progress, config: Config): AbortSignal {
  const controller = new AbortController();
  let firstAt = 0;
  const interrupt = (): void => {
    // npm and npx pass on the signal that the terminal has already sent to the whole group.
    const isEcho = process.env.npm_execpath !== undefined && performance.now() - firstAt < 100;
    if (controller.signal.aborted && isEcho) return;
    if (controller.signal.aborted) process.exit(EXIT.interrupted);
    firstAt = performance.now();
    progress.say(config.words.stopping);
    controller.abort();
    void runtime.stop();
  };
  process.on("SIGINT", interrupt).on("SIGTERM", interrupt);
  return controller.signal;
}

/** Scans when a folder changes and at each interval, and closes a pass whenever the work has come to rest. */
async function keepWatching(
  runtime: Runtime,
  passes: Passes,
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
      await passes.prepare();
      await passes.takeIn(await source.scan(true));
      // Files that were there at the start may hold news about waiting runs, so they go in before anything executes.
      if (!first || !source.settling || scans > 60) {
        await runtime.drain({ signal: AbortSignal.timeout(Math.ceil(config.intervalMs)) });
        if (!signal.aborted && (first || passes.eventful)) await passes.close();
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
  const { inputs, flags } = parseOwn(loop, recipe, rest);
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
    const signal = onInterrupt(runtime, progress, config);
    const passes = new Passes(runtime, prepared, config, progress, { inputs, watched: watch ? inputs : [] });
    const source = new FolderSource(inputs, recipe);
    await passes.prepare();
    const own = Object.entries(flags).flatMap(([name, value]) => [
      `--${dashed(name)}`,
      ...(recipe.options?.[name]?.value ? [value] : []),
    ]);
    for (const { name } of [prepared.task, ...(prepared.task.starts ?? [])])
      await rememberCommand(runtime, name, loop, own, config);
    if (watch) {
      if (!config.quiet) progress.say(words.watching(inputs.join(", ")));
      await keepWatching(runtime, passes, source, progress, config, signal);
    } else {
      await passes.takeIn(recipe.take ? { files: inputs, problems: [], ignored: [] } : await source.scan(false));
      await runtime.drain();
    }
    await runtime.stop();
    const code = !watch || passes.eventful ? await passes.close(inputs.length === 0) : EXIT.ok;
    if (watch || !signal.aborted) return watch ? EXIT.ok : code;
    progress.say(words.stopped);
    return EXIT.interrupted;
  } finally {
    progress.stop();
    await runtime.close();
  }
}
