import type { Attributes } from "@opentelemetry/api";
import type { Ended, EventOf, JournalEvent } from "../journal/events.js";
import type { Json } from "../journal/json.js";
import { ancestors, ROOT } from "../journal/paths.js";
import type { Disclosure } from "./disclosure.js";
import { leafId, nests, rootId, spanId } from "./ids.js";
import {
  type Content,
  contentOf,
  endingAttributes,
  momentAttributes,
  requestContent,
  type Work,
} from "./span-content.js";

/** A finished span. Times are in milliseconds since 1970. */
export interface RunSpan extends Content {
  id: string;
  parent: string | undefined;
  start: number;
  end: number;
  moments: { name: string; at: number; attributes: Attributes }[];
  /** The run that it started, or that started it. */
  link?: string;
}

export interface TracedRun {
  id: string;
  task: string;
  traceId: string;
}

interface Open extends Work, Pick<RunSpan, "id" | "parent" | "start" | "moments" | "link"> {
  attempts: number;
  microUsd: number;
  endedAt?: number;
}

type Ending = Ended & { payload?: Json };

const MAX_MOMENTS = 100;

/** Whether a run comes to rest with this event. The process that stores it sends the spans up to it. */
export function isRest(event: JournalEvent): boolean {
  // An ending that a signal can reopen shares its commit with the `run.continued` before it, which stands for both.
  if (event.type === "run.ended") return event.reopenOn === undefined;
  return event.type === "run.suspended" || event.type === "run.continued" || event.type === "run.undoing";
}

/**
 * Folds a lap's events into spans. A run's root span lasts until it first ends or continues. Each later stretch, which is a
 * lap, a retry or an undo, is a child of the root, so a run that never ends still has one.
 */
class Fold {
  spans: RunSpan[] = [];
  /** Whether spans that end now are wanted. */
  wanted = false;
  readonly #run: TracedRun;
  readonly #shown: Disclosure;
  /** What each step of the lap is. One that a retry reopens is not recorded as starting again. */
  readonly #known = new Map<string, Work>();
  readonly #requests = new Map<string, { opened: EventOf<"request.opened">; parent: string }>();
  readonly #open = new Map<string, Open>();
  #lap = 0;
  #stretch = "lap";

  constructor(run: TracedRun, shown: Disclosure) {
    this.#run = run;
    this.#shown = shown;
  }

  beginLap(event: JournalEvent): void {
    this.#known.set(ROOT, { kind: "run", path: ROOT, source: this.#run.task, input: event.payload });
    if (event.type === "run.continued") this.#lap = event.lap;
    if (event.type !== "run.created") return;
    Object.assign(this.#at(ROOT, event), { id: rootId(this.#run.traceId), parent: undefined, link: event.parent });
  }

  /** The span at a path, opened now if need be, with those around it. */
  #at(path: string, event: JournalEvent): Open {
    const found = this.#open.get(path);
    if (found) return found;
    const { traceId } = this.#run;
    const open: Open = {
      ...(this.#known.get(path) ?? { kind: "task", path }),
      id: spanId(traceId, `${event.seq} ${path}`),
      parent: path === ROOT ? rootId(traceId) : this.#around(path, event).id,
      start: event.at,
      moments: [],
      attempts: 0,
      microUsd: 0,
    };
    this.#open.set(path, open);
    return open;
  }

  /** The span of the innermost task around a path. */
  #around(path: string, event: JournalEvent): Open {
    const isTask = (outer: string): boolean => {
      const kind = this.#known.get(outer)?.kind;
      return kind === "run" || (kind !== undefined && nests(kind));
    };
    return this.#at(ancestors(path).find(isTask) ?? ROOT, event);
  }

