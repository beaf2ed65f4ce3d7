import { conditionsOf } from "../runtime/conditions.js";
import { IMPLEMENTATION, type Implementation } from "../runtime/context.js";
import { checkTask } from "../runtime/ctx.js";
import { checkFunction, checkKeys, checkOneOf, misuse, positiveMs, toMicroUsd } from "../runtime/definition.js";
import { checkDefinition } from "../runtime/task.js";
import { lineageOf } from "../runtime/versions.js";
import { toRetryPolicy } from "./retry.js";
import { callTool } from "./tool-call.js";
import { actsOutside, CONTRACT, type Contract, type Tool, type ToolOptions } from "./tool-contract.js";
import { undoerOf } from "./undo.js";

const BEHAVIOUR = ["output", "effect", "workspace", "key", "timeout", "retry", "approval", "editable", "run"];
const RECOVERY = ["confirm", "detachable", "poll", "callback", "fallback", "preview", "undo", "pivot"];
const METADATA = ["facts", "scope", "production", "cost", "category", "version", "metadata"];
const NOT_FOR_FILES = ["workspace", "key", "preview", "confirm", "poll", "callback"] as const;

const guardsOf = (options: { approval?: unknown; scope?: unknown }): string[] =>
  (["approval", "scope"] as const).filter((name) => options[name]);

function toContract(options: ToolOptions<unknown, unknown, unknown, unknown>): Contract {
  const what = checkDefinition("tool", options, [...BEHAVIOUR, ...RECOVERY, ...METADATA]);
  const { effect, approval, timeout = "60s", retry, cost, ...rest } = options;
  checkOneOf(effect, ["read", "workspace", "idempotent", "unrepeatable"], `${what}: effect, which decides recovery,`);
  checkFunction(options.run, `${what}: run`);
  for (const hook of ["key", "confirm", "preview", "facts", "scope"] as const) {
    if (options[hook] !== undefined) checkFunction(options[hook], `${what}: ${hook}`);
  }
  const { key, preview, poll, callback, fallback } = options;
  if (effect === "read" && (key || preview)) throw misuse(`${what} only reads, so it has no use for key or preview.`);
  if (options.workspace !== undefined) checkOneOf(options.workspace, ["read", "copy"], `${what}: workspace`);
  const needless = effect === "workspace" && NOT_FOR_FILES.find((name) => options[name] !== undefined);
  if (needless) throw misuse(`${what} changes only the run's files, so it has no use for ${needless}.`);
  if (callback !== undefined) checkKeys(callback, ["timeout"], `${what}: callback`);
  if (fallback !== undefined) checkTask(fallback, `${what}: fallback`);
  if (fallback && fallback.kind !== "tool") throw misuse(`${what}: fallback must be a tool.`);
  const guard = fallback && guardsOf(options).find((name) => !fallback.guards.includes(name));
  if (guard) throw misuse(`${what} has ${guard}, so its fallback needs that too.`);
  if (options.detachable && !(options.key && options.confirm))
    throw misuse(`${what} needs key and confirm to be detachable.`);
  if (approval !== undefined && typeof approval !== "boolean") checkFunction(approval, `${what}: approval`);
  return {
    ...rest,
    effect,
    approval,
    timeoutMs: positiveMs(timeout, `${what}: timeout`),
    pollMs: poll && positiveMs(poll, `${what}: poll`),
    callbackMs: callback && positiveMs(callback.timeout, `${what}: callback.timeout`),
    retry: toRetryPolicy(retry, what),
    costMicroUsd: cost === undefined || cost === 0 ? 0 : toMicroUsd(cost, `${what}: cost`),
  };
}

/** Defines a tool: the only way in which a run reads with an agent's help or changes the outside world. */
export function tool<Input = unknown, Returned = unknown, Given = Input, Output = Returned>(
  options: ToolOptions<Given, Input, Returned, Output>,
): Tool<Given, Output> {
  const contract = toContract(options as ToolOptions<unknown, unknown, unknown, unknown>);
  const { name, description, input, output, effect, production, fallback, facts, cost, category, version, metadata } =
    options;
  const isEffect = actsOutside(effect);
  const undoer = undoerOf(contract, `tool "${name}"`);
  const lineages = { input: lineageOf(input), output: lineageOf(output) };
  const implementation: Implementation = {
    conditions: conditionsOf(options, `tool "${name}"`),
    undoer,
    step: (args, hash) => ({
      kind: "tool",
      source: name,
      hash,
      isEffect,
      undoer,
      input: lineages.input,
      output: lineages.output,
      perform: (step) => callTool(step, contract, args),
    }),
  };
  const about = {
    name,
    description,
    input,
    output,
    effect,
    production,
    fallback,
    facts,
    cost,
    category,
    version,
    metadata,
  };
  return {
    kind: "tool",
    ...about,
    guards: guardsOf(options),
    parts: fallback && [fallback],
    writes: [...(isEffect ? [name] : []), ...(fallback?.writes ?? [])],
    [IMPLEMENTATION]: implementation,
    ...{ [CONTRACT]: contract },
  };
}
