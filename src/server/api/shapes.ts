import { z } from "zod";
import { PRIORITIES, RUN_STATUSES } from "../../journal/events.js";
import { ROLES } from "../roles.js";

// What the API answers with. The OpenAPI document and the console's types are both made from these.

const named = <Shape extends z.ZodType>(id: string, shape: Shape): Shape => shape.meta({ id });
const time = z.number().describe("Milliseconds since 1970.");
const json = z.unknown();
const Usage = named("Usage", z.object({ turns: z.number(), tokens: z.number(), usd: z.number() }));
const next = z.string().nullable().describe("What to give as `after` for the next page, or null on the last.");

export const Failure = named("Failure", z.object({ error: z.object({ code: z.string(), message: z.string() }) }));

export const Me = named("Me", z.object({ name: z.string(), role: z.enum(ROLES) }));

const Labelled = z.object({ label: z.string(), value: z.string() });
const title = z.string();

/** @public The console names it. */
export const Panel = named(
  "Panel",
  z
    .discriminatedUnion("kind", [
      z.object({
        kind: z.literal("fields"),
        title,
        fields: z.array(Labelled.extend({ strong: z.boolean().optional() })),
      }),
      z.object({ kind: z.literal("text"), title, text: z.string() }),
      z.object({
        kind: z.literal("table"),
        title,
        columns: z.array(z.string()),
        rows: z.array(z.array(z.string())),
        more: z.number(),
      }),
      z.object({
        kind: z.literal("redline"),
        title,
        paragraphs: z.array(
          z.array(z.object({ text: z.string(), change: z.enum(["inserted", "deleted"]).optional() })),
        ),
        more: z.number(),
      }),
    ])
    .describe("A recipe's view, filled in and worded. All of it is plain text. `more` counts what was left out."),
);

/** @public The console names it. */
export const Output = named("Output", z.object({ name: z.string(), label: z.string().optional() }));

export const LoopFile = named("LoopFile", z.object({ name: z.string(), bytes: z.number(), modifiedAt: time }));

/** @public The console names it. */
export const SourceState = named(
  "SourceState",
  z.object({
    name: z.string(),
    kind: z.string(),
    state: z.enum(["ok", "paused", "holding_back", "failing"]),
    detail: z.string().optional(),
    lastAt: time.optional().describe("When it last gave an item."),
    nextAt: time.optional(),
    lag: z.number().optional().describe("Items that wait at the source, where it can tell."),
  }),
);

export const Loop = named(
  "Loop",
  z.object({
    name: z.string(),
    description: z.string().optional(),
    takesFiles: z.boolean(),
    extensions: z.array(z.string()).optional().describe("Of the files that it takes. Missing: any."),
    input: json.optional().describe("The JSON Schema of a run's input."),
    columns: z.array(z.string()).describe("The headings of each run's `cells`."),
    sources: z.array(SourceState),
    report: z
      .object({ at: time, totals: z.array(Labelled), notes: z.array(z.string()), errors: z.array(z.string()) })
      .optional()
      .describe("What the recipe last reported."),
  }),
);

export const Run = named(
  "Run",
  z.object({
    id: z.string(),
    task: z.string(),
    status: z.enum(RUN_STATUSES),
    reason: z.string().nullable(),
    detail: z.string().nullable(),
    error: z.object({ code: z.string(), message: z.string(), step: z.string().optional() }).nullable(),
    result: json.describe("The output of a finished run, else what it last reported, else null."),
    undone: z.array(z.string()).nullable(),
    pruned: z.boolean(),
    rounds: z.number(),
    usage: Usage,
    wakeAt: time.nullable(),
    createdAt: time,
    updatedAt: time,
    cells: z.array(z.string()).describe("Its result under the loop's `columns`."),
  }),
);

export const Request = named(
  "Request",
  z.object({
    id: z.string(),
    run: z.string(),
    step: z.string(),
    status: z.enum(["open", "answered", "withdrawn"]),
    kind: z.enum(["approval", "question", "escalation"]),
    reason: z.string(),
    priority: z.enum(PRIORITIES),
    summary: z.string(),
    openedAt: time,
    tool: z.string().optional().describe("The tool whose call awaits approval."),
    editable: z.array(z.string()).optional().describe("The arguments that may be edited. Missing: all."),
    retry: z.boolean().optional().describe("Retrying the run is an answer to it."),
    needs: z.string().optional().describe("The limit that must be granted."),
    answer: z
      .object({ decision: z.string(), by: z.string(), at: time, note: z.string().optional(), value: json.optional() })
      .optional(),
    why: z.string().optional().describe("Why it was withdrawn."),
  }),
);

/** @public The console names it. */
export const FieldHint = z.object({
  label: z.string(),
  description: z.string().optional(),
  format: z.enum(["text", "money"]).optional().describe("`money` is an integer in hundredths."),
  words: z.record(z.string(), z.string()).optional().describe("Words for its values."),
});

export const RequestDetail = named(
  "RequestDetail",
  Request.extend({
    task: z.string(),
    data: json.optional().describe("What is needed to decide; for the approval of a tool call, its arguments."),
    schema: json.optional().describe("The JSON Schema of the answer, or of the tool's arguments."),
    hints: z.record(z.string(), FieldHint).describe("For the schema's fields, by dotted name."),
    panels: z.array(Panel),
    outputs: z.array(Output),
  }),
);

