import type { z } from "zod";
import type { JournalEvent } from "../../../src/journal/events.js";
import type * as measures from "../../../src/server/api/measures.js";
import type * as shapes from "../../../src/server/api/shapes.js";
import type * as switchShapes from "../../../src/server/api/switch-shapes.js";

type Of<Name extends keyof typeof shapes> = z.output<(typeof shapes)[Name]>;

export type Change = Of<"Change">;
export type Changes = Of<"Changes">;
export type DeadLetter = Of<"DeadLetter">;
export type DeadLetters = Of<"DeadLetters">;
export type Failure = Of<"Failure">;
export type FieldHint = Of<"FieldHint">;
export type Loop = Of<"Loop">;
export type LoopFiles = Of<"LoopFiles">;
export type Loops = Of<"Loops">;
export type Me = Of<"Me">;
export type Measured = z.output<typeof measures.Measured>;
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
export type Switch = z.output<typeof switchShapes.Switch>;
export type SwitchHistory = z.output<typeof switchShapes.SwitchHistory>;
export type SwitchRecord = z.output<typeof switchShapes.SwitchRecord>;
export type SwitchTargets = z.output<typeof switchShapes.SwitchTargets>;
export type Taken = Of<"Taken">;
export type Way = Of<"RunGraph">;
export type Worker = Of<"Worker">;

export type Event = JournalEvent & Pick<Of<"Event">, "clipped">;
export type Events = Omit<Of<"Events">, "events"> & { events: Event[] };

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Names come from users' data, so one such as `constructor` must find nothing. */
export const own = <T>(table: Readonly<Record<string, T>> | undefined, name: string): T | undefined =>
  table && Object.hasOwn(table, name) ? table[name] : undefined;
