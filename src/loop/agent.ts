import { Conversation } from "../harness/conversation.js";
import { type LanguageModel, type Model, toModel } from "../harness/model.js";
import { modelStep, noPrice } from "../harness/model-call.js";
import type { Reply } from "../harness/reply.js";
import { Toolbox } from "../harness/toolbox.js";
import { type Budget, toLimits } from "../runtime/budget.js";
import { type AnyTask, type Context, IMPLEMENTATION, type Task } from "../runtime/context.js";
import { outputOf, scopeOf } from "../runtime/ctx.js";
import { checkKeys, count, misuse } from "../runtime/definition.js";
import type { Schema } from "../runtime/schema.js";
import { checkDefinition } from "../runtime/task.js";
import { askForHelp } from "./escalation.js";
import { outputInstructions, readAnswer } from "./final-answer.js";
import { asText, type Casting, type Checker, cast, type Player, RECAST, type Recastable, verdictOf } from "./roles.js";
import { listFindings } from "./verdict.js";

export interface AgentOptions<Given, Input, Output> {
  name: string;
  /** What another agent is told about this one, when it is that agent's tool. */
  description?: string;
  model: Model | LanguageModel;
  instructions?: string;
  tools?: readonly AnyTask[];
  /** Default: text. */
  input?: Schema<Given, Input>;
  /** Default: text. A reply that does not fit is sent back with the reason; after three in a row the run escalates. */
  output?: Schema<unknown, Output>;
  /** Default: 20 turns. */
  budget?: Budget;
  /** Past this estimate, older turns are shortened to a line each. Default: they never are. */
  context?: { tokens: number };
  /** The outside test that decides whether the agent has really finished. Its findings go back to the model. */
  check?: Checker<NoInfer<Input>, NoInfer<Output>>;
}

interface Agent {
  name: string;
  model: Model;
  system: string;
  toolbox: Toolbox;
  output: Schema | undefined;
  contextTokens: number | undefined;
  check: Player | undefined;
  render(input: unknown): string;
}

const DEFAULT_TURNS = 20;
const MAX_UNUSABLE = 3;

/** The one agent loop. It ends by code alone: an output that fits and passes its check, or a budget. */
async function converse(agent: Agent, input: unknown, ctx: Context): Promise<unknown> {
  const scope = scopeOf(ctx);
  const conversation = new Conversation(agent.system, agent.render(input), agent.toolbox.offered, agent.contextTokens);
  const helped = async (turn: number, reason: string, summary: string, reply: Reply): Promise<string> => {
    const { guidance } = await askForHelp(ctx, `help ${turn}`, { reason, summary }, { reply: reply.content });
    return guidance ? `\n\nA person adds: ${guidance}` : "";
  };
  for (let turn = 1, unusable = 0; ; turn++) {
    const reply = await outputOf<Reply>(
      scope,
      scope.step(`turn ${turn}`, modelStep(agent.model, conversation.prompt())),
    );
    const calls = reply.content.filter((part) => part.type === "tool-call");
    // The calls of a reply that was cut off may be only some of what the model meant to do.
    if (calls.length > 0 && reply.finish !== "length") {
      conversation.addCalls(reply, await agent.toolbox.run(scope, turn, calls));
      unusable = 0;
      continue;
    }
    const answer = await readAnswer(scope.slice, reply, agent.output);
    if ("problem" in answer) {
      unusable = (unusable + 1) % MAX_UNUSABLE;
      const summary = `${agent.name} gave ${MAX_UNUSABLE} unusable replies in a row. It was last told: ${answer.problem}`;
      conversation.addFeedback(
        reply,
        answer.problem + (unusable === 0 ? await helped(turn, "stuck", summary, reply) : ""),
      );
      continue;
    }
    unusable = 0;
    const verdict = agent.check && (await verdictOf(agent.check, ctx, `check ${turn}`, { input, work: answer.value }));
    if (!verdict || verdict.verdict === "pass") return answer.given;
    const feedback =
      verdict.verdict === "revise"
        ? listFindings(verdict.findings)
        : verdict.reason + (await helped(turn, verdict.unreadable ? "stuck" : "needs_input", verdict.reason, reply));
    conversation.addFeedback(reply, `You have not finished. The check found:\n${feedback}`);
  }
}

function build(options: AgentOptions<unknown, unknown, unknown>, casting?: Casting): AnyTask & Recastable {
  const what = checkDefinition("agent", options, [
    "output",
    "model",
    "instructions",
    "tools",
    "budget",
    "context",
    "check",
  ]);
  const { name, description, input, output = casting?.output, instructions = "", tools = [], context } = options;
  if (typeof instructions !== "string") throw misuse(`${what}: instructions must be text.`);
  if (context !== undefined) checkKeys(context, ["tokens"], `${what}: context`);
  const limits = { turns: DEFAULT_TURNS, ...toLimits(options.budget, `The budget of ${what}`) };
  const agent: Agent = {
    name,
    model: toModel(options.model),
    system: [instructions, outputInstructions(output)].filter(Boolean).join("\n\n"),
    toolbox: new Toolbox(tools, what),
    output,
    contextTokens: context && count(context.tokens, `${what}: context.tokens`),
    check: options.check && cast("checker", options.check, what),
    render: (casting?.render as Agent["render"] | undefined) ?? asText,
  };
  if (limits.microUsd !== undefined && !agent.model.pricing()) throw noPrice(agent.model);
  return {
    kind: "agent",
    name,
    description,
    input,
    output,
    writes: tools.flatMap((tool) => tool.writes),
    [IMPLEMENTATION]: { limits, body: (value, ctx) => converse(agent, value, ctx) },
    // An agent with an input schema of its own has said what it wants, and gets the loop's data as they are.
    [RECAST]: (part) => build({ ...options, model: agent.model }, input ? { ...part, render: asText } : part),
  };
}

/** Defines an agent: a model that calls tools until it gives an output. Every turn is journaled, and none is repeated. */
export function agent<Output = string, Input = string, Given = Input>(
  options: AgentOptions<Given, Input, Output>,
): Task<Given, Output> {
  return build(options as AgentOptions<unknown, unknown, unknown>) as Task<Given, Output>;
}
