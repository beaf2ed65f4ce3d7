import type { LanguageModelV3FunctionTool, LanguageModelV3Message } from "@ai-sdk/provider";
import type { Likeness } from "../journal/events.js";
import { type Json, type JsonObject, sha256 } from "../journal/json.js";
import { likenessOf } from "../runtime/likeness.js";
import type { Asking } from "../runtime/playback.js";
import { guidanceText, type Prompt } from "./exchange.js";
import { type Attachment, IMAGE_TOKENS, imageMessage, isViewable, MAX_IMAGES } from "./images.js";
import { cutCleanly } from "./personal.js";
import type { CallPart, Reply } from "./reply.js";

export interface ToolResult {
  text: string;
  isError: boolean;
  /** What the whole result can be read back by. */
  id?: string;
  files?: readonly Attachment[];
}

/** Messages that stay or go together: a call is never parted from its result. */
interface Turn {
  messages: LanguageModelV3Message[];
  tokens: number;
  /** What is left of it after compaction. */
  digest: string;
  /** The endpoint whose opaque fields it holds. */
  from?: string;
}

/** Most turns are never compacted, so a digest is made only when it is needed. */
type Kept = Omit<Turn, "digest"> & { digest: () => string };

/** The next prompt, and what it holds that the last one did not. */
export interface Next {
  prompt: Prompt;
  news: NonNullable<Asking["prompt"]>;
  likeness: Likeness;
}

/** A conversation as plain data, small enough to carry into a new lap. */
export interface Remembered {
  summary: string;
  digests: string[];
  turns: Turn[];
  /** What its agent last saw of its skills and servers. */
  equipment?: JsonObject;
}

const DIGEST_CHARS = 160;
const LEAST_ROOM = 1000;

/** A cautious guess, for reserving: three bytes a token, which is a token for each Chinese character. */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / 3) + 4;
}

/** About what a provider's framing of a message or a part takes. */
const FRAME_BYTES = 40;

function bytesIn(part: Exclude<LanguageModelV3Message["content"], string>[number]): number {
  const opaque = part.providerOptions ? JSON.stringify(part.providerOptions).length : 0;
  if (part.type === "tool-result" && "value" in part.output)
    return part.toolCallId.length + part.toolName.length + Buffer.byteLength(part.output.value as string);
  if (part.type === "tool-call")
    return opaque + part.toolCallId.length + part.toolName.length + Buffer.byteLength(JSON.stringify(part.input));
  return opaque + ("text" in part ? Buffer.byteLength(part.text) : 0);
}

function tokensIn(messages: readonly LanguageModelV3Message[]): number {
  let bytes = 0;
  for (const { content } of messages) {
    bytes += FRAME_BYTES;
    if (typeof content !== "string") for (const part of content) bytes += FRAME_BYTES + bytesIn(part);
  }
  return Math.ceil(bytes / 3);
}

export function clip(text: string, chars = DIGEST_CHARS): string {
  return text.length > chars ? `${cutCleanly(text, chars).toWellFormed()}…` : text;
}

const user = (text: string): LanguageModelV3Message => ({ role: "user", content: [{ type: "text", text }] });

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

function digestOf(calls: readonly CallPart[], results: readonly ToolResult[]): string {
  const lines = calls.map(({ name, input }, index) => {
    const { text, id } = results[index] as ToolResult;
    return `${id ? `[${id}] ` : ""}${name}(${clip(JSON.stringify(input ?? {}))}) gave ${clip(text)}`;
  });
  return lines.join("\n");
}

function withoutOpaque(message: LanguageModelV3Message): LanguageModelV3Message {
  if (message.role !== "assistant") return message;
  const content = message.content
    .filter((part) => part.type !== "reasoning")
    .map((part) => ({ ...part, providerOptions: undefined }));
  return { role: "assistant", content };
}

