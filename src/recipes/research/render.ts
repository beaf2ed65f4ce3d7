import type { Language } from "../../index.js";
import { translateFileNote } from "../../kit.js";
import { type Corpus, citationsIn, type FileNote } from "../../search.js";
import {
  type Dossier,
  type Evidence,
  languageOf,
  type ResearchInput,
  type ResearchResult,
  type Section,
  type SectionStatus,
} from "./dossier.js";
import { literal, numbered, quotation } from "./markdown.js";
import { WORDS } from "./words.js";

type Words = (typeof WORDS)["en"];
export type Rendered = Omit<ResearchResult, "report" | "hash"> & { markdown: string };

const LISTED_FILES = 50;

function statusOf({ passages, paragraphs, findings, reviewed }: Section, { kind }: Dossier): SectionStatus {
  if (findings.some(({ by }) => by === "rule")) return "withheld";
  if (!(kind === "digest" ? passages : paragraphs)?.length) return "not_found";
  if (kind === "report" && !reviewed) return "unreviewed";
  return findings.length > 0 ? "disputed" : "found";
}

/** It throws for an id that the section did not retrieve, so no report with such a citation is ever written. */
function citedIn(section: Section, dossier: Dossier): Evidence[] {
  if (statusOf(section, dossier) === "withheld") return [];
  if (dossier.kind === "digest") return section.passages;
  const ids = (section.paragraphs ?? []).flatMap(citationsIn).flatMap((citation) => citation.ids);
  return [...new Set(ids)].map((id) => {
    const passage = section.passages.find((each) => each.id === id);
    if (!passage) throw new Error(`The section "${section.heading}" cites ${id}, which it did not retrieve.`);
    return passage;
  });
}

function originOf({ source, file, heading, place }: Evidence, words: Words): string {
  const parts = source === "web" ? [literal(heading), file && `<${file}>`] : [file, heading, place].map(literal);
  return [source !== "documents" && words.source[source], ...parts].filter(Boolean).join(" · ");
}

function bodyOf(section: Section, dossier: Dossier, numberOf: (id: string) => number, words: Words): string[] {
  const status = statusOf(section, dossier);
  if (status === "withheld") return [words.withheld];
  if (status === "not_found")
    return [words.nothingHere, words.searchedFor + section.searched.map(literal).join(words.semicolon)];
  if (dossier.kind === "digest") {
    const above = dossier.sections.slice(0, dossier.sections.indexOf(section)).flatMap(({ passages }) => passages);
    return section.passages.flatMap((each) => [
      `[${numberOf(each.id)}] · ${originOf(each, words)}`,
      above.some(({ id }) => id === each.id) ? words.above : quotation(each.text),
    ]);
  }
  return [
    ...(section.paragraphs ?? []).map((paragraph) => numbered(paragraph, numberOf)),
    ...(status === "unreviewed" ? [`> ${words.unreviewed}`] : []),
    ...section.findings.map(({ problem }) => `> ${words.disputed}${literal(problem)}`),
  ];
}

function scopeOf(input: ResearchInput, { missing }: Dossier, corpus: Corpus, lang: Language): string {
  const words = WORDS[lang];
  const notes = (label: string, all: readonly FileNote[]): string[] => [
    ...all
      .slice(0, LISTED_FILES)
      .map(
        ({ file, reason }) => `${label}${words.colon}${literal(file)} · ${literal(translateFileNote(reason, lang))}`,
      ),
    ...(all.length > LISTED_FILES ? [label + words.colon + words.more(all.length - LISTED_FILES)] : []),
  ];
  const stateOf = (source: string): string =>
    missing.some((each) => each.source === source) ? words.missing : words.asked;
  const remote = (["web", "knowledge"] as const).filter((source) => input[source] !== undefined);
  return [
    words.source.documents + words.colon + words.read(corpus.files.length, corpus.passages.length),
    ...remote.map((source) => words.source[source] + words.colon + stateOf(source)),
    ...notes(words.skipped, corpus.skipped),
    ...notes(words.partly, corpus.warnings),
  ]
    .map((line) => `- ${line}`)
    .join("\n");
}

/** The report, and the same as data. Sources are numbered in the order in which they are first cited. */
export function render(input: ResearchInput, dossier: Dossier, corpus: Corpus): Rendered {
  const { question, kind, missing, clarifications, round: rounds } = dossier;
  const lang = languageOf(question);
  const words = WORDS[lang];
  const cited = new Map(dossier.sections.flatMap((each) => citedIn(each, dossier)).map((each) => [each.id, each]));
  const sources = [...cited.values()].map((passage, index) => ({ number: index + 1, ...passage }));
  const numberOf = (id: string): number => sources.findIndex((source) => source.id === id) + 1;
  const sections = dossier.sections.map((section) => ({
    heading: section.heading,
    question: section.question,
    status: statusOf(section, dossier),
    citations: citedIn(section, dossier).map(({ id }) => numberOf(id)),
  }));
  const isEmpty = sections.every(({ status }) => status === "not_found");
  const blocks = [
    `# ${literal(question)}`,
    ...(isEmpty && kind === "report" ? [] : [`_${words[kind]}_`]),
    ...(isEmpty ? [`**${words.nothing}**`] : []),
    ...missing.map(
      ({ source, detail }) => `**${words.missing}**${words.colon}${words.source[source]} · ${literal(detail)}`,
    ),
    ...clarifications.map(({ asked, answer }) => `${words.clarified}${literal(asked)} — ${literal(answer)}`),
    ...dossier.sections.flatMap((section) => [
      ...(section.heading === question ? [] : [`## ${literal(section.heading)}`]),
      ...bodyOf(section, dossier, numberOf, words),
    ]),
    ...(sources.length > 0 ? [`## ${words.sources}`] : []),
    ...sources.flatMap((source) => [
      `[${source.number}] · ${originOf(source, words)}`,
      ...(kind === "report" ? [quotation(source.text)] : []),
    ]),
    `## ${words.scope}`,
    scopeOf(input, dossier, corpus, lang),
  ];
  const markdown = `${blocks.join("\n\n")}\n`;
  return { markdown, kind, question, sections, sources, missing, skipped: [...corpus.skipped], rounds };
}
