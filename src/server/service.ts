import { setMaxListeners } from "node:events";
import { isIP } from "node:net";
import { allSecrets } from "../journal/secrets.js";
import { checkKeys, checkOneOf, type Duration, positiveMs } from "../runtime/definition.js";
import { OPEN_KEYS, type OpenOptions, open } from "../runtime/open.js";
import type { Runtime } from "../runtime/runtime.js";
import { type Goals, goalsOf } from "../sources/goals.js";
import { familyOf } from "../sources/passes.js";
import { secretsOf } from "../sources/setup.js";
import { rulesOf, type SupervisorRules } from "../supervisor/rules.js";
import { observeSources } from "../telemetry/gauges.js";
import { doorTelemetry, TELEMETRY_KEYS, type TelemetryOptions } from "../telemetry/telemetry.js";
import { appOf } from "./app.js";
import { logFaults } from "./faults.js";
import { type Limits, limitsOf } from "./limits.js";
import { checkAddress, type Listener, listen } from "./listen.js";
import { LOOP_KEYS, type LoopSettings, setUpLoops } from "./loop-options.js";
import { Meters } from "./meters.js";
import { hooksOf, type NotifyOptions } from "./notify/hook.js";
import { keepNotifying } from "./notify/notifier.js";
import { Origins } from "./origins.js";
import type { Parts } from "./parts.js";
import { Recent } from "./recent.js";
import { ServedLoop } from "./served-loop.js";
import { observeAlerts, superviseAloud } from "./supervising.js";
import { checkStrength, givenHolders, newToken, OWNER, ownerTokens, storedHolders, type Token } from "./tokens.js";

export interface ServiceOptions
  extends LoopSettings,
    TelemetryOptions,
    Omit<OpenOptions, "tasks" | "paused" | "dryRun"> {
  /** Beside `LOOPWRIGHT_TOKEN` and those in the store. */
  tokens?: readonly Token[];
  /** The names by which it is reached, beside `localhost` and any address. */
  allowHosts?: readonly string[];
  /** Other sites whose pages may call it. Default: none. */
  allowOrigins?: readonly string[];
  limits?: Partial<Limits>;
  /** Webhooks that are told of new requests and alerts. */
  notify?: NotifyOptions | readonly NotifyOptions[];
  /** Rewards and objectives by loop, beside the recipes' own. */
  goals?: Readonly<Record<string, Goals>>;
  /** The longest time between two passes of a loop. Default: `"10s"`. */
  interval?: Duration;
  /** With false, it takes work in and leaves executing it to other processes. */
  worker?: boolean;
  /** Its rules, or false for none. It runs only where loops are executed. Default: on, with the default rules. */
  supervisor?: SupervisorRules | false;
}

/** Loops at work, behind the HTTP API and the console. Made by `openService`. */
export interface Service {
  readonly runtime: Runtime;
  /** An admin's token, made because the service would otherwise have none. It lasts as long as the service. */
  readonly token: string | undefined;
  /** Answers one request. To mount the service in a server of your own, hand it what is under its prefix, less the prefix. */
  fetch(request: Request): Promise<Response>;
  /** Gives its URL. Default: 127.0.0.1, port 4680. */
  listen(address?: { host?: string; port?: number }): Promise<string>;
  /** Takes nothing more, and lets requests and effects in flight finish. Every run stays resumable. */
  close(): Promise<void>;
}

const OWN_KEYS = [
  ...TELEMETRY_KEYS,
  "notify",
  "goals",
  "tokens",
  "allowHosts",
  "allowOrigins",
  "limits",
  "interval",
  "worker",
  "supervisor",
];
const PASSED_ON = OPEN_KEYS.filter((key) => !["tasks", "paused", "dryRun"].includes(key));
/** Sets a service's loops to work, and gives the function that stops them. */
function begin(
  { runtime, loops, hooks, telemetry, closing }: Parts,
  intervalMs: number,
  worker: boolean,
): () => Promise<void> {
  const working = [...loops.values()].map((loop) => loop.keepReporting(intervalMs, closing));
  working.push(...hooks.map((hook) => keepNotifying(runtime, hook, telemetry, closing)));
  observeSources(telemetry.meter, runtime, loops);
  observeAlerts(runtime, telemetry);
  const taken = Promise.all([...loops.values()].map(({ sources }) => sources.start()));
  if (worker) working.push(taken.then(() => (closing.aborted ? undefined : runtime.work())));
  return async () => {
    await Promise.all([...loops.values()].map(({ sources }) => sources.close()));
    await runtime.stop();
    await Promise.all(working);
    await Promise.all([...loops.values()].map((loop) => loop.closePass()));
  };
}