/** What a model is sent, built from what the journal holds. It only grows at the end, so that its prefix stays cached. */
export class Conversation {
  #system: string;
  readonly #limit: number;
  readonly #callIds = new Set<string>();
  /** The goal is never compacted. Turns before it belong to a session's earlier messages. */
  #goal: Kept | undefined;
  #turns: Kept[] = [];
  #digests: string[] = [];
  #summary = "";
  /** Digests that no longer fit, and that no summary holds yet. */
  #overflow: string[] = [];
  #tools: LanguageModelV3FunctionTool[] = [];
  readonly #tokens = { fixed: 0, tools: 0, turns: 0, digests: 0 };
  #hash: string;
  #notesHeard = 0;
  #added: LanguageModelV3Message[] = [];
  #briefed: { system?: string; tools?: string } = {};
  #toolsText = "[]";
  /** Whether any turn has been shortened. */
  compacted = false;

  constructor(system: string, limit = Number.POSITIVE_INFINITY, earlier?: Remembered) {
    this.#system = system;
    this.#limit = limit;
    this.#tokens.fixed = estimateTokens(system);
    this.#hash = sha256(system).slice(0, 32);
    this.#summary = earlier?.summary ?? "";
    for (const digest of earlier?.digests ?? []) this.#keepDigest(digest);
    for (const turn of earlier?.turns ?? []) {
      this.#push({ ...turn, digest: () => turn.digest });
      for (const { content } of turn.messages)
        for (const part of content)
          if (typeof part === "object" && part.type === "tool-call") this.#callIds.add(part.toolCallId);
    }
  }

