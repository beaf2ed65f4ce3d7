import { Conversation, type Remembered } from "../harness/conversation.js";
import { resultOf, truncated } from "../harness/observe.js";
import type { Reply } from "../harness/reply.js";
import type { Json } from "../journal/json.js";
import { childPath } from "../journal/paths.js";
import type { Context, Task } from "../runtime/context.js";
import { isTask, scopeOf } from "../runtime/ctx.js";
import { checkKeys, checkOneOf, misuse } from "../runtime/definition.js";
import { type Outcome, outcomeOf } from "../runtime/outcome.js";
import type { Runtime } from "../runtime/runtime.js";
import type { Scope } from "../runtime/scope.js";
import { task } from "../runtime/task.js";
import { notRun, type Seen } from "./acting.js";
import { type Answered, Chat, type ChatOptions, interruption, MESSAGE } from "./chat.js";
import { type Memories, memoryTools } from "./memory.js";
import { seenAt } from "./outfit.js";
import { RECAST, type Recastable } from "./roles.js";
import { texts } from "./shapes.js";

export interface SessionOptions<Output> {
  /** Each message is one goal for it, with a fresh budget. */
  agent: Task<string, Output>;
  /** Default: the agent's. A conversation's run is `<name>/<id>`. */
  name?: string;
  /** Gives the agent `remember` and `forget`, for one conversation or for all of one user's. Default: no memory. */
  memory?: "session" | "user";
}

interface Lap {
  user?: string;
  earlier?: Remembered;
}

/** Many conversations on one agent, each a run of its own that waits between messages. */
export interface Session<Output = string> extends Task<Lap, never> {
  chat(runtime: Runtime, id: string, options?: ChatOptions): Chat<Output>;
}

/** After this many messages the run goes on from a compacted history, so that replaying it stays cheap. */
const MESSAGES_PER_LAP = 20;
/** For an agent that has no `context` of its own. */
const CONTEXT_TOKENS = 64_000;
const EARLIER_RESULT_BYTES = 4000;
const CANCELLED = { reason: "cancelled", detail: "The reply was cancelled." };
const Message = texts({ id: "", text: "" });

/** Adds one exchange from the steps that it recorded, so that a reply which was cut short keeps what it had finished. */
function recall(history: Conversation, { slice }: Scope, path: string, text: string, outcome: Outcome<unknown>): void {
  const ended = (name: string): Outcome<unknown> | undefined => {
    const event = slice.state.steps.get(childPath(path, name))?.ended;
    return event && outcomeOf(slice.run.id, event);
  };
  history.tell(text);
  let last: Reply | undefined;
  for (let turn = 1, step = ended("turn 1"); step?.status === "done"; step = ended(`turn ${++turn}`)) {
    last = step.output as Reply;
    const calls = last.content.filter(({ type }) => type === "tool-call");
    const observed = ended(`observe ${turn}`) as { output?: Seen[] } | undefined;
    const results = calls.map((_, index) =>
      resultOf(
        ended(`act ${turn}.${index + 1} again`) ??
          ended(`act ${turn}.${index + 1}`) ??
          notRun(observed?.output?.[index]),
      ),
    );
    if (calls.length > 0)
      history.addCalls(
        last,
        results.map((result) => ({ ...result, text: truncated(result.text, undefined, EARLIER_RESULT_BYTES) })),
      );
  }
  const gaveUp: Reply = {
    content: [{ type: "text", text: `(I did not finish this: it was ${outcome.status}.)` }],
    finish: "stop",
  };
  history.addText(outcome.status === "done" && last ? last : gaveUp);
  if (history.isFull) history.compact();
}

function withMemories(text: string, memories: Memories | undefined): string {
  const known = memories && Object.keys(memories).length > 0;
  return known ? `(What you remember from before: ${JSON.stringify(memories)})\n\n${text}` : text;
}

async function converse(
  options: SessionOptions<unknown>,
  name: string,
  { user, earlier }: Lap,
  ctx: Context,
): Promise<never> {
  const scope = scopeOf(ctx);
  const recast = (options.agent as Recastable)[RECAST] as NonNullable<Recastable[typeof RECAST]>;
  const key =
    options.memory && `memory/${JSON.stringify([name, options.memory, options.memory === "user" ? user : ctx.run.id])}`;
  const tools = key ? memoryTools(key) : [];
  const history = new Conversation("", (options.agent as Recastable).contextTokens ?? CONTEXT_TOKENS, earlier);
  const equipment = { ...earlier?.equipment };
  for (let count = 1; count <= MESSAGES_PER_LAP; count++) {
    const { id, text } = await ctx.waitFor(`message ${count}`, { signal: MESSAGE, schema: Message });
    const step = `reply ${count} to ${id}`;
    // A deploy may have added or removed the memory since this message came.
    const reads = scope.recordOf(`memory ${count}`) || (key && !scope.recordOf(step));
    const memories = reads ? (await ctx.shared.get<Memories>(`memory ${count}`, key ?? "memory")).value : undefined;
    const speaker = recast({
      earlier: { ...history.remembered, equipment },
      tools,
      contextTokens: CONTEXT_TOKENS,
      render: () => withMemories(text, memories),
    });
    const outcome = await scope.call(step, speaker, text, { unless: interruption(id), aborts: true });
    recall(history, scope, childPath(scope.path, step), text, outcome);
    Object.assign(equipment, seenAt(scope, childPath(scope.path, step)));
    const how =
      outcome.status === "done"
        ? { output: outcome.output as Json }
        : outcome.signal
          ? CANCELLED
          : { reason: outcome.reason, detail: outcome.detail };
    ctx.report({ message: id, text, status: outcome.status, ...how } satisfies Answered<Json>);
  }
  return ctx.continueWith({ user, earlier: { ...history.remembered, equipment } });
}

/** Defines conversations on an agent. Each is isolated and durable, and its messages are answered one at a time. */
export function session<Output = string>(options: SessionOptions<Output>): Session<Output> {
  checkKeys(options, ["agent", "name", "memory"], "A session");
  const { agent, memory } = options;
  if (!isTask(agent) || !(RECAST in agent) || agent.input) throw misuse("A session needs an agent that takes text.");
  if (memory !== undefined) checkOneOf(memory, ["session", "user"], "A session's memory");
  const { name = agent.name } = options;
  const conversation = task({
    name,
    description: agent.description,
    starts: agent.starts,
    run: (lap: Lap, ctx) => converse(options, name, lap, ctx),
  });
  const made: Session<Output> = {
    ...conversation,
    models: agent.models,
    chat(runtime, id, given = {}) {
      if (memory === "user" && !given.user)
        throw misuse(`The memory of "${name}" belongs to a user, so a chat needs one.`);
      return new Chat(runtime, made, id, given);
    },
  };
  return made;
}
