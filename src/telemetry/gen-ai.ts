import type { Attributes } from "@opentelemetry/api";
import type { Reply } from "../harness/reply.js";
import type { Json } from "../journal/json.js";
import { type Disclosure, MAX_PAYLOAD } from "./disclosure.js";

const MAX_PARTS = 8;
/** Where an AI SDK provider's name is not that of the conventions. */
const PROVIDERS = new Map([
  ["amazon-bedrock", "aws.bedrock"],
  ["azure", "azure.ai.openai"],
  ["google", "gcp.gemini"],
  ["mistral", "mistral_ai"],
  ["xai", "x_ai"],
]);

/** What names a call to the model `provider:id`. */
export function chatWith(source: string): Record<string, string> {
  const colon = source.indexOf(":");
  const [provider = ""] = source.slice(0, Math.max(0, colon)).split(".");
  return {
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": PROVIDERS.get(provider) ?? provider,
    "gen_ai.request.model": source.slice(colon + 1),
  };
}

/** An input or an output as the conventions' list of messages. Its text may be cut short, and its JSON never is. */
export function asMessages(role: "user" | "assistant", value: Json | undefined, shown: Disclosure): string | undefined {
  if (value === undefined || shown.detail !== "debug") return undefined;
  const content = typeof value === "string" ? shown.text(value, MAX_PAYLOAD) : shown.payload(value);
  const finish = role === "assistant" ? { finish_reason: "stop" } : {};
  return JSON.stringify([{ role, parts: [{ type: "text", content }], ...finish }]);
}

export function replyAttributes({ content, finish, usage }: Reply, shown: Disclosure): Attributes {
  const reason = finish === "tool-calls" ? "tool_call" : finish.replace("-", "_");
  const parts = (): object[] =>
    content
      .slice(0, MAX_PARTS)
      .map((part) =>
        part.type === "tool-call"
          ? { type: "tool_call", id: part.id, name: part.name, arguments: shown.payload(part.input) }
          : { type: part.type, content: shown.text(part.text, MAX_PAYLOAD) },
      );
  return {
    "gen_ai.response.finish_reasons": [reason],
    "gen_ai.usage.input_tokens": usage?.input,
    "gen_ai.usage.output_tokens": usage?.output,
    "gen_ai.usage.cache_read.input_tokens": usage?.cached,
    "gen_ai.output.messages":
      shown.detail === "debug"
        ? JSON.stringify([{ role: "assistant", parts: parts(), finish_reason: reason }])
        : undefined,
  };
}
