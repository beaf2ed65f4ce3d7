import type { JsonObject } from "../journal/json.js";
import { type LoopOptions, loop } from "../loop/maker-checker.js";
import type { AnyTask, Context, Task } from "../runtime/context.js";
import { jsonSchemaOf } from "../runtime/schema.js";
import { task } from "../runtime/task.js";
import { verdictOf } from "./agents.js";
import { describedBy } from "./described.js";
import type { Values } from "./expressions/expression.js";
import { fields, type Scope } from "./expressions/names.js";
import { type Template, template } from "./expressions/template.js";
import { given } from "./given.js";
import type { Library, Role } from "./library.js";
import { both, say } from "./problems.js";
import type { Loop, Spec } from "./reading/format.js";
import { placeOf } from "./reading/walk.js";
import { type Placed, workOf } from "./work.js";

type Written = Spec<typeof Loop>;
type Options = LoopOptions<unknown, unknown, unknown, unknown>;
type Player = AnyTask | Template<unknown>;

const TEXT = { type: "string" };
const FINDINGS = { type: "array", items: fields({ number: { type: "integer" }, fix: TEXT, problem: TEXT }) };

/** A task that calls another. What that one can do still shows, so that a maker with an effect is refused at once. */
function around(inner: AnyTask, run: (values: Values, call: (input: unknown) => Promise<unknown>) => unknown): AnyTask {
  const { name, writes, models, starts } = inner;
  const made = task({
    name,
    starts,
    run: (values: Values, ctx) => run(values, (input) => ctx.call(name, inner as Task, input)),
  });
  return { ...made, writes, models, parts: [inner] };
}

/** A task that asks for other fields than the loop gives would fail in every run. */
function checkFit({ name, kind, input }: AnyTask, scope: Scope, { source }: Library, at: number): void {
  const { required } = jsonSchemaOf(input) ?? {};
  if (!Array.isArray(required) || required.every((field) => Object.hasOwn(scope, String(field)))) return;
  const offered = Object.keys(scope).join(", ");
  const cause = say(
    `The loop gives { ${offered} }, which is not the input of "${name}".`,
    `循环传入的是 { ${offered} }，与“${name}”的 input 不符。`,
  );
  const mend =
    kind === "agent"
      ? say('Move that agent\'s "input" to the loop.', "请把该智能体的“input”移到循环上。")
      : say(
          `Write "task: ${name}", and under "input" what it is given.`,
          `请写“task: ${name}”，并在“input”下写明传给它什么。`,
        );
  source.problems.add(at, both(cause, mend));
}

function playerOf({ task, input }: Placed, scope: Scope, library: Library, at: number): Player {
  const { source } = library;
  const make = input && template(input, scope, source);
  if (task && !make) checkFit(task, scope, library, at);
  if (!task || !make) return (task ?? make) as Player;
  if (task.kind === "agent") {
    const en = "The loop tells an agent its goal, the work and the findings, so it takes no input here.";
    source.problems.add(at, say(en, "循环会把目标、成果和修改意见告诉智能体，所以这里不写 input。"));
  }
  return around(task, (values, call) => call(make(values)));
}

function checkerOf(name: string, written: Written["checkers"][number], scope: Scope, library: Library): Player {
  const { source } = library;
  if ("kind" in written) {
    const isName =
      library.has(written.text) ||
      (/^[\p{L}\p{N}_-]+$/u.test(written.text) && !/^(?:work|true|false)$/.test(written.text));
    if (!isName) return verdictOf(written, scope, source);
    return playerOf(workOf(name, written, "checker", library), scope, library, written.at);
  }
  if ("instructions" in written || !("check" in written))
    return playerOf(workOf(name, written, "checker", library), scope, library, placeOf(written, "input"));
  if (!written.task) {
    if (written.input)
      source.problems.add(placeOf(written, "input"), say('"input" needs "task".', "写了“input”就要写“task”。"));
    return verdictOf(written, scope, source);
  }
  const { task: first, output } = workOf(name, written.task, "checker", library);
  const make = written.input && template(written.input, scope, source);
  if (!make) checkFit(first as AnyTask, scope, library, written.task.at);
  const judge = verdictOf(written, { ...scope, output }, source);
  return around(first as AnyTask, async (values, call) =>
    judge({ ...values, output: await call(make ? make(values) : values) }),
  );
}

/** Each act is given the work, unless it says otherwise, and sees the `output` of the one before. */
function actOf(
  name: string,
  written: Written,
  scope: Scope,
  role: Role,
  library: Library,
): { act?: Options["act"]; tasks: AnyTask[] } {
  let output: JsonObject | undefined = scope.work;
  const names = new Map<string, number>();
  const steps = (written.act ?? []).map((each) => {
    const { task, input, output: next } = workOf(`${name}.act`, each, role, library);
    const make = input && template(input, { ...scope, output }, library.source);
    output = task ? next : make?.shape;
    // A step is known by its task's name, so that another act can be added while runs wait.
    const times = (names.get(task?.name ?? "") ?? 0) + 1;
    names.set(task?.name ?? "", times);
    return { task, make, step: times === 1 ? `${task?.name}` : `${task?.name} ${times}` };
  });
  const result = written.result && template(written.result, { ...scope, output }, library.source);
  const act = async ({ input, work }: { input: unknown; work: unknown }, ctx: Context): Promise<unknown> => {
    let last = work;
    for (const { task, make, step } of steps) {
      const value = make ? make({ input, work, output: last }) : work;
      last = task ? await ctx.call(`act ${step}`, task as Task, value) : value;
    }
    return result ? result({ input, work, output: last }) : last;
  };
  return { act: steps.length > 0 || result ? act : undefined, tasks: steps.flatMap(({ task }) => task ?? []) };
}

export function loopOf(name: string, written: Written, role: Role, library: Library): () => AnyTask {
  const { options, input } = describedBy(written, library.source);
  const made = workOf(`${name}.maker`, written.maker, role, library);
  const brief = { input, previous: made.output, findings: FINDINGS, round: { type: "integer" } };
  const maker = playerOf(
    made,
    brief,
    library,
    "kind" in written.maker ? written.maker.at : placeOf(written.maker, "input"),
  );
  const scope = { input, work: typeof maker === "function" ? maker.shape : made.output };
  const checkers = written.checkers.map((each) => checkerOf(`${name}.checker`, each, scope, library));
  const { act, tasks } = actOf(name, written, scope, role, library);
  const rounds = written.rounds ?? library.setting.maxRounds;
  return () => {
    const whole = loop(given({ name, ...options, maker, checkers, rounds, act }) as Options);
    // Unlike an act in code, one in a file can be seen into.
    const all = <Key extends "writes" | "models" | "starts">(key: Key): NonNullable<AnyTask[Key]> =>
      [whole, ...tasks].flatMap((each) => each[key] ?? []) as never;
    return {
      ...whole,
      writes: all("writes"),
      models: all("models"),
      starts: all("starts"),
      parts: [...(whole.parts ?? []), ...tasks],
    };
  };
}
