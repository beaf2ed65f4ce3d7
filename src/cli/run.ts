import { watchedBy } from "../sources/folder.js";
import { extensionsOf } from "../sources/items.js";
import { familyOf } from "../sources/passes.js";
import { Scanner } from "../sources/scanner.js";
import { checkMachines, secretsOf, sourcesOf } from "../sources/setup.js";
import type { DoorTelemetry } from "../telemetry/telemetry.js";
import type { Config } from "./config.js";
import { dashed } from "./flags.js";
import { rememberCommand } from "./hints.js";
import { interruption } from "./interrupt.js";
import { loadLoop, prepare } from "./load.js";
import { observed } from "./observed.js";
import { parseOwn } from "./own-flags.js";
import { Progress } from "./progress.js";
import { configuredSources } from "./sources.js";
import { openFor } from "./store.js";
import { ToldPasses } from "./told-passes.js";
import { EXIT, usageError } from "./usage.js";
import { keepWatching } from "./watching.js";

/** Takes in the inputs, resumes the loop's unfinished runs, works until nothing can move, and prints a summary. */
export async function run(
  loop: string,
  rest: readonly string[],
  how: { watch?: true; supervisor: boolean },
  config: Config,
): Promise<number> {
  const watch = how.watch === true;
  // A plain run does not load the supervisor.
  const supervise = watch && (await import("./supervision.js")).supervising(config, how);
  const recipe = await loadLoop(loop, config);
  const { inputs, flags } = parseOwn("run", loop, recipe, rest);
  if (watch && config.dryRun) throw usageError("--dry-run makes one pass, so it cannot go with --watch.");
  if (watch && recipe.take && inputs.length > 0)
    throw usageError(
      `${loop} takes its inputs once and does not watch them. Run it with them, then with --watch alone.`,
    );
  checkMachines(recipe, config.store);
  const prepared = await prepare(recipe, flags, config);
  const { words } = config;
  const sources = watch ? sourcesOf(prepared, configuredSources(recipe.name, config)) : [];
  const watched = watch ? [...inputs, ...watchedBy(sources)] : [];
  const runtime = await openFor(config, [prepared.task], secretsOf(prepared, sources));
  const progress = new Progress(config);
  let telemetry: DoorTelemetry | undefined;
  try {
    telemetry = await observed(runtime, config, [recipe]);
    const signal = interruption();
    signal.addEventListener("abort", () => {
      progress.say(words.stopping);
      // A watch stops its sources first.
      if (!watch) void runtime.stop();
    });
    const told = new ToldPasses(runtime, prepared, config, progress, { inputs: watch ? watched : inputs, watched });
    await told.passes.prepare();
    const own = Object.entries(flags).flatMap(([name, value]) => [
      `--${dashed(name)}`,
      ...(recipe.options?.[name]?.value ? [value] : []),
    ]);
    await rememberCommand(runtime, familyOf(prepared.task), ["run", loop, ...own], config);
    if (watch) {
      if (!config.quiet) progress.say(words.watching(watched.join(", ")));
      await told.tellSwitches();
      if (supervise) await supervise(runtime, prepared, progress);
      await keepWatching({ runtime, prepared, told, progress, config, signal, telemetry }, inputs, sources);
    } else {
      const scan = recipe.take ? undefined : await new Scanner(inputs, extensionsOf(prepared)).scan(false);
      if (scan) told.tell(scan);
      await told.takeIn(scan?.files ?? inputs);
      await runtime.drain();
    }
    await runtime.stop();
    const code = !watch || told.passes.eventful ? await told.close(inputs.length === 0) : EXIT.ok;
    if (watch || !signal.aborted) return watch ? EXIT.ok : code;
    progress.say(words.stopped);
    return EXIT.interrupted;
  } finally {
    progress.stop();
    await runtime.stop();
    await telemetry?.close();
    await runtime.close();
  }
}