  add(event: JournalEvent): void {
    if (event.type === "run.pruned") return;
    if (event.type === "run.retried") this.#stretch = "retry";
    if (event.type === "run.cancelling" && this.#open.size === 0 && event.rollback) this.#stretch = "undo";
    const root = this.#at(ROOT, event);
    if (event.type === "step.started" || event.type === "step.ended") this.#step(event);
    else if ("request" in event) this.#request(event);
    else if (event.type === "run.ended") this.endStretch(event, event);
    else if (event.type === "run.undoing") {
      if (this.#stretch !== "undo") this.endStretch(event, event.ending);
      this.#stretch = "undo";
    } else this.#moment(event.type.startsWith("attempt.") ? this.#at(event.path, event) : root, event);
  }

  #moment(open: Open, event: JournalEvent): void {
    // A call's span begins with its first attempt. The wait for its approval has a span of its own.
    if (event.type === "attempt.started" && ++open.attempts === 1) open.start = event.at;
    if (event.type.startsWith("attempt.") && "spent" in event) open.microUsd += event.spent?.microUsd ?? 0;
    const attributes = open.moments.length < MAX_MOMENTS && momentAttributes(event, this.#shown);
    if (attributes) open.moments.push({ name: event.type, at: event.at, attributes });
  }

  #step(event: JournalEvent & EventOf<"step.started" | "step.ended">): void {
    const { path, kind, source } = event;
    const isNew = event.type === "step.started" || !this.#known.has(path);
    if (isNew)
      this.#known.set(path, { kind, path, source, input: event.type === "step.started" ? event.payload : undefined });
    if (this.#open.get(path)?.endedAt !== undefined) this.#open.delete(path);
    if (kind === "model") this.#around(path, event).chats = true;
    const open = this.#at(path, event);
    if (event.type === "step.started") return;
    if (isNew) open.start -= event.ms ?? 0;
    if (!nests(kind)) open.id = leafId(this.#run.traceId, event.seq);
    if (kind === "start" && typeof event.payload === "string") open.link = event.payload;
    Object.assign(open, { source, input: event.edited ?? open.input });
    open.microUsd += event.spent?.microUsd ?? 0;
    this.#end(open, event.at, event, { "loopwright.round": event.round, "loopwright.reused": event.reused });
  }

  #request(event: JournalEvent & EventOf<"request.opened" | "request.answered" | "request.withdrawn">): void {
    if (event.type === "request.opened") {
      this.#requests.set(event.request, { opened: event, parent: this.#around(event.path, event).id });
      return;
    }
    const { opened, parent } = this.#requests.get(event.request) ?? {};
    this.#requests.delete(event.request);
    if (!opened || !this.wanted) return;
    const id = spanId(this.#run.traceId, event.request);
    this.#push({
      ...requestContent(opened, event, this.#shown),
      id,
      parent,
      start: opened.at,
      end: event.at,
      moments: [],
    });
  }

  /** Steps that never ended, such as those of a cancelled run, end here, so that what was inside them has a parent. */
  endStretch(event: JournalEvent, ending: Ending): void {
    const root = this.#at(ROOT, event);
    for (const open of this.#open.values()) {
      if (open === root || open.endedAt !== undefined) continue;
      const dropped = ancestors(open.path).map((outer) => this.#open.get(outer)?.endedAt);
      this.#end(open, dropped.find((at) => at !== undefined) ?? event.at, {
        status: "cancelled",
        reason: "unfinished",
      });
    }
    const fields = Object.entries((this.wanted && this.#shown.fields(this.#run.task, ending.payload)) || {});
    this.#end(root, event.at, ending, {
      "loopwright.lap": this.#lap,
      "loopwright.stretch": root.parent && this.#stretch,
      ...Object.fromEntries(fields.map(([name, value]) => [`loopwright.result.${name}`, value])),
    });
    this.#open.clear();
  }

  #end(open: Open, end: number, ending: Ending, more: Attributes = {}): void {
    open.endedAt = end;
    if (!this.wanted) return;
    const { id, parent, start, moments, link, kind, path, attempts, microUsd } = open;
    const { name, attributes } = contentOf(open, ending.status === "done" ? ending.payload : undefined, this.#shown);
    Object.assign(attributes, endingAttributes(ending, this.#shown), more, {
      "loopwright.kind": kind,
      "loopwright.step": path || undefined,
      "loopwright.attempts": attempts || undefined,
      "loopwright.usd": microUsd / 1e6 || undefined,
    });
    this.#push({ name, attributes, id, parent, start, end, moments, link });
  }

  #push(span: RunSpan): void {
    Object.assign(span.attributes, { "loopwright.run.id": this.#run.id, "loopwright.task": this.#run.task });
    this.spans.push({ ...span, start: Math.min(span.start, span.end) });
  }
}

/**
 * The spans that ended between the rest at `seq` and the rest before it, given the events from the start of the lap. A
 * process that was killed reached no rest and sent nothing, so its work is in what the next one sends.
 */
export function spansUpTo(run: TracedRun, events: readonly JournalEvent[], seq: number, shown: Disclosure): RunSpan[] {
  const fold = new Fold(run, shown);
  const since = events.findLast((event) => event.seq < seq && isRest(event))?.seq ?? 0;
  for (const [index, event] of events.entries()) {
    if (event.seq > seq) break;
    fold.wanted = event.seq > since;
    if (index === 0) fold.beginLap(event);
    else if (event.type === "run.continued") {
      const next = events[index + 1];
      const reopenable = next?.type === "run.ended" && !isRest(next);
      fold.endStretch(event, reopenable ? next : { status: "done", reason: "continued" });
    } else if (event.type !== "run.ended" || isRest(event)) fold.add(event);
  }
  return fold.spans;
}
