import { join } from "node:path";
import type { LanguageModel, Model } from "../harness/model.js";
import { codeOf, LoopwrightError, messageOf } from "../journal/errors.js";
import { allSecrets } from "../journal/secrets.js";
import { REHEARSAL, type Rehearsal, type StandIn } from "../runtime/environment.js";
import { DAILY_SPEND } from "../runtime/ledger.js";
import { type OpenOptions, open } from "../runtime/open.js";
import type { Runtime } from "../runtime/runtime.js";
import type { Prepared } from "../sources/intake.js";
import { Passes } from "../sources/passes.js";
import type { AnyRecipe, Settings } from "../sources/recipe.js";
import { setUp } from "../sources/setup.js";
import type { Case } from "./case.js";
import type { Commons } from "./commons.js";
import { evidenceOf, JUDGE, type Judgement, judgeOf } from "./judge.js";
import { type Fault, faultsAgainst, faultsBy, type Scorer, type TrialResult, type Trouble } from "./scoring.js";
import { invalidCase, Stage, TrialClock } from "./stage.js";
import { Witness } from "./witness.js";

/** A loop with its models and options. */
export interface Configuration {
  recipe: AnyRecipe;
  settings: Omit<Settings, "folder">;
  role?: string;
  policy: Pick<OpenOptions, "environment" | "permissions" | "secrets">;
}

/** What holds for every trial of an eval. */
export interface Terms {
  commons: Commons;
  scorers: Readonly<Record<string, Scorer>>;
  judge: { model?: Model | LanguageModel; criteria?: string };
  timeoutMs: number;
  signal: AbortSignal;
}

export interface Trial {
  outcome: "pass" | "fail" | "unscored";
  faults: Fault[];
  trouble?: Trouble;
  seen?: TrialResult;
  /** All that it cost, its judge included. */
  usd: number;
  /** A fallback model answered in it. */
  fellBack: boolean;
  judged: boolean;
}

type Scored = Pick<Trial, "faults" | "trouble" | "seen">;

export const criteriaOf = ({ judge }: Case, terms: Pick<Terms, "judge">): string[] =>
  [terms.judge.criteria, judge].filter((each) => each !== undefined);

const plainName = (name: string): string => name.replace(/[-_]/g, "").toLowerCase();

function optionsFor({ recipe, settings }: Configuration, played: Case): Settings["options"] {
  const options = { ...settings.options };
  const names = Object.keys(recipe.options ?? {});
  for (const [key, value] of Object.entries(played.options ?? {})) {
    const name = names.find((each) => plainName(each) === plainName(key));
    if (!name) throw invalidCase(`${recipe.name} has no option "${key}". It takes: ${names.join(", ") || "none"}.`);
    options[name] = value === false ? undefined : String(value);
  }
  return options;
}

function standInsOf({ tools = {} }: Case): (tool: string) => StandIn | undefined {
  const left = new Map(Object.entries(tools).map(([tool, given]) => [tool, [given].flat()]));
  return (tool) => {
    const queue = left.get(tool);
    return queue?.length === 1 ? queue[0] : queue?.shift();
  };
}

/** One case, once: set up afresh, in a dry run on an empty store of its own. */
class Playing {
  readonly #case: Case;
  readonly #terms: Terms;
  readonly #signal: AbortSignal;
  readonly loop = new Witness();
  readonly judge = new Witness();

  constructor(played: Case, terms: Terms, signal: AbortSignal) {
    this.#case = played;
    this.#terms = terms;
    this.#signal = signal;
  }

