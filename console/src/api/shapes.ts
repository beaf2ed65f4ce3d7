import type { z } from "zod";
import type { JournalEvent } from "../../../src/journal/events.js";
import type * as alerts from "../../../src/server/api/alerts.js";
import type * as measures from "../../../src/server/api/measures.js";
import type * as shapes from "../../../src/server/api/shapes.js";
import type * as switchShapes from "../../../src/server/api/switch-shapes.js";

type Shapes = typeof shapes & typeof alerts & typeof measures & typeof switchShapes;
type Of<Name extends keyof Shapes> = z.output<Shapes[Name]>;

export type Alerts = Of<"Alerts">;
export type Change = Of<"Change">;
export type Changes = Of<"Changes">;
export type DeadLetter = Of<"DeadLetter">;
export type DeadLetters = Of<"DeadLetters">;
export type Decision = Of<"Decision">;
export type Decisions = Of<"Decisions">;
export type Failure = Of<"Failure">;
export type FieldHint = Of<"FieldHint">;
export type Loop = Of<"Loop">;
export type LoopFiles = Of<"LoopFiles">;
export type Loops = Of<"Loops">;
export type Me = Of<"Me">;
export type Measured = Of<"Measured">;
export type Outline = Of<"Outline">;
export type Output = Of<"Output">;
export type Overview = Of<"Overview">;
export type Panel = Of<"Panel">;
export type Request = Of<"Request">;
export type RequestDetail = Of<"RequestDetail">;
export type Requests = Of<"Requests">;
export type Run = Of<"Run">;
export type RunDetail = Of<"RunDetail">;
export type Runs = Of<"Runs">;
export type SourceState = Of<"SourceState">;
export type Started = Of<"Started">;
export type Switch = Of<"Switch">;
export type SwitchHistory = Of<"SwitchHistory">;
export type SwitchRecord = Of<"SwitchRecord">;
export type SwitchTargets = Of<"SwitchTargets">;
export type Taken = Of<"Taken">;
export type Way = Of<"RunGraph">;
export type Worker = Of<"Worker">;

export type Event = JournalEvent & Pick<Of<"Event">, "clipped">;
export type Events = Omit<Of<"Events">, "events"> & { events: Event[] };

export const hasEnded = (status: Run["status"]): boolean =>
  ["done", "rejected", "cancelled", "failed"].includes(status);

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Names come from users' data, so one such as `constructor` must find nothing. */
export const own = <T>(table: Readonly<Record<string, T>> | undefined, name: string): T | undefined =>
  table && Object.hasOwn(table, name) ? table[name] : undefined;
