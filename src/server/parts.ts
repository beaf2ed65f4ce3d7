import type { Runtime } from "../runtime/runtime.js";
import type { Language } from "../runtime/wording.js";
import type { DoorTelemetry } from "../telemetry/telemetry.js";
import type { Limits } from "./limits.js";
import type { Meters } from "./meters.js";
import type { Hook } from "./notify/hook.js";
import type { Origins } from "./origins.js";
import type { Recent } from "./recent.js";
import { refusal } from "./refusal.js";
import type { ServedLoop } from "./served-loop.js";
import type { Holder } from "./tokens.js";

/** What the routes of one service share. */
export interface Parts {
  runtime: Runtime;
  loops: ReadonlyMap<string, ServedLoop>;
  telemetry: DoorTelemetry;
  holders: ReadonlyMap<string, Holder>;
  origins: Origins;
  limits: Limits;
  hooks: readonly Hook[];
  /** For a caller that names none. */
  lang: Language;
  /** Aborts when the service begins to close. */
  closing: AbortSignal;
  recent: Recent;
  meters: Meters;
  /** How many runs are being followed. */
  streams: number;
}

export function loopNamed({ loops }: Parts, name: string): ServedLoop {
  const loop = loops.get(name);
  if (loop) return loop;
  throw refusal(
    "UNKNOWN_LOOP",
    `This server has no loop "${name}". It has: ${[...loops.keys()].join(", ") || "none"}.`,
  );
}

/** The loop, if it can take more work. */
export async function loopWithRoom(parts: Parts, name: string): Promise<ServedLoop> {
  const loop = loopNamed(parts, name);
  if ((await loop.backlog()) < parts.limits.backlog) return loop;
  throw refusal("BACKLOG_FULL", `${parts.limits.backlog} runs of ${name} are waiting for a worker. Try again later.`);
}