  async make(configuration: Configuration, place: string): Promise<Scored> {
    const { recipe, settings, role, policy } = configuration;
    const { folder: root, ...shared } = this.#terms.commons;
    const folder = join(root, place, recipe.name);
    const options = optionsFor(configuration, this.#case);
    const prepared = await setUp(recipe, { ...settings, options, folder }, role).catch((error) => {
      throw invalidCase(messageOf(error));
    });
    const clock = new TrialClock(this.#case.now);
    const rehearsal: Rehearsal = { ...shared, standIn: standInsOf(this.#case) };
    const runtime = await open({
      ...policy,
      secrets: allSecrets([policy.secrets, recipe.secrets]),
      store: join(root, "empty"),
      dryRun: true,
      tasks: [prepared.task],
      paused: true,
      patience: "0s",
      clock,
      ...{ [REHEARSAL]: rehearsal },
    });
    const stop = (): void => void runtime.stop();
    this.#signal.addEventListener("abort", stop);
    try {
      runtime.watch((event) => (event.task === JUDGE ? this.judge : this.loop).hear(event));
      const inputs = typeof this.#case.file === "string" ? [this.#case.file] : [];
      await new Passes(runtime, prepared, { folder, dryRun: true, inputs, watched: [] }).prepare().catch((error) => {
        throw invalidCase(messageOf(error));
      });
      return await this.#play(runtime, prepared, clock);
    } finally {
      this.#signal.removeEventListener("abort", stop);
      await runtime.close();
    }
  }

  async #play(runtime: Runtime, prepared: Prepared, clock: TrialClock): Promise<Scored> {
    const parts = { runtime, prepared, clock, signal: this.#signal };
    const stage = new Stage({ ...parts, witness: this.loop });
    const began = performance.now();
    const missed = await stage.play(this.#case);
    const ms = performance.now() - began;
    const unfair = await this.#troubleIn(runtime, this.loop);
    if (unfair) return { faults: [], trouble: unfair };
    const { status, reason, detail, result, rounds } = await stage.scored(this.#case);
    const { asks, calls, usage } = this.loop;
    const seen = { status, reason, detail, result, rounds, asks, calls, usage, ms };
    const exact = [...(missed ? [missed] : []), ...faultsAgainst(this.#case, seen)];
    // A trial that has failed is not worth a judge's fee, and a scorer may rely on what `expect` has checked.
    if (exact.length > 0) return { seen, faults: exact };
    const scored = await Promise.race([faultsBy(this.#terms.scorers, this.#case, seen), this.#cutShort()]);
    if (scored.faults.length > 0) return { seen, faults: scored.faults };
    const criteria = criteriaOf(this.#case, this.#terms);
    if (scored.trouble || criteria.length === 0) return { seen, ...scored };
    const judge = judgeOf(this.#terms.judge.model as Model, criteria);
    const { id } = await runtime.start(judge, evidenceOf(this.#case, seen));
    await new Stage({ ...parts, witness: this.judge }).settle(clock.now());
    return { seen, ...(await this.#judged(runtime, id)) };
  }

  async #judged(runtime: Runtime, id: string): Promise<Scored> {
    const trouble = await this.#troubleIn(runtime, this.judge);
    if (trouble) return { faults: [], trouble };
    const run = await runtime.get(id);
    if (run?.status !== "done") return { faults: [], trouble: { kind: "judge", message: run?.detail ?? "" } };
    const { pass, why } = run.result as unknown as Judgement;
    return { faults: pass ? [] : [{ scorer: "judge", why }] };
  }

  get #interruption(): Trouble {
    return { kind: this.#terms.signal.aborted ? "stopped" : "timeout", message: "" };
  }

  #cutShort(): Promise<Scored> {
    return new Promise((resolve) =>
      this.#signal.addEventListener("abort", () => resolve({ faults: [], trouble: this.#interruption })),
    );
  }

  async #troubleIn(runtime: Runtime, { outage, unpriced }: Witness): Promise<Trouble | undefined> {
    if (unpriced && this.#terms.commons.payer) throw unpricedError(unpriced);
    if (this.#terms.signal.aborted) return this.#interruption;
    if ((await runtime.runs({ reason: DAILY_SPEND, limit: 1 })).length > 0) return { kind: "spend", message: "" };
    if (outage) return { kind: "outage", message: outage };
    return this.#signal.aborted ? this.#interruption : undefined;
  }
}

export const unpricedError = (model: string): LoopwrightError =>
  new LoopwrightError(
    "NO_PRICE",
    `${model} has no known price, so it cannot be held to the eval's spending limit. Give it a price, under "models" in loopwright.yaml or in model(…, { price }).`,
  );

export async function runTrial(
  configuration: Configuration,
  played: Case,
  place: string,
  terms: Terms,
): Promise<Trial> {
  const ending = new AbortController();
  const end = (): void => ending.abort();
  const timer = setTimeout(end, Math.min(terms.timeoutMs, 2 ** 31 - 1));
  terms.signal.addEventListener("abort", end);
  const playing = new Playing(played, terms, ending.signal);
  const scored = await playing
    .make(configuration, place)
    .catch((error): Scored => {
      if (codeOf(error) === "INVALID_CASE") return { faults: [], trouble: { kind: "case", message: messageOf(error) } };
      throw error;
    })
    .finally(() => {
      clearTimeout(timer);
      terms.signal.removeEventListener("abort", end);
    });
  const { loop, judge } = playing;
  const outcome = scored.trouble ? "unscored" : scored.faults.length > 0 ? "fail" : "pass";
  const [usd, fellBack] = [loop.usage.usd + judge.usage.usd, loop.fellBack || judge.fellBack];
  return { outcome, ...scored, usd, fellBack, judged: judge.usage.turns > 0 };
}
