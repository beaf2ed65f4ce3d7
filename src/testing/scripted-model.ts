import type {
  LanguageModelV3,
  LanguageModelV3CallOptions,
  LanguageModelV3Prompt,
  LanguageModelV3StreamPart,
} from "@ai-sdk/provider";
import { estimateTokens } from "../harness/conversation.js";
import { LoopwrightError } from "../journal/errors.js";
import { checkKeys } from "../runtime/definition.js";

interface ScriptedCall {
  name: string;
  input?: unknown;
  id?: string;
}

export interface ScriptedTurn {
  text?: string;
  /** Sent as JSON text. */
  json?: unknown;
  calls?: readonly ScriptedCall[];
  /** Default: an estimate. `null` reports none, as some servers do. */
  usage?: { input: number; output: number } | null;
  /** The reply hit the length limit. */
  truncated?: boolean;
  /** Thrown in place of a reply. */
  error?: Error;
  /** The prompt must contain or match this. */
  expect?: string | RegExp;
}

export interface ScriptedRequest {
  prompt: LanguageModelV3Prompt;
  /** All the text in the prompt, tool results included. */
  text: string;
  /** The names of the tools on offer. */
  tools: string[];
}

type Turn = string | ScriptedTurn;
export type ScriptedReply = Turn | ((request: ScriptedRequest) => Turn | Promise<Turn>);

export interface ScriptedModel extends LanguageModelV3 {
  readonly requests: readonly ScriptedRequest[];
  /** Throws if a reply was left unused, or a call did not fit the script. */
  verify(): void;
}

function textOf(prompt: LanguageModelV3Prompt): string {
  return prompt.flatMap(({ content }) => (typeof content === "string" ? [content] : content.map(partText))).join("\n");
}

function partText(part: Exclude<LanguageModelV3Prompt[number]["content"], string>[number]): string {
  if ("text" in part) return part.text;
  if (part.type === "tool-call") return `${part.toolName}(${JSON.stringify(part.input)})`;
  return part.type === "tool-result" && "value" in part.output ? String(part.output.value) : "";
}

function partsOf(turn: ScriptedTurn, request: ScriptedRequest, index: number): LanguageModelV3StreamPart[] {
  const text = turn.json === undefined ? (turn.text ?? "") : JSON.stringify(turn.json);
  const calls = (turn.calls ?? []).map(({ name, input = {}, id }, place) => {
    return {
      type: "tool-call",
      toolCallId: id ?? `call_${index}_${place}`,
      toolName: name,
      input: JSON.stringify(input),
    } as const;
  });
  const usage =
    turn.usage === undefined
      ? { input: estimateTokens(request.text), output: estimateTokens(text + JSON.stringify(calls)) }
      : turn.usage;
  const finish: LanguageModelV3StreamPart = {
    type: "finish",
    finishReason: { unified: turn.truncated ? "length" : calls.length > 0 ? "tool-calls" : "stop", raw: undefined },
    usage: {
      inputTokens: { total: usage?.input, noCache: undefined, cacheRead: undefined, cacheWrite: undefined },
      outputTokens: { total: usage?.output, text: undefined, reasoning: undefined },
    },
  };
  const said: LanguageModelV3StreamPart[] = [
    { type: "text-start", id: "0" },
    { type: "text-delta", id: "0", delta: text },
    { type: "text-end", id: "0" },
  ];
  return [...(text ? said : []), ...calls, finish];
}

/** A model for tests that gives these replies in order. A call that it does not expect fails the run. */
export function scriptedModel(replies: readonly ScriptedReply[]): ScriptedModel {
  const requests: ScriptedRequest[] = [];
  let mismatch: LoopwrightError | undefined;

  function refuse(message: string): never {
    const error = new LoopwrightError("SCRIPT_MISMATCH", message);
    mismatch ??= error;
    throw error;
  }

  async function doStream({
    prompt,
    tools = [],
  }: LanguageModelV3CallOptions): Promise<{ stream: ReadableStream<LanguageModelV3StreamPart> }> {
    const request: ScriptedRequest = {
      prompt,
      tools: tools.map((tool) => tool.name),
      get text() {
        return textOf(prompt);
      },
    };
    const index = requests.push(request);
    const reply = replies[index - 1] ?? refuse(`The script has ${replies.length} replies, and call ${index} was made.`);
    let turn: ScriptedTurn;
    try {
      const given = typeof reply === "function" ? await reply(request) : reply;
      turn = typeof given === "string" ? { text: given } : given;
      checkKeys(turn, ["text", "json", "calls", "usage", "truncated", "error", "expect"], `Scripted reply ${index}`);
    } catch (error) {
      refuse(`Scripted reply ${index} failed: ${String(error)}`);
    }
    const { expect, error } = turn;
    if (
      expect !== undefined &&
      !(typeof expect === "string" ? request.text.includes(expect) : expect.test(request.text))
    ) {
      refuse(`Call ${index} should have held ${String(expect)}, but its prompt ended: ${request.text.slice(-500)}`);
    }
    if (error) throw error;
    const parts = partsOf(turn, request, index);
    const start = (controller: ReadableStreamDefaultController<LanguageModelV3StreamPart>): void => {
      for (const part of parts) controller.enqueue(part);
      controller.close();
    };
    return { stream: new ReadableStream({ start }) };
  }

  return {
    specificationVersion: "v3",
    provider: "scripted",
    modelId: "script",
    supportedUrls: {},
    requests,
    doStream,
    doGenerate: async () => refuse("The scripted model only streams."),
    verify() {
      if (mismatch) throw mismatch;
      if (requests.length < replies.length)
        refuse(`The script has ${replies.length} replies, and only ${requests.length} were used.`);
    },
  };
}
