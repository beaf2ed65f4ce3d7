import { once } from "node:events";
import { isLoopback } from "../server/origins.js";
import { openService, type ServiceOptions } from "../server/service.js";
import { CONFIG_FILE, type Config, camelKeys, sameName, withVariables } from "./config.js";
import { dashed } from "./flags.js";
import { goalsIn } from "./goals.js";
import { rememberCommand } from "./hints.js";
import { interruption } from "./interrupt.js";
import { loopSettings } from "./served-loops.js";
import { withSources } from "./sources.js";
import { supervisorRules } from "./supervision.js";
import { print, printJson, warn } from "./terminal.js";
import { EXIT, usageError } from "./usage.js";

export interface ServeFlags {
  host?: string;
  port?: string;
  allowHost?: string[];
  inbox?: string;
  worker: boolean;
  supervisor: boolean;
}

type Section = Pick<ServiceOptions, "allowHosts" | "allowOrigins" | "limits" | "notify"> & {
  host?: string;
  port?: number;
  inbox?: string;
};

const SECTION_KEYS = ["host", "port", "allowHosts", "allowOrigins", "limits", "inbox", "notify"];

function sectionOf({ sections: { serve = {} } }: Config): Section {
  const stranger = Object.keys(serve).find((key) => !SECTION_KEYS.some((name) => sameName(key, name)));
  if (stranger !== undefined)
    throw usageError(
      `${CONFIG_FILE}: serve has no setting "${stranger}". It takes: ${SECTION_KEYS.map(dashed).join(", ")}.`,
    );
  const { limits, notify, ...rest } = camelKeys(withVariables(serve, "serve")) as Record<string, unknown>;
  return { ...rest, limits: camelKeys(limits), notify: [notify ?? []].flat().map(camelKeys) } as Section;
}

export function portOf(written: string | number = 4680): number {
  if (/^\d{1,5}$/.test(String(written)) && Number(written) <= 65_535) return Number(written);
  throw usageError(`--port must be a whole number from 0 to 65535, not "${written}".`);
}

/** Serves loops until it is told to stop. */
export async function serve(args: readonly string[], flags: ServeFlags, config: Config): Promise<number> {
  if (config.dryRun) throw usageError("--dry-run makes one pass, so it cannot go with serve. Use run.");
  const { store, concurrency, policy, intervalMs, words, detail, quiet } = config;
  const { host: usualHost = "127.0.0.1", port: usualPort, allowHosts = [], inbox, ...section } = sectionOf(config);
  const [host, port] = [flags.host ?? usualHost, portOf(flags.port ?? usualPort)];
  const settings = await loopSettings("serve", args, config);
  const loopsWithSources = withSources(settings.loops, flags.inbox ?? inbox, config);
  const goals = await goalsIn(config);
  const stopped = once(interruption(), "abort");
  const service = await openService({
    ...{ store, concurrency, detail, quiet, ...policy, ...settings, ...section },
    loops: loopsWithSources,
    allowHosts: [allowHosts, flags.allowHost ?? []].flat(),
    interval: `${Math.ceil(intervalMs)}ms`,
    worker: flags.worker,
    supervisor: supervisorRules(config, flags),
    goals,
  });
  try {
    const url = await service.listen({ host, port });
    const loops = settings.loops.map(({ loop }) => loop.name);
    await rememberCommand(service.runtime, loops, ["serve", ...args], config);
    const signIn = service.token && `${url}#token=${service.token}`;
    if (config.json) printJson({ url, loops, signIn });
    else print([words.serving(loops, url), ...(signIn ? [words.signIn(signIn)] : [])].join("\n"));
    if (!isLoopback(host) && !config.json && !config.quiet) warn(words.noTls);
    await stopped;
  } finally {
    await service.close();
  }
  return EXIT.ok;
}