  /** The tokens that turns may take up. */
  get room(): number {
    // A goal that fills the limit by itself must not blind the model to its own results.
    return Math.max(LEAST_ROOM, this.#limit - this.#tokens.fixed - this.#tokens.tools);
  }

  get #used(): number {
    return (
      this.#tokens.turns +
      this.#tokens.digests +
      (this.compacted || this.#summary ? estimateTokens(this.#summary) + 40 : 0)
    );
  }

  get isFull(): boolean {
    return this.#used > this.room;
  }

  get remembered(): Remembered {
    const turns = this.#turns.map((turn) => ({ ...turn, digest: turn.digest() }));
    return { summary: this.#summary, digests: [...this.#digests], turns };
  }

  instruct(system: string): void {
    this.#tokens.fixed += estimateTokens(system) - estimateTokens(this.#system);
    this.#system = system;
    this.#hash = sha256(this.#hash + system).slice(0, 32);
  }

  offer(tools: LanguageModelV3FunctionTool[]): void {
    const text = JSON.stringify(tools);
    [this.#tools, this.#toolsText] = [tools, text];
    this.#tokens.tools = estimateTokens(text);
    this.#hash = sha256(this.#hash + text).slice(0, 32);
  }

  #prompt(json: JsonObject | undefined): Prompt {
    const messages = (endpoint: string): LanguageModelV3Message[] => {
      const all: LanguageModelV3Message[] = this.#system ? [{ role: "system", content: this.#system }] : [];
      if (this.#goal && !this.#turns.includes(this.#goal)) all.push(...this.#goal.messages);
      const earlier = [
        this.#summary,
        this.#overflow.length > 0 ? `(${this.#overflow.length} turns are left out.)` : "",
        ...this.#digests,
      ];
      if (earlier.some(Boolean)) all.push(user(["Earlier turns, shortened:", ...earlier.filter(Boolean)].join("\n")));
      for (const { messages, from = endpoint } of this.#turns)
        for (const message of messages) all.push(from === endpoint ? message : withoutOpaque(message));
      return all;
    };
    const tokens = this.#tokens.fixed + this.#tokens.tools + this.#used;
    return { hash: this.#hash, tokens, tools: this.#tools, messages, json, notesHeard: this.#notesHeard };
  }

  next(json: JsonObject | undefined): Next {
    const isBriefed = this.#briefed.system === this.#system && this.#briefed.tools === this.#toolsText;
    const briefing = isBriefed ? undefined : { instructions: this.#system, tools: this.#tools as unknown as Json[] };
    // What the model itself said is on record, and cannot differ.
    const messages = this.#added.filter(({ role }) => role !== "assistant") as Json[];
    const said = JSON.stringify(this.#added.filter(({ role }) => role === "assistant"));
    const likeness = likenessOf(messages);
    this.pass(sha256(this.#hash + said + likeness.exact).slice(0, 32));
    return { prompt: this.#prompt(json), news: { briefing, messages }, likeness };
  }

  /** In place of `next`, for a prompt that has been answered: its hash is on record. */
  pass(hash = this.#hash): void {
    this.#hash = hash;
    this.#added = [];
    this.#briefed = { system: this.#system, tools: this.#toolsText };
  }

  setGoal(text: string): void {
    this.#goal = this.#add([user(text)], () => "");
    this.#tokens.turns -= this.#goal.tokens;
    this.#tokens.fixed += this.#goal.tokens;
  }

  tell(text: string): void {
    this.#add([user(text)], () => `You were told: ${clip(text)}`);
  }

  /** Adds the guidance that went with a reply's prompt, in the place where the model saw it. */
  hear({ guidance = [] }: Reply): void {
    for (const note of guidance) this.tell(guidanceText(note));
    this.#notesHeard += guidance.length;
  }

  /** Adds what the model said. Any calls in it are left out, since none was made. */
  addText(reply: Reply): void {
    const messages = assistant(reply, new Map());
    const said = reply.content.map((part) => (part.type === "text" ? part.text : "")).join("");
    if (messages.length > 0) this.#add(messages, () => `You said: ${clip(said)}`, reply.from);
  }

  /** Adds a reply together with one result for each of its calls. */
  addCalls(reply: Reply, results: readonly ToolResult[]): void {
    const calls = reply.content.filter((part) => part.type === "tool-call");
    const ids = new Map(calls.map((call) => [call, this.#uniqueId(call.id)]));
    const answers = calls.map((call, index) => {
      const { text: value, isError } = results[index] as ToolResult;
      const output = isError ? ({ type: "error-text", value } as const) : ({ type: "text", value } as const);
      return { type: "tool-result", toolCallId: ids.get(call) as string, toolName: call.name, output } as const;
    });
    const most = Math.min(MAX_IMAGES, Math.floor(this.room / 3 / IMAGE_TOKENS));
    const images = results.flatMap(({ files = [] }) => files.filter(isViewable)).slice(0, most);
    const messages: LanguageModelV3Message[] = [...assistant(reply, ids), { role: "tool", content: answers }];
    if (images.length > 0) messages.push(imageMessage(images));
    this.#add(messages, () => digestOf(calls, results), reply.from, images.length * IMAGE_TOKENS);
  }

  /** Some servers give every call the same id, or none, and others refuse a prompt in which one repeats. */
  #uniqueId(given: string): string {
    let id = given;
    for (let n = this.#callIds.size; id === "" || this.#callIds.has(id); n++) id = `${given || "call"}_${n}`;
    this.#callIds.add(id);
    return id;
  }

  #add(messages: LanguageModelV3Message[], digest: () => string, from?: string, moreTokens = 0): Kept {
    this.#added.push(...messages);
    return this.#push({ messages, tokens: tokensIn(messages) + moreTokens, digest, from });
  }

  #push(turn: Kept): Kept {
    this.#turns.push(turn);
    this.#tokens.turns += turn.tokens;
    return turn;
  }

  #keepDigest(digest: string): void {
    this.#digests.push(digest);
    this.#tokens.digests += estimateTokens(digest);
  }

  /** Shortens whole turns, oldest first, to well under the limit, so that the prefix then holds for a while. */
  compact(): void {
    const { room } = this;
    this.compacted = true;
    while (this.#tokens.turns > room / 2 && (this.#turns.length > 1 || this.#tokens.turns > room * 0.8)) {
      const turn = this.#turns.shift() as Kept;
      if (turn === this.#goal) continue;
      this.#tokens.turns -= turn.tokens;
      this.#keepDigest(turn.digest());
    }
    while (this.#digests.length > 0 && (this.#tokens.digests > room / 4 || this.isFull)) {
      const digest = this.#digests.shift() as string;
      this.#tokens.digests -= estimateTokens(digest);
      this.#overflow.push(digest);
    }
  }

  /** What a model's summary would have to take in, once compaction has had to leave turns out. */
  get unsummarised(): string | undefined {
    return this.#overflow.length > 0 ? [this.#summary, ...this.#overflow].join("\n").trim() : undefined;
  }

  summarise(summary: string): void {
    [this.#summary, this.#overflow] = [clip(summary, Math.floor(this.room / 8)), []];
  }
}
