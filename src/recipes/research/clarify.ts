import { type Task, task } from "../../index.js";
import { rejection } from "../../kit.js";
import { type Corpus, keywordsOf, openCorpus } from "../../search.js";
import type { Agents, Outline } from "./agents.js";
import {
  type Clarification,
  clip,
  type Dossier,
  MAX_SECTIONS,
  oneLine,
  type ResearchInput,
  type Section,
} from "./dossier.js";

export const MAX_ASKS = 2;
const MAX_QUERIES = 3;
const MAX_KEYWORDS = 6;
const LISTED_FILES = 40;
const NEXT_QUESTION =
  /(?<=[?？;；])|\n|,? and (?=(?:what|how|why|when|where|which|who)\b)|(?<=(?:多少|多久|什么|哪些|如何|怎么样|吗))[，,]/i;

/** A dossier with no sections yet has a question for the person. */
export type Clarified = Dossier & { ask?: string };

export const queriesOf = (queries: readonly string[]): string[] =>
  [...new Set(queries.map(oneLine))].slice(0, MAX_QUERIES);

export const keywordsFor = (queries: readonly string[], names: readonly string[] = []): string[] =>
  [...new Set([...names, ...queries.flatMap(keywordsOf)])].slice(0, MAX_KEYWORDS);

function sectionOf(planned: NonNullable<Outline["sections"]>[number]): Section {
  const [heading, question] = [oneLine(planned.heading), oneLine(planned.question)];
  const queries = planned.queries?.length ? queriesOf(planned.queries) : [question];
  const keywords = keywordsFor(queries, planned.keywords ?? []);
  return { heading, question, queries, keywords, searched: [], passages: [], findings: [] };
}

/** With no model, each question within the question is a section. */
function sectionsByRule(question: string): Section[] {
  const parts = [...new Set(question.split(NEXT_QUESTION).map(oneLine))].filter((part) => keywordsOf(part).length > 0);
  const kept = [...parts.slice(0, MAX_SECTIONS - 1), parts.slice(MAX_SECTIONS - 1).join(" ")].filter(Boolean);
  return (kept.length > 1 ? kept : [question]).map((part) => sectionOf({ heading: part, question: part }));
}

/** Enough of the folder for a planner to choose its words and languages. */
function glanceAt({ files, passages }: Corpus): { file: string; begins: string }[] {
  const every = Math.ceil(files.length / LISTED_FILES);
  return files
    .filter((_, index) => index % every === 0)
    .map((file) => {
      const first = passages.find((passage) => passage.file === file);
      return { file, begins: clip(oneLine(`${first?.heading ?? ""} ${first?.text ?? ""}`), 150) };
    });
}

export function clarifying(
  planner: Agents["planner"],
  rounds: number,
): Task<ResearchInput & { clarifications: Clarification[] }, Clarified> {
  return task({
    name: "clarify",
    async run(
      { question, kind: asked, corpus, clarifications }: ResearchInput & { clarifications: Clarification[] },
      ctx,
    ) {
      // Once a planner has asked a person something, the run stays a report.
      const kind = asked === "report" && clarifications.length === 0 && ctx.rulesOnly("report") ? "digest" : asked;
      const dossier = { question, kind, clarifications, missing: [], round: 0, lastRound: rounds, guidance: [] };
      if (kind === "digest") return { ...dossier, sections: sectionsByRule(question) };
      const documents = await ctx.step("glance", async ({ files }) => glanceAt(await openCorpus(files, corpus)));
      const mayAsk = clarifications.length < MAX_ASKS;
      const outline = await ctx.call("plan", planner, JSON.stringify({ question, clarifications, mayAsk, documents }));
      const ask = oneLine(outline.ask ?? "");
      if (mayAsk && ask) return { ...dossier, sections: [], ask };
      // A model that will not plan leaves one section, searched for in the person's own words.
      const queries = [question, ...clarifications.map(({ answer }) => answer)];
      const planned = outline.sections?.length ? outline.sections : [{ heading: question, question, queries }];
      return { ...dossier, sections: planned.map(sectionOf) };
    },
  });
}

export const askWhatIsMeant: Task<Clarified, Clarification[]> = task({
  name: "ask",
  async run({ question, ask: asked = "", clarifications }: Clarified, ctx) {
    const short = clip(oneLine(question), 80);
    const reply = await ctx.ask("meaning", {
      summary: { en: `"${short}" is too vague to research. ${asked}`, zh: `“${short}”不够明确。${asked}` },
      data: { question, asked },
    });
    if (reply.status === "rejected") return ctx.end(rejection(reply, "needs_input"));
    const answer = clip(oneLine((reply.status === "answered" && reply.note) || "(no answer)"), 2000);
    return [...clarifications, { asked, answer }];
  },
});
