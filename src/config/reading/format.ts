import { z } from "zod";
import { say } from "../problems.js";
import { byName, choice, flag, may, named, orVariable, text } from "./parts.js";
import { proseOf, type Reader, readAmount, readDuration, readWhole, scalarOf } from "./scalars.js";
import type { Node, Scalar } from "./tree.js";
import { ViewsPart } from "./views.js";
import { leaf, meantKey, oneKind, oneOrMore, read, shortOr } from "./walk.js";

const asTyped: Reader<Node> = (node) => node;
const anyScalar = (): z.ZodType => z.union([z.string(), z.number(), z.boolean()]);

const name = leaf(z.string(), scalarOf);
const names = oneOrMore(name);
const count = named("count", leaf(orVariable(z.int().positive()), readWhole(1)));
const whole = named("whole", leaf(orVariable(z.int().nonnegative()), readWhole(0)));
const amount = named("amount", leaf(orVariable(z.number().nonnegative()), readAmount));
const duration = named("duration", leaf(z.string(), readDuration), "A time with its unit: 250ms, 10s, 5m, 2h or 14d.");
const expression = named("expression", leaf(anyScalar(), scalarOf), "A CEL expression, such as input.amount > 100.");
const line = named("line", leaf(anyScalar(), proseOf), "Text, with data in {{ }} and variables from the environment.");
const value = named("value", leaf(z.unknown(), asTyped), "Any value. Text in it may have data in {{ }}.");
const shape = named(
  "shape",
  leaf(z.union([z.string(), z.array(z.unknown()), z.looseObject({})]), asTyped),
  'Fields and their types, such as "amount: number", "note?: text", "tags: [text]" or "size: S | M | L"; or JSON Schema.',
);

const eitherRules = shortOr(oneOrMore(expression), byName(expression));
const DASHED = say(
  'Where each is "sentence: expression", leave out the "-" signs.',
  "写成“句子: 表达式”时，请去掉各行开头的“-”。",
);
const rules = named(
  "rules",
  leaf<Spec<typeof eitherRules>>(eitherRules.clone(), (node, source, key) =>
    node.kind === "list" && node.items.some(({ kind }) => kind === "mapping")
      ? source.problems.add(node.at, DASHED)
      : read(eitherRules, node, source, key),
  ),
);
const conditions = {
  preconditions: may(rules, "What must hold of the input, each as sentence: expression. Otherwise it fails."),
  postconditions: may(rules, "What must hold of the input and the output. Otherwise it fails."),
  invariants: may(rules, "What must hold throughout. Otherwise all writes stop, and a person is asked."),
};
const budget = named(
  "budget",
  z.strictObject({
    turns: may(count, "Model calls."),
    tokens: may(count, "Input and output together."),
    usd: may(amount, "Dollars, estimated."),
    time: may(duration, "Time spent executing."),
    deadline: may(duration, "Time since it began, waiting included."),
  }),
);
const described = {
  description: may(text, "What it does. An agent that may call it reads this."),
  input: may(shape, "The shape of its input."),
  output: may(shape, "The shape of its output."),
  ...conditions,
};
const limited = { ...described, budget: may(budget, "Limits on it and all that is in it.") };

const effect = choice(["read", "idempotent", "unrepeatable"]);
const retry = named(
  "retry",
  shortOr(
    count,
    z.strictObject({ attempts: count.optional(), delay: duration.optional(), maxDelay: duration.optional() }),
  ),
);
const recovery = {
  effect: may(effect, "What may be done after a crash. Default: read for a GET, else unrepeatable."),
  timeout: may(duration, "For each attempt. Default: 60s."),
  retry: may(retry, "Attempts in all. Default: 3."),
};
const guards = {
  key: may(line, "The same key in any run is the same effect: {{ input.id }}."),
  approval: may(
    shortOr(expression, z.strictObject({ when: expression.optional(), summary: line })),
    "true, or when a person must approve; or when and summary.",
  ),
  editable: may(oneOrMore(text), "The arguments that the approver may edit. Default: all."),
  scope: may(byName(line), "The data that a call touches, for permissions."),
  production: may(flag, "It may have its effect in production."),
  cost: may(amount, "Dollars for each call."),
};
const codes = oneOrMore(whole);
const replies = {
  accept: may(codes, "More HTTP statuses or exit codes that are results."),
  refused: may(codes, "HTTP statuses or exit codes which are sure to mean that nothing happened."),
  maxBytes: may(count, "The longest reply. Default: 1000000."),
  result: may(value, "The output, made of reply, status and input. Default: the reply."),
};
export const Request = z.strictObject({
  url: line,
  method: may(
    choice(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]),
    "Default: GET, or POST with a body or an effect.",
  ),
  query: may(byName(value), "Added to the URL."),
  headers: byName(line).optional(),
  body: may(value, "Sent as JSON. Default for POST, PUT and PATCH: the input."),
  form: may(byName(value), "Sent as a form, in place of body."),
  ...replies,
});
const argument = leaf(anyScalar(), (node, source, key) => scalarOf(node, source, key));
const argumentList = z.array(argument);
export const Command = z.strictObject({
  command: leaf<Scalar | Scalar[]>(z.union([z.string(), argumentList]), (node, source, key) =>
    node.kind === "list" ? read(argumentList, node, source, key) : proseOf(node, source, key),
  ),
  stdin: may(value, "Text, or a value to send as JSON. Default: the input."),
  env: may(byName(line), "Its variables, beside PATH, HOME and the locale."),
  cwd: may(text, "Default: the folder of this file."),
  ...replies,
});
export const Module = z.strictObject({
  module: text,
  export: may(text, "Default: the default export."),
});
const action = <More extends z.ZodRawShape>(id: string, more: More) =>
  named(id, oneKind({ url: Request.extend(more), command: Command.extend(more), module: Module.extend(more) }));