export const RunDetail = named(
  "RunDetail",
  Run.extend({
    input: json,
    traceId: z.string(),
    requests: z.array(Request).describe("Those that are open."),
    panels: z.array(Panel),
    outputs: z.array(Output),
  }),
);

/** @public The console names it. */
export const Event = named(
  "Event",
  z.looseObject({
    seq: z.number(),
    at: time,
    type: z.string(),
    path: z.string(),
    payload: json.optional(),
    clipped: z.literal(true).optional().describe("With `brief`: the payload is the beginning of its JSON, as text."),
  }),
);

const Difference = z.object({ path: z.string(), before: json.optional(), after: json.optional() });

/** @public The console names it. */
export const Change = named(
  "Change",
  z.object({
    id: z.string(),
    seq: z.number(),
    at: time,
    step: z.string(),
    name: z.string(),
    traceId: z.string(),
    diff: z.array(Difference),
  }),
);

/** @public The console names it. */
export const Outline = named(
  "Outline",
  z.object({
    start: z.array(z.string()),
    nodes: z.array(
      z.object({
        name: z.string(),
        kind: z.string(),
        task: z.string().optional(),
        remark: z.string().optional(),
        inside: json.optional().describe("For a graph: its own outline."),
      }),
    ),
    edges: z.array(
      z.object({ from: z.string(), to: z.string(), label: z.string().optional(), error: z.boolean().optional() }),
    ),
  }),
);

export const RunGraph = named(
  "RunGraph",
  z.object({
    outline: Outline.nullable().describe("Null for a task in plain code, or one that this server does not have."),
    visits: z.array(
      z.object({
        node: z.string(),
        step: z.string(),
        status: z.string().optional(),
        detail: z.string().optional(),
        ms: z.number().optional(),
        after: z.array(z.string()).describe("The steps of the visits that led here."),
        edges: z
          .array(z.object({ to: z.array(z.string()), taken: z.boolean(), condition: z.string().optional() }))
          .optional(),
      }),
    ),
  }),
);

export const Started = named(
  "Started",
  z.object({
    id: z.string(),
    as: z
      .enum(["new", "known", "changed", "closed"])
      .describe("`changed`: the run got the input as news. `closed`: it has ended, and cannot take the change."),
  }),
);

export const Taken = named(
  "Taken",
  z.object({
    runs: z.array(Started),
    problems: z.array(z.object({ file: z.string(), row: z.number().optional(), message: z.string() })),
  }),
);

/** @public The console names it. */
export const DeadLetter = named(
  "DeadLetter",
  z.object({
    id: z.string(),
    task: z.string(),
    source: z.string(),
    at: time,
    what: z.string().describe("The file and row, or the item's key."),
    message: z.string(),
    excerpt: z.string().optional().describe("The beginning of the item."),
    retriable: z.boolean(),
  }),
);

const figures = {
  started: z.number(),
  escalated: z.number().describe("Of those started."),
  usage: Usage.describe("Of those started."),
  ended: z.number(),
  done: z.number().describe("Of those ended."),
  rounds: z.number().describe("The sum over those ended."),
  p50Ms: z.number().nullable(),
  p95Ms: z.number().nullable(),
};

export const Overview = named(
  "Overview",
  z.object({
    since: time,
    until: time,
    stepMs: z.number(),
    tasks: z.array(
      z.object({
        task: z.string(),
        statuses: z.partialRecord(z.enum(RUN_STATUSES), z.number()).describe("All of its runs, whenever they began."),
        requests: z.number(),
        backlog: z.object({ runs: z.number(), since: time.nullable() }),
        total: z.object(figures).describe("The whole period as one interval."),
        intervals: z
          .array(z.object({ from: time, ...figures }))
          .describe("Only those in which anything started or ended."),
      }),
    ),
  }),
);

export const Loops = z.object({ loops: z.array(Loop) });
export const LoopFiles = z.object({ files: z.array(LoopFile) });
export const Runs = z.object({ runs: z.array(Run), next });
export const Requests = z.object({ requests: z.array(Request), next, total: z.number() });
export const Events = z.object({ events: z.array(Event), next: z.number().nullable() });
export const Changes = z.object({ changes: z.array(Change), next: z.number().nullable() });
export const DeadLetters = z.object({ deadLetters: z.array(DeadLetter), next });
export const Recorded = z.object({ recorded: z.boolean().describe("False for a repeat, which was ignored.") });

export const Worker = named(
  "Worker",
  z.object({
    id: z.string(),
    host: z.string(),
    pid: z.number(),
    version: z.string().describe("Of Loopwright."),
    loops: z.array(z.string()),
    slots: z.number().describe("How many runs it may execute at once."),
    busy: z.number().describe("How many it was executing when last seen."),
    cpu: z.number().describe("The cores that it kept busy since its report before."),
    memoryBytes: z.number().describe("Resident."),
    memoryShare: z.number().describe("Of its heap's limit or of its machine's memory, whichever is nearer."),
    startedAt: time,
    seenAt: time,
    state: z.enum(["working", "draining", "gone"]).describe("`gone`: not seen for 15 seconds."),
  }),
);
