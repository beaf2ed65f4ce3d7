import { toMermaid } from "../graph/mermaid.js";
import { ABSENT_MODEL } from "../harness/absent-model.js";
import { toModel } from "../harness/model.js";
import type { Config } from "./config.js";
import { loadLoop, prepare } from "./load.js";
import { print, printJson } from "./terminal.js";
import { EXIT } from "./usage.js";

/** Prints a loop as Mermaid. Nothing runs, so one that needs a model is drawn without. */
export async function diagram(loop: string, config: Config): Promise<number> {
  const model = config.model ?? toModel(ABSENT_MODEL);
  const { task } = await prepare(
    await loadLoop(loop, config, true),
    {},
    { ...config, model, checkerModel: config.checkerModel ?? model },
  );
  const mermaid = toMermaid(task);
  if (config.json) printJson({ task: task.name, mermaid });
  else print(mermaid);
  return EXIT.ok;
}
