import type { Joining, Transition, Turning } from "../graph/transition.js";
import type { JournalEvent } from "../journal/events.js";
import { WORDS, type Words } from "./words.js";

const json = (value: unknown): string => (value === undefined ? "" : JSON.stringify(value));
const join = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(" · ");

export function describeEdge({ to, condition, taken, exhausted }: Turning, words: Words): string {
  const head = taken ? `→ ${to.join(", ")}` : words.notTo(to.join(", "));
  return `${head}${condition ? ` (${condition})` : ""}${exhausted === undefined ? "" : `, ${words.atBound(exhausted)}`}`;
}

function describeTransition(record: Transition | Joining): string {
  const { en } = WORDS;
  if ("join" in record)
    return join(
      `joins ${record.came.join(", ")}`,
      ...record.missing.map(({ node, status }) => en.without(node, status)),
    );
  const edges = record.edges.map((edge) => describeEdge(edge, en));
  return join(`${record.ms} ms`, ...edges, !record.edges.some(({ taken }) => taken) && "the branch ends");
}

/** What an event says, in a line. Without `all`, the bookkeeping between steps gives undefined. */
export function describeEvent(event: JournalEvent, all: boolean): string | undefined {
  const data = json(event.payload);
  switch (event.type) {
    case "run.created":
      return join(
        event.fork ? `${event.fork.dry ? "dry" : "live"} fork of ${event.fork.of} at "${event.fork.at}"` : "created",
        event.origin && `${event.origin.file}${event.origin.row ? `:${event.origin.row}` : ""}`,
        data,
      );
    case "run.suspended":
      return join(event.status, event.reason, event.detail);
    case "run.ended":
      return join(event.status, event.reason, event.detail, data);
    case "run.pruned":
      return "its history was pruned";
    case "run.retried":
      return `retried by ${event.by}`;
    case "run.cancelling":
      return join(`${event.rollback ? "rolled back" : "cancelled"} by ${event.by}`, event.note);
    case "run.undoing":
      return join("undoing", event.ending.status, event.ending.reason, event.ending.detail);
    case "step.started":
      return event.kind === "tool"
        ? join(`calls ${event.source}`, data)
        : all
          ? join(`${event.kind} begins`, event.source, data)
          : undefined;
    case "step.ended": {
      if (event.kind === "transition" && event.status === "done")
        return describeTransition(event.payload as unknown as Transition | Joining);
      if (!all && event.kind === "undo") return undefined;
      if (!all && event.source === "equipment" && event.status === "done" && !data) return undefined;
      const head = event.kind === "verdict" ? `round ${event.round}` : join(event.kind, event.source);
      return join(
        event.inherited && "taken over",
        head,
        event.status !== "done" && event.status,
        event.reused && "reused",
        Boolean(event.ms) && `${event.ms} ms`,
        event.detail,
        data,
      );
    }
    case "attempt.started":
      return event.key ? `intent recorded · key ${event.key}` : all ? "attempt" : undefined;
    case "attempt.ended":
      return join(`attempt ${event.result}`, event.error?.message);
    case "attempt.checked":
      return join(`${event.by ?? "confirm"} says ${event.finding}`, event.error?.message);
    case "attempt.late":
      return join("late result", data);
    case "request.opened":
      return join(`${event.kind} ${event.request}`, event.summary);
    case "request.answered":
      return join(`${event.decision} by ${event.by}`, event.note, event.grant && `grant ${json(event.grant)}`, data);
    case "request.withdrawn":
      return `${event.request} withdrawn: ${event.why}`;
    case "signal.received":
      return join(`signal ${event.name}`, event.origin?.file, data);
    case "switch.applied":
      return join(
        `${event.probe ? "probe through the " : ""}switch ${event.kind} ${event.target} ${event.to}`,
        `set by ${event.by}`,
        event.why,
      );
    case "signal.dropped":
      return `signal dropped: ${event.why}`;
    default:
      return all ? join(event.type, data) : undefined;
  }
}
