import { Conversation, type Remembered } from "../harness/conversation.js";
import type { Gear, Supply } from "../harness/equipment.js";
import { guidanceText } from "../harness/exchange.js";
import type { Model } from "../harness/model.js";
import { type Reply, textOf } from "../harness/reply.js";
import type { Toolbox } from "../harness/toolbox.js";
import type { Json } from "../journal/json.js";
import type { Context } from "../runtime/context.js";
import { decided, outputOf, scopeOf } from "../runtime/ctx.js";
import { misuse } from "../runtime/definition.js";
import { jsonSchemaOf, type Schema } from "../runtime/schema.js";
import type { Scope } from "../runtime/scope.js";
import type { StepSpec } from "../runtime/step.js";
import { type Acted, Hands, type Observing } from "./acting.js";
import {
  type Consult,
  DIAGNOSER,
  PLANNER,
  REFLECTOR,
  REPLANNER,
  type Reflection,
  readReflection,
  SUMMARISER,
} from "./advisers.js";
import { askForHelp } from "./escalation.js";
import { readAnswer } from "./final-answer.js";
import { Outfit } from "./outfit.js";
import { Itinerary, listSteps } from "./planning.js";
import { advance, diagnose, type RecoveryTable, type Situation, type Trouble } from "./recovery-table.js";
import { type Player, verdictOf } from "./roles.js";
import { type Action, Trail } from "./trail.js";
import { pastTurn, turnStep } from "./turn.js";
import { listFindings } from "./verdict.js";

/** An agent's options, checked. */
export interface Agent {
  name: string;
  model: Model;
  /** The system prompt, around what skills and servers add to it. */
  system(lent: readonly string[], instructions?: string): string;
  toolbox: Toolbox;
  supplies: readonly Supply[];
  /** Its output is a verdict on another's work, so no skill's rules are about it. */
  isChecker: boolean;
  output: Schema | undefined;
  context: { tokens: number | undefined; model: Model | undefined };
  observing: Observing;
  plan: { model: Model | undefined } | undefined;
  reflect: ((situation: Situation) => unknown) | { model: Model | undefined; instructions: string } | undefined;
  progress: ((actions: readonly Action[]) => number) | undefined;
  table: RecoveryTable;
  check: Player | undefined;
  /** A session's earlier messages. */
  earlier: Remembered | undefined;
  render(input: unknown): string;
  consultIn(scope: Scope): Consult;
}

/** What a turn came to, before it is reflected on. */
interface TurnResult extends Partial<Acted>, Pick<Situation, "unusable"> {
  score: number;
}

/** Reflect, as the journal holds it. */
interface Reflected extends Reflection {
  progress: number;
  trouble?: Trouble;
  /** A model is asked next, and its decision counts. */
  asksModel?: boolean;
}

const FIRST_BACKOFF_MS = 500;

/** One agent at work on one goal. Everything here is rebuilt by replay from the steps that it records. */
export class Episode {
  readonly #agent: Agent;
  readonly #input: unknown;
  readonly #ctx: Context;
  readonly #scope: Scope;
  readonly #goal: string;
  readonly #conversation: Conversation;
  readonly #trail = new Trail();
  readonly #itinerary = new Itinerary();
  readonly #streaks = new Map<string, number>();
  readonly #consult: Consult;
  readonly #hands: Hands;
  readonly #outfit: Outfit;
  /** What its skills and servers say. */
  #lent: string[] = [];
  /** The next reply should be the final answer; with `only`, calls are not accepted in its place. */
  #wantsAnswer: "only" | "again" | undefined;

