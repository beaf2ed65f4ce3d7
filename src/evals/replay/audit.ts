import { LoopwrightError } from "../../journal/errors.js";
import type { Ended, EventOf, Likeness } from "../../journal/events.js";
import { isObject, type Json, type JsonObject } from "../../journal/json.js";
import { ancestors, ROOT } from "../../journal/paths.js";
import type { StepRecord } from "../../journal/state.js";
import type { Claim } from "../../journal/store.js";
import { newSummary } from "../../journal/summary.js";
import type { AnyTask, StepTools } from "../../runtime/context.js";
import { contextOf } from "../../runtime/ctx.js";
import type { Environment } from "../../runtime/environment.js";
import { likenessOf } from "../../runtime/likeness.js";
import { failure } from "../../runtime/outcome.js";
import type { Asking, Audit } from "../../runtime/playback.js";
import { Scope } from "../../runtime/scope.js";
import { Slice } from "../../runtime/slice.js";
import type { Lineage } from "../../runtime/versions.js";
import type { Difference } from "./difference.js";
import type { Recording } from "./file.js";
import type { Lap, LapEnding } from "./laps.js";
import { partingOf } from "./sameness.js";

type Ending = EventOf<"step.ended">;
type Found = Omit<Difference, "lap">;

/** Says whether to run a step's body again. Undefined leaves it to the step. */
export type Choice = (path: string) => boolean | undefined;

/** What the replay of one lap came to. */
export interface Findings {
  difference: Difference | undefined;
  /** The two values that differ, whole. */
  values: [Json | undefined, Json | undefined];
  steps: number;
  /** The steps whose bodies were not run. */
  taken: string[];
}

/** These are on record from the moment that the code asks for them. */
const BEGIN_AT_ONCE = ["tool", "model", "task", "agent", "loop", "graph", "verdict", "ask", "sleep", "waitFor"];
/** A timer's end and its event's time are read from the clock one after the other. */
const TIMER_SLACK_MS = 500;

const called = ({ kind, source }: Pick<Asking, "kind" | "source">): string => (source ? `${kind} ${source}` : kind);

function upgrade(lineage: Lineage | undefined, value: Json | undefined, from: number | undefined): Json | undefined {
  try {
    return lineage ? lineage.upgrade(value, from) : value;
  } catch {
    return value;
  }
}

/** Replays one lap into every nested task, and finds the first place where the code does something else. */
export class LapAudit implements Audit {
  readonly #recording: Recording;
  readonly #lap: Lap;
  readonly #choice: Choice;
  readonly #slice: Slice;
  readonly #started = new Map<string, EventOf<"step.started">>();
  readonly #requests = new Map<string, EventOf<"request.opened">>();
  readonly #asked = new Map<string, Asking>();
  readonly #handed = new Set<string>();
  /** What the code asked for that is not on record. */
  readonly #new: { path: string; isOwed: boolean }[] = [];
  /** How tasks and steps that were run again ended today. */
  readonly #endings = new Map<string, LapEnding>();
  readonly #reports: (Json | undefined)[] = [];
  readonly #findings: Findings = { difference: undefined, values: [null, null], steps: 0, taken: [] };