function serviceOf(
  parts: Parts,
  stop: { begin(): void; work(): Promise<void> },
  tokens: Token[],
  token?: string,
): Service {
  const [app, listeners] = [appOf(parts), [] as Listener[]];
  const fetch = async (request: Request, env?: object): Promise<Response> => app.fetch(request, env);
  let closed: Promise<void> | undefined;
  return {
    runtime: parts.runtime,
    token,
    fetch,
    async listen({ host = "127.0.0.1", port = 4680 } = {}) {
      checkAddress(host, port);
      checkStrength(tokens, host);
      if (!isIP(host)) parts.origins.allowHost(host);
      const listener = await listen(fetch, host, port);
      listeners.push(listener);
      return listener.url;
    },
    close() {
      closed ??= (async () => {
        stop.begin();
        // It goes on listening while effects finish, so that a liveness check does not have it killed.
        await stop.work();
        await Promise.all(listeners.map((listener) => listener.close()));
        await parts.telemetry.close();
        await parts.runtime.close();
      })();
      return closed;
    },
  };
}

/** Opens a store, sets its loops to work, and gives the service that answers for them. */
export async function openService(options: ServiceOptions): Promise<Service> {
  checkKeys(options, [...LOOP_KEYS, ...OWN_KEYS, ...PASSED_ON], "openService");
  const { lang = "en", worker = true } = options;
  checkOneOf(lang, ["zh", "en"], "lang");
  const [limits, origins] = [limitsOf(options.limits), new Origins(options.allowHosts, options.allowOrigins)];
  const intervalMs = positiveMs(options.interval ?? "10s", "interval");
  if (options.supervisor !== false) rulesOf(options.supervisor);
  const tokens = [...(options.tokens ?? []), ...ownerTokens()];
  givenHolders(tokens);
  const entries = await setUpLoops(options);
  const tasks = entries.flatMap(({ prepared }) => familyOf(prepared.task));
  const goals = goalsOf(
    entries.map(({ prepared }) => prepared.recipe),
    options.goals,
  );
  const hooks = hooksOf(options.notify, lang, tasks);
  const runtime = await open({
    ...Object.fromEntries(Object.entries(options).filter(([key]) => PASSED_ON.includes(key))),
    secrets: allSecrets([options.secrets, ...entries.map(({ prepared, sources }) => secretsOf(prepared, sources))]),
    tasks: entries.map(({ prepared }) => prepared.task),
    paused: true,
  });
  let watching: Parts["telemetry"] | undefined;
  const loops = new Map<string, ServedLoop>();
  try {
    watching = await doorTelemetry(
      runtime,
      options,
      [...tasks.map((name) => ({ name })), ...entries.map(({ prepared }) => prepared.recipe)],
      tokens.map(({ token }) => token),
    );
    logFaults(runtime, watching.log);
    const hasAdmin = [...tokens, ...(await storedHolders(runtime))].some(({ role }) => role === "admin");
    const token = hasAdmin || options.tokens?.length ? undefined : newToken();
    if (token) tokens.push({ ...OWNER, token });
    const closing = new AbortController();
    setMaxListeners(0, closing.signal);
    const around = { log: watching.log, clock: options.clock, backlog: limits.backlog };
    for (const entry of entries) loops.set(entry.prepared.task.name, new ServedLoop(runtime, entry, around));
    for (const loop of loops.values()) await loop.prepare().then(() => loop.sources.open());
    if (worker && entries.length > 0) await superviseAloud(runtime, options.supervisor, { goals, lang }, watching);
    const holders = givenHolders(tokens);
    const parts: Parts = {
      runtime,
      loops,
      telemetry: watching,
      holders,
      origins,
      limits,
      hooks,
      lang,
      closing: closing.signal,
      recent: new Recent(),
      meters: new Meters(runtime, goals),
      streams: 0,
    };
    return serviceOf(parts, { begin: () => closing.abort(), work: begin(parts, intervalMs, worker) }, tokens, token);
  } catch (error) {
    await Promise.all([...loops.values()].map(({ sources }) => sources.close()));
    await watching?.close();
    await runtime.close();
    throw error;
  }
}
