import { type Context, type LanguageModel, LoopwrightError, type Model, type Task, task } from "../../index.js";
import { skills } from "../../skills.js";
import { awaitNews, intercept, notify, refund } from "./actions.js";
import { afterPayout } from "./aftermath.js";
import { Lap, type Memory, nextRow, RefundCase, type RefundInput, type RefundResult, refundable } from "./case.js";
import { askClerk } from "./clerk.js";
import { dayAt, parseDay } from "./dates.js";
import { effectsOf } from "./effects.js";
import type { Gateway } from "./gateway.js";
import { type Basis, CaseLap, ROW, type Shop } from "./lap.js";
import { claimShare, noteShare } from "./ledger.js";
import { checkTemplates } from "./notices.js";
import { type Policy, SKILL_FOLDER, skillPolicy } from "./policy.js";
import { goalOf, NO_MODELS, proposalLoop } from "./proposal.js";
import { type Due, remember, rule } from "./rules.js";
import type { Trouble } from "./troubles.js";
import { findTwin } from "./twins.js";

export interface RefundOptions {
  /** Default: the skill's `policy.yaml`. */
  policy?: Policy;
  /** The folder of the skill that the models follow. Default: the built-in `refund-processor`. */
  skill?: string;
  /** Lets that skill's code and scripts run. Default: false. */
  trustSkill?: boolean;
  /** Without one, no money moves: payouts, notices and interceptions are queued for batch files. */
  gateway?: Gateway;
  /** Without one, the maker is the policy in code. */
  model?: Model | LanguageModel;
  /** Default: the model. */
  checkerModel?: Model | LanguageModel;
  /** `YYYY-MM-DD`, in place of the real date. Waits still run on the real clock. */
  today?: string;
  /** Default: 3. */
  rounds?: number;
}

function assess(shop: Shop, ctx: Context, row: RefundCase, before: Memory): Basis & { memory: Memory } {
  const { policy } = shop;
  const memory = remember(before, row, shop.today ?? dayAt(ctx.run.createdAt, policy.time_zone));
  return {
    memory,
    ruling: rule({ row, memory, policy, today: shop.today ?? dayAt(ctx.now().getTime(), policy.time_zone) }),
    via: shop.gateway ? "gateway" : "file",
    maker: shop.models ? "model" : "rules",
    rounds: shop.rounds,
    currency: policy.currency,
    waitDays: policy.wait_days,
  };
}

async function skip(lap: CaseLap, why: "refunded" | "withdrawn"): Promise<never> {
  const { ctx, memory, row } = lap;
  // A refund made on the platform counts against the order like one of ours.
  const share =
    why === "refunded"
      ? ({ minor: Math.max(0, refundable(row) ?? row.paid_minor ?? 0), state: "firm" } as const)
      : undefined;
  if (memory.closed !== "refunded") {
    await noteShare(ctx, "share", row, row.type === "not_money" ? undefined : share);
    memory.closed = why;
  }
  return lap.finish(lap.result("skip"));
}

/** Has the maker propose and the checkers verify, then acts. It comes back only with something for a clerk. */
async function settle(lap: CaseLap, due: Due): Promise<Trouble> {
  const { ctx, memory, row, shop, basis } = lap;
  const state = due.decision === "refund" ? "firm" : due.decision === "refuse" ? undefined : "promised";
  const stated = row.requested_minor !== undefined;
  const wanted = {
    minor: refundable(row) as number,
    state,
    paid: row.paid_minor as number,
    stated,
    currency: basis.currency,
  } as const;
  const refused = await claimShare(ctx, "share", row, wanted);
  if (refused) return refused;

  // The rules propose the policy's own amount and wording, so no model's work goes out without its checker.
  const maker = basis.maker === "model" && !ctx.rulesOnly("proposal") ? "model" : "rules";
  const models = maker === "model" ? (shop.models ?? NO_MODELS) : undefined;
  const facts = { row, memory, policy: shop.policy };
  const proposing = proposalLoop(facts, due, basis.rounds, models);
  const outcome = await lap.unlessChanged(await ctx.try("proposal", proposing, goalOf(facts), { unless: ROW }));
  if (outcome.status !== "done") return { code: "no_proposal", value: outcome.detail };
  if ("impasse" in outcome.output) return { code: "no_proposal", value: outcome.output.impasse };
  const { notice } = outcome.output;
  lap.decidedBy = maker;
  lap.due = due;

  if (due.decision === "refund") return refund(lap, "refund", due, notice);
  if (due.decision === "refuse") {
    await notify(lap, "notice", "refuse", notice);
    return lap.finish(lap.result("refuse", { notice, flag: row.returned === "yes" ? "send_goods_back" : null }));
  }
  lap.report(due.decision, { notice });
  if (due.decision === "intercept") return (await intercept(lap, notice)) ?? awaitNews(lap, due);
  await notify(lap, "notice", "await_return", notice);
  return awaitNews(lap, due);
}

/** One lap handles one version of the row. It never returns: it ends in `continueWith`, or as `rejected`. */
async function handle(
  shop: Shop,
  { memory: { resting, ...before } = {}, ...given }: RefundCase & { memory?: Memory },
  ctx: Context,
): Promise<never> {
  const row = resting ? nextRow(given, await ctx.waitFor("changed row", { signal: ROW, schema: RefundCase })) : given;
  const { memory, ...basis } = await ctx.step("assess", () => assess(shop, ctx, row, before));
  const lap = new CaseLap(ctx, shop, row, memory, basis);
  const { ruling } = basis;
  if (memory.payout) return afterPayout(lap, memory.payout);
  // What a clerk has closed is never paid by rule.
  const sameTrouble = "trouble" in ruling && ruling.trouble.code === memory.refusedOver;
  const refusedAnyway = memory.closed === "refused" && "due" in ruling && ruling.due.decision === "refuse";
  if (memory.result && (memory.closed === "handled" || sameTrouble || refusedAnyway)) return lap.finish(memory.result);
  const twin = await findTwin(ctx, row);
  if ("skip" in ruling) return skip(lap, ruling.skip);
  if (twin) return askClerk(lap, twin);
  if ("trouble" in ruling) return askClerk(lap, ruling.trouble);
  return askClerk(lap, memory.closed === "refused" ? { code: "changed_after_refusal" } : await settle(lap, ruling.due));
}

/** The task behind the `refunds` recipe: one run for each refund id. A changed row is the signal `"row"`. */
export function refundTask(options: RefundOptions = {}): Task<RefundInput, RefundResult> {
  const { skill = SKILL_FOLDER, trustSkill: trust, policy = skillPolicy(skill) } = options;
  const { gateway, model, checkerModel = model, today, rounds = 3 } = options;
  if (today !== undefined && parseDay(today, undefined, policy.time_zone) !== today) {
    throw new LoopwrightError("INVALID_OPTION", `today must be a date such as 2026-06-16, not "${today}".`);
  }
  checkTemplates(policy);
  const guidance = skills(skill, { trust, use: "all" });
  const models = model && checkerModel && { maker: model, checker: checkerModel, skills: guidance };
  const shop: Shop = { policy, gateway, models, today, rounds, effects: effectsOf(gateway, policy) };
  return task({
    name: "refunds",
    description: "Decides a refund request, and pays, intercepts and notifies once.",
    input: Lap,
    run: (input, ctx): Promise<RefundResult> => handle(shop, input, ctx),
  });
}
