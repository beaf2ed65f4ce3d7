import { fingerprint, type Json } from "../journal/json.js";
import { type Budget, toLimits } from "../runtime/budget.js";
import { type Conditions, conditionsOf } from "../runtime/conditions.js";
import { type AnyTask, type Context, IMPLEMENTATION, type Task } from "../runtime/context.js";
import { outputOf, scopeOf } from "../runtime/ctx.js";
import { checkFunction, count, misuse } from "../runtime/definition.js";
import type { Outline, OutlineNode } from "../runtime/outline.js";
import type { Schema } from "../runtime/schema.js";
import { checkDefinition, task } from "../runtime/task.js";
import { inLanguage, type Wording } from "../runtime/wording.js";
import { askForHelp } from "./escalation.js";
import { type Brief, type Checker, cast, type Player, type Review, verdictOf } from "./roles.js";
import { type Finding, listFindings, type Verdict } from "./verdict.js";

/** The last work of a loop. */
export interface Ending<Input, Work> extends Review<Input, Work> {
  /** For each round, the `notes` of its verdicts. */
  notes: unknown[][];
}

/** Why a loop cannot go on. */
export interface Impasse<Input, Work> extends Ending<Input, Work> {
  reason: "max_rounds" | "stuck" | "needs_input";
  summary: string;
  findings: Finding[];
}

export interface LoopOptions<Given, Input, Work, Output> extends Conditions<NoInfer<Input>, NoInfer<Output>> {
  name: string;
  description?: string;
  input?: Schema<Given, Input>;
  output?: Schema<unknown, Output>;
  /** An agent, any other task, or a function, which runs as a step. */
  maker:
    | ((brief: Brief<Input, unknown>) => Work | Promise<Work>)
    | Task<Brief<NoInfer<Input>, never>, Work>
    | Task<string, Work>;
  /** They run in order and all must pass, so put cheap code first. */
  checkers: readonly Checker<NoInfer<Input>, NoInfer<Work>>[];
  /** Default: 3. After them the run escalates, and a person's answer gives it as many again. */
  rounds?: number;
  budget?: Budget;
  /** The tasks that `act` or `onImpasse` gives to `ctx.start`. Whoever executes the loop then resumes their runs too. */
  starts?: readonly AnyTask[];
  /** Gets exactly the work that passed, and is the only place for effects. Default: the loop's output is that work. */
  act?: (passed: Ending<Input, NoInfer<Work>>, ctx: Context) => Output | Promise<Output>;
  /** Takes over in place of the usual request to a person. What it returns is the loop's output. */
  onImpasse?: (impasse: Impasse<Input, NoInfer<Work>>, ctx: Context) => NoInfer<Output> | Promise<NoInfer<Output>>;
}

/** A round's verdict, bound to the work that it is about. */
type Ruling = (Verdict | { verdict: "unchanged" }) & {
  work: string;
  checker?: string;
  unreadable?: true;
  notes?: unknown[];
};

interface Loop extends Pick<LoopOptions<unknown, unknown, unknown, unknown>, "name" | "act" | "onImpasse"> {
  maker: Player;
  checkers: Player[];
  rounds: number;
}

/** The checks of a round are one task, so that a round which is over stays so when the checkers change. */
function rule(
  loop: Loop,
  ctx: Context,
  round: number,
  review: Review<unknown, unknown>,
  lastWork: string | undefined,
): Promise<Ruling> {
  const checks = task({
    name: "checks",
    async run(_, inner): Promise<Ruling> {
      // The files that the maker left are part of its work.
      const { checkpoint } = scopeOf(inner).slice.state;
      const work = fingerprint((checkpoint ? [review.work, checkpoint] : review.work) as Json);
      if (work === lastWork) return { verdict: "unchanged", work };
      let notes: unknown[] | undefined;
      for (const [index, checker] of loop.checkers.entries()) {
        const verdict = await verdictOf(checker, inner, `checker ${index + 1}`, review);
        if (verdict.notes !== undefined) notes = [...(notes ?? []), verdict.notes];
        if (verdict.verdict !== "pass") return { ...verdict, work, checker: checker.name, notes };
      }
      return { verdict: "pass", work, notes };
    },
  });
  return outputOf(scopeOf(ctx), scopeOf(ctx).call(`check ${round}`, checks, undefined, { round }));
}

/** A problem may hold a whole log. The request's data has all of it. */
function inBrief(finding: Finding): Finding {
  const { problem = "" } = finding;
  if (problem.length <= 800) return finding;
  return { ...finding, problem: `${problem.slice(0, 500)} … ${problem.slice(-250)}`.toWellFormed() };
}