export const Confirm = action("confirm", {
  happened: may(expression, "When the reply shows that it happened. Default: a record found at its address."),
  pending: may(expression, "When the reply shows that it is under way."),
  failed: may(expression, "When the reply shows that it was refused for good."),
});
const confirm = may(Confirm, "Asks the outside system whether the effect happened.");
export const Tool = action("tool", {
  ...described,
  ...recovery,
  ...guards,
  confirm,
  undo: may(action("undo", { ...recovery, confirm }), "Takes the effect back when the run fails or is rolled back."),
  pivot: may(flag, "Once it is done, no later failure undoes it or anything before it."),
  preview: may(value, "Its output in a dry run."),
});

const ignored = leaf(z.unknown(), asTyped).optional();
export const ServerTool = z.strictObject({ ...recovery, ...guards });
const listedTools = oneOrMore(text);
export const Server = z.strictObject({
  type: text.optional(),
  command: line.optional(),
  args: oneOrMore(argument).optional(),
  env: byName(line).optional(),
  cwd: may(text, "Default: the folder of this file."),
  url: line.optional(),
  headers: byName(line).optional(),
  disabled: flag.optional(),
  trustAnnotations: may(flag, "Takes the server's word that a tool only reads."),
  timeout: duration.optional(),
  connectTimeout: duration.optional(),
  tools: may(shortOr(listedTools, byName(shortOr(flag, ServerTool))), "The tools to use, or settings for each."),
  ...{ description: ignored, autoApprove: ignored, alwaysAllow: ignored, transport: ignored, transportType: ignored },
});

export const Model = named(
  "model",
  shortOr(
    text,
    z.strictObject({
      name: text,
      url: line.optional(),
      key: line.optional(),
      temperature: amount.optional(),
      maxOutputTokens: count.optional(),
      contextTokens: count.optional(),
      timeout: duration.optional(),
      mask: may(flag, "Shows it placeholders for personal data."),
      price: may(z.strictObject({ input: amount, output: amount }), "Dollars for a million tokens."),
    }),
  ),
);
const finding = {
  check: expression,
  fix: may(line, "What the maker is told if the check is false."),
  escalate: may(line, "In place of fix: why a person must look."),
};
const handed = { input: may(value, "What it is given.") };
export const Rule = named(
  "rule",
  z.strictObject({ ...finding, task: may(name, "Run first, for its output."), ...handed }),
);
export const Agent = z.strictObject({
  instructions: text,
  model: may(Model, "provider:id. Default: --model, or for a checker --checker-model."),
  tools: may(names, "Tools, agents, loops, graphs and MCP servers, by name."),
  skills: may(oneOrMore(text), "Folders of skills."),
  plan: may(flag, "Makes a plan first."),
  reflect: may(text, "Instructions for a separate judgement after each turn."),
  context: may(z.strictObject({ tokens: count }), "Older turns are shortened past this."),
  check: may(oneOrMore(shortOr(expression, z.strictObject(finding))), "What its output must pass."),
  memory: may(choice(["session", "user"]), "In a chat: what it remembers facts for."),
  ...limited,
});
const Call = z.strictObject({ task: name, ...handed });
const Value = z.strictObject({ value });
const kinds = { task: Call, value: Value, instructions: Agent.extend(handed) };
export const Work = named("work", shortOr(name, oneKind(kinds)));
const checkers = oneKind({ instructions: kinds.instructions, check: Rule, task: Call });
export const Loop = z.strictObject({
  maker: Work,
  checkers: oneOrMore(named("checker", shortOr(expression, checkers))),
  rounds: may(count, "Then a person is asked. Default: --max-rounds, or 3."),
  act: may(oneOrMore(Work), "What is done, in order, with the work that passed."),
  result: may(value, "The output. Default: that of the last act, or the work."),
  ...limited,
});

