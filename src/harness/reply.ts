import type { LanguageModelV3StreamPart, SharedV3ProviderMetadata } from "@ai-sdk/provider";
import { LoopwrightError, messageOf } from "../journal/errors.js";
import { isObject, type Json, MAX_VALUE } from "../journal/json.js";
import type { Tokens } from "./prices.js";

interface Opaque {
  /** Signatures and the like, which the provider needs back unchanged. */
  providerMetadata?: SharedV3ProviderMetadata;
}

interface TextPart extends Opaque {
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
  /** The endpoint that gave it. */
  from?: string;
  /** What people said while granting more budget, which went with its prompt. */
  guidance?: string[];
}

function argumentsOf(text: string): Pick<CallPart, "input" | "unreadable"> {
  try {
    return { input: text.trim() === "" ? {} : (JSON.parse(text) as Json) };
  } catch {
    return { unreadable: text };
  }
}

/** The OpenAI-compatible provider files Gemini's signature under its own name, but looks for it under `google`. */
function withGoogleSignature(metadata: SharedV3ProviderMetadata | undefined): SharedV3ProviderMetadata | undefined {
  const signed = Object.values(metadata ?? {}).find((fields) => "thoughtSignature" in fields);
  return signed ? { google: { thoughtSignature: signed.thoughtSignature }, ...metadata } : metadata;
}

function mergeOpaque(part: Opaque, more: SharedV3ProviderMetadata | undefined): void {
  for (const [provider, fields] of Object.entries(more ?? {})) {
    part.providerMetadata = {
      ...part.providerMetadata,
      [provider]: { ...part.providerMetadata?.[provider], ...fields },
    };
  }
}

/** As `for await`, which costs several times as much on a web stream. */
async function readEach<Part>(stream: ReadableStream<Part>, take: (part: Part) => void): Promise<void> {
  const reader = stream.getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) take(next.value);
  } catch (error) {
    reader.cancel().catch(() => {});
    throw error;
  }
}

/** Gathers a stream into a reply. `onPart` hears of every part, with its text if it is meant for people. */
export async function readReply(
  stream: ReadableStream<LanguageModelV3StreamPart>,
  maxOutputTokens: number,
  onPart: (text: string) => void,
): Promise<Reply> {
  const content: Reply["content"] = [];
  const texts = new Map<string, TextPart>();
  let size = 0;
  let ending: Omit<Reply, "content"> | undefined;
  await readEach(stream, (part) => {
    onPart(part.type === "text-delta" ? part.delta : "");
    // Whether a stream with no finish reason is whole is judged at its end.
    if (part.type === "error" && !/without a finish reason/.test(messageOf(part.error))) throw part.error;
    if (part.type === "tool-call") {
      const { toolCallId: id, toolName: name } = part;
      const providerMetadata = withGoogleSignature(part.providerMetadata);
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
  });
  if (ending && ending.finish !== "error" && ending.finish !== "other") return { content, ...ending };
  // Some servers give no finish reason. Usage comes last, and a call is whole if it parses, so either shows an end.
  const last = content.at(-1);
  if (ending?.usage)
    return { content, usage: ending.usage, finish: ending.usage.output >= maxOutputTokens ? "length" : "stop" };
  if (ending && last?.type === "tool-call" && last.unreadable === undefined) return { content, finish: "tool-calls" };
  throw new LoopwrightError("MODEL_ERROR", "The reply broke off before its end.");
}

/** What a reply says to people, without a leading `<think>` block. */
export function textOf({ content }: Pick<Reply, "content">): string {
  const whole = content.map((part) => (part.type === "text" ? part.text : "")).join("");
  return whole.replace(/^\s*<think>[\s\S]*?(<\/think>|$)/, "").trim();
}

/** A reply that is nothing but calls to tools on offer, written as text, is those calls. Calls amid prose are not. */
export function callsInText(reply: Reply, tools: readonly { name: string }[]): Reply {
  if (tools.length === 0 || reply.finish === "length" || reply.content.some(({ type }) => type === "tool-call"))
    return reply;
  const pieces = textOf(reply)
    .replace(/^```(?:json)?|```$/g, "")
    .split(/<\/?tool_call>/)
    .filter((piece) => piece.trim() !== "");
  const written = pieces.flatMap((piece) => argumentsOf(piece).input ?? null);
  const calls = written.flatMap((call): CallPart[] => {
    if (!isObject(call) || Object.keys(call).length !== 2 || !tools.some(({ name }) => name === call.name)) return [];
    const given = call.arguments ?? call.parameters;
    if (given === undefined) return [];
    return [
      {
        type: "tool-call",
        id: "",
        name: String(call.name),
        ...(typeof given === "string" ? argumentsOf(given) : { input: given }),
      },
    ];
  });
  if (calls.length === 0 || calls.length < written.length) return reply;
  return { ...reply, content: [...reply.content.filter(({ type }) => type === "reasoning"), ...calls] };
}
