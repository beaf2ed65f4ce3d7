import { exportRun } from "../evals/replay/export.js";
import { readRunFile } from "../evals/replay/file.js";
import { replayRecording } from "../evals/replay/replay.js";
import type { Runtime } from "../runtime/runtime.js";
import type { Settings } from "../sources/recipe.js";
import { WITHHELD_URL } from "../sources/settings-log.js";
import type { Config } from "./config.js";
import { findRun } from "./inspect.js";
import { loadLoop, sectionOf } from "./load.js";
import { parseOwn } from "./own-flags.js";
import { print, printJson, warn } from "./terminal.js";
import { EXIT } from "./usage.js";

const NOT_MASKED = {
  en: "Names, postal addresses and other free text are not masked. Read the file before you share it.",
  zh: "姓名、地址等自由文本不会脱敏。分享文件前请先检查。",
};

export async function exportTo(
  runtime: Runtime,
  config: Config,
  given: string,
  { keepPersonal, hide }: { keepPersonal?: boolean; hide?: string[] },
): Promise<number> {
  const { id } = await findRun(runtime, given);
  const text = await exportRun(runtime, id, { keepPersonal, hide });
  await new Promise<void>((resolve, reject) =>
    // A full disk must not leave half a file behind a command that succeeded.
    process.stdout.write(config.json ? `${text.replaceAll("\n", "")}\n` : text, (error) =>
      error && (error as { code?: string }).code !== "EPIPE" ? reject(error) : resolve(),
    ),
  );
  if (!config.quiet && process.stderr.isTTY) warn(NOT_MASKED[config.lang]);
  return EXIT.ok;
}

/** Only what was typed takes the place of the run's own settings. A run that recorded none gets the usual ones. */
function settingsGiven(config: Config, hasOwn: boolean): Partial<Settings> {
  const { given, model, checkerModel, maxRounds } = config;
  return {
    ...((given.model || !hasOwn) && { model, checkerModel }),
    ...((given.maxRounds || !hasOwn) && { maxRounds }),
    ...(!hasOwn && { lang: config.lang }),
  };
}

export async function replay(
  [loop = "", file = "", ...rest]: readonly string[],
  { rerun, keep }: { rerun?: string[]; keep?: string[] },
  config: Config,
): Promise<number> {
  // No server is reached, so a file's models need no address, and its tools no keys.
  const modelNamed: Config["modelNamed"] = (name, options) =>
    config.modelNamed(name, { ...options, url: WITHHELD_URL, price: { input: 0, output: 0 } });
  const recipe = await loadLoop(loop, { ...config, modelNamed }, true);
  const { flags } = parseOwn("replay", loop, recipe, rest);
  const recording = await readRunFile(file);
  const hasOwn = recording.settings.length > 0;
  const options = { ...(!hasOwn && sectionOf(recipe, config)), ...flags };
  const { permissions, secrets } = config.policy;
  const optionsOf: Settings["optionsOf"] = (other) => sectionOf(other, config) as never;
  const settings = { ...settingsGiven(config, hasOwn), options, optionsOf };
  const replayed = await replayRecording(recipe, recording, {
    rerun,
    keep,
    settings,
    permissions,
    secrets,
    lang: config.lang,
  });
  if (config.json) printJson(replayed);
  else if (replayed.difference || !config.quiet) print(replayed.message);
  return replayed.difference ? EXIT.failed : EXIT.ok;
}
