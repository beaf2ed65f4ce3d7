import type { EventOf, JournalEvent } from "../journal/events.js";
import { canonical, isObject, type Json, type JsonObject } from "../journal/json.js";
import type { Grant } from "../runtime/answers.js";
import type { Duration } from "../runtime/definition.js";
import type { StandIn } from "../runtime/environment.js";
import { DAILY_SPEND } from "../runtime/ledger.js";
import { PAUSED, SWITCHED_OFF } from "../runtime/parking.js";
import type { Run } from "../runtime/views.js";
import type { Case, Expectation, Move } from "./case.js";
import { fits } from "./match.js";

type Opened = EventOf<"request.opened">;
type Answer = EventOf<"request.answered">;

/** Requests about the machinery, which a trial would never meet. */
const MECHANICAL = [
  "model_unavailable",
  "server_unavailable",
  "changed_code",
  "crashing",
  DAILY_SPEND,
  "in_doubt",
  "undo_failed",
];
/** Nor does anything hold a trial back like this. */
const HELD = [PAUSED, SWITCHED_OFF, DAILY_SPEND];
/** A larger number is most likely a time. */
const TIMESTAMP = 1e12;
const LONGEST_NAME = 64;

/** Data as a pattern that it fits, even if one of its fields looks like an operator. */
const literal = (value: Json): Json => (/[{,]"\$/.test(JSON.stringify(value)) ? { $exactly: value } : value);

function grantOf({ grant }: Answer): Grant | undefined {
  if (!grant) return undefined;
  const { turns, tokens, rounds, microUsd, timeMs, deadlineMs } = grant;
  const span = (ms?: number): Duration | undefined => (ms === undefined ? undefined : `${ms}ms`);
  return { turns, tokens, rounds, usd: microUsd && microUsd / 1e6, time: span(timeMs), deadline: span(deadlineMs) };
}

/** Reads one run's journal as a case. It expects what people decided, and no wording that a model or a clock made up. */
export class CorrectedCase {
  readonly #run: Run;
  readonly #script: Move[] = [];
  readonly #opened = new Map<string, Opened>();
  readonly #calls = new Map<string, { tool: string; input: Json | undefined; isEffect: boolean }>();
  readonly #tools = new Map<string, StandIn[]>();
  readonly #made: { tool: string; input: Json | undefined }[] = [];
  readonly #wanted: Json[] = [];
  readonly #refused: { tool: string; input: Json }[] = [];
  readonly #asks: Json[] = [];
  readonly #notes: string[] = [];
  /** The input, and all that came from outside. */
  readonly #told: Json[] = [];
  #input: Json = null;
  /** Where the trial's clock stands, and when the run's next timer is due. */
  #time = 0;
  #wakeAt: number | undefined;
  #last: "correction" | "answer" | undefined;

  constructor(run: Run, events: readonly JournalEvent[]) {
    this.#run = run;
    // A fork's journal lacks the replies and effects before its step, so no trial could follow it.
    if (events[0]?.type === "run.created" && events[0].fork) return;
    for (const event of events) this.#hear(event);
  }

  #hear(event: JournalEvent): void {
    if (this.#wakeAt !== undefined && event.at >= this.#wakeAt) {
      this.#script.push({ wait: `${Math.ceil((event.at - this.#time) / 1000)}s` });
      [this.#time, this.#wakeAt] = [event.at, undefined];
    }
    const call = this.#calls.get(event.path);
    switch (event.type) {
      case "run.created":
        [this.#input, this.#time] = [event.payload ?? null, event.at];
        this.#told.push(this.#input);
        break;
      case "run.suspended":
        this.#wakeAt = HELD.includes(event.wakeFor ?? event.reason ?? "") ? undefined : event.wakeAt;
        break;
      case "run.resumed":
        this.#wakeAt = undefined;
        break;
      case "signal.received":
        this.#told.push(event.payload ?? null);
        if (!event.name.startsWith("callback:")) this.#script.push({ signal: event.name, value: event.payload });
        break;
      case "request.opened":
        this.#opened.set(event.request, event);
        break;
      case "request.answered":
        this.#answered(this.#opened.get(event.request), event);
        break;
      case "step.started":
        if (event.kind === "tool")
          this.#calls.set(event.path, { tool: event.source ?? "", input: event.payload, isEffect: false });
        break;
      case "attempt.started":
        if (call && event.key !== undefined) call.isEffect = true;
        break;
      case "step.ended":
        if (call?.isEffect) this.#effected(call.tool, call.input, event);
        this.#calls.delete(event.path);
        break;
    }
  }

  #effected(tool: string, input: Json | undefined, { status, payload, detail, edited }: EventOf<"step.ended">): void {
    if (status !== "done" && status !== "failed") return;
    const standIn = status === "done" ? { output: payload } : { error: detail || "It failed." };
    this.#tools.set(tool, [...(this.#tools.get(tool) ?? []), standIn]);
    if (status === "done") this.#made.push({ tool, input: edited ?? input });
  }

  #answered(asked: Opened | undefined, answer: Answer): void {
    if (!asked || MECHANICAL.includes(asked.reason)) return;
    const { kind, reason, tool, payload: proposed = null } = asked;
    const { decision, note, stop, payload } = answer;
    this.#told.push(payload ?? null, note ?? null);
    const to: JsonObject = tool === undefined ? { kind, reason } : { tool };
    if (tool !== undefined) {
      // A loop that has learnt may no longer ask.
      const reply = { to, optional: true };
      const set = isObject(payload) && isObject(proposed) ? changedIn(payload, proposed) : undefined;
      this.#script.push(
        decision === "approve" ? { ...reply, approve: { set, note } } : { ...reply, reject: { stop, note } },
      );
      if (decision !== "approve") this.#refused.push({ tool, input: proposed });
      else if (set) this.#wanted.push({ tool, input: literal(set) });
      else return;
      this.#notes.push(`${set ? `edited ${Object.keys(set).join(", ")} of` : "rejected"} ${tool}`);
      this.#last = "correction";
      return;
    }
    // A loop that ran out of budget or rounds and now finishes by itself has got better.
    const optional = (kind === "escalation" && reason !== "needs_input") || undefined;
    if (decision === "retry") this.#script.push({ to, optional: true, retry: { note } });
    else if (decision === "reject") this.#script.push({ to, optional, reject: { stop, note } });
    else if (kind === "approval")
      this.#script.push({ to, approve: { note, set: isObject(payload) ? payload : undefined } });
    else this.#script.push({ to, optional, answer: { value: payload, note, grant: grantOf(answer) } });
    const isPlain = kind === "approval" && decision === "approve" && canonical(payload ?? {}) === "{}";
    if (isPlain || (decision === "retry" && note === undefined)) return;
    if (!optional && decision !== "retry") this.#asks.push(to);
    this.#notes.push(`${decision === "reject" ? "rejected" : "answered"} ${reason}`);
    this.#last = optional && decision === "reject" ? "correction" : "answer";
  }

  /** The fields that another trial would have too: numbers, switches, and short texts that came from outside. */
  #steady(value: Json | undefined): JsonObject {
    const told = JSON.stringify(this.#told);
    const isSteady = ([name, field]: [string, Json]): boolean =>
      !name.startsWith("$") &&
      (typeof field === "boolean" ||
        (typeof field === "number" && Math.abs(field) < TIMESTAMP) ||
        (typeof field === "string" &&
          field !== "" &&
          field.length <= LONGEST_NAME &&
          told.includes(JSON.stringify(field))));
    return isObject(value) ? Object.fromEntries(Object.entries(value).filter(isSteady)) : {};
  }

  #expectation(): Expectation {
    const { status, result } = this.#run;
    const lacks = this.#refused.flatMap(({ tool, input }) => {
      const loose = Object.keys(this.#steady(input)).length > 0 ? [this.#steady(input)] : [];
      // A call that people let through must stay allowed, however like the rejected one it is.
      const pattern = [...loose, literal(input)].find(
        (each) => !this.#made.some((made) => fits({ tool, input: each }, made as Json)),
      );
      return pattern === undefined ? [] : [{ tool, input: pattern }];
    });
    const isSettled = this.#last === "answer" && (status === "done" || status === "rejected");
    const outcome = isSettled && status === "done" ? this.#steady(result) : {};
    const has = [
      ...this.#wanted,
      ...(isSettled ? this.#made.map(({ tool, input }) => ({ tool, input: this.#steady(input) })) : []),
    ];
    const calls = { ...(has.length > 0 ? { $has: has } : {}), ...(lacks.length > 0 ? { $lacks: lacks } : {}) };
    return {
      ...(isSettled ? { status } : {}),
      ...(Object.keys(outcome).length > 0 ? { result: outcome } : {}),
      ...(this.#asks.length > 0 ? { asks: { $has: this.#asks } } : {}),
      ...(Object.keys(calls).length > 0 ? { calls } : {}),
    };
  }

  /** Nothing, if nobody corrected the run. */
  get case(): Case | undefined {
    if (this.#last === undefined) return undefined;
    const { id, task, createdAt } = this.#run;
    return {
      id: id.startsWith(`${task}/`) ? id.slice(task.length + 1) : id,
      note: `A person ${this.#notes.join("; ")}.`,
      input: this.#input,
      now: new Date(createdAt).toISOString(),
      tools: this.#tools.size > 0 ? Object.fromEntries(this.#tools) : undefined,
      script: this.#script,
      expect: this.#expectation(),
    };
  }
}

function changedIn(edited: JsonObject, proposed: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(edited).filter(([field, value]) => canonical(value) !== canonical(proposed[field])),
  );
}