function troubleWith(
  loop: Loop,
  ruling: Ruling,
  findings: Finding[],
  round: number,
  lastRound: number,
): { reason: Impasse<never, never>["reason"]; summary: Wording } | undefined {
  if (ruling.verdict === "escalate")
    return { reason: ruling.unreadable ? "stuck" : "needs_input", summary: ruling.reason };
  const open = listFindings(findings.map(inBrief));
  const saying = (en: string, zh: string): Wording => ({
    en: `${en} Still open:\n${open}`,
    zh: `${zh}仍未解决：\n${open}`,
  });
  const { name } = loop;
  if (ruling.verdict === "unchanged")
    return {
      reason: "stuck",
      summary: saying(
        `${name}: the work came back unchanged in round ${round}.`,
        `${name}：第 ${round} 轮没有任何改动。`,
      ),
    };
  if (round < lastRound) return undefined;
  return {
    reason: "max_rounds",
    summary: saying(`${name} did not pass in ${round} rounds.`, `${name} 经过 ${round} 轮仍未通过检查。`),
  };
}

async function iterate(loop: Loop, input: unknown, ctx: Context): Promise<unknown> {
  let previous: unknown;
  let findings: Finding[] = [];
  let lastWork: string | undefined;
  const notes: unknown[][] = [];
  for (let round = 1, lastRound = loop.rounds; ; round++) {
    const noted = notes.at(-1)?.length ? { notes: notes.at(-1) } : {};
    const work = await loop.maker.play(ctx, `make ${round}`, { input, previous, findings, round, ...noted });
    const ruling = await rule(loop, ctx, round, { input, work }, lastWork);
    notes.push(ruling.notes ?? []);
    if (ruling.verdict === "pass") return loop.act ? loop.act({ input, work, notes }, ctx) : work;
    if (ruling.verdict === "revise") findings = ruling.findings;
    [previous, lastWork] = [work, ruling.work];
    const trouble = troubleWith(loop, ruling, findings, round, lastRound);
    if (!trouble) continue;
    if (loop.onImpasse)
      return loop.onImpasse(
        { input, work, notes, findings, ...trouble, summary: inLanguage(trouble.summary, "en") },
        ctx,
      );
    const { guidance, rounds = loop.rounds } = await askForHelp(ctx, `help ${round}`, trouble, { work, findings });
    if (guidance) findings = [...findings, { number: findings.length + 1, fix: guidance }];
    // The person may have mended the cause outside, so the same work is worth checking again.
    [lastRound, lastWork] = [round + rounds, undefined];
  }
}

function outlineOf({ maker, checkers, rounds, act }: Loop): Outline {
  const box = (name: string, { kind, name: remark }: Player): OutlineNode => ({
    name,
    kind,
    remark: /^(maker|checker)$/.test(remark) ? undefined : remark,
  });
  const checks = checkers.map((checker, index) => box(`checker ${index + 1}`, checker));
  const last = act ? "act" : "done";
  return {
    start: ["maker"],
    nodes: [box("maker", maker), ...checks, { name: last, kind: "function" }, { name: "person", kind: "task" }],
    edges: [
      { from: "maker", to: "checker 1" },
      ...checks.flatMap(({ name: from }, index) => [
        { from, to: checks[index + 1]?.name ?? last, label: "pass" },
        { from, to: "maker", label: `revise, ${rounds} rounds` },
        { from, to: "person", label: "escalate", error: true },
      ]),
    ],
  };
}

/** Defines a maker-checker loop: one proposes, the others verify, and code acts once on what passed. */
export function loop<Input = unknown, Work = unknown, Output = Work, Given = Input>(
  options: LoopOptions<Given, Input, Work, Output>,
): Task<Given, Output> {
  const what = checkDefinition("loop", options, [
    "output",
    "maker",
    "checkers",
    "rounds",
    "budget",
    "starts",
    "act",
    "onImpasse",
  ]);
  const { name, description, input, output, checkers, act, onImpasse } = options as LoopOptions<
    unknown,
    unknown,
    unknown,
    unknown
  >;
  if (!Array.isArray(checkers) || checkers.length === 0) throw misuse(`${what} needs at least one checker.`);
  if (act !== undefined) checkFunction(act, `${what}: act`);
  if (onImpasse !== undefined) checkFunction(onImpasse, `${what}: onImpasse`);
  const parts: Loop = {
    name,
    act,
    onImpasse,
    maker: cast("maker", options.maker, what),
    checkers: checkers.map((checker) => cast("checker", checker, what)),
    rounds: count(options.rounds ?? 3, `${what}: rounds`),
  };
  const limits = toLimits(options.budget, `The budget of ${what}`);
  const body = (value: unknown, ctx: Context): Promise<unknown> => iterate(parts, value, ctx);
  const models = [options.maker, ...checkers].flatMap((player) => ("models" in player && player.models) || []);
  return {
    kind: "loop",
    name,
    description,
    input,
    output,
    writes: [],
    starts: options.starts,
    models,
    outline: outlineOf(parts),
    [IMPLEMENTATION]: { limits, conditions: conditionsOf(options, what), body },
  };
}
