import {
  type InputFile,
  LoopwrightError,
  type Pass,
  type Reading,
  type Recipe,
  recipe,
  type Settings,
} from "../../index.js";
import { Tray } from "../../kit.js";
import { loadSkill } from "../../skills.js";
import type { ContractInput } from "./case.js";
import { readContract } from "./intake.js";
import { Inbox } from "./output/inbox.js";
import { totalsOf } from "./output/totals.js";
import { SKILL_FOLDER } from "./playbook.js";
import { type Keepsake, recordKey } from "./previous.js";
import { tidy } from "./reading/fold.js";
import { RULE_IDS, shortHash } from "./rules/check.js";
import { Standards } from "./standard.js";
import { type ContractOptions, taskWith } from "./task.js";
import { TRANSLATIONS } from "./translations.js";
import { outputs, VIEWS } from "./views.js";

export type { ContractInput, ContractQuestion, ContractResult, FileRole, Waiver, WordedFinding } from "./case.js";
export { loadPlaybook, type Playbook, playbookWith } from "./playbook.js";
export { type ContractFinding, checkContract } from "./rules/check.js";
export { type ContractOptions, contractTask } from "./task.js";

const OPTIONS = {
  party: {
    value: "NAME",
    description: "act for this side, by its name or what the contract calls it (default: neutral)",
  },
  author: { value: "NAME", description: "whose the tracked changes are (default: Loopwright)" },
  previous: {
    value: "RUN",
    description: "carry that run's answers and waivers over, and show untracked changes since",
  },
  waive: { value: "ID=REASON", list: true, description: "let a finding or a rule stand" },
  skill: { value: "FOLDER", description: "your copy of the contract-improver skill" },
  trustSkill: { description: "let that skill's code run" },
  checkOnly: { description: "report findings and edit nothing" },
};
type Option = keyof typeof OPTIONS;

interface Setup {
  options: ContractOptions;
  standards: Standards;
  inbox: Inbox;
  /** What every draft's input has in common. */
  common: Omit<ContractInput, "name" | "hash">;
}

const invalid = (message: string): LoopwrightError => new LoopwrightError("INVALID_OPTION", message);

function waiversIn(written: string): Record<string, string> {
  const pairs = written.split(/,(?=[\w.-]+=)/).map((pair) => {
    const [, id = "", reason = ""] = /^\s*([\w.-]+)=(.*\S)\s*$/s.exec(pair) ?? [];
    if (RULE_IDS.includes(id) || /^[a-z-]+-[0-9a-f]{6}$|^\w+\.(?:other|blank)$/.test(id)) return [id, tidy(reason)];
    throw invalid(
      `--waive takes the id of a finding or of a rule with a reason, as in compliance.penalty-cap="agreed with the client", not "${pair}".`,
    );
  });
  return Object.fromEntries(pairs);
}

async function setUp(own: Partial<ContractOptions>, settings: Settings<Option>): Promise<Setup> {
  const { party, author, previous, waive, skill = own.skill, trustSkill, checkOnly } = settings.options;
  for (const [flag, value] of Object.entries({ party, author, previous, skill }))
    if (value?.trim() === "") throw invalid(`--${flag} is empty.`);
  const options: ContractOptions = {
    folder: settings.folder,
    trustSkill: trustSkill === "true" || (skill === own.skill && own.trustSkill),
    model: settings.model ?? own.model,
    checkerModel: settings.checkerModel ?? own.checkerModel,
    rounds: own.rounds ?? settings.maxRounds,
    lang: settings.lang,
  };
  const { path } = await loadSkill(skill ?? SKILL_FOLDER, { trust: options.trustSkill });
  const common = {
    party,
    author: author && tidy(author),
    previous: previous && recordKey(previous),
    waive: waive === undefined ? undefined : waiversIn(waive),
    checkOnly: checkOnly === "true" || undefined,
    skill: skill === undefined ? null : path,
    edition: options.model && "model",
  };
  return { options, standards: new Standards(path), inbox: new Inbox(), common };
}

async function read(file: InputFile, { standards, common }: Setup): Promise<Reading<ContractInput>> {
  const { playbook } = standards.own;
  await readContract(file, playbook, common.party);
  // A check asks nobody anything, so it is made afresh when the playbook has changed.
  const edition = common.checkOnly
    ? `${common.edition ?? ""} ${shortHash(JSON.stringify(playbook))}`.trim()
    : common.edition;
  return { items: [{ item: { name: file.name, hash: file.hash, ...common, edition } }] };
}

/** A run that ended before it wrote anything has nothing to carry over, and may still be started afresh. */
async function checkPrevious({ runtime }: Pass, previous: string): Promise<void> {
  const { value, version } = await runtime.shared.get(previous);
  if (value) return;
  const status = (await runtime.get(previous))?.status;
  if (status !== "cancelled" && status !== "rejected")
    throw invalid(
      `--previous: there is no finished or escalated run ${previous} in this store. See: loopwright runs --task contracts`,
    );
  const nothing: Keepsake = { answers: {}, waivers: {} };
  await runtime.shared.commit([{ key: previous, value: nothing, version }]);
}

async function prepare(pass: Pass, { common: { previous }, inbox }: Setup): Promise<void> {
  if (previous !== undefined) await checkPrevious(pass, previous);
  await inbox.recover(pass);
}

/** The contract recipe with a team's own parts, such as its skill or model. Flags win over all of them but `rounds`. */
export function contracts(
  own: Partial<Omit<ContractOptions, "folder" | "lang">> = {},
): Recipe<ContractInput, string, unknown> {
  const made = recipe<ContractInput, Option, Setup>({
    name: "contracts",
    description: {
      en: "Reviews draft contracts, and gives back redlined Word files and the questions that only a person can answer.",
      zh: "审查合同草稿，给出带修订痕迹的 Word 文件，并列出只有人才能回答的问题。",
    },
    translations: TRANSLATIONS,
    options: OPTIONS,
    setup: (settings) => setUp(own, settings),
    task: ({ options, standards, inbox }) => taskWith(options, standards, inbox),
    attach({ runtime }, { inbox }) {
      if (runtime.fleet) inbox.tray = new Tray(runtime, "contracts/unfiled");
    },
    extensions: [".txt", ".md", ".markdown", ".docx", ".doc", ".pdf"],
    read,
    id: (input) => `${[...tidy(input.name)].slice(0, 80).join("")}@${shortHash(JSON.stringify(input), 10)}`,
    prepare,
    async report(pass, { options, standards, inbox }) {
      const errors = await inbox.settle(pass);
      const { totals, notes } = await totalsOf(pass, options.lang ?? "en", options.model !== undefined);
      if (!standards.own.hasPlaybook)
        notes.push(`${standards.own.folder} has no playbook.yaml, so the default playbook was used.`);
      return {
        totals,
        notes,
        errors: [
          ...errors,
          ...standards.all.flatMap(({ trouble }) => (trouble ? [`${trouble} The last sound playbook was used.`] : [])),
        ],
      };
    },
    views: VIEWS,
    outputs,
  });
  return made as Recipe<ContractInput, string, unknown>;
}

export default contracts();
