import {
  type Brief,
  type Context,
  escalate,
  loop,
  pass,
  type Review,
  revise,
  type StepTools,
  type Task,
  task,
  type Verdict,
} from "../../index.js";
import { type Agents, consult } from "./agents.js";
import { assess, editable, type Opinion, placeOf } from "./assess.js";
import { editorBrief, reviewerBriefs } from "./briefs.js";
import type { Matter } from "./case.js";
import { type Refusal, vet } from "./editing/proposals.js";
import type { Revision } from "./editing/revision.js";
import { type Amendment, Working } from "./editing/working.js";
import { tidy } from "./reading/fold.js";
import { type Finding, type Identified, RULE_IDS, toFinding } from "./rules/check.js";
import { Standard } from "./standard.js";

/** What one round left. */
export interface Round {
  /** The findings that were open after its edits. */
  findings: Finding[];
  refused: Refusal[];
  /** Absent if the reviewer did not get its turn. */
  opinions?: Opinion[];
  /** What the reviewer said about words that are not in the draft. */
  discarded?: Opinion[];
  /** The playbook that it was judged by, among the store's files. */
  playbook: string;
}

export interface Rounds {
  revision: Revision;
  rounds: Round[];
  /** Why they ended with work left for an editor. */
  impasse?: "max_rounds" | "stuck";
}

export interface Bench {
  matter: Matter;
  standard: Standard;
  agents: Agents | undefined;
}

export interface Start {
  revision: Revision;
  /** The rounds so far. */
  done: number;
  opinions: Opinion[];
  guidance: string | undefined;
}

interface Work {
  revision: Revision;
  refused: Refusal[];
}

const FINDINGS_PER_BRIEF = 15;

async function open(
  { matter, standard }: Bench,
  revision: Revision,
  { files }: StepTools,
  kept?: string,
): Promise<{ working: Working; hash: string }> {
  const { playbook, hash } = kept
    ? { playbook: await Standard.kept(files, kept), hash: kept }
    : await standard.read(files);
  return { working: new Working(matter.original, revision, playbook), hash };
}

const merged = (notes: readonly unknown[]): Round => Object.assign({}, ...notes);

/** The editor. Code makes what follows from the facts, and everything if there is no model. */
function editorOf(bench: Bench, start: Start): Task<Brief<undefined, Work>, Work> {
  const { matter, agents } = bench;
  return task({
    name: "edit",
    async run({ previous, notes, round: own }: Brief<undefined, Work>, ctx) {
      const last = notes && merged(notes);
      const opinions = last ? (last.opinions ?? []) : start.opinions;
      const round = start.done + own;
      const plan = async (tools: StepTools, kept?: string) => {
        const { working, hash } = await open(bench, previous?.revision ?? start.revision, tools, kept);
        const assessment = assess(working, matter, opinions);
        const todo = editable(assessment, matter, agents !== undefined);
        return {
          working,
          hash,
          assessment,
          byCode: todo.filter(({ mechanical }) => mechanical || !agents),
          byModel: todo.filter(({ mechanical }) => agents && !mechanical),
        };
      };
      const briefed = await ctx.step("brief", async (tools) => {
        if (!agents) return { briefs: [] };
        const { working, hash, assessment, byModel } = await plan(tools);
        const numbered = byModel.map((fault, index) => [index + 1, fault] as const);
        const briefs = Array.from({ length: Math.ceil(numbered.length / FINDINGS_PER_BRIEF) }, (_, part) =>
          editorBrief(
            working.draft,
            assessment,
            numbered.slice(part * FINDINGS_PER_BRIEF, (part + 1) * FINDINGS_PER_BRIEF),
            previous?.refused ?? [],
            start.guidance,
            matter.language,
          ),
        );
        return { briefs, playbook: hash };
      });
      const replies = agents ? await consult(ctx, "editor", agents.editor, briefed.briefs) : [];
      return ctx.step("apply", async (tools): Promise<Work> => {
        const { working, assessment, byCode, byModel } = await plan(tools, briefed.playbook);
        const own = byCode.map(
          ({ id, rule, fix = [], message }): Amendment => ({
            fixes: fix,
            reason: { id, rule, text: message[matter.language], by: "playbook", round },
          }),
        );
        const { amendments, refused } = vet(
          working,
          byModel,
          replies.flatMap((reply) => reply?.edits ?? []),
          assessment,
          round,
        );
        return { revision: working.amend([...own, ...amendments]).revision, refused };
      });
    },
  });
}

