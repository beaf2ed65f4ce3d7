import type { LanguageModelV3StreamPart, SharedV3ProviderMetadata } from "@ai-sdk/provider";
import { LoopwrightError } from "../journal/errors.js";
import { type Json, MAX_VALUE } from "../journal/json.js";
import type { Tokens } from "./prices.js";

interface Opaque {
  /** Signatures and the like, which the provider needs back unchanged. */
  providerMetadata?: SharedV3ProviderMetadata;
}

export interface TextPart extends Opaque {
  type: "text" | "reasoning";
  text: string;
}

export interface CallPart extends Opaque {
  type: "tool-call";
  id: string;
  name: string;
  input?: Json;
  /** Arguments that are not JSON, as they came. They are never repaired. */
  unreadable?: string;
}

/** A model's reply as the journal holds it. */
export interface Reply {
  content: (TextPart | CallPart)[];
  /** `length` means that it was cut off. */
  finish: string;
  /** Absent when the server reported none. */
  usage?: Tokens;
}

function argumentsOf(text: string): Pick<CallPart, "input" | "unreadable"> {
  try {
    return { input: text.trim() === "" ? {} : (JSON.parse(text) as Json) };
  } catch {
    return { unreadable: text };
  }
}

function mergeOpaque(part: Opaque, more: SharedV3ProviderMetadata | undefined): void {
  for (const [provider, fields] of Object.entries(more ?? {})) {
    part.providerMetadata = {
      ...part.providerMetadata,
      [provider]: { ...part.providerMetadata?.[provider], ...fields },
    };
  }
}

/** Gathers a stream into a reply. `onPart` hears of every part, with its text if it is meant for people. */
export async function readReply(
  stream: ReadableStream<LanguageModelV3StreamPart>,
  onPart: (text: string) => void,
): Promise<Reply> {
  const content: Reply["content"] = [];
  const texts = new Map<string, TextPart>();
  let size = 0;
  let ending: Omit<Reply, "content"> | undefined;
  for await (const part of stream) {
    onPart(part.type === "text-delta" ? part.delta : "");
    if (part.type === "error") throw part.error;
    if (part.type === "tool-call") {
      const { toolCallId: id, toolName: name, providerMetadata } = part;
      content.push({ type: "tool-call", id, name, ...argumentsOf(part.input), providerMetadata });
    } else if (part.type === "finish") {
      const { total: input, cacheRead: cached } = part.usage.inputTokens;
      const { total: output } = part.usage.outputTokens;
      const usage = input && output !== undefined ? { input, output, cached } : undefined;
      ending = { finish: part.finishReason.unified, usage };
    } else if (/^(text|reasoning)-/.test(part.type) && "id" in part) {
      const type = part.type.startsWith("text") ? "text" : "reasoning";
      let block = texts.get(`${type} ${part.id}`);
      if (!block || part.type.endsWith("-start")) {
        block = { type, text: "" };
        texts.set(`${type} ${part.id}`, block);
        content.push(block);
      }
      if ("delta" in part) block.text += part.delta;
      if ("providerMetadata" in part) mergeOpaque(block, part.providerMetadata);
    }
    size += "delta" in part ? part.delta.length : 0;
    if (size > MAX_VALUE / 4) throw new LoopwrightError("TOO_LARGE", "The reply went on past 4 MB.");
  }
  if (!ending || ending.finish === "error")
    throw new LoopwrightError("MODEL_ERROR", "The reply broke off before its end.");
  return { content, ...ending };
}
