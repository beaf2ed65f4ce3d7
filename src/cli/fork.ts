import { dirname } from "node:path";
import { fork as forkRun } from "../evals/replay/fork.js";
import { taskNamed } from "../evals/replay/replay.js";
import { type Model, masking } from "../harness/model.js";
import { isAddressed, modelOn } from "../harness/model-terms.js";
import type { PersonalKind } from "../harness/personal.js";
import { builtInRecipes } from "../harness/user-code.js";
import { loopOf, type ModelTerms } from "../journal/forks.js";
import { canonical } from "../journal/json.js";
import type { Runtime } from "../runtime/runtime.js";
import { jsonSchemaOf } from "../runtime/schema.js";
import type { Run } from "../runtime/views.js";
import type { Prepared } from "../sources/intake.js";
import { type KeptSettings, settingsLog, WITHHELD_URL } from "../sources/settings-log.js";
import { secretsOf } from "../sources/setup.js";
import { decodeText } from "../sources/tables/decode.js";
import { withFields } from "../sources/typed.js";
import type { Config } from "./config.js";
import { dashed } from "./flags.js";
import { command, commandToGoOn } from "./hints.js";
import { findRun } from "./inspect.js";
import { interruption } from "./interrupt.js";
import { runLine } from "./listing.js";
import { loadLoop, prepare } from "./load.js";
import { parseOwn } from "./own-flags.js";
import { openFor, withStore } from "./store.js";
import { clip, oneLine, print, printJson, quoted, warn } from "./terminal.js";
import { countIn, EXIT, usageError } from "./usage.js";
import { readBytes, readValue, setsOf } from "./values.js";
import { reasonIn } from "./words.js";

export interface ForkFlags {
  at: string;
  lap?: string;
  live?: boolean;
  instructions?: string;
  input?: string;
  set?: string[];
  id?: string;
  loop?: string;
}

const WORDS = {
  en: {
    result: "Result",
    original: "The original's",
    same: "It is the same as the original's.",
    dry: "A dry fork: it made no effect, changed no shared value and asked nobody. With --live it would.",
    steps: (show: string) => `Its steps: ${show}`,
    recorded: "Live fork recorded",
    noModel: "It called no model, so the one that you named changed nothing. Fork at an earlier step.",
  },
  zh: {
    result: "结果",
    original: "原运行的结果",
    same: "与原运行的结果相同。",
    dry: "试运行分支：没有产生外部效果，没有改动共享值，也没有向人提问。加 --live 才会真正执行。",
    steps: (show: string) => `查看步骤：${show}`,
    recorded: "已记录正式分支",
    noModel: "这个分支没有调用模型，所以指定的模型没有起作用。请从更早的步骤分支。",
  },
};

function modelKept(terms: ModelTerms | undefined): Model | undefined {
  if (!terms || isAddressed(terms)) return terms && modelOn(terms);
  throw usageError(`The address of ${terms.name} may hold a key, so it was not kept. Give --model and --model-url.`);
}

/** The original's flags, but for those that were typed. Another model is shown no more personal data than it was. */
function configAs(kept: KeptSettings | undefined, config: Config): Config {
  const { given, policy } = config;
  if (given.modelUrl && !given.model) throw usageError("--model-url is the address of --model. Give both.");
  if (!kept) return config;
  const chosen = (typed: Model | undefined, terms: ModelTerms | undefined): Model | undefined =>
    typed ? masking(typed, (terms?.mask ?? []) as PersonalKind[]) : modelKept(terms);
  // A checker stays as it was, if there was one and it can be reached.
  const keepsChecker = !given.checkerModel && kept.checkerModel && (!given.model || isAddressed(kept.checkerModel));
  return {
    ...config,
    model: chosen(given.model ? config.model : undefined, kept.model),
    checkerModel: chosen(given.model && !keepsChecker ? config.checkerModel : undefined, kept.checkerModel),
    modelNamed: (name, options) => config.modelNamed(name, kept.mask ? { ...options, mask: true } : options),
    policy: { ...policy, environment: policy.environment ?? kept.environment },
    maxRounds: given.maxRounds ? config.maxRounds : kept.maxRounds,
    out: given.out ? config.out : dirname(kept.folder),
    lang: kept.lang,
  };
}