  constructor(own: Agent, input: unknown, ctx: Context) {
    const scope = scopeOf(ctx);
    const { vault } = scope.slice.env;
    const other = scope.slice.state.fork?.instructions;
    const agent: Agent = other?.agent === own.name ? { ...own, system: (lent) => own.system(lent, other.text) } : own;
    [this.#agent, this.#input, this.#ctx, this.#scope] = [agent, input, ctx, scope];
    this.#goal = agent.render(input);
    this.#conversation = new Conversation(vault.scrub(agent.system([])), agent.context.tokens, agent.earlier);
    this.#conversation.setGoal(this.#goal);
    this.#consult = agent.consultIn(scope);
    const around = {
      scope,
      conversation: this.#conversation,
      trail: this.#trail,
      consult: this.#consult,
      goal: this.#goal,
    };
    this.#hands = new Hands(around, agent.toolbox, agent.observing);
    this.#outfit = new Outfit(agent.supplies, {
      scope,
      goal: this.#goal,
      toolbox: agent.toolbox,
      calls: this.#trail.actions,
      carried: agent.earlier?.equipment,
      wear: (gear) => this.#wear(gear),
    });
    scope.tried = () => this.#trail.tried();
  }

  #wear(gear: readonly Gear[]): void {
    this.#lent = [...new Set(gear.flatMap(({ instructions }) => instructions || []))];
    this.#conversation.instruct(this.#scope.slice.env.vault.scrub(this.#agent.system(this.#lent)));
    this.#hands.borrow(gear.flatMap(({ tools }) => tools));
    this.#trail.forget();
  }

  /** The one agent loop. It ends by code alone: an output that fits and passes its check, a budget, or a person. */
  async run(): Promise<unknown> {
    if (this.#agent.plan) await this.#firstPlan();
    for (let turn = 1; ; turn++) {
      const reply = await this.#think(turn);
      // The calls of a reply that was cut off may be only some of what the model meant to do.
      const acts =
        reply.finish !== "length" &&
        this.#wantsAnswer !== "only" &&
        reply.content.some(({ type }) => type === "tool-call");
      const result = acts ? await this.#act(turn, reply) : await this.#judge(turn, reply);
      if ("output" in result) {
        await decided(this.#scope, `reflect ${turn}`, "reflect", () => ({ decision: "done", progress: 1 }));
        return result.output;
      }
      const reflected = await this.#reflect(turn, result);
      if (result.unusable && reflected.trouble?.remedy !== "regenerate") this.#conversation.addText(reply);
      if (reflected.trouble) await this.#recover(turn, reflected.trouble, result);
      else if (result.unusable) this.#conversation.tell(result.unusable.problem);
      else await this.#heed(turn, reflected);
    }
  }

  #modelStep(name: string): StepSpec {
    const conversation = this.#conversation;
    const { model, output, table } = this.#agent;
    // A turn with some other trouble has not been compacted yet, and the prompt must fit all the same.
    if (conversation.isFull && table.get("context_full")?.remedies.includes("summarise")) this.#compact();
    const json = this.#wantsAnswer && jsonSchemaOf(output)?.type === "object" ? jsonSchemaOf(output) : undefined;
    return pastTurn(this.#scope, name, conversation) ?? turnStep(this.#scope, model, conversation, json);
  }

  async #think(turn: number): Promise<Reply> {
    const name = `turn ${turn}`;
    const due = await this.#outfit.refresh(turn, name);
    const spec = due ? this.#outfit.afterLook(due, () => this.#modelStep(name)) : this.#modelStep(name);
    const reply = await outputOf<Reply>(this.#scope, this.#scope.step(name, spec));
    this.#conversation.hear(reply);
    return reply;
  }

  async #act(turn: number, reply: Reply): Promise<TurnResult> {
    this.#wantsAnswer = undefined;
    const acted = await this.#hands.act(turn, reply);
    // A person's no is news too, though nothing was done.
    const news = acted.actions.filter(({ novel, status }) => novel || status === "rejected");
    return { ...acted, score: news.length / acted.actions.length };
  }

  /** A reply without calls reports on a step of the plan, or else offers the output. */
  async #judge(turn: number, reply: Reply): Promise<TurnResult | { output: Json }> {
    const { output, check, isChecker } = this.#agent;
    const conversation = this.#conversation;
    const answer = await readAnswer(this.#scope.slice, reply, this.#itinerary.underWay ? undefined : output);
    if ("problem" in answer) {
      if (answer.kind === "malformed" && !this.#itinerary.underWay) this.#wantsAnswer ??= "again";
      return { unusable: answer, score: 0 };
    }
    this.#wantsAnswer = undefined;
    conversation.addText(reply);
    if (this.#itinerary.underWay) {
      if (this.#itinerary.finishStep(textOf(reply)))
        await this.#replan(`plan ${turn}`, "The point of re-planning is reached.");
      else conversation.tell(this.#itinerary.instruction);
      return { score: 1 };
    }
    const review = { input: this.#input, work: answer.value };
    const ruled = await this.#outfit.judge(turn, review, !isChecker);
    const verdict: Awaited<ReturnType<typeof verdictOf>> | undefined =
      ruled && ruled.verdict !== "pass" ? ruled : check && (await verdictOf(check, this.#ctx, `check ${turn}`, review));
    if (!verdict || verdict.verdict === "pass") return { output: answer.given };
    conversation.tell(
      `You have not finished. The check found:\n${verdict.verdict === "revise" ? listFindings(verdict.findings) : verdict.reason}`,
    );
    if (verdict.verdict === "escalate")
      await this.#escalate(`check help ${turn}`, verdict.unreadable ? "stuck" : "needs_input", verdict.reason);
    return { score: Number(this.#trail.isNovel("answer", answer.given)) };
  }

  /** The recovery table is asked first. Only a turn of calls with no trouble goes to the agent's own `reflect`. */
  async #reflect(turn: number, result: TurnResult): Promise<Reflected> {
    const { table, reflect, progress: scoreOf, name } = this.#agent;
    const { actions = [], disagreements = [], broken = [], unusable } = result;
    const trail = this.#trail;
    const reflected = await decided(this.#scope, `reflect ${turn}`, "reflect", (): Reflected => {
      const progress =
        Math.min(1, Math.max(0, (actions.length > 0 ? scoreOf?.(actions) : undefined) ?? result.score)) || 0;
      const scores = [...trail.progress.slice(-19), progress];
      const situation = {
        turn,
        actions,
        trail: trail.actions,
        progress: scores,
        unusable,
        disagreements,
        broken,
        contextFull: this.#conversation.isFull,
      };
      const trouble = diagnose(table, situation, this.#streaks);
      if (trouble)
        return {
          decision: trouble.remedy === "escalate" || trouble.remedy === "stop" ? "escalate" : "continue",
          progress,
          trouble,
        };
      if (!reflect || actions.length === 0) return { decision: "continue", progress };
      if (typeof reflect !== "function") return { decision: "continue", progress, asksModel: true };
      const reflection = readReflection(reflect(situation));
      if (typeof reflection === "string")
        throw misuse(`The reflect of agent "${name}" gave something else: ${reflection}`);
      return { ...reflection, progress };
    });
    trail.progress.push(reflected.progress);
    advance(table, this.#streaks, reflected.trouble, reflected.progress);
    if (!reflected.asksModel) return reflected;
    const { model, instructions = "" } = typeof reflect === "object" ? reflect : {};
    return {
      ...reflected,
      ...(await this.#consult(`reflect ${turn} by model`, REFLECTOR, this.#briefing(instructions), model)),
    };
  }

  async #heed(turn: number, { decision, note }: Reflection): Promise<void> {
    if (decision === "escalate")
      return this.#escalate(`help ${turn}`, "needs_input", note ?? "Its reflection asks for a person.");
    if (note) this.#conversation.tell(note);
    if (decision !== "done") return;
    this.#itinerary.abandon();
    this.#wantsAnswer = "only";
    this.#conversation.tell("You have what you need. Call no more tools, and give your final answer now.");
  }

  async #recover(
    turn: number,
    { rule, problem, remedy, times }: Trouble,
    { actions = [], broken = [], unusable }: TurnResult,
  ): Promise<void> {
    const conversation = this.#conversation;
    if (remedy === "stop")
      return this.#ctx.end({
        status: "failed",
        reason: "stuck",
        detail: `${this.#agent.name} stopped (${rule}). ${problem}`,
      });
    if (remedy === "feedback" || (unusable && remedy !== "regenerate")) conversation.tell(problem);
    if (remedy === "escalate")
      await this.#escalate(
        `help ${turn}`,
        "stuck",
        times > 1 ? `${problem} That makes ${times} times in a row.` : problem,
      );
    if (remedy === "backoff")
      await this.#ctx.sleep(`backoff ${turn}`, `${Math.min(30_000, FIRST_BACKOFF_MS * 2 ** (times - 1))}ms`);
    if (remedy === "replan") await this.#replan(`new plan ${turn}`, problem);
    if (remedy === "fallback")
      for (const told of await this.#hands.switchToFallbacks(turn, actions, broken)) conversation.tell(told);
    if (remedy === "summarise") await this.#summarise(turn);
    if (remedy === "diagnose") {
      const found = await this.#consult(`diagnose ${turn}`, DIAGNOSER, this.#briefing(problem));
      conversation.tell(
        `${problem} Do not simply ask again.${found ? ` The likely cause: ${found.cause} Next: ${found.next}` : " Work out why."}`,
      );
    }
  }

  #compact(): void {
    this.#conversation.compact();
    this.#hands.offerPaging();
  }

  async #summarise(turn: number): Promise<void> {
    const { model } = this.#agent.context;
    this.#compact();
    const material = this.#conversation.unsummarised;
    if (!(await decided(this.#scope, `compact ${turn}`, "observe", () => Boolean(model && material)))) return;
    const summary = await this.#consult(
      `summarise ${turn}`,
      SUMMARISER,
      `The goal: ${this.#goal}\n\nThe material:\n${material}`,
      model,
    );
    if (summary) this.#conversation.summarise(summary);
  }

  /** What an adviser is told. It sees the goal and what was done, and none of the model's reasoning. */
  #briefing(occasion: string): string {
    const parts = {
      "The goal": this.#goal,
      "The agent's skills": this.#lent.join("\n\n"),
      "The tools": this.#hands.toolList,
      "Steps finished": this.#itinerary.reports.join("\n"),
      "The latest calls": this.#trail.tried(12).join("\n"),
      "Progress of the latest turns, from 0 to 1": this.#trail.progress
        .slice(-8)
        .map((score) => score.toFixed(1))
        .join(", "),
      Note: occasion,
    };
    return Object.entries(parts)
      .flatMap(([title, text]) => (text ? [`${title}:\n${text}`] : []))
      .join("\n\n");
  }

  async #firstPlan(): Promise<void> {
    await this.#outfit.refresh(0, "plan");
    for (let take = 0, guidance = ""; ; take++) {
      const plan = await this.#consult(
        take === 0 ? "plan" : `plan again ${take}`,
        PLANNER,
        this.#briefing(guidance),
        this.#agent.plan?.model,
      );
      if (plan) return this.#conversation.tell(this.#itinerary.adopt(plan));
      guidance = (await this.#ask(`plan help ${take}`, "stuck", "No usable plan was made.")) ?? "";
    }
  }

  /** An agent that works without a plan takes the new one as advice. */
  async #replan(step: string, why: string): Promise<void> {
    const { plan: planning } = this.#agent;
    const plan = await this.#consult(step, REPLANNER, this.#briefing(why), planning?.model);
    if (planning) return this.#conversation.tell(plan ? this.#itinerary.adopt(plan) : this.#itinerary.instruction);
    const advice = !plan
      ? "Take another approach."
      : plan.steps.length > 0
        ? `Follow this new plan:\n${listSteps(plan)}`
        : "Give your final answer.";
    this.#conversation.tell(`${why} ${advice}`);
  }

  async #ask(step: string, reason: string, problem: string): Promise<string | undefined> {
    const { name } = this.#agent;
    const tried = this.#trail.tried();
    const last = tried.slice(-3).join("; ");
    const summary = {
      en: `${name} cannot go on. ${problem}${last && ` Last tried: ${last}`}`,
      zh: `${name} 无法继续。${problem}${last && ` 最近尝试：${last}`}`,
    };
    return (
      await askForHelp(
        this.#ctx,
        step,
        { reason, summary },
        { goal: this.#goal, tried, progress: this.#trail.progress.slice(-20) },
      )
    ).guidance;
  }

  async #escalate(step: string, reason: string, problem: string): Promise<void> {
    const guidance = await this.#ask(step, reason, problem);
    this.#conversation.tell(
      guidance ? guidanceText(guidance) : "A person has looked at this, and asks you to try again.",
    );
    this.#wantsAnswer = undefined;
    this.#streaks.clear();
    this.#trail.forget();
    this.#trail.progress.length = 0;
  }
}
