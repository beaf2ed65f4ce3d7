import type { DocumentFile } from "../../documents.js";
import { type Context, type Files, type Language, LoopwrightError, type Tool } from "../../index.js";
import { assess, editable, queriesOf } from "./assess.js";
import type { ContractInput, ContractResult, Matter } from "./case.js";
import { type Answer, fillIn } from "./editing/answers.js";
import { type Revision, UNREVISED } from "./editing/revision.js";
import { Working } from "./editing/working.js";
import { readContract } from "./intake.js";
import type { Opinion } from "./opinions.js";
import type { Filed, Filing, Shelf } from "./output/filing.js";
import { type Material, papersOf } from "./output/papers.js";
import { type Story, UNJUDGED } from "./output/report.js";
import { type Keepsake, recordKey, type Sent, untrackedChanges } from "./previous.js";
import type { Round } from "./rounds.js";
import { toFinding } from "./rules/check.js";
import { say } from "./rules/finding.js";
import { isForm } from "./rules/gaps.js";
import type { Standard } from "./standard.js";

const NO_SUCH_FINDING = say(
  "本稿没有这条审查意见，豁免未起作用。",
  "This draft has no such finding, so nothing was waived.",
);

export interface Office {
  standard: Standard;
  language: Language;
  model: string | undefined;
  filer: Tool<Filing, Filed>;
}

async function stored(files: Files, { name, hash }: Pick<ContractInput, "name" | "hash">): Promise<DocumentFile> {
  const bytes = await files.get(hash);
  if (bytes) return { name, bytes };
  throw new LoopwrightError(
    "UNREADABLE_INPUT",
    `${name} is not among the store's files. Put it there with runtime.files.put first.`,
  );
}

/** `editor` is one that has not had its turn. What it would settle is not yet a question for a person. */
function resultOf(
  working: Working,
  matter: Matter,
  { opinions, reply }: Pick<Round, "opinions" | "reply">,
  untracked: Material["untracked"],
  editor?: { hasModel: boolean },
): Pick<Material, "assessment" | "result"> {
  const assessment = assess(working, matter, opinions);
  const findings = [
    ...assessment.open.map((fault) => ({ ...toFinding(fault, matter.language), wording: fault.message })),
    ...untracked.map(({ block: _, ...finding }) => finding),
  ];
  const errors = findings.filter(({ severity }) => severity === "error").length;
  const toEdit = editor ? editable(assessment, matter, editor.hasModel) : [];
  const asked = (errors === 0 ? [] : queriesOf(working, assessment, matter)).filter(
    ({ optional, fault }) => (matter.isForm || !optional) && !toEdit.includes(fault),
  );
  const { replacements, insertions } = working.revision;
  const off = Object.entries(working.draft.playbook.severity).flatMap(([rule, severity]) =>
    severity === "off" ? [rule] : [],
  );
  const result = {
    findings,
    questions: asked.map(({ id, question, wording, optional }) => ({ id, question, wording, optional })),
    files: {},
    kind: working.draft.kind,
    counts: {
      errors,
      warnings: findings.length - errors,
      changes: replacements.length + insertions.length,
      questions: asked.length,
    },
    waived: assessment.waived.map((each) => ({
      ...toFinding(each, matter.language),
      wording: each.message,
      reason: each.reason,
      by: each.by,
    })),
    not_judged: [...off, ...(reply === "usable" ? [] : Object.keys(UNJUDGED))],
  };
  return { assessment, result };
}

/** One draft on its way through a run. Everything here is rebuilt by replay from the steps that it records. */
export class Docket {
  readonly #ctx: Context;
  readonly #input: ContractInput;
  readonly #office: Office;
  readonly #untracked: Material["untracked"];
  readonly #tracked: Sent["tracked"];
  #answers: Record<string, Answer> = {};
  #folder: string | undefined;
  matter: Matter;
  story: Omit<Story, "shelf">;
  revision: Revision = UNREVISED;
  /** The reviewer's findings that stand. */
  opinions: Opinion[] = [];

