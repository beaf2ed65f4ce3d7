import { type Context, type Language, type LanguageModel, type Model, type Task, task, tool } from "../../index.js";
import { ABSENT_MODEL, nameOfModel, type Tray } from "../../kit.js";
import { skills } from "../../skills.js";
import { agentsOf } from "./agents.js";
import { ContractInput, type ContractResult } from "./case.js";
import { Docket, type Office } from "./docket.js";
import { type Filed, type Filing, file, filedAs, fileLater } from "./output/filing.js";
import { SKILL_FOLDER } from "./playbook.js";
import { once } from "./reading/recent.js";
import { askPerson } from "./request.js";
import { type Bench, review, roundsOf } from "./rounds.js";
import { type Standard, Standards } from "./standard.js";

export interface ContractOptions {
  /** Where `completed` and `escalated` go. */
  folder: string;
  /** A copy of the contract-improver skill. Default: the built-in one. */
  skill?: string;
  /** Lets the skill's code run. */
  trustSkill?: boolean;
  /** The editor. Default: none, and the playbook's fixes are applied. */
  model?: Model | LanguageModel;
  /** The reviewer. Default: `model`. */
  checkerModel?: Model | LanguageModel;
  /** Default: 3. */
  rounds?: number;
  /** Of findings, comments and the report. Default: `"en"`. */
  lang?: Language;
}

async function check(
  ctx: Context,
  docket: Docket,
  { agents, ...bench }: Omit<Bench, "matter">,
): Promise<ContractResult> {
  const reviewed = agents && (await review(ctx, { ...bench, agents, matter: docket.matter }, agents, docket));
  if (reviewed) docket.addRounds([{ ...reviewed, refused: [] }]);
  const { shelf: _, ...result } = await docket.deliver("1", false);
  return result;
}

async function improve(
  ctx: Context,
  docket: Docket,
  bench: Omit<Bench, "matter">,
  most: number,
): Promise<ContractResult> {
  for (let take = 1, rounds = most, guidance: string | undefined; ; take++) {
    const start = {
      revision: docket.revision,
      done: docket.story.rounds.length,
      opinions: docket.opinions,
      guidance,
    };
    const edited = await ctx.call(
      `revise ${take}`,
      roundsOf({ ...bench, matter: docket.matter }, start, rounds),
      undefined,
    );
    docket.revision = edited.revision;
    docket.addRounds(edited.rounds);
    const { shelf, ...result } = await docket.deliver(String(take), edited.impasse !== undefined);
    if (shelf === "completed") return result;
    ctx.report(result);
    const help = await askPerson(ctx, `ask ${take}`, docket.story, result, edited.impasse);
    await docket.fill(`answers ${take}`, help.answers);
    docket.matter = { ...docket.matter, waivers: { ...docket.matter.waivers, ...help.waivers } };
    [guidance, rounds] = [help.guidance, help.rounds ?? most];
  }
}

export function taskWith(
  options: ContractOptions,
  standards: Standards,
  inbox: { tray?: Tray<Filing> } = {},
): Task<ContractInput, ContractResult> {
  const { folder, model, checkerModel = model, rounds = 3, lang = "en" } = options;
  const agentsFor = once((standard: Standard) => {
    // Trust is given to this process's skill, and never to one that a run's input names.
    const equipment = skills(standard.folder, { use: "all", trust: standard === standards.own && options.trustSkill });
    return model && checkerModel
      ? agentsOf(model, checkerModel, equipment)
      : agentsOf(ABSENT_MODEL, ABSENT_MODEL, equipment);
  });
  const filer = tool<Filing, Filed>({
    name: "file_contract",
    description: "Writes a draft's folder.",
    effect: "idempotent",
    production: true,
    run: (filing, { files }) => (inbox.tray ? fileLater(folder, filing, inbox.tray) : file(folder, filing, files)),
    preview: (filing) => filedAs(folder, filing),
  });
  return task({
    name: "contracts",
    description: "Reviews a draft contract, redlines it, and asks a person for the facts that it lacks.",
    input: ContractInput,
    async run(input, ctx) {
      const standard = standards.of(input.skill);
      // Once for the whole review, so that no edit of a model's is left without its reviewer.
      const name = model && !ctx.rulesOnly("review") ? nameOfModel(model) : undefined;
      const office: Office = { standard, language: lang, filer, model: name };
      const { docket, carried } = await Docket.open(ctx, input, office);
      // A review goes on as it began: by rules alone, or waiting for a model if this process has none.
      const bench = { standard, agents: docket.story.model === undefined ? undefined : agentsFor(standard) };
      if (input.checkOnly) return check(ctx, docket, bench);
      if (Object.keys(carried).length > 0) await docket.fill("earlier answers", carried, true);
      return improve(ctx, docket, bench, rounds);
    },
  });
}

/** The contract loop as a task. Its input names a file that is among the store's files. */
export function contractTask(options: ContractOptions): Task<ContractInput, ContractResult> {
  return taskWith(options, new Standards(options.skill ?? SKILL_FOLDER));
}
