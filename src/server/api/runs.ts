import { z } from "zod";
import { outlineOf } from "../../graph/mermaid.js";
import { trace } from "../../graph/trace.js";
import { RUN_STATUSES } from "../../journal/events.js";
import { outputsOf } from "../../sources/views.js";
import { refusal } from "../refusal.js";
import { download } from "./download.js";
import { limit, moment, note, paged, type Route, route, whole } from "./route.js";
import * as shapes from "./shapes.js";
import { listedRequest, listedRun, runNamed, shownWith, subjectOf } from "./subjects.js";

const LISTED_REQUESTS = 200;

const list = route({
  name: "listRuns",
  method: "get",
  path: "/api/runs",
  role: "viewer",
  summary: "A page of runs.",
  query: z.strictObject({
    task: z.string().optional(),
    status: z.enum(RUN_STATUSES).optional(),
    reason: z.string().optional(),
    search: z.string().max(200).optional().describe("Text in the run's id, or near the start of a value of its input."),
    since: moment.optional(),
    until: moment.optional(),
    order: z.enum(["newest", "oldest"]).default("newest"),
    after: z.string().optional(),
    limit: limit(50, 500),
  }),
  reply: shapes.Runs,
  async answer(call) {
    const { order, limit: size, ...filter } = call.query;
    if (filter.after !== undefined) await runNamed(call, filter.after);
    const found = await call.parts.runtime.runs({ ...filter, newestFirst: order === "newest", limit: size + 1 });
    const [runs, next] = paged(found, size, ({ id }) => id);
    return { runs: runs.map((run) => listedRun(call, run)), next };
  },
});

const read = route({
  name: "getRun",
  method: "get",
  path: "/api/runs/{run}",
  role: "viewer",
  summary: "One run, with its open requests, its views and its outputs.",
  reply: shapes.RunDetail,
  async answer(call) {
    const subject = await subjectOf(call, call.param("run"));
    const { runtime, run, input = null, lang } = subject;
    const requests = (await runtime.requests({ run: run.id, limit: LISTED_REQUESTS })).map((each) =>
      listedRequest(each, lang),
    );
    return {
      ...listedRun(call, run),
      input,
      traceId: runtime.traceId(run.id),
      requests,
      ...(await shownWith(subject)),
    };
  },
});

const changes = route({
  name: "listChanges",
  method: "get",
  path: "/api/runs/{run}/changes",
  role: "viewer",
  summary: "The changes to a run's state, oldest first, each with its diff.",
  query: z.strictObject({ after: whole.default(0), limit: limit(100, 1000) }),
  reply: shapes.Changes,
  async answer({ parts, param, query }) {
    const later = (await parts.runtime.changes(param("run"))).filter(({ seq }) => seq > query.after);
    const [page, next] = paged(later, query.limit, ({ seq }) => seq);
    return { changes: page, next };
  },
});

const graph = route({
  name: "getRunGraph",
  method: "get",
  path: "/api/runs/{run}/graph",
  role: "viewer",
  summary: "The shape of a run's task, and the way that the run took through it.",
  reply: shapes.RunGraph,
  async answer(call) {
    const { runtime, loops } = call.parts;
    const run = await runNamed(call, call.param("run"));
    const task = loops.get(run.task)?.prepared.task;
    const visits = trace(await runtime.events(run.id)).map(({ node, step, status, detail, ms, after, edges }) => ({
      ...{ node, step, status, detail, ms, after },
      edges: edges?.map(({ to, taken, condition }) => ({ to, taken, condition })),
    }));
    return { outline: task?.outline?.nodes.length ? outlineOf(task) : null, visits };
  },
});

const output = route({
  name: "downloadOutput",
  method: "get",
  path: "/api/runs/{run}/outputs/{name}",
  role: "viewer",
  summary: "One of a run's outputs.",
  reply: "application/octet-stream",
  async answer(call) {
    const name = call.param("name");
    const outputs = await outputsOf(await subjectOf(call, call.param("run")));
    const bytes = await outputs.find((each) => each.name === name)?.bytes();
    if (!bytes) throw refusal("NOT_FOUND", `Run ${call.param("run")} has no output "${name}".`);
    return download(name, bytes);
  },
});

const exported = route({
  name: "exportRun",
  method: "get",
  path: "/api/runs/{run}/export",
  role: "viewer",
  summary: "A run as one masked file, for replay.",
  reply: "application/octet-stream",
  async answer({ parts, param }) {
    const { exportRun } = await import("../../evals/replay/export.js");
    const text = await exportRun(parts.runtime, param("run"));
    return download(`${param("run").replaceAll("/", "-")}.run.json`, Buffer.from(text));
  },
});

const signal = route({
  name: "signalRun",
  method: "post",
  path: "/api/runs/{run}/signal",
  role: "admin",
  summary: "Gives a run news from outside.",
  headers: { "Idempotency-Key": "A signal of the same name and key is ignored." },
  body: z.strictObject({ name: z.string(), value: z.unknown().optional() }),
  reply: shapes.Recorded,
  async answer({ parts, request, param, body }) {
    const key = request.headers.get("idempotency-key") ?? undefined;
    return { recorded: await parts.runtime.signal(param("run"), body.name, body.value, { key }) };
  },
});

function steering(action: "retry" | "cancel" | "rollback", role: Route["role"], summary: string): Route {
  return route({
    name: `${action}Run`,
    method: "post",
    path: `/api/runs/{run}/${action}`,
    role,
    summary,
    body: z.strictObject({ note }),
    reply: shapes.Recorded,
    async answer({ parts, param, body, holder }) {
      await parts.runtime[action](param("run"), { by: holder?.name, note: body.note });
      return { recorded: true };
    },
  });
}

export const RUN_ROUTES = [
  list,
  read,
  changes,
  graph,
  output,
  exported,
  signal,
  steering("retry", "approver", "Resumes a failed or escalated run where it stopped."),
  steering("cancel", "admin", "Ends a run. Nothing is undone."),
  steering("rollback", "admin", "Stops a run, and undoes its effects, newest first."),
];