const placed = {
  ...handed,
  each: may(expression, "A list. The node runs once for each item."),
  maxItems: may(count, "With each: the longest list. Default: 10000."),
  join: may(
    shortOr(choice(["all", "any"]), z.strictObject({ atLeast: whole, wait: flag.optional() })),
    "How many branches it waits for; with each, how many items.",
  ),
  concurrency: may(count, "How many runs may be in it at once; with each, how many items (default: 8)."),
  take: may(choice(["all", "first"]), "Which of the edges out of it that hold are taken. Default: all."),
  budget: budget.optional(),
};
const asking = {
  priority: choice(["low", "normal", "high"]).optional(),
  timeout: may(duration, "How long a person has."),
};
const nodeKinds = {
  task: Call.extend({ ...placed, ...conditions }),
  value: Value.extend({ ...placed, ...conditions }).omit({ input: true }),
  instructions: Agent.extend(placed),
  approval: z.strictObject({ approval: line, ...asking, ...placed, ...conditions }),
  question: z.strictObject({ question: line, answer: may(shape, "Default: a note."), ...asking, ...placed }),
};
export const GraphNode = named("node", shortOr(name, oneKind(nodeKinds)));
const ending = choice(["done", "error", "failed", "rejected", "cancelled"], { success: "done", failure: "failed" });
export const Edge = z.strictObject({
  from: names,
  to: names,
  on: may(oneOrMore(ending), "Default: done. error is the same as failed."),
  when: expression.optional(),
  otherwise: may(flag, "Taken if no edge with when out of the same node was."),
  label: may(text, "Default: the text of when."),
  max: may(count, "How often it may be taken. Every cycle needs one such edge."),
  exhausted: may(name, "Where to go past max. Default: a person is asked."),
});
export const Graph = z.strictObject({
  nodes: byName(GraphNode),
  start: may(names, "Default: the first node."),
  edges: may(oneOrMore(named("edge", shortOr(name, Edge))), 'Each with from and to, or as "a -> b -> c".'),
  result: may(value, "The output. Default: that of the node it ended at."),
  report: may(value, "The result so far, published after each node."),
  ...limited,
});

const serverList = byName(named("server", Server));
const sections = {
  $schema: ignored,
  name: may(text, "Its runs are <name>/<id>. Default: the name of the main one, or of the file."),
  description: described.description,
  model: may(Model, "For agents that name none. Default: --model."),
  tools: may(byName(Tool), "HTTP endpoints, commands and modules, by name."),
  mcpServers: may(shortOr(text, serverList), "MCP servers in the usual form, or a JSON file of them."),
  agents: byName(named("agent", Agent)).optional(),
  loops: byName(named("loop", Loop)).optional(),
  graphs: byName(named("graph", Graph)).optional(),
  views: may(ViewsPart, "How the console and the closing table show its runs."),
};
const forms = {
  maker: Loop.extend(sections),
  nodes: Graph.extend(sections),
  instructions: Agent.extend(sections),
};
const Sections = z.strictObject({
  ...sections,
  main: may(name, "The one to run. Default: the one that no other uses."),
});
const OneThing = oneKind(forms);
const SIGNS = ["maker", "checkers", "nodes", "edges", "instructions"];
const isSign = (key: string): boolean =>
  SIGNS.includes(meantKey(key, [...Object.keys(Sections.shape), ...SIGNS]) ?? "");

/** A whole file: sections of named definitions, and at the top perhaps the keys of one loop, graph or agent. */
export const File = leaf(z.union([Sections, ...Object.values(forms)]), (node, source, key) =>
  node.kind === "mapping" && node.entries.some((entry) => !/^(?:x-|\.)/.test(entry.key.text) && isSign(entry.key.text))
    ? read(OneThing, node, source, key)
    : read(Sections, node, source, key),
);

export type Spec<Part extends z.ZodType> = z.output<Part>;

/** What editors check a file against. It has the one spelling of each key, though the loader takes others too. */
export function editorSchema(): object {
  const schema = z.toJSONSchema(File, {
    target: "draft-7",
    override({ jsonSchema }) {
      if (jsonSchema.additionalProperties === false) jsonSchema.patternProperties = { "^(x-|\\.)": {} };
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return { title: "Loopwright", description: "Tools, agents, loops and graphs.", ...schema };
}
