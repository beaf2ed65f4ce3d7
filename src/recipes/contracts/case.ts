import { z } from "zod";
import type { Block } from "../../documents.js";
import type { Language } from "../../index.js";
import type { ContractFinding } from "./rules/check.js";

export const ContractInput = z.strictObject({
  /** The file's name, and its SHA-256 among the store's files. */
  name: z.string().min(1),
  hash: z.string().regex(/^[0-9a-f]{64}$/),
  /** The side to act for, by its name or what the contract calls it. Default: neutral. */
  party: z.string().optional(),
  /** Whose the tracked changes are. */
  author: z.string().optional(),
  /** The run of the last draft. */
  previous: z.string().optional(),
  /** Reasons, by the id of a finding or of a rule. */
  waive: z.record(z.string(), z.string().min(1)).optional(),
  checkOnly: z.boolean().optional(),
  /** The folder of the skill that the run keeps to, or `null` for the built-in one. Default: the task's own. */
  skill: z.string().min(1).nullish(),
  /** What else makes this review another one, such as whether a model takes part. */
  edition: z.string().optional(),
});
export type ContractInput = z.output<typeof ContractInput>;

export interface ContractQuestion {
  /** The field that answers it. */
  id: string;
  question: string;
  /** The question in both languages. */
  wording: Record<Language, string>;
  /** Whether the run can finish without it. */
  optional: boolean;
}

/** A finding, with its message in both languages. */
export type WordedFinding = ContractFinding & { wording: Record<Language, string> };

export type FileRole = "original" | "clean" | "report" | "redline_internal" | "redline_send" | "questions";

export interface ContractResult {
  /** Those still open. */
  findings: WordedFinding[];
  questions: ContractQuestion[];
  /** Paths, as `--out` was given. */
  files: Partial<Record<FileRole, string>>;
  /** The playbook's kind of contract. */
  kind: string;
  counts: { errors: number; warnings: number; changes: number; questions: number };
  waived: (WordedFinding & Waiver)[];
  /** Rules that nothing judged. */
  not_judged: string[];
}

export interface Waiver {
  reason: string;
  by: string;
}

/** What stays the same from round to round. */
export interface Matter {
  original: Block[];
  language: Language;
  /** It is a printed form, so only people change it. */
  isForm: boolean;
  party: string | undefined;
  waivers: Record<string, Waiver>;
}