  constructor(env: Environment, recording: Recording, lap: Lap, choice: Choice) {
    [this.#recording, this.#lap, this.#choice] = [recording, lap, choice];
    const inside = new Set<string>();
    for (const event of lap.events) {
      if (event.type === "step.started") this.#started.set(event.path, event);
      if (event.type === "step.ended" && !event.inherited) inside.add(event.path);
      if (event.type === "request.opened" && !this.#requests.has(event.path) && !event.needs)
        this.#requests.set(event.path, event);
    }
    const run = newSummary(recording.run, recording.task, recording.events[0]?.at ?? 0);
    this.#slice = new Slice(env, { run, events: lap.events } satisfies Claim, { inside, met: new Map(), audit: this });
    const { state } = this.#slice;
    // The workspace is as it was at each step, and not as the lap left it.
    const [first] = lap.events;
    state.checkpoint = first?.type === "run.continued" ? first.checkpoint : undefined;
    for (const [path, record] of state.steps)
      record.optional ||= ancestors(path).some((outer) => state.steps.get(outer)?.optional);
  }

  async run(task: AnyTask): Promise<Findings> {
    const slice = this.#slice;
    const departure = await slice.rehearse(() => Scope.begin(slice, task, contextOf));
    if (!this.#findings.difference) this.#conclude(departure !== undefined);
    return this.#findings;
  }

  #note(found: Found, values: Findings["values"] = [found.recorded, found.today]): void {
    if (!this.#findings.difference)
      Object.assign(this.#findings, { difference: { lap: this.#lap.number, ...found }, values });
  }

  #compare(step: string, kind: Found["kind"], recorded: Json | undefined, today: Json | undefined, field = ""): void {
    const parting = partingOf(recorded, today, this.#recording.pseudonyms.length > 0, field);
    if (parting) this.#note({ step, kind, ...parting }, [recorded, today]);
  }

  #compareLikeness(step: string, kind: Found["kind"], field: string, kept: Likeness | undefined, today: Json): void {
    const likeness = likenessOf(today);
    if (kept && (kept.exact ? kept.exact !== likeness.exact : kept.rough !== likeness.rough))
      this.#note({ step, kind, field, today, unrecorded: true });
  }

  asked(path: string, asking: Asking, within: Parameters<Audit["asked"]>[2]): void {
    if (this.#findings.difference) return;
    const record = this.#slice.state.steps.get(path);
    this.#asked.set(path, asking);
    if (!record) {
      this.#new.push({ path, isOwed: BEGIN_AT_ONCE.includes(asking.kind) && within.permits.length === 0 });
      return;
    }
    // Another model may take a turn, and an agent's steps name what they are about.
    const isRenamed = !["model", "step"].includes(asking.kind) && record.source !== asking.source;
    if (record.kind !== asking.kind || isRenamed)
      this.#note({ step: path, kind: "step", recorded: called(record), today: called(asking) });
    else if (record.inherited) return;
    else if (asking.prompt) this.#comparePrompt(path, asking.prompt, record.ended);
    else if (asking.given) this.#compareGiven(path, asking, record);
    if (!asking.redo || !record.ended || this.#findings.difference) return;
    if (asking.kind === "step" ? (this.#choice(path) ?? (asking.pure || within.checking)) : asking.pure)
      void this.#slice.hold(this.#redo(path, asking, record.ended));
    else if (asking.kind === "step") this.#findings.taken.push(path);
  }

  #comparePrompt(path: string, { briefing, messages }: NonNullable<Asking["prompt"]>, ended: Ending | undefined): void {
    if (ended?.status !== "done") return;
    const kept = ended.briefing === undefined ? undefined : this.#recording.blobs[ended.briefing];
    const today = briefing && this.#slice.env.vault.scrub(briefing as Json);
    if (isObject(kept) && isObject(today)) {
      const byName = (tools: Json | undefined): JsonObject =>
        Object.fromEntries((tools as JsonObject[]).map((tool) => [tool.name, tool]));
      this.#compare(path, "prompt", kept.instructions, today.instructions, "instructions");
      this.#compare(path, "prompt", byName(kept.tools), byName(today.tools), "tools");
      this.#compare(path, "prompt", Object.keys(byName(kept.tools)), Object.keys(byName(today.tools)), "tools");
    } else if (kept || today) this.#compare(path, "prompt", kept, today);
    this.#compareLikeness(path, "prompt", "messages", ended.likeness, messages);
  }

  #compareGiven(path: string, { kind, given, input }: Asking, { ended }: StepRecord): void {
    const started = this.#started.get(path);
    let today: Json | undefined;
    try {
      today = given?.();
    } catch (error) {
      this.#endings.set(path, failure(error, path));
      return;
    }
    if (kind === "shared" || kind === "start") this.#compareLikeness(path, "call", "", ended?.likeness, today ?? null);
    else if (kind === "ask") {
      const { summary = "", payload: data = null } = this.#requests.get(path) ?? {};
      if (this.#requests.has(path)) this.#compare(path, "request", { summary, data }, today);
    } else if (kind === "sleep") {
      const ms = (started?.until ?? 0) - (started?.at ?? 0);
      if (Math.abs(ms - (today as number)) > TIMER_SLACK_MS) this.#compare(path, "call", ms, today, "ms");
    } else if (started) this.#compare(path, "call", upgrade(input, started.payload, started.version), today);
  }

  /** A step that needs what the file does not hold keeps its recorded result. */
  async #redo(path: string, { redo }: Asking, ended: Ending): Promise<void> {
    const { vault, store } = this.#slice.env;
    let lacked = false;
    const lack = (what: string): never => {
      lacked = true;
      throw new LoopwrightError("NOT_EXPORTED", `${what} is not in the exported run.`);
    };
    const tools: StepTools = {
      signal: new AbortController().signal,
      files: { put: (bytes) => store.putBlob(bytes), get: async (hash) => (await store.blob(hash)) ?? lack(hash) },
      runs: { get: async (id) => lack(`Run ${id}`) },
    };
    let ending: LapEnding;
    try {
      const value = await redo?.({ path, tools, recorded: ended.payload });
      ending = { status: "done", payload: vault.encode(value, `The result of step "${path}"`) };
    } catch (error) {
      ending = failure(error, path);
    }
    if (lacked) this.#findings.taken.push(path);
    else this.#endings.set(path, ending);
  }

  ended(path: string, ending: LapEnding): void {
    this.#endings.set(path, ending);
  }

  reported(result: Json | undefined): void {
    this.#reports.push(result);
  }

  /** Whether a signal, a cancellation or a person's no ended a task, wherever its code had got to. */
  #cameFromOutside(ending: Ended & Pick<Ending, "signal">): boolean {
    const { requests, cancelling } = this.#slice.state;
    if (ending.status === "cancelled") return Boolean(ending.signal || cancelling || ending.reason === "rolled_back");
    if (ending.status !== "rejected") return false;
    return [...requests.values()].some(
      ({ opened, answer }) =>
        opened.reason === ending.reason &&
        answer?.decision === "reject" &&
        (answer.stop || opened.needs || opened.path === ROOT),
    );
  }

  #compareEndings(
    path: string,
    recorded: LapEnding & Partial<Pick<Ending, "kind" | "version">>,
    today: LapEnding,
  ): void {
    const { status, kind, version } = recorded;
    if (status !== "done" || today.status !== "done") {
      const told = ({ status, reason, detail, payload }: LapEnding): Json =>
        status === "done"
          ? { status, output: payload ?? null }
          : { status, reason: reason ?? "", detail: this.#slice.env.vault.scrub(detail ?? "") };
      if (status === today.status) this.#compare(path, "result", told(recorded), told(today));
      else this.#note({ step: path, kind: "result", recorded: told(recorded), today: told(today) });
      return;
    }
    const output = upgrade(this.#asked.get(path)?.output, recorded.payload, version);
    // A ruling names its work by a digest, which masking changes.
    const plain = (value: Json | undefined): Json | undefined =>
      kind === "verdict" && isObject(value) ? { ...value, work: null } : value;
    this.#compare(path, "result", plain(output), plain(today.payload));
    this.#compare(path, "result", recorded.next?.input, today.next?.input, "continueWith");
    if (!recorded.next !== !today.next)
      this.#note({ step: path, kind: "result", field: "continueWith", recorded: !!recorded.next, today: !!today.next });
  }

  /** The code has not got to where the record is. What it did in place of that is the difference. */
  #blame(path: string, otherwise: Found["kind"]): void {
    const around = otherwise === "unfinished" ? path : (ancestors(path)[0] ?? ROOT);
    const instead = this.#new.findLast((each) => ancestors(each.path)[0] === around);
    const record = this.#slice.state.steps.get(path);
    const endedAround = [around, ...ancestors(around)].find((outer) => this.#endings.has(outer));
    if (instead) {
      const today = called(this.#asked.get(instead.path) as Asking);
      this.#note({ step: instead.path, kind: "new", today, ...(otherwise === "missing" && { instead: path }) });
    } else if (endedAround !== undefined && otherwise === "missing") {
      const { status, detail, payload } = this.#endings.get(endedAround) as LapEnding;
      const today: Json = status === "done" ? { status, output: payload ?? null } : { status, detail: detail ?? "" };
      this.#note({ step: path, kind: "missing", recorded: record && called(record), today });
    } else this.#note({ step: path, kind: otherwise, recorded: record && called(record) });
  }

  handing(event: Ending): Ending | undefined {
    const { path } = event;
    const { state } = this.#slice;
    const today = this.#endings.get(path);
    const isTask = !event.inherited && this.#slice.playback.revisit?.met.has(path) === false;
    if (!this.#findings.difference && !this.#cameFromOutside(event)) {
      if (today) this.#compareEndings(path, event, today);
      else if (isTask && !state.steps.get(path)?.optional) this.#blame(path, "unfinished");
    }
    if (this.#findings.difference) return undefined;
    this.#handed.add(path);
    this.#findings.steps++;
    state.checkpoint = event.checkpoint ?? state.checkpoint;
    return event.kind === "verdict" && today?.status === "done" ? { ...event, payload: today.payload } : event;
  }

  #conclude(isBehind: boolean): void {
    const { steps, order } = this.#slice.state;
    const isDue = (path: string): boolean =>
      !steps.get(path)?.optional && !ancestors(path).some((outer) => steps.get(outer)?.ended?.inherited);
    const missed = [
      ...order.filter((path) => !this.#handed.has(path)),
      ...[...steps.keys()].filter((path) => !this.#asked.has(path)),
    ].find(isDue);
    if (missed !== undefined && (isBehind || !this.#asked.has(missed))) {
      const outermost = ancestors(missed).findLast((outer) => outer !== ROOT && !this.#asked.has(outer));
      this.#blame(outermost ?? missed, "missing");
    }
    const { ending, events } = this.#lap;
    const today = this.#endings.get(ROOT);
    const last = events.findLast(({ type }) => type !== "request.withdrawn");
    // A run that was interrupted may have got anywhere past its last event.
    const isAtRest = last?.type === "run.suspended" && last.status !== "queued";
    if (ending && !this.#cameFromOutside(ending)) {
      if (today) this.#compareEndings(ROOT, ending, today);
      else this.#blame(ROOT, "unfinished");
    } else if (!ending && isAtRest && today && last.reason !== "invariant" && this.#slice.state.effectsOpen.size === 0)
      this.#note({ step: ROOT, kind: "result", field: "status", recorded: last.status, today: today.status });
    for (const { path, isOwed } of this.#new) {
      const around = ancestors(path)[0] ?? ROOT;
      const wasDone = around === ROOT ? ending?.status === "done" : steps.get(around)?.ended?.status === "done";
      if (isOwed && (wasDone || (isAtRest && !ending && !steps.get(around)?.ended && !this.#endings.has(around))))
        this.#note({ step: path, kind: "new", today: called(this.#asked.get(path) as Asking) });
    }
    this.#compareReports();
  }

  /** The last result that the run published must be one that the code publishes. */
  #compareReports(): void {
    const { events } = this.#lap;
    const last = events.findLast(({ type }) => type === "run.reported" || type === "run.retried");
    if (last?.type !== "run.reported" || this.#slice.state.fork) return;
    const masked = this.#recording.pseudonyms.length > 0;
    if (this.#reports.every((report) => partingOf(last.payload, report, masked)))
      this.#compare(last.path, "result", last.payload, this.#reports.at(-1), "report");
  }
}
