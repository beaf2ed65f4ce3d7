import { type Language, LoopwrightError, type Pass, type Recipe, recipe, type Settings } from "../../index.js";
import { nameOfModel } from "../../kit.js";
import { loadSkill } from "../../skills.js";
import type { RefundCase, RefundInput } from "./case.js";
import { claimFolder } from "./folder.js";
import { httpGateway } from "./gateway.js";
import { ROW } from "./lap.js";
import { releaseCancelled } from "./ledger.js";
import { parseMoney } from "./money.js";
import { loadPolicy, type Policy, SKILL_FOLDER, skillPolicy } from "./policy.js";
import { readExport } from "./read.js";
import { report } from "./report.js";
import { type RefundOptions, refundTask } from "./task.js";
import { checkTerms, keepTerms } from "./terms.js";
import { TRANSLATIONS } from "./translations.js";
import { stopsAmong } from "./unreadable.js";
import { VIEWS } from "./views.js";

export type { Calculation, Decision, RefundCase, RefundInput, RefundResult } from "./case.js";
export { type Gateway, type GatewayBodies, type GatewayKind, type GatewayReply, httpGateway } from "./gateway.js";
export { loadPolicy, type Policy, policyWith } from "./policy.js";
export { readExport } from "./read.js";
export { type RefundOptions, refundTask } from "./task.js";
export { checkTerms, type Terms } from "./terms.js";

const OPTIONS = {
  policy: { value: "FILE", description: "changes to the default policy, in YAML" },
  skill: { value: "FOLDER", description: "your copy of the refund-processor skill, with its policy.yaml" },
  trustSkill: { description: "let that skill's code and scripts run" },
  gateway: { value: "URL", description: "pay, intercept and notify through the shop's system, and not by batch files" },
  today: { value: "YYYY-MM-DD", description: "the date to decide by" },
  approveAbove: { value: "AMOUNT", description: "a larger refund waits for approval (default: 20000)" },
};
type Option = keyof typeof OPTIONS;

/** What the recipe's `setup` makes of its flags and options. */
export interface RefundSetup extends RefundOptions {
  policy: Policy;
  lang: Language;
  /** @internal The pass that is taking files in. */
  pass?: Pass;
}

function withThreshold(policy: Policy, written: string | undefined): Policy {
  if (written === undefined) return policy;
  const minor = parseMoney(written, policy.currency) ?? -1;
  if (minor >= 0) return { ...policy, approve_above: minor / 100 };
  throw new LoopwrightError("INVALID_OPTION", `--approve-above must be an amount such as 20000, not "${written}".`);
}

async function setUp(own: RefundOptions, settings: Settings<Option>): Promise<RefundSetup> {
  const { policy, skill, gateway, today, approveAbove } = settings.options;
  // Trust that was given in code to one skill does not pass to another from a flag.
  const trustSkill = settings.options.trustSkill === "true" || (skill === undefined && own.trustSkill);
  const { path } = await loadSkill(skill ?? own.skill ?? SKILL_FOLDER, { trust: trustSkill });
  const base = (policy === undefined && skill === undefined && own.policy) || skillPolicy(path);
  return {
    policy: withThreshold(policy === undefined ? base : loadPolicy(policy, base), approveAbove),
    skill: path,
    trustSkill,
    gateway:
      gateway === undefined ? own.gateway : httpGateway(gateway, { token: process.env.LOOPWRIGHT_GATEWAY_TOKEN }),
    model: settings.model ?? own.model,
    checkerModel: settings.checkerModel ?? own.checkerModel,
    today: today ?? own.today,
    rounds: own.rounds ?? settings.maxRounds,
    lang: settings.lang,
  };
}

/** The refund recipe with a shop's own parts, such as its gateway in code. Flags win over all of them but `rounds`. */
export function refunds(own: RefundOptions = {}): Recipe<RefundInput, string, RefundSetup> {
  return recipe<RefundInput, string, RefundSetup>({
    name: "refunds",
    description: {
      en: "Decides the refund requests in a shop's export, and pays, intercepts and notifies once.",
      zh: "审核店铺导出的退款申请；退款、拦截和通知都只做一次。",
    },
    translations: TRANSLATIONS,
    options: OPTIONS,
    setup: (settings) => setUp(own, settings),
    task: refundTask,
    extensions: [".csv", ".tsv", ".txt", ".xlsx", ".xls", ".json", ".jsonl", ".ndjson"],
    async read({ bytes, hash }, { policy, pass }) {
      const reading = await readExport(bytes, policy);
      return pass ? { ...reading, changes: await stopsAmong(pass, hash, reading.changes) } : reading;
    },
    id: (row) => row.refund_id,
    changes: { signal: ROW, version: (row) => ({ ...(row as RefundCase), others: undefined }) },
    async attach({ runtime, worker }, setup) {
      if (!worker) return;
      await checkTerms(runtime, setup);
      // It may be the first on the store, and then its terms are those that the server is held to.
      await keepTerms(runtime, setup);
    },
    async prepare(pass, setup) {
      setup.pass = pass;
      await claimFolder(pass);
      await keepTerms(pass.runtime, setup);
      await releaseCancelled(pass);
    },
    report(pass, { lang, policy, gateway, model: maker }) {
      const name = maker && nameOfModel(maker);
      return report(pass, { lang, currency: policy.currency, hasGateway: gateway !== undefined, model: name });
    },
    views: VIEWS,
  });
}

export default refunds();
