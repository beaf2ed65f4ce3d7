import { type Equipment, isEquipment, SUPPLIES, type Supply } from "../harness/equipment.js";
import { chainOf, type LanguageModel, type Model, masking, toModel } from "../harness/model.js";
import { checkPriced } from "../harness/model-call.js";
import { Toolbox } from "../harness/toolbox.js";
import { type Budget, toLimits } from "../runtime/budget.js";
import { type Conditions, conditionsOf } from "../runtime/conditions.js";
import { type AnyTask, IMPLEMENTATION, type Task } from "../runtime/context.js";
import { endAs } from "../runtime/ctx.js";
import { checkFunction, checkKeys, count, misuse } from "../runtime/definition.js";
import type { Schema } from "../runtime/schema.js";
import type { Scope } from "../runtime/scope.js";
import { checkDefinition } from "../runtime/task.js";
import type { Consult, Reflection } from "./advisers.js";
import { type Agent, Episode } from "./episode.js";
import { outputInstructions } from "./final-answer.js";
import { type Recovery, type Situation, toTable } from "./recovery-table.js";
import { asText, type Casting, type Checker, cast, RECAST, type Recastable } from "./roles.js";
import type { Action } from "./trail.js";
import { VERDICT } from "./verdict.js";

type AnyModel = Model | LanguageModel;

export interface AgentOptions<Given, Input, Output> extends Conditions<NoInfer<Input>, NoInfer<Output>> {
  name: string;
  /** What another agent is told about this one, when it is that agent's tool. */
  description?: string;
  model: AnyModel;
  instructions?: string;
  /** Tasks, and the servers that `mcp()` gives. */
  tools?: readonly (AnyTask | Equipment<"mcp">)[];
  /** What `skills()` gives. They are read before each turn, and the journal keeps what was seen. */
  skills?: Equipment<"skills">;
  /** Default: text. */
  input?: Schema<Given, Input>;
  /** Default: text. A reply that does not fit is sent back with the reason. */
  output?: Schema<unknown, Output>;
  /** Default: 20 turns, or 40 with `plan`. The separate calls for planning, reflecting and summarising count too. */
  budget?: Budget;
  /**
   * Past this estimate, each older call is shortened to a line with its result. When those lines no longer fit, `model`
   * summarises the oldest, and without one they are left out. Default: the model's `contextTokens`, if it has any.
   */
  context?: { tokens: number; model?: AnyModel };
  /** A result over `maxBytes` (default: 16,000) is truncated or summarised, and the agent can page through the whole. */
  observe?: { maxBytes?: number; summarise?: boolean; model?: AnyModel };
  /** Plan-and-execute: a typed plan of 3 to 5 steps comes first, and is made again at the point that it states. */
  plan?: boolean | { model: AnyModel };
  /** After each turn of calls: a rule, or a separate model call. `done` asks for the output, which `check` still judges. */
  reflect?:
    | ((situation: Situation) => Reflection | Reflection["decision"])
    | { model?: AnyModel; instructions?: string };
  /** Scores a turn's calls from 0 to 1. Default: the share that gave something new. Three low turns bring a re-plan. */
  progress?: (actions: readonly Action[]) => number;
  recovery?: Recovery;
  /** The outside test that decides whether the agent has really finished. Its findings go back to the model. */
  check?: Checker<NoInfer<Input>, NoInfer<Output>>;
}

type Options = AgentOptions<unknown, unknown, unknown>;

const KEYS = [
  "output",
  "model",
  "instructions",
  "tools",
  "skills",
  "budget",
  "context",
  "observe",
  "plan",
  "reflect",
  "progress",
  "recovery",
  "check",
];

/** An adviser that cannot answer gives up, since the agent can go on without it and a person could not help it. */
const GIVES_UP: Recovery = {
  empty_reply: ["stop"],
  refusal: ["stop"],
  unusable_reply: ["feedback", "stop"],
  failure: ["stop"],
};

function consultant(name: string, own: Model): (scope: Scope) => Consult {
  return (scope) =>
    async (step, { role, instructions, output }, question, model = own) => {
      const adviser = build({
        name: `${name}.${role}`,
        model: masking(model, own.mask),
        instructions,
        output,
        recovery: GIVES_UP,
      });
      const outcome = await scope.call(step, adviser, question, {});
      if (outcome.status === "done") return outcome.output as never;
      return outcome.status === "failed" && outcome.reason === "stuck" ? undefined : endAs(scope, outcome);
    };
}

/** The settings of one part of the loop, with the model that it may have of its own. */
function part<Given extends { model?: AnyModel }>(
  given: Given,
  keys: readonly string[],
  what: string,
): Omit<Given, "model"> & { model: Model | undefined } {
  checkKeys(given, [...keys, "model"], what);
  return { ...given, model: given.model && toModel(given.model) };
}

