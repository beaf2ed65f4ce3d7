import { z } from "zod";
import { fanOut } from "../../graph.js";
import { type Language, type Task, task } from "../../index.js";
import { rejection } from "../../kit.js";
import { checkCitations } from "../../search.js";
import type { Agents, Review } from "./agents.js";
import { keywordsFor, queriesOf } from "./clarify.js";
import { clip, type Dossier, type Evidence, type Finding, languageOf, oneLine, type Section } from "./dossier.js";
import { visible, withoutOwnCitations } from "./markdown.js";
import { WORDS } from "./words.js";

const WRITERS_AT_ONCE = 4;

const shown = ({ id, file, heading, text }: Evidence): object => ({
  id,
  from: withoutOwnCitations([file, heading].filter(Boolean).join(" › ")),
  text: withoutOwnCitations(text),
});

const isDue = ({ passages, paragraphs, findings }: Section): boolean =>
  passages.length > 0 && (paragraphs === undefined || findings.length > 0);

function briefFor(section: Section, { question, clarifications, guidance, sections }: Dossier): string {
  return JSON.stringify({
    report: { question, clarifications, outline: sections.map(({ heading }) => heading) },
    section: { heading: section.heading, question: section.question },
    passages: section.passages.map(shown),
    previous: section.paragraphs,
    findings: section.findings.map(({ problem }) => problem),
    guidance,
  });
}

/** Writes the sections that are new or have findings. No model is asked about one that has no passages. */
export function writing(writer: Agents["writer"]): Task<Dossier, Dossier> {
  const writers = fanOut(writer, { concurrency: WRITERS_AT_ONCE });
  return task({
    name: "write",
    async run(dossier: Dossier, ctx) {
      const due = dossier.sections.filter(isDue);
      const { outputs } = await ctx.call(
        "sections",
        writers,
        due.map((section) => briefFor(section, dossier)),
      );
      const sections = dossier.sections.map((section) => {
        const written = outputs[due.indexOf(section)]?.paragraphs ?? section.paragraphs ?? [];
        const paragraphs = written
          .flatMap((each) => visible(each).split("\n"))
          .map(oneLine)
          .filter(Boolean);
        return { ...section, paragraphs, findings: [], reviewed: section.reviewed && !due.includes(section) };
      });
      return { ...dossier, sections, round: dossier.round + 1 };
    },
  });
}

function faultsOf({ paragraphs = [], passages }: Section, lang: Language): Finding[] {
  // In a report, a paragraph that ends in a colon needs a citation too.
  const { unknown, misquoted, uncited } = checkCitations(paragraphs.map((each) => `${each} .`).join("\n"), passages);
  return [
    ...unknown.map(WORDS[lang].unknown),
    ...misquoted.map((quote) => WORDS[lang].misquoted(clip(quote, 200))),
    ...uncited.map((each) => WORDS[lang].uncited(clip(each.slice(0, -2), 80))),
  ].map((problem) => ({ by: "rule", problem }));
}

export function checkByRule(dossier: Dossier): Dossier {
  const lang = languageOf(dossier.question);
  return {
    ...dossier,
    sections: dossier.sections.map((section) => ({ ...section, findings: faultsOf(section, lang) })),
  };
}

function withFindings(section: Section, findings: Review["findings"], { round, lastRound }: Dossier): Section {
  const queries = queriesOf(
    findings.flatMap((each) => each.queries ?? []).filter((query) => !section.searched.includes(oneLine(query))),
  );
  // That nothing was found is an answer: once other searches are used up, it is no reason to ask a person.
  const isSettled =
    !section.paragraphs?.length && (round >= lastRound || (queries.length === 0 && section.passages.length === 0));
  if (isSettled) return section;
  return {
    ...section,
    queries,
    keywords: keywordsFor(queries),
    findings: findings.map(({ problem }) => ({ by: "reviewer", problem })),
  };
}

export function reflecting(reviewer: Agents["reviewer"]): Task<Dossier, Dossier> {
  return task({
    name: "reflect",
    async run(dossier: Dossier, ctx) {
      const { question, clarifications, guidance, sections } = dossier;
      const report = sections.map(({ heading, question, searched, paragraphs = [], passages }, index) => {
        const { cited } = checkCitations(paragraphs.join("\n"), passages);
        // Where the writer found no answer, the reviewer sees what the writer passed over.
        const relevant = paragraphs.length > 0 ? cited : passages;
        return { number: index + 1, heading, question, searched, paragraphs, passages: relevant.map(shown) };
      });
      const { findings } = await ctx.call(
        "review",
        reviewer,
        JSON.stringify({ question, clarifications, guidance, sections: report }),
      );
      // A finding about a section that is not there must not count as a pass, so it goes to all of them.
      const about = (number: number) =>
        findings.filter(({ section }) => section === number || section > sections.length);
      return {
        ...dossier,
        sections: sections.map((section, index) =>
          withFindings({ ...section, reviewed: true }, about(index + 1), dossier),
        ),
      };
    },
  });
}

const Decision = z.object({
  publish: z.boolean().optional().describe("Publish it as it stands, without the sections whose citations fail."),
});

/** A person gives guidance and more rounds, has it published as it stands, or rejects it. */
export function askingPerson(rounds: number): Task<Dossier, Dossier> {
  return task({
    name: "person",
    async run(dossier: Dossier, ctx) {
      const open = dossier.sections.filter(({ findings }) => findings.length > 0);
      const first = clip(oneLine(`${open[0]?.heading}: ${open[0]?.findings[0]?.problem}`), 240);
      const reply = await ctx.ask("decision", {
        kind: "escalation",
        reason: "max_rounds",
        priority: "high",
        summary: {
          en: `After ${dossier.round} round(s), ${open.length} section(s) still fail. Guide the writer with a note, or publish what passed. ${first}`,
          zh: `${dossier.round} 轮之后仍有 ${open.length} 节未通过。请在备注中给出指导，或发布已通过的部分。${first}`,
        },
        schema: Decision,
        data: open.map(({ heading, paragraphs, findings }) => ({ heading, paragraphs, findings })),
        retry: true,
      });
      if (reply.status === "rejected") return ctx.end(rejection(reply, "max_rounds"));
      const answer = reply.status === "answered" ? reply : undefined;
      if (answer?.value.publish) return dossier;
      const guidance = [...dossier.guidance, ...(answer?.note ? [answer.note] : [])];
      return { ...dossier, guidance, lastRound: dossier.round + (answer?.rounds ?? rounds) };
    },
  });
}
