import type { Command } from "commander";
import type { Runtime } from "../runtime/runtime.js";
import type { Config } from "./config.js";
import type { GivenFlags } from "./flags.js";

type Action = (config: Config) => Promise<number>;
type StoreAction = (
  runtime: Runtime,
  config: Config,
  args: string[],
  options: Record<string, never>,
) => Promise<number>;

/** For a flag that may be repeated. */
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** For one that takes names, which may also have commas between them. */
export const collectNames = (value: string, earlier: string[] = []): string[] => [...earlier, ...value.split(",")];

/** Has a command do this. Its code, like the settings, is loaded only when it is chosen, so that --help stays quick. */
export function act(command: Command, action: Action): void {
  command.action(async () => {
    const [{ loadConfig }, { keepOutputForJson }] = await Promise.all([import("./config.js"), import("./terminal.js")]);
    const config = await loadConfig((command.parent?.parent ?? command.parent)?.opts<GivenFlags>() ?? {});
    if (config.json) keepOutputForJson();
    process.exitCode = await action(config);
  });
}

export function actOnStore(command: Command, action: StoreAction): void {
  act(command, async (config) =>
    (await import("./store.js")).withStore(config, (runtime) => action(runtime, config, command.args, command.opts())),
  );
}
