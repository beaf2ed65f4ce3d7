import type { StepKind } from "../journal/events.js";
import { sha256 } from "../journal/json.js";

// Span ids follow from the journal, so every process gives a span the same one.

export const spanId = (traceId: string, place: string): string => sha256(`${traceId}\n${place}`).slice(0, 16);

export const rootId = (traceId: string): string => spanId(traceId, "root");

/** That of a step with no steps inside it, by the event that ended it. */
export const leafId = (traceId: string, seq: number): string => spanId(traceId, `ended ${seq}`);

const NESTING: ReadonlySet<StepKind> = new Set(["task", "agent", "loop", "graph", "verdict"]);

export const nests = (kind: StepKind): boolean => NESTING.has(kind);
