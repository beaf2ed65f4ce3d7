import type { Block } from "../../../documents.js";
import type { Language } from "../../../index.js";
import { ELEMENTS, type Playbook } from "../playbook.js";
import { type Draft, draftOf, quoteOf } from "../reading/draft.js";
import { clip, squeeze } from "../reading/fold.js";
import { once, sha256 } from "../reading/recent.js";
import { amountMismatch } from "./amounts.js";
import { amountWords } from "./capitals.js";
import { disputeForum } from "./disputes.js";
import { missingElements } from "./elements.js";
import type { Fault, Severity } from "./finding.js";
import { unfilled } from "./gaps.js";
import { oneSidedPenalty } from "./one-sided.js";
import { ipBalance } from "./ownership.js";
import { paymentBalance } from "./payment.js";
import { penaltyCap } from "./penalty-cap.js";
import { confidentialityTerm } from "./secrecy.js";
import { vagueTerms } from "./vague.js";

const RULES = [
  amountMismatch,
  amountWords,
  vagueTerms,
  disputeForum,
  oneSidedPenalty,
  paymentBalance,
  ipBalance,
  penaltyCap,
  confidentialityTerm,
];

export const RULE_IDS: readonly string[] = [
  ...[...ELEMENTS, "amount-words", "amount-mismatch"].map((name) => `completeness.${name}`),
  "clarity.vague-term",
  "clarity.dispute-forum",
  "fairness.one-sided-penalty",
  "fairness.payment",
  "fairness.ip",
  "compliance.penalty-cap",
  "compliance.confidentiality-term",
];

/** A finding as people and scripts get it. */
export interface ContractFinding {
  /** The same for the same fault in a later round or draft. A waiver names it. */
  id: string;
  rule: string;
  severity: Severity;
  /** The draft's own words. Empty for something that is missing. */
  quote: string;
  message: string;
}

export type Identified = Fault & { id: string; quote: string };

export const shortHash = (text: string, length = 6): string => sha256(text).slice(0, length);

/** Names faults by rule and words, so that a name outlives edits elsewhere. */
function identify(draft: Pick<Draft, "lines">, faults: readonly Fault[]): Identified[] {
  const times = new Map<string, number>();
  return faults.map((fault) => {
    const quote = fault.span ? quoteOf(draft, fault.span) : "";
    const key = `${fault.rule}\n${fault.subject ?? ""}\n${fault.subject?.startsWith("blank ") ? "" : squeeze(quote)}`;
    times.set(key, (times.get(key) ?? 0) + 1);
    return { ...fault, id: `${fault.rule.split(".").at(-1)}-${shortHash(`${key}\n${times.get(key)}`)}`, quote };
  });
}

/** Applies a playbook's `severity`. */
export function graded({ severity }: Playbook, faults: readonly Fault[]): Fault[] {
  return faults.flatMap((fault) => {
    const set = severity[fault.rule];
    return set === "off" ? [] : [{ ...fault, severity: set ?? fault.severity }];
  });
}

/** Everything that the code rules find, errors first. */
export const faultsOf = once((draft: Draft): Identified[] => {
  const blanks = unfilled(draft);
  const spokenFor = new Set(
    blanks
      .filter(
        ({ severity, queries }) =>
          severity === "error" && !queries?.every(({ text }) => /[账帐] *[号户]|户 *名|开户|account/i.test(text.zh)),
      )
      .map(({ rule }) => rule),
  );
  const found = RULES.flatMap((rule) => rule(draft));
  // Unfair payment terms are mended, and need no second clause beside them.
  if (found.some(({ rule }) => rule === "fairness.payment")) spokenFor.add("completeness.payment");
  const faults = graded(draft.playbook, [...blanks, ...missingElements(draft, spokenFor), ...found]);
  return identify(draft, faults).sort((a, b) => Number(b.severity === "error") - Number(a.severity === "error"));
});

export function toFinding({ id, rule, severity, quote, message }: Identified, language: Language): ContractFinding {
  return {
    id,
    rule,
    severity,
    quote: quote.length > 600 ? clip(quote, 600).slice(0, -1) : quote,
    message: message[language],
  };
}

/** Checks a contract by the code rules alone. */
export function checkContract(
  blocks: readonly Block[],
  playbook: Playbook,
  language: Language = "en",
): ContractFinding[] {
  return faultsOf(draftOf(blocks, playbook)).map((fault) => toFinding(fault, language));
}
