import { z } from "zod";
import { hasEnded, type JournalEvent } from "../../journal/events.js";
import { refusal } from "../refusal.js";
import { holderOf } from "../tokens.js";
import { type Call, flag, limit, paged, route, whole } from "./route.js";
import * as shapes from "./shapes.js";
import { runNamed } from "./subjects.js";

const BRIEF_CHARACTERS = 600;
const HEARTBEAT_MS = 15_000;
const brief = flag.describe(`Cuts each payload to ${BRIEF_CHARACTERS} characters.`);
const after = whole.default(0).describe("The `seq` of the last event that is known.");

function briefly(event: JournalEvent): JournalEvent & { clipped?: true } {
  const text = JSON.stringify(event.payload ?? null);
  return text.length > BRIEF_CHARACTERS ? { ...event, payload: text.slice(0, BRIEF_CHARACTERS), clipped: true } : event;
}

const page = route({
  name: "listEvents",
  method: "get",
  path: "/api/runs/{run}/events",
  role: "viewer",
  summary: "A page of a run's journal.",
  query: z.strictObject({ after, limit: limit(500, 5000), brief }),
  reply: shapes.Events,
  async answer({ parts, param, query }) {
    const found = await parts.runtime.events(param("run"), { after: query.after, limit: query.limit + 1 });
    const [events, next] = paged(found, query.limit, ({ seq }) => seq);
    return { events: events.map((event) => ({ ...(query.brief ? briefly(event) : event) })), next };
  },
});

/** The next event is read only when the reader has taken the last, so a slow one costs no memory. */
function stream({ parts, request, param, query }: Call<{ brief: boolean }>, from: number): ReadableStream<Uint8Array> {
  const over = new AbortController();
  const events = parts.runtime.follow(param("run"), { after: from, signal: over.signal });
  let sink: ReadableStreamDefaultController<Uint8Array> | undefined;
  const send = (text: string): void => (over.signal.aborted ? undefined : sink?.enqueue(Buffer.from(text)));
  const end = (): void => {
    if (over.signal.aborted) return;
    over.abort();
    parts.streams--;
    clearInterval(heartbeat);
    for (const signal of [parts.closing, request.signal]) signal.removeEventListener("abort", end);
    sink?.close();
  };
  // It keeps proxies from closing a quiet stream, and ends that of a token which was removed.
  const heartbeat = setInterval(() => {
    const header = request.headers.get("authorization") ?? undefined;
    holderOf(parts.runtime, parts.holders, header).then((holder) => (holder ? send(":\n\n") : end()), end);
  }, HEARTBEAT_MS);
  parts.streams++;
  for (const signal of [parts.closing, request.signal]) signal.addEventListener("abort", end);
  return new ReadableStream({
    start(controller) {
      sink = controller;
      send("retry: 1000\n\n");
      if (parts.closing.aborted || request.signal.aborted) end();
    },
    async pull() {
      // A stream that breaks off with no `end` is one to resume.
      const next = await events.next().catch(end);
      if (next && !next.done)
        return send(
          `id: ${next.value.seq}\ndata: ${JSON.stringify(query.brief ? briefly(next.value) : next.value)}\n\n`,
        );
      send("event: end\ndata: {}\n\n");
      end();
    },
    cancel() {
      sink = undefined;
      end();
    },
  });
}

const follow = route({
  name: "followRun",
  method: "get",
  path: "/api/runs/{run}/follow",
  role: "viewer",
  summary: "A run's events, past and future, as server-sent events. The last is `end`, once the run has ended.",
  headers: { "Last-Event-ID": "Resumes after this event. It wins over `after`." },
  query: z.strictObject({ after, brief }),
  reply: "text/event-stream",
  statuses: { 200: "The events.", 204: "The run has ended, and nothing comes after that event." },
  async answer(call) {
    const { parts, request, query } = call;
    const last = request.headers.get("last-event-id") || String(query.after);
    if (!/^\d{1,15}$/.test(last)) throw refusal("BAD_REQUEST", "Last-Event-ID must be the id of an event.");
    const { id, status } = await runNamed(call, call.param("run"));
    if (hasEnded(status) && (await parts.runtime.events(id, { after: Number(last), limit: 1 })).length === 0)
      return new Response(null, { status: 204 });
    if (parts.streams >= parts.limits.streams)
      throw refusal("TOO_MANY_REQUESTS", `${parts.limits.streams} runs are being followed, which is the limit.`);
    const headers = { "content-type": "text/event-stream", "x-accel-buffering": "no" };
    return new Response(request.method === "HEAD" ? null : stream(call, Number(last)), { headers });
  },
});

export const FOLLOW_ROUTES = [page, follow];
