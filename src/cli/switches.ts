import { shownStore } from "../journal/address.js";
import { type Duration, positiveMs } from "../runtime/definition.js";
import type { Runtime } from "../runtime/runtime.js";
import {
  checkRelease,
  type Position,
  type Switch,
  type SwitchChange,
  type SwitchKind,
  termsOf,
} from "../runtime/switch-terms.js";
import type { Config } from "./config.js";
import { command } from "./hints.js";
import { isMissing, withStore } from "./store.js";
import { SWITCH_WORDS } from "./switch-words.js";
import { oneLine, print, printJson, quoted, table, timeOf, warn } from "./terminal.js";
import { countIn, EXIT, usageError } from "./usage.js";

interface Options {
  why?: string;
  by?: string;
  for?: Duration;
  probe?: Duration;
  force?: boolean;
}

const timeIf = (time: number | undefined): string => (time === undefined ? "" : timeOf(time));

async function history(runtime: Runtime, { json, lang }: Config, limit: string | undefined): Promise<void> {
  const words = SWITCH_WORDS[lang];
  const records = await runtime.switches.history({ limit: countIn(limit, "--limit") });
  const rows = records.map(({ at, kind, target, to, by, until, why = "" }) => [
    ...[timeOf(at), kind, target, String(to), by, timeIf(until), oneLine(why)],
  ]);
  if (json) for (const record of records) printJson(record);
  else print(rows.length > 0 ? table([words.historyColumns, ...rows]) : words.noChanges);
}

export async function list(
  runtime: Runtime,
  config: Config,
  options: { history?: boolean; limit?: string },
): Promise<number> {
  if (options.history) return history(runtime, config, options.limit).then(() => EXIT.ok);
  if (options.limit !== undefined) throw usageError("--limit goes with --history.");
  const [words, switches] = [SWITCH_WORDS[config.lang], await runtime.switches.list()];
  const rows = switches.flatMap(({ kind, target, person, supervisor }) =>
    [person ?? [], supervisor ?? []].flat().map(({ to, by, at, until, why = "" }, place) => {
      const position = place === 0 ? String(to) : `${to} (${words.overridden})`;
      return [kind, target, position, by, timeOf(at), timeIf(until), oneLine(why)];
    }),
  );
  if (config.json) for (const each of switches) printJson(each);
  else print(rows.length > 0 ? table([words.columns, ...rows]) : words.none);
  return EXIT.ok;
}

const commandFor = (config: Config, { kind, target }: Switch, position: string): string =>
  command(config, "switch", kind, quoted(target), position);

/** A line for each switch that may hold these loops back or change their results, with how to lift it. */
export async function describeSwitches(runtime: Runtime, config: Config, loops: readonly string[]): Promise<string[]> {
  const words = SWITCH_WORDS[config.lang];
  return (await runtime.switches.list()).flatMap((each) => {
    const { kind, target, to, person, supervisor } = each;
    const setting = person ?? supervisor;
    const isOurs = kind === "model" || kind === "tool" || loops.includes(target);
    if (!setting || !isOurs || to === "normal" || (kind === "intake" && config.dryRun)) return [];
    const lift = words.toLift(commandFor(config, each, person ? "auto" : "normal"));
    return `${oneLine(words.setBy(words.state(each, to), setting.by, setting.why))}\n    ${oneLine(lift)}`;
  });
}

async function release(runtime: Runtime, config: Config, name: Pick<Switch, "kind" | "target">, options: Options) {
  const words = SWITCH_WORDS[config.lang];
  const set = await runtime.switches.list();
  if (!set.some(({ kind, target, person }) => kind === name.kind && target === name.target && person))
    throw usageError(words.notHeld(name.kind, name.target));
  const now = await runtime.switches.release({ ...name, by: options.by, why: options.why });
  return { now, lines: [words.released(words.state(now, now.to))] };
}

async function set(runtime: Runtime, config: Config, change: SwitchChange, force = false) {
  const words = SWITCH_WORDS[config.lang];
  const doubt = await (await import("../server/switch-targets.js")).doubtAbout(runtime, change);
  if (doubt?.meant !== undefined && !force) throw usageError(words.misspelt(change.target, doubt.meant));
  if (doubt && !force) warn(oneLine(words.unknown(change.target)));
  const now = await runtime.switches.set(change);
  const { by = "", why, until } = now.person ?? {};
  const ending = until === undefined ? words.toRelease(commandFor(config, now, "auto")) : words.until(timeOf(until));
  return { now, lines: [words.setBy(words.state(now, now.to), by, why), ending] };
}

/** Sets a switch as a person, or with `auto` hands it back. */
export async function flip(args: readonly string[], { force, ...options }: Options, config: Config): Promise<number> {
  const [kind, target = "", position = ""] = args;
  const name = { kind: kind as SwitchKind, target };
  const to = (/^\d+$/.test(position) ? Number(position) : position) as Position;
  const change = { ...name, ...options, to, probe: options.probe === undefined ? undefined : { every: options.probe } };
  for (const flag of ["for", "probe"] as const) {
    if (options[flag] === undefined) continue;
    if (position === "auto") throw usageError(`auto hands the switch back at once, so it takes no --${flag}.`);
    positiveMs(options[flag], `--${flag}`);
  }
  if (position === "auto") checkRelease(name);
  else termsOf(change, Date.now());
  // A switch in a store that nobody uses would stop nothing, and seem to.
  if (await isMissing(config.store)) throw usageError(config.words.noStore(shownStore(config.store)));
  return withStore(config, async (runtime) => {
    const { now, lines } = await (position === "auto"
      ? release(runtime, config, name, options)
      : set(runtime, config, change, force));
    if (config.json) printJson(now);
    else if (!config.quiet) print(lines.map(oneLine).join("\n"));
    if (config.dryRun) warn(config.words.dryRun);
    return EXIT.ok;
  });
}