/** Sets the loop up as the original had it, but for what was typed. */
async function prepareAs(
  run: Run,
  kept: KeptSettings | undefined,
  flags: ForkFlags,
  rest: readonly string[],
  config: Config,
): Promise<Prepared> {
  const name = loopOf(run.task);
  const loop = flags.loop ?? kept?.loop ?? builtInRecipes().find((each) => each === name);
  if (loop === undefined)
    throw usageError(`The store does not know which file defines "${name}". Give it with --loop.`);
  const recipe = await loadLoop(loop, config);
  const known = Object.entries(kept?.options ?? {}).filter(([option]) => Object.hasOwn(recipe.options ?? {}, option));
  const options = { ...Object.fromEntries(known), ...parseOwn("fork", run.id, recipe, rest).flags };
  const [withheld] = Object.entries(options).find(([, value]) => value === WITHHELD_URL) ?? [];
  if (withheld) throw usageError(`The run's --${dashed(withheld)} may hold a key, so it was not kept. Give it again.`);
  return prepare(recipe, options, config);
}

/** A live fork is a run like any other, and is left to the loop's own processes, which also write its files. */
async function tellRecorded(runtime: Runtime, original: Run, id: string, config: Config): Promise<number> {
  const { words, lang, json, quiet, dryRun } = config;
  if (json) printJson({ ...runLine((await runtime.get(id)) as Run), fork_of: original.id, dry: false });
  else print(oneLine(`${WORDS[lang].recorded}: ${id}`));
  if (!quiet) (json ? warn : print)(dryRun ? words.dryRun : words.goOn(await commandToGoOn(runtime, id, config)));
  return EXIT.ok;
}

async function execute(runtime: Runtime, original: Run, id: string, config: Config): Promise<number> {
  const outcome = await runtime.result(id);
  const { words, lang } = config;
  const say = config.json ? warn : print;
  if (config.json) printJson({ ...runLine(outcome), fork_of: original.id, dry: true });
  else {
    print(oneLine([id, words.status[outcome.status], reasonIn(words, outcome.reason)].filter(Boolean).join("  ")));
    if (outcome.detail) print(`  ${clip(outcome.detail, 600)}`);
    const shown = ({ result }: Run): string => clip(JSON.stringify(result), 600);
    if (outcome.result !== null) {
      const isSame = canonical(outcome.result) === canonical(original.result);
      print(`  ${WORDS[lang].result}: ${shown(outcome)}`);
      print(`  ${isSame ? WORDS[lang].same : `${WORDS[lang].original}: ${shown(original)}`}`);
    }
  }
  const isOver = outcome.status === "done" || outcome.reason === "dry_run";
  if ((config.given.model || config.given.checkerModel) && isOver && outcome.usage.turns === 0)
    warn(WORDS[lang].noModel);
  if (config.dryRun) say(words.dryRun);
  else if (!config.quiet) {
    say(WORDS[lang].dry);
    say(WORDS[lang].steps(command(config, "show", quoted(id))));
  }
  if (outcome.status === "failed") return EXIT.failed;
  return config.strict && outcome.status !== "done" ? EXIT.notDone : EXIT.ok;
}

/** Makes a fork. A dry one is executed here, until it ends or waits. */
export async function fork(
  [given = "", ...rest]: readonly string[],
  flags: ForkFlags,
  config: Config,
): Promise<number> {
  const lap = countIn(flags.lap, "--lap");
  const [original, kept] = await withStore({ ...config, dryRun: false }, async (runtime) => {
    const run = await findRun(runtime, given);
    return [run, (await settingsLog(runtime, run.task))(run.updatedAt)] as const;
  });
  if (flags.live && rest.length > 0)
    throw usageError(`A live fork is executed by run, serve or worker, so give ${rest[0]} to that command.`);
  const own = configAs(kept, config);
  const prepared = await prepareAs(original, kept, flags, rest, own);
  const task = taskNamed(prepared.task, loopOf(original.task), original.id);
  const whole = flags.input === undefined ? undefined : await readValue(flags.input);
  const changed = (input: unknown): unknown => withFields(whole ?? input, setsOf(flags.set), jsonSchemaOf(task.input));
  const runtime = await openFor(own, [], secretsOf(prepared, []));
  try {
    interruption().addEventListener("abort", () => void runtime.stop());
    if (!flags.live) await prepared.recipe.attach?.({ runtime, worker: false, fork: true }, prepared.setup);
    const { id } = await forkRun(runtime, task, original.id, {
      at: flags.at,
      lap,
      live: flags.live,
      id: flags.id,
      model: config.given.model ? own.model : undefined,
      checkerModel: config.given.checkerModel ? own.checkerModel : undefined,
      instructions: flags.instructions === undefined ? undefined : decodeText(await readBytes(flags.instructions)),
      input: flags.set ? changed : whole,
    });
    return await (flags.live ? tellRecorded : execute)(runtime, original, id, config);
  } finally {
    await runtime.close();
  }
}