/** The smallest window in the chain, less room for the reply. */
function windowOf(model: Model): number | undefined {
  const windows = chainOf(model).flatMap(({ contextTokens, maxOutputTokens }) =>
    contextTokens ? [Math.max(contextTokens / 2, contextTokens - maxOutputTokens)] : [],
  );
  return windows.length > 0 ? Math.min(...windows) : undefined;
}

function partsOf(
  options: Options,
  model: Model,
  what: string,
): Pick<Agent, "context" | "observing" | "plan" | "reflect" | "progress" | "table"> {
  const { context, plan, reflect, progress } = options;
  const {
    maxBytes = 16_000,
    summarise = false,
    model: observer,
  } = part(options.observe ?? {}, ["maxBytes", "summarise"], `${what}: observe`);
  if (progress !== undefined) checkFunction(progress, `${what}: progress`);
  return {
    context: context
      ? {
          model: part(context, ["tokens"], `${what}: context`).model,
          tokens: count(context.tokens, `${what}: context.tokens`),
        }
      : { model: undefined, tokens: windowOf(model) },
    observing: { maxBytes: count(maxBytes, `${what}: observe.maxBytes`), summarise, model: observer },
    plan: plan ? part(plan === true ? {} : plan, [], `${what}: plan`) : undefined,
    reflect:
      reflect === undefined || typeof reflect === "function"
        ? reflect
        : { instructions: "", ...part(reflect, ["instructions"], `${what}: reflect`) },
    progress,
    table: toTable(options.recovery, what),
  };
}

/** Tells the tools that are fixed from what is looked at as a run goes on. */
function equipmentOf({ tools = [], skills }: Options, what: string): { tools: AnyTask[]; supplies: Supply[] } {
  if (!Array.isArray(tools)) throw misuse(`${what}: tools must be a list.`);
  if (skills !== undefined && !(isEquipment(skills) && skills.kind === "skills"))
    throw misuse(`${what}: skills must be what skills() from "loopwright/skills" gives.`);
  const supplies = [...tools, skills].filter(isEquipment).flatMap((each) => each[SUPPLIES]);
  const clashes = (one: Supply): boolean =>
    supplies.some((other) => other !== one && other.key === one.key && (!one.origin || other.origin !== one.origin));
  const twice = supplies.find(clashes);
  if (twice) throw misuse(`${what} has ${twice.key} twice.`);
  return { tools: tools.filter((tool) => !isEquipment(tool)), supplies };
}

function build(options: Options, casting: Casting = {}): AnyTask & Recastable {
  const what = checkDefinition("agent", options, KEYS);
  const { name, description, input, output = casting.output, instructions = "" } = options;
  const { tools, supplies } = equipmentOf(options, what);
  if (typeof instructions !== "string") throw misuse(`${what}: instructions must be text.`);
  const model = toModel(options.model);
  const limits = { turns: options.plan ? 40 : 20, ...toLimits(options.budget, `The budget of ${what}`) };
  const closing = outputInstructions(output);
  const agent: Agent = {
    name,
    model,
    system: (lent, text = instructions) => [text, ...lent, closing].filter(Boolean).join("\n\n"),
    toolbox: Toolbox.of(tools, what).with(casting.tools ?? [], what),
    supplies,
    isChecker: casting.output === VERDICT,
    output,
    ...partsOf(options, model, what),
    check: options.check && cast("checker", options.check, what),
    earlier: casting.earlier,
    // An agent with an input schema of its own has said what it wants, and gets a loop's data as they are.
    render: (!input && (casting.render as Agent["render"] | undefined)) || asText,
    consultIn: consultant(name, model),
  };
  agent.context.tokens ??= casting.contextTokens;
  const advisers = [agent.context, agent.observing, agent.plan, agent.reflect].flatMap(
    (each) => (each && "model" in each && each.model) || [],
  );
  if (limits.microUsd !== undefined) for (const each of [model, ...advisers]) checkPriced(each);
  return {
    kind: "agent",
    name,
    description,
    input,
    output,
    writes: tools.flatMap((tool) => tool.writes),
    starts: tools.flatMap((tool) => tool.starts ?? []),
    parts: tools,
    models: [model, ...advisers, ...tools.flatMap((tool) => tool.models ?? [])],
    [IMPLEMENTATION]: {
      limits,
      conditions: conditionsOf(options, what),
      body: (value, ctx) => new Episode(agent, value, ctx).run(),
    },
    contextTokens: agent.context.tokens,
    [RECAST]: (next) => build({ ...options, model }, next),
  };
}

/** Defines an agent: a model that calls tools until it gives an output. Every turn is journaled, and none is repeated. */
export function agent<Output = string, Input = string, Given = Input>(
  options: AgentOptions<Given, Input, Output>,
): Task<Given, Output> {
  return build(options as Options) as Task<Given, Output>;
}
