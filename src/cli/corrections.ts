import { statSync } from "node:fs";
import { corrections } from "../evals/corrections.js";
import { positiveMs } from "../runtime/definition.js";
import type { Config } from "./config.js";
import { EVAL_WORDS } from "./eval-words.js";
import { loadLoop } from "./load.js";
import { withStore } from "./store.js";
import { keepOutputForJson, oneLine, printJson, warn } from "./terminal.js";
import { EXIT, usageError } from "./usage.js";

interface Options {
  since?: string;
  hide?: string[];
  unmaskedFiles?: boolean;
}

/** The loop is named as `runs` shows it, or by its file. */
export async function printCorrections(
  loop: string,
  { since, hide, unmaskedFiles }: Options,
  config: Config,
): Promise<number> {
  keepOutputForJson();
  const from = since === undefined ? undefined : Date.now() - positiveMs(since, "--since");
  const isFile = /\.\w+$/.test(loop) && statSync(loop, { throwIfNoEntry: false })?.isFile();
  const task = isFile ? (await loadLoop(loop, config, true)).name : loop;
  const words = EVAL_WORDS[config.lang];
  return withStore(config, async (runtime) => {
    if ((await runtime.runs({ task, limit: 1 })).length === 0) throw usageError(words.noRuns(task));
    let written = 0;
    const query = { task, since: from, hide, unmaskedFiles };
    for await (const found of corrections(runtime, query)) {
      if ("skipped" in found) warn(words.skipped(oneLine(found.run)));
      else {
        printJson(found.case);
        written++;
      }
    }
    if (!config.quiet) warn(words.corrected(written));
    return EXIT.ok;
  });
}
