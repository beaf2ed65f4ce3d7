import { setTimeout as delay, setImmediate as nextTurn } from "node:timers/promises";
import type { JournalEvent } from "../journal/events.js";
import { misuse } from "../runtime/definition.js";
import type { Runtime } from "../runtime/runtime.js";
import type { Disclosure } from "./disclosure.js";
import type { Heard } from "./lines.js";
import { variable } from "./otlp.js";
import type { SpanSink } from "./span-sink.js";
import { isRest, spansUpTo } from "./spans.js";

type Rest = Pick<Heard, "run" | "task" | "seq">;

const MAX_WAITING = 100_000;
const BATCH = 512;
const GATHER_MS = 100;

/** The share of runs to trace. A run has no parent, so the samplers that follow one come to the same as the others. */
function sampledShare(): number {
  const sampler = variable("TRACES_SAMPLER")?.replace("parentbased_", "");
  if (sampler !== "traceidratio") return sampler === "always_off" ? 0 : 1;
  const share = Number(variable("TRACES_SAMPLER_ARG") ?? 1);
  if (share >= 0 && share <= 1) return share;
  throw misuse("OTEL_TRACES_SAMPLER_ARG must be a number from 0 to 1.");
}

/** From the start of the lap that `seq` is in, to the event after `seq`. Earlier laps may be many, so it reads backwards. */
async function lapUpTo(runtime: Runtime, { run, seq }: Rest): Promise<JournalEvent[]> {
  let events: JournalEvent[] = [];
  for (let last = seq + 1, size = 128; last > 0; last -= size, size *= 2) {
    const after = Math.max(0, last - size);
    const page = await runtime.events(run, { after, limit: last - after });
    events = page.filter((event) => event.seq <= last).concat(events);
    const first = events.findLastIndex(
      (event) => event.seq < seq && (event.type === "run.created" || event.type === "run.continued"),
    );
    if (first >= 0) return events.slice(first);
  }
  return [];
}

/**
 * Sends a run's spans each time that it comes to rest. They are made from the journal only when the collector is ready for
 * them, so a slow one costs a few bytes for each run that waits its turn, and work never waits for it.
 */
export class Tracing {
  readonly #runtime: Runtime;
  readonly #sink: SpanSink;
  readonly #shown: Disclosure;
  readonly #lost: (error: unknown) => void;
  readonly #share = sampledShare();
  #waiting: Rest[] = [];
  #sending: Promise<void> | undefined;
  #closing = false;
  #abandoned = false;

  constructor(runtime: Runtime, sink: SpanSink, shown: Disclosure, lost: (error: unknown) => void) {
    this.#runtime = runtime;
    this.#sink = sink;
    this.#shown = shown;
    this.#lost = lost;
  }

  hear(event: Heard): void {
    if (!isRest(event)) return;
    const { run, task, seq } = event;
    if (this.#share < 1 && Number.parseInt(this.#runtime.traceId(run).slice(-8), 16) / 2 ** 32 >= this.#share) return;
    if (this.#waiting.length < MAX_WAITING) this.#waiting.push({ run, task, seq });
    else this.#lost(new Error("The collector takes spans more slowly than they are made."));
    this.#sending ??= this.#keepSending();
  }

  async #keepSending(): Promise<void> {
    while (this.#waiting.length > 0 && !this.#abandoned) {
      if (!this.#closing) await delay(GATHER_MS);
      for (const [index, rest] of this.#waiting.splice(0).entries()) {
        if (this.#abandoned) break;
        await this.#trace(rest).catch(this.#lost);
        if (index % 32 === 31) await nextTurn();
      }
      await this.#send();
    }
    this.#sending = undefined;
  }

  async #trace(rest: Rest): Promise<void> {
    const [runtime, { run: id, task, seq }] = [this.#runtime, rest];
    const traceId = runtime.traceId(id);
    for (const span of spansUpTo({ id, task, traceId }, await lapUpTo(runtime, rest), seq, this.#shown)) {
      this.#sink.add(traceId, span, span.link && runtime.traceId(span.link));
      if (this.#sink.held >= BATCH) await this.#send();
    }
  }

  async #send(): Promise<void> {
    if (this.#abandoned) return;
    await this.#sink.send().catch((error) => {
      this.#lost(error);
      this.#abandoned = this.#closing;
    });
  }

  /** Sends what is left. It gives up at the first export that fails, or when the signal aborts. */
  async close(signal: AbortSignal): Promise<void> {
    this.#closing = true;
    signal.addEventListener("abort", () => {
      this.#abandoned = true;
    });
    await this.#sending;
    await this.#sink.flush().catch(this.#lost);
  }
}
