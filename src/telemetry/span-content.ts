import type { Attributes } from "@opentelemetry/api";
import type { Reply } from "../harness/reply.js";
import type { Ended, EventOf, JournalEvent, StepKind } from "../journal/events.js";
import type { Json } from "../journal/json.js";
import { clipped } from "../sources/views/values.js";
import type { Disclosure } from "./disclosure.js";
import { asMessages, chatWith, replyAttributes } from "./gen-ai.js";

/** What a span says, apart from its place and its times. */
export interface Content {
  name: string;
  attributes: Attributes;
}

/** A run or a step, as far as its span's name depends on it. */
export interface Work {
  kind: StepKind | "run";
  path: string;
  source?: string;
  input?: Json;
  /** It called a model itself, which makes it an agent whatever it was recorded as. */
  chats?: boolean;
}

/** A name that many runs share: `round 3` is `round`. */
const plainName = (path: string): string => clipped(path.slice(path.lastIndexOf("/") + 1).replace(/ \d+\b/g, ""), 80);

function operation(name: string, key: string, source: string, more: Attributes): Content {
  return { name: `${name} ${source}`, attributes: { "gen_ai.operation.name": name, [key]: source, ...more } };
}

export function contentOf(
  { kind, path, source = "", input, chats }: Work,
  output: Json | undefined,
  shown: Disclosure,
): Content {
  if (kind === "model") {
    const chat = chatWith(source);
    const reply = output ? replyAttributes(output as unknown as Reply, shown) : {};
    return { name: `chat ${chat["gen_ai.request.model"]}`, attributes: { ...chat, ...reply } };
  }
  if (kind === "tool")
    return operation("execute_tool", "gen_ai.tool.name", source, {
      "gen_ai.tool.call.arguments": shown.payload(input),
      "gen_ai.tool.call.result": shown.payload(output),
    });
  if (kind === "agent" || kind === "run" || kind === "loop" || kind === "graph") {
    const messages = {
      "gen_ai.input.messages": asMessages("user", input, shown),
      "gen_ai.output.messages": asMessages("assistant", output, shown),
    };
    return kind === "agent" || chats
      ? operation("invoke_agent", "gen_ai.agent.name", source, messages)
      : operation("invoke_workflow", "gen_ai.workflow.name", source, messages);
  }
  const attributes = { "loopwright.input": shown.payload(input), "loopwright.output": shown.payload(output) };
  // The source of a shared step is its key, which is data.
  if (kind !== "verdict") return { name: `${kind} ${(kind !== "shared" && source) || plainName(path)}`, attributes };
  const { verdict, findings } = shown.verdict(output);
  return {
    name: "check",
    attributes: { ...attributes, "loopwright.verdict": verdict, "loopwright.findings": findings },
  };
}

export function endingAttributes({ status, reason, detail, error }: Ended, shown: Disclosure): Attributes {
  return {
    "loopwright.status": status,
    "loopwright.reason": reason,
    "loopwright.detail": shown.text(detail ?? error?.message),
    "error.type": status === "failed" ? (error?.code ?? reason ?? "_OTHER") : undefined,
  };
}

export function requestContent(
  opened: EventOf<"request.opened">,
  closed: EventOf<"request.answered" | "request.withdrawn">,
  shown: Disclosure,
): Content {
  const answer = closed.type === "request.answered" ? closed : undefined;
  const attributes = {
    "loopwright.step": opened.path || undefined,
    "loopwright.reason": opened.reason,
    "loopwright.request.id": opened.request,
    "loopwright.request.priority": opened.priority,
    "loopwright.request.decision": answer?.decision ?? "withdrawn",
    "loopwright.request.by": answer?.by,
    "loopwright.request.summary": shown.text(opened.summary),
    "loopwright.request.note": shown.text(answer?.note),
    "loopwright.input": shown.payload(opened.payload),
    "loopwright.output": shown.payload(answer?.payload),
  };
  return { name: `request ${opened.kind}`, attributes };
}

/** What an event says as a span's event, if it is worth one. */
export function momentAttributes(event: JournalEvent, shown: Disclosure): Attributes | undefined {
  switch (event.type) {
    case "attempt.ended":
    case "attempt.checked":
      return {
        "loopwright.status": event.type === "attempt.ended" ? event.result : event.finding,
        "loopwright.detail": shown.text(event.error?.message),
        "error.type": event.error?.code,
      };
    case "run.resumed":
      return { "loopwright.epoch": event.epoch };
    case "run.suspended":
      return { "loopwright.status": event.status, "loopwright.reason": event.reason };
    case "run.retried":
    case "run.cancelling":
      return { "loopwright.by": event.by };
    case "signal.received":
      return { "loopwright.signal": event.name };
    default:
      return undefined;
  }
}
