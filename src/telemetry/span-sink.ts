import {
  type HrTime,
  ROOT_CONTEXT,
  type SpanContext,
  SpanKind,
  SpanStatusCode,
  TraceFlags,
  trace,
} from "@opentelemetry/api";
import type { Resource } from "@opentelemetry/resources";
import {
  AlwaysOnSampler,
  BasicTracerProvider,
  type ReadableSpan,
  type SpanExporter,
  type SpanProcessor,
} from "@opentelemetry/sdk-trace-base";
import { VERSION } from "../runtime/release.js";
import { rootId } from "./ids.js";
import type { RunSpan } from "./spans.js";

const timeOf = (ms: number): HrTime => [Math.floor(ms / 1000), Math.round((ms % 1000) * 1e6)];
const contextOf = (traceId: string, spanId: string): SpanContext => ({
  traceId,
  spanId,
  traceFlags: TraceFlags.SAMPLED,
});

/** Hands finished spans to the SDK, through a provider of its own that is never made the global one. */
export class SpanSink {
  readonly #exporter: SpanExporter | undefined;
  readonly #processor: SpanProcessor;
  readonly #provider: BasicTracerProvider;
  readonly #held: ReadableSpan[] = [];
  #next = { traceId: "", spanId: "" };

  constructor(to: SpanExporter | SpanProcessor, resource: Resource) {
    const nothing = async (): Promise<void> => {};
    const holder = {
      onStart() {},
      onEnd: (span: ReadableSpan) => void this.#held.push(span),
      forceFlush: nothing,
      shutdown: nothing,
    };
    [this.#exporter, this.#processor] = "onEnd" in to ? [undefined, to] : [to, holder];
    this.#provider = new BasicTracerProvider({
      resource,
      sampler: new AlwaysOnSampler(),
      spanProcessors: [this.#processor],
      idGenerator: { generateTraceId: () => this.#next.traceId, generateSpanId: () => this.#next.spanId },
    });
  }

  /** How many spans wait for `send`. */
  get held(): number {
    return this.#held.length;
  }

  add(traceId: string, span: RunSpan, linkedTrace: string | undefined): void {
    const { id, parent, name, attributes, start, end, moments } = span;
    this.#next = { traceId, spanId: id };
    const made = this.#provider.getTracer("loopwright", VERSION).startSpan(
      name,
      {
        kind: attributes["gen_ai.operation.name"] === "chat" ? SpanKind.CLIENT : SpanKind.INTERNAL,
        startTime: timeOf(start),
        attributes,
        links: linkedTrace ? [{ context: contextOf(linkedTrace, rootId(linkedTrace)) }] : [],
      },
      parent ? trace.setSpanContext(ROOT_CONTEXT, contextOf(traceId, parent)) : ROOT_CONTEXT,
    );
    for (const moment of moments) made.addEvent(moment.name, moment.attributes, timeOf(moment.at));
    if (attributes["error.type"])
      made.setStatus({ code: SpanStatusCode.ERROR, message: attributes["loopwright.detail"] as string | undefined });
    made.end(timeOf(end));
  }

  /** Exports what is held. It rejects if that failed, and the spans are then gone. */
  send(): Promise<void> {
    const spans = this.#held.splice(0);
    return new Promise((resolve, reject) => {
      if (spans.length === 0) resolve();
      else this.#exporter?.export(spans, ({ code, error }) => (code === 0 ? resolve() : reject(error)));
    });
  }

  /** It does not shut down what it was given, which its owner may use for more. */
  async flush(): Promise<void> {
    await Promise.all([this.#processor.forceFlush(), this.#exporter?.forceFlush?.()]);
  }
}
