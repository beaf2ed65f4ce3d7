import type { LanguageModelV3FunctionTool, LanguageModelV3Message } from "@ai-sdk/provider";
import { sha256 } from "../journal/json.js";
import type { Prompt } from "./model-call.js";
import type { CallPart, Reply } from "./reply.js";

export interface ToolResult {
  text: string;
  isError: boolean;
}

interface Turn {
  messages: LanguageModelV3Message[];
  tokens: number;
  /** What is left of it after compaction. */
  digest: string;
}

const DIGEST_CHARS = 160;

/** A cautious guess, for reserving: three bytes a token, which is a token for each Chinese character. */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / 3) + 4;
}

const user = (text: string): LanguageModelV3Message => ({ role: "user", content: [{ type: "text", text }] });
const clip = (text: string): string =>
  text.length > DIGEST_CHARS ? `${text.slice(0, DIGEST_CHARS).toWellFormed()}…` : text;

/** What a model is sent, built from what the journal holds. It only grows at the end, so that its prefix stays cached. */
export class Conversation {
  readonly #opening: LanguageModelV3Message[];
  readonly #openingTokens: number;
  readonly #tools: LanguageModelV3FunctionTool[];
  readonly #limit: number;
  readonly #callIds = new Set<string>();
  #turns: Turn[] = [];
  #digests: string[] = [];
  #digestTokens = 0;
  #omitted = 0;
  #turnTokens = 0;
  #hash: string;

  constructor(system: string, goal: string, tools: LanguageModelV3FunctionTool[], limit = Number.POSITIVE_INFINITY) {
    this.#opening = system ? [{ role: "system", content: system }, user(goal)] : [user(goal)];
    this.#tools = tools;
    this.#limit = limit;
    const text = JSON.stringify([system, goal, tools]);
    this.#openingTokens = estimateTokens(text);
    this.#hash = sha256(text).slice(0, 32);
  }

  get #tokens(): number {
    return this.#openingTokens + this.#digestTokens + this.#turnTokens;
  }

  prompt(): Prompt {
    const messages = (): LanguageModelV3Message[] => {
      const all = [...this.#opening];
      if (this.#digests.length + this.#omitted > 0) {
        const omitted = this.#omitted > 0 ? [`(${this.#omitted} turns left out)`] : [];
        all.push(user(["Your earlier turns, shortened:", ...omitted, ...this.#digests].join("\n")));
      }
      for (const turn of this.#turns) all.push(...turn.messages);
      return all;
    };
    return { hash: this.#hash, tokens: this.#tokens, tools: this.#tools, messages };
  }

  /** Adds a reply together with one result for each of its calls, so that no call is ever sent without its result. */
  addCalls(reply: Reply, results: readonly ToolResult[]): void {
    const calls = reply.content.filter((part) => part.type === "tool-call");
    const ids = new Map(calls.map((call) => [call, this.#uniqueId(call.id)]));
    const answers = calls.map((call, index) => {
      const { text: value, isError } = results[index] as ToolResult;
      const output = isError ? ({ type: "error-text", value } as const) : ({ type: "text", value } as const);
      return { type: "tool-result", toolCallId: ids.get(call) as string, toolName: call.name, output } as const;
    });
    const digest = calls.map(
      (call, index) =>
        `${call.name}(${clip(JSON.stringify(call.input ?? {}))}) gave ${clip(results[index]?.text ?? "")}`,
    );
    this.#add([...assistant(reply, ids), { role: "tool", content: answers }], digest.join("\n"));
  }

  /** Adds a reply that was not accepted, and why. Any calls in it are left out, since none was made. */
  addFeedback(reply: Reply, feedback: string): void {
    this.#add([...assistant(reply, new Map()), user(feedback)], `You were told: ${clip(feedback)}`);
  }

  /** Some servers give every call the same id, or none, and others refuse a prompt in which one repeats. */
  #uniqueId(given: string): string {
    let id = given;
    for (let n = this.#callIds.size; id === "" || this.#callIds.has(id); n++) id = `${given || "call"}_${n}`;
    this.#callIds.add(id);
    return id;
  }

  #add(messages: LanguageModelV3Message[], digest: string): void {
    const text = JSON.stringify(messages);
    const tokens = estimateTokens(text);
    this.#hash = sha256(this.#hash + text).slice(0, 32);
    this.#turns.push({ messages, tokens, digest });
    this.#turnTokens += tokens;
    if (this.#tokens > this.#limit) this.#compact();
  }

  /** Shortens whole turns, oldest first, to well under the limit, so that the prefix then holds for a while. */
  #compact(): void {
    const room = Math.max(0, this.#limit - this.#openingTokens);
    while (this.#turns.length > 1 && this.#turnTokens > room / 2) {
      const { tokens, digest } = this.#turns.shift() as Turn;
      this.#turnTokens -= tokens;
      this.#digests.push(digest);
      this.#digestTokens += estimateTokens(digest);
    }
    while (this.#digests.length > 0 && this.#digestTokens > Math.min(room / 4, room - this.#turnTokens)) {
      this.#digestTokens -= estimateTokens(this.#digests.shift() as string);
      this.#omitted++;
    }
  }
}

function assistant(reply: Reply, ids: ReadonlyMap<CallPart, string>): LanguageModelV3Message[] {
  const content: Extract<LanguageModelV3Message, { role: "assistant" }>["content"] = [];
  for (const part of reply.content) {
    const opaque = part.providerMetadata ? { providerOptions: part.providerMetadata } : {};
    if (part.type !== "tool-call") {
      if (part.text !== "" || (part.type === "reasoning" && part.providerMetadata))
        content.push({ type: part.type, text: part.text, ...opaque });
    } else if (ids.has(part)) {
      content.push({
        type: "tool-call",
        toolCallId: ids.get(part) as string,
        toolName: part.name,
        input: part.input ?? {},
        ...opaque,
      });
    }
  }
  return content.some((part) => part.type !== "reasoning") ? [{ role: "assistant", content }] : [];
}
