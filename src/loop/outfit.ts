import { Archive, type Gear, type Occasion, outOfStore, type Rule, type Supply } from "../harness/equipment.js";
import { messageOf } from "../journal/errors.js";
import { canonical, type JsonObject } from "../journal/json.js";
import { childPath } from "../journal/paths.js";
import { computation, outputOf } from "../runtime/ctx.js";
import type { Result } from "../runtime/frame.js";
import type { Scope } from "../runtime/scope.js";
import type { Step, StepSpec } from "../runtime/step.js";
import type { Review } from "./roles.js";
import { escalate, pass, readVerdict, revise, type Verdict } from "./verdict.js";

interface Wearer extends Pick<Occasion<never>, "goal" | "toolbox" | "calls"> {
  scope: Scope;
  /** What was seen in a session's earlier messages. */
  carried: JsonObject | undefined;
  wear(gear: readonly Gear[]): void;
}

const lookName = (turn: number, take: number): string => `equip ${turn}${take > 1 ? `.${take}` : ""}`;

/** What the agent at this path last saw of each supply. */
export function seenAt({ slice }: Scope, path: string): JsonObject {
  const seen: JsonObject = {};
  const recordOf = (turn: number, take: number) => slice.state.steps.get(childPath(path, lookName(turn, take)));
  for (let turn = 0; turn < 2 || recordOf(turn, 1); turn++)
    for (let take = 1; recordOf(turn, take); take++) Object.assign(seen, recordOf(turn, take)?.ended?.payload);
  return seen;
}

async function applyRules(rules: readonly Rule[], review: Parameters<Rule["judge"]>[0]): Promise<Verdict> {
  const findings = [];
  for (const { name, judge } of rules) {
    const verdict = await (async () => readVerdict(await judge(structuredClone(review))))().catch(messageOf);
    if (typeof verdict === "string") return escalate(`${name} gave no readable verdict. ${verdict}`);
    if (verdict.verdict === "escalate") return verdict;
    if (verdict.verdict === "revise") findings.push(...verdict.findings);
  }
  return findings.length > 0 ? revise(findings) : pass();
}

/**
 * An agent's skills and servers. It looks at them before each turn, in a step that holds only what has changed. Looks
 * on record are replayed whether or not the agent still has those supplies, so a deploy may add or remove any.
 */
export class Outfit {
  readonly #supplies: readonly Supply[];
  readonly #wearer: Wearer;
  readonly #archive: Archive;
  readonly #seen: JsonObject = {};
  readonly #gear = new Map<Supply, Gear>();

  constructor(supplies: readonly Supply[], wearer: Wearer) {
    this.#supplies = supplies;
    this.#wearer = wearer;
    this.#archive = new Archive(wearer.scope.slice.env);
  }

  get #worn(): Gear[] {
    return this.#supplies.flatMap((supply) => this.#gear.get(supply) ?? []);
  }

  /** Gets ready for the step `next`. If that began in an earlier slice and has not ended, gives the look that is due. */
  async refresh(turn: number, next: string): Promise<string | undefined> {
    const { scope } = this.#wearer;
    let take = 1;
    for (; scope.recordOf(lookName(turn, take)); take++) await this.#look(lookName(turn, take), true);
    const record = scope.recordOf(next);
    // To `replay`, skills or servers that the run never had are a difference.
    const isNew = scope.slice.playback.revisit?.audit && take === 1 && record?.ended && !record.inherited;
    if (this.#supplies.length === 0 || (record?.ended && !isNew)) return undefined;
    if (record && !isNew) return lookName(turn, take);
    await this.#look(lookName(turn, take), true);
    return undefined;
  }

  /**
   * A turn that has waited, perhaps while a person mended a skill, looks again. Nothing new may happen until the code
   * has asked for that turn, so the two steps are asked for together.
   */
  afterLook(name: string, specOf: () => StepSpec): StepSpec {
    const looked = this.#look(name, false);
    looked.catch(() => {});
    const spec: StepSpec = {
      kind: "model",
      async perform(step) {
        await looked;
        const { perform, source, hash } = specOf();
        Object.assign(spec, { source, hash });
        return perform(step);
      },
    };
    return spec;
  }

  async #changes(step: Step, mayWait: boolean): Promise<Result> {
    const { goal, toolbox, calls, carried } = this.#wearer;
    const changes: JsonObject = {};
    for (const supply of this.#supplies) {
      const { key } = supply;
      const earlier = this.#seen[key] ?? carried?.[key];
      const found = await supply.look({ step, archive: this.#archive, earlier, mayWait, goal, toolbox, calls });
      const seen = step.slice.env.vault.encode(found, `What was seen of ${key}`);
      if (seen !== undefined && canonical(seen) !== canonical(this.#seen[key])) changes[key] = seen;
    }
    return { status: "done", payload: Object.keys(changes).length > 0 ? changes : undefined };
  }

  async #look(name: string, mayWait: boolean): Promise<void> {
    const { scope, wear } = this.#wearer;
    const spec: StepSpec = { kind: "step", source: "equipment", perform: (step) => this.#changes(step, mayWait) };
    const changes = await outputOf<JsonObject | undefined>(scope, scope.step(name, spec));
    if (!changes) return;
    Object.assign(this.#seen, changes);
    const unpack = async (supply: Supply): Promise<void> => {
      if (supply.key in changes)
        this.#gear.set(supply, await supply.unpack(changes[supply.key], this.#archive, scope.slice.env));
    };
    await outOfStore(scope.slice, Promise.all(this.#supplies.map(unpack)));
    wear(this.#worn);
  }

  /** What the rules of the skills in use make of a turn's output, if there are any or were when it was given. */
  async judge(turn: number, review: Review<unknown, unknown>, applies: boolean): Promise<Verdict | undefined> {
    const { scope } = this.#wearer;
    const rules = applies ? this.#worn.flatMap((gear) => gear.rules ?? []) : [];
    const isPast = scope.recordOf(`check ${turn}`) ?? scope.recordOf(`reflect ${turn}`);
    if (!scope.recordOf(`rules ${turn}`) && (rules.length === 0 || isPast)) return undefined;
    const judging = computation(() => applyRules(rules, { ...review, agent: scope.name }), undefined, true);
    return outputOf<Verdict>(scope, scope.step(`rules ${turn}`, judging));
  }
}
