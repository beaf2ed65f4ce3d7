import { isDeepStrictEqual } from "node:util";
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
import { assess, editable } from "./assess.js";
import { editorBrief, reviewerBriefs } from "./briefs.js";
import type { Matter } from "./case.js";
import { type Refusal, vet } from "./editing/proposals.js";
import type { Revision } from "./editing/revision.js";
import { type Amendment, Working } from "./editing/working.js";
import { type Opinion, pin, type Remark, standing, withEarlier } from "./opinions.js";
import { quoteOf } from "./reading/draft.js";
import { type ContractFinding, type Identified, toFinding } from "./rules/check.js";
import { say } from "./rules/finding.js";
import { Standard } from "./standard.js";

/** What one round left. */
export interface Round {
  /** The findings that were open after its edits. */
  findings: ContractFinding[];
  refused: Refusal[];
  /** What the reviewer found, and its errors from earlier rounds that still stand. */
  opinions: Opinion[];
  /** Absent if the reviewer did not get its turn. */
  reply?: "usable" | "unusable";
  /** What the reviewer said about words that are not in the draft. */
  discarded?: Remark[];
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
  /** The reviewer's errors that these edits did not answer. */
  opinions: Opinion[];
}

export const NO_REPLY = say("审查模型没有给出可用的答复。", "The reviewer gave no usable reply.");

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

const changesText = ({ draft }: Working, { fixes }: Amendment): boolean =>
  fixes.some((fix) => !("span" in fix) || fix.text.trim() !== quoteOf(draft, fix.span));

function workOf(
  working: Working,
  amendments: readonly Amendment[],
  refused: Refusal[],
  opinions: readonly Opinion[],
  previous: Work | undefined,
): Work {
  const { revision, made } = working.amend(amendments.filter((each) => changesText(working, each)));
  // The loop knows that the editor is stuck by getting the very same work again.
  if (previous && made.length === 0 && isDeepStrictEqual(refused, previous.refused)) return previous;
  return {
    revision,
    refused,
    opinions: standing(
      working,
      opinions,
      made.map(({ reason }) => reason.id),
    ),
  };
}

/** The editor. Code makes what follows from the facts, and everything if there is no model. */
function editorOf(bench: Bench, start: Start): Task<Brief<undefined, Work>, Work> {
  const { matter, agents } = bench;
  return task({
    name: "edit",
    async run({ previous, notes, round: own }: Brief<undefined, Work>, ctx) {
      const { opinions } = notes ? merged(notes) : start;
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
        return workOf(working, [...own, ...amendments], refused, opinions, previous);
      });
    },
  });
}

function verdictOn(todo: readonly Identified[], notes: object, { language }: Matter): Verdict {
  const fixes = todo.map(({ rule, quote, message }) => ({ problem: `${rule}: ${quote}`, fix: message[language] }));
  return { ...(fixes.length > 0 ? revise(fixes) : pass()), notes };
}

/** The reviewer's findings on a draft, with those set apart that quote nothing real. Its earlier errors stand too. */
export async function review(
  ctx: Context,
  bench: Bench,
  agents: Agents,
  { revision, opinions: earlier }: Pick<Work, "revision" | "opinions">,
): Promise<Omit<Round, "refused"> & { todo: Identified[] }> {
  const { matter } = bench;
  const briefed = await ctx.step("parts", async (tools) => {
    const { working, hash } = await open(bench, revision, tools);
    return { parts: reviewerBriefs(working.draft, assess(working, matter), matter.language), playbook: hash };
  });
  const replies = await consult(
    ctx,
    "reviewer",
    agents.reviewer,
    briefed.parts.map(({ brief }) => brief),
  );
  return ctx.step("verify quotes", async (tools) => {
    const { working } = await open(bench, revision, tools, briefed.playbook);
    const given = briefed.parts.flatMap(({ from }, part) =>
      (replies[part]?.findings ?? []).map((remark) => ({ remark, opinion: pin(working, remark, from) })),
    );
    const opinions = withEarlier(
      working,
      given.flatMap(({ opinion }) => opinion ?? []),
      earlier,
    );
    const assessment = assess(working, matter, opinions);
    return {
      opinions,
      reply: replies.includes(undefined) ? ("unusable" as const) : ("usable" as const),
      discarded: given.flatMap(({ remark, opinion }) => (opinion ? [] : [remark])),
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
        const { opinions, refused } = work;
        const findings = assess(working, matter, opinions).open.map((fault) => toFinding(fault, matter.language));
        return verdictOn(
          editable(assess(working, matter), matter, agents !== undefined),
          { findings, refused, opinions, playbook: hash },
          matter,
        );
      }),
  });
  const reviewer =
    agents &&
    task({
      name: "review",
      async run({ work }: Review<undefined, Work>, ctx): Promise<Verdict> {
        const { todo, ...notes } = await review(ctx, bench, agents, work);
        if (notes.reply === "unusable") return { ...escalate(NO_REPLY.en), notes };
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