  private constructor(
    ctx: Context,
    input: ContractInput,
    office: Office,
    read: Pick<Docket, "matter" | "story"> & Pick<Material, "untracked"> & Pick<Sent, "tracked">,
  ) {
    [this.#ctx, this.#input, this.#office] = [ctx, input, office];
    [this.matter, this.story, this.#untracked, this.#tracked] = [read.matter, read.story, read.untracked, read.tracked];
  }

  /** Reads the draft and checks it as it came. Also gives the answers that the last draft got. */
  static async open(
    ctx: Context,
    input: ContractInput,
    office: Office,
  ): Promise<{ docket: Docket; carried: Record<string, Answer> }> {
    const { name, party, previous, waive = {} } = input;
    const last =
      previous === undefined ? undefined : (await ctx.shared.get<Keepsake>("previous", recordKey(previous))).value;
    if (previous !== undefined && !last)
      throw new LoopwrightError("INVALID_INPUT", `There is no finished or escalated run ${previous}.`);
    const { first, ...read } = await ctx.step("read", async ({ files }) => {
      const { playbook, hash } = await office.standard.read(files);
      const file = await stored(files, input);
      const { document, draft } = await readContract(file, playbook, party);
      const waivers = {
        ...last?.waivers,
        ...Object.fromEntries(Object.entries(waive).map(([id, reason]) => [id, { reason, by: "--waive" }])),
      };
      const matter: Matter = {
        original: document.blocks,
        language: office.language,
        isForm: isForm(draft),
        party,
        waivers,
      };
      // The same file after a run that did not complete is a fresh start, and no reply from the other side.
      const isAfresh = last?.filing?.shelf !== "completed" && last?.filing?.files.original?.hash === input.hash;
      const sent = last?.sent && !isAfresh && (await stored(files, { name: "The last draft", hash: last.sent }));
      const untracked = sent
        ? await untrackedChanges(JSON.parse(Buffer.from(sent.bytes).toString()), file, office.language)
        : [];
      const { result } = resultOf(
        new Working(document.blocks, UNREVISED, playbook),
        matter,
        { opinions: [] },
        untracked,
        { hasModel: office.model !== undefined },
      );
      const story = {
        name,
        run: ctx.run.id,
        unread: document.warnings,
        received: result.findings,
        rounds: [],
        // What a reviewer will find is not known yet.
        unused: Object.entries(office.model === undefined ? waive : {}).flatMap(([id, text]) =>
          result.waived.some((each) => [each.id, each.rule].includes(id)) ? [] : [{ id, text, why: NO_SUCH_FINDING }],
        ),
        model: office.model,
      };
      return { matter, story, untracked, tracked: document.tracked ?? [], first: result, playbook: hash };
    });
    ctx.report(first);
    return { docket: new Docket(ctx, input, office, read), carried: last?.answers ?? {} };
  }

  addRounds(rounds: readonly Round[]): void {
    this.story = { ...this.story, rounds: [...this.story.rounds, ...rounds] };
    this.opinions = rounds.at(-1)?.opinions ?? this.opinions;
  }

  async fill(step: string, answers: Record<string, Answer>, areCarried = false): Promise<void> {
    const filled = await this.#ctx.step(step, async ({ files }) => {
      const { playbook } = await this.#office.standard.read(files);
      return fillIn(
        new Working(this.matter.original, this.revision, playbook),
        this.matter,
        this.opinions,
        answers,
        this.story.rounds.length + 1,
      );
    });
    [this.revision, this.opinions] = [filled.revision, filled.opinions];
    this.#answers = { ...(areCarried ? answers : this.#answers), ...filled.used };
    this.story = { ...this.story, unused: areCarried ? this.story.unused : filled.unused };
  }

  /** Makes the files, writes the run's folder, and leaves a record for the next draft. */
  async deliver(step: string, isStuck: boolean): Promise<ContractResult & { shelf: Shelf }> {
    const [ctx, input, { matter, revision }] = [this.#ctx, this.#input, this];
    const reviewed = { opinions: this.opinions, reply: this.story.rounds.at(-1)?.reply };
    const [date, author] = [ctx.now(), input.author ?? "Loopwright"];
    const { result, shelf, papers, sent } = await ctx.step(`papers ${step}`, async ({ files }) => {
      const working = new Working(matter.original, revision, (await this.#office.standard.read(files)).playbook);
      const editor = input.checkOnly ? { hasModel: this.story.model !== undefined } : undefined;
      const { assessment, result } = resultOf(working, matter, reviewed, this.#untracked, editor);
      const shelf: Shelf = input.checkOnly
        ? "checked"
        : isStuck || result.counts.errors > 0
          ? "escalated"
          : "completed";
      const sent: Sent = {
        paragraphs: working.draft.lines.map(({ block }) => block.text),
        author,
        tracked: this.#tracked,
      };
      const material = {
        file: await stored(files, input),
        story: { ...this.story, shelf },
        matter,
        working,
        assessment,
        result,
        date,
      };
      const papers = await papersOf({ ...material, untracked: this.#untracked, author }, files);
      return { result, shelf, papers, sent: await files.put(Buffer.from(JSON.stringify(sent))) };
    });
    const filing: Filing = { run: ctx.run.id, shelf, files: papers.files, name: this.#folder ?? papers.name };
    const { name, paths } = await ctx.call(`file ${step}`, this.#office.filer, filing);
    this.#folder = name;
    const record: Keepsake = {
      answers: this.#answers,
      waivers: matter.waivers,
      sent,
      filing: { ...filing, name },
    };
    await ctx.shared.set(`record ${step}`, recordKey(ctx.run.id), record);
    return { ...result, files: paths, shelf };
  }
}