function verdictOn(todo: readonly Identified[], notes: object, { language }: Matter): Verdict {
  const fixes = todo.map(({ rule, quote, message }) => ({ problem: `${rule}: ${quote}`, fix: message[language] }));
  return { ...(fixes.length > 0 ? revise(fixes) : pass()), notes };
}

/** The reviewer's findings on a draft, with those set apart that quote nothing real. Nothing, if it gave up on any part. */
export async function review(
  ctx: Context,
  bench: Bench,
  agents: Agents,
  revision: Revision,
): Promise<(Omit<Round, "refused"> & { todo: Identified[] }) | undefined> {
  const { matter } = bench;
  const briefed = await ctx.step("parts", async (tools) => {
    const { working, hash } = await open(bench, revision, tools);
    return { briefs: reviewerBriefs(working.draft, assess(working, matter), matter.language), playbook: hash };
  });
  const replies = await consult(ctx, "reviewer", agents.reviewer, briefed.briefs);
  if (replies.includes(undefined)) return undefined;
  return ctx.step("verify quotes", async (tools) => {
    const { working } = await open(bench, revision, tools, briefed.playbook);
    const given = replies
      .flatMap((reply) => reply?.findings ?? [])
      .map((opinion) => ({
        ...opinion,
        rule: RULE_IDS.includes(opinion.rule) ? opinion.rule : `${/^\w+/.exec(opinion.rule)?.[0]}.other`,
        problem: tidy(opinion.problem),
        fix: opinion.fix && tidy(opinion.fix),
      }));
    const opinions = given.filter((opinion) => placeOf(working.draft, opinion));
    const assessment = assess(working, matter, opinions);
    return {
      opinions,
      discarded: given.filter((opinion) => !opinions.includes(opinion)),
      findings: assessment.open.map((fault) => toFinding(fault, matter.language)),
      todo: editable(assessment, matter, true).map((fault) => ({ ...fault, queries: undefined })),
      playbook: briefed.playbook,
    };
  });
}

/** The maker-checker loop for one draft. Code rules come first, and the reviewer sees only what passes them. */
export function roundsOf(bench: Bench, start: Start, most: number): Task<undefined, Rounds> {
  const { matter, agents } = bench;
  const rules = task({
    name: "rules",
    run: ({ work }: Review<undefined, Work>, ctx) =>
      ctx.step("check", async (tools) => {
        const { working, hash } = await open(bench, work.revision, tools);
        const assessment = assess(working, matter);
        const findings = assessment.open.map((fault) => toFinding(fault, matter.language));
        return verdictOn(
          editable(assessment, matter, agents !== undefined),
          { findings, refused: work.refused, playbook: hash },
          matter,
        );
      }),
  });
  const reviewer =
    agents &&
    task({
      name: "review",
      async run({ work }: Review<undefined, Work>, ctx): Promise<Verdict> {
        const reviewed = await review(ctx, bench, agents, work.revision);
        if (!reviewed) return escalate("The reviewer gave no usable reply.");
        const { todo, ...notes } = reviewed;
        return verdictOn(todo, notes, matter);
      },
    });
  const ended = (work: Work, notes: unknown[][]): Rounds => ({
    revision: work.revision,
    rounds: notes.filter((each) => each.length > 0).map(merged),
  });
  return loop<undefined, Work, Rounds>({
    name: "revise",
    maker: editorOf(bench, start),
    checkers: reviewer ? [rules, reviewer] : [rules],
    rounds: most,
    act: ({ work, notes }) => ended(work, notes),
    onImpasse: ({ work, notes, reason }) => ({
      ...ended(work, notes),
      impasse: reason === "max_rounds" ? reason : "stuck",
    }),
  });
}
