import { allSecrets } from "../journal/secrets.js";
import type { AnyTask } from "../runtime/context.js";
import { type OpenOptions, open } from "../runtime/open.js";
import type { Runtime } from "../runtime/runtime.js";
import type { Language } from "../runtime/wording.js";
import { type Goals, goalsOf } from "../sources/goals.js";
import { familyOf } from "../sources/passes.js";
import { secretsOf } from "../sources/setup.js";
import type { SupervisorRules } from "../supervisor/rules.js";
import { type DoorTelemetry, doorTelemetry, type TelemetryOptions } from "../telemetry/telemetry.js";
import { logFaults } from "./faults.js";
import { type Listener, listen } from "./listen.js";
import type { SetUpLoop } from "./loop-options.js";
import { refusal, toFailure } from "./refusal.js";
import { observeAlerts, superviseAloud } from "./supervising.js";
import { checkStrength, givenHolders, holderOf, ownerTokens } from "./tokens.js";

export interface WorkerOptions {
  loops: readonly SetUpLoop[];
  /** Beside those of the loops. */
  tasks: readonly AnyTask[];
  open: OpenOptions;
  telemetry: TelemetryOptions;
  supervisor: SupervisorRules | false;
  /** Of the supervisor's words. */
  lang: Language;
  /** Beside those of the recipes. */
  goals: Record<string, Goals>;
  /** Where it answers health checks and gives its metrics. Default: nowhere. */
  address?: { host: string; port: number };
}

/** A process that only executes runs: it has no sources, writes no reports and keeps nothing. */
export interface WorkerService {
  url: string | undefined;
  /** Takes no more runs, and lets effects in flight finish. Its runs go on elsewhere. */
  close(): Promise<void>;
}

interface Probed {
  runtime: Runtime;
  telemetry: DoorTelemetry;
  tokens: ReturnType<typeof givenHolders>;
  closing: boolean;
}

async function answer({ runtime, telemetry, tokens, closing }: Probed, request: Request): Promise<Response> {
  const { pathname } = new URL(request.url);
  if (pathname === "/metrics") {
    if (!(await holderOf(runtime, tokens, request.headers.get("authorization") ?? undefined)))
      throw refusal("UNAUTHENTICATED", "Send a valid token, as: Authorization: Bearer <token>.");
    return new Response(await telemetry.metrics(), {
      headers: { "content-type": "text/plain; version=0.0.4; charset=utf-8" },
    });
  }
  if (pathname === "/readyz") {
    if (closing) throw refusal("CLOSED", "The worker is draining.");
    await runtime.get("");
  } else if (pathname !== "/healthz")
    throw refusal("NOT_FOUND", "A worker answers only /healthz, /readyz and /metrics. The API is that of serve.");
  return Response.json({ status: "ok" });
}

function failed(error: unknown): Response {
  const { status, ...failure } = toFailure(error);
  return Response.json({ error: failure }, { status });
}

export async function openWorker(options: WorkerOptions): Promise<WorkerService> {
  const { loops, address } = options;
  const tokens = givenHolders(ownerTokens());
  if (address) checkStrength(ownerTokens(), address.host);
  const tasks = [...loops.map(({ prepared }) => prepared.task), ...options.tasks];
  const secrets = allSecrets([
    options.open.secrets,
    ...loops.map(({ prepared, sources }) => secretsOf(prepared, sources)),
  ]);
  const goals = goalsOf(
    loops.map(({ prepared }) => prepared.recipe),
    options.goals,
  );
  const runtime = await open({ ...options.open, tasks, secrets, paused: true });
  let probed: Probed | undefined;
  let listener: Listener | undefined;
  const close = async (): Promise<void> => {
    if (probed) probed.closing = true;
    // It goes on listening while effects finish, so that a liveness check does not have it killed.
    await runtime.stop();
    await listener?.close();
    await probed?.telemetry.close();
    await runtime.close();
  };
  try {
    for (const { prepared } of loops) await prepared.recipe.attach?.({ runtime, worker: true }, prepared.setup);
    const names = loops.flatMap(({ prepared }) => familyOf(prepared.task)).map((name) => ({ name }));
    const telemetry = await doorTelemetry(runtime, options.telemetry, [
      ...names,
      ...loops.map(({ prepared }) => prepared.recipe),
    ]);
    const parts = { runtime, telemetry, tokens, closing: false };
    probed = parts;
    logFaults(runtime, telemetry.log);
    observeAlerts(runtime, telemetry);
    await superviseAloud(runtime, options.supervisor, { goals, lang: options.lang }, telemetry);
    listener = address && (await listen((request) => answer(parts, request).catch(failed), address.host, address.port));
  } catch (error) {
    await close();
    throw error;
  }
  void runtime.work();
  return { url: listener?.url, close };
}
