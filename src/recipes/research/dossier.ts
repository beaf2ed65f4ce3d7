import { z } from "zod";
import type { Language } from "../../index.js";
import type { FileNote, Passage } from "../../search.js";

export const MAX_QUESTION = 2000;
export const MAX_SECTIONS = 8;

export const ResearchInput = z.object({
  question: z.string().trim().min(1).max(MAX_QUESTION),
  /** The hash that `keepCorpus` gave. */
  corpus: z.string().regex(/^[0-9a-f]{64}$/),
  /** A report needs a model. */
  kind: z.enum(["report", "digest"]),
  /** Given when the run should ask that source. Each only tells one such source from another. */
  web: z.string().optional(),
  knowledge: z.string().optional(),
  edition: z.string().optional(),
});
export type ResearchInput = z.infer<typeof ResearchInput>;

export type Source = "documents" | "web" | "knowledge";

/** A retrieved passage. For one from the web, `file` is its address, or empty. */
export interface Evidence extends Passage {
  source: Source;
}

export interface Finding {
  by: "rule" | "reviewer";
  problem: string;
}

export interface Section {
  heading: string;
  question: string;
  /** What to search for next, and the names to look up in a knowledge graph. */
  queries: string[];
  keywords: string[];
  /** What has been searched for. */
  searched: string[];
  passages: Evidence[];
  /** With citations by id. Absent until it is written, and empty if the passages do not answer its question. */
  paragraphs?: string[];
  /** What is still to be mended. */
  findings: Finding[];
  /** Whether the reviewer has seen these paragraphs. */
  reviewed?: boolean;
}

export interface MissingSource {
  source: Source;
  detail: string;
}

/** What goes from node to node. */
export interface Dossier {
  question: string;
  kind: ResearchInput["kind"];
  /** What a person said when asked what they meant. */
  clarifications: Clarification[];
  sections: Section[];
  missing: MissingSource[];
  /** How often it has been written, and how often it may be before a person is asked. */
  round: number;
  lastRound: number;
  /** A person's guidance, which holds for every later round. */
  guidance: string[];
}

export interface Clarification {
  asked: string;
  answer: string;
}

export interface ResearchResult {
  /** The path of the Markdown file. */
  report: string;
  /** Its SHA-256, by which the store's `files` give it. */
  hash: string;
  kind: ResearchInput["kind"];
  question: string;
  /** `citations` are numbers in `sources`. A section is `disputed`, `unreviewed` or `withheld` only by a person's decision. */
  sections: { heading: string; question: string; status: SectionStatus; citations: number[] }[];
  sources: (Evidence & { number: number })[];
  missing: MissingSource[];
  skipped: FileNote[];
  rounds: number;
}

export type SectionStatus = "found" | "not_found" | "disputed" | "unreviewed" | "withheld";

export const hasFindings = ({ sections }: Dossier): boolean => sections.some(({ findings }) => findings.length > 0);

export const hasQueries = ({ sections }: Dossier): boolean => sections.some(({ queries }) => queries.length > 0);

/** A report is in the language of its question. An English question may hold a Chinese name, and the other way round. */
export function languageOf(question: string): Language {
  const count = (pattern: RegExp): number => question.match(pattern)?.length ?? 0;
  return count(/\p{sc=Han}/gu) > count(/\p{sc=Latin}+/gu) ? "zh" : "en";
}

export const oneLine = (text: string): string => text.replace(/[\s\p{Cc}]+/gu, " ").trim();

export function clip(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most - 1).replace(/\p{Cs}$/u, "")}…` : text;
}
