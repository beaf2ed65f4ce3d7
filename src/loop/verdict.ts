import { isObject } from "../journal/json.js";
import { misuse } from "../runtime/definition.js";
import { hasText, shape } from "./shapes.js";

export interface Finding {
  /** From 1. */
  number: number;
  /** What to change. It reaches the maker word for word. */
  fix: string;
  /** What is wrong. */
  problem?: string;
}

export type Verdict = (
  | { verdict: "pass" }
  | { verdict: "revise"; findings: Finding[] }
  | { verdict: "escalate"; reason: string }
) & {
  /** Plain data for the loop's own code, such as what a report needs. No model is shown it. */
  notes?: unknown;
};

type Fix = string | Omit<Finding, "number">;

/** Gives the verdict that a value holds, or else what is wrong with it. Nothing is read out of prose. */
export function readVerdict(value: unknown): Verdict | string {
  if (!isObject(value)) return 'A verdict is an object whose "verdict" is "pass", "revise" or "escalate".';
  const { verdict, reason } = value;
  const given = value.findings ?? [];
  if (!Array.isArray(given)) return '"findings" must be a list.';
  if (verdict === "pass")
    return given.length === 0 ? { verdict } : 'Work that passes has no findings. Use "revise" if it has.';
  if (verdict === "escalate") return hasText(reason) ? { verdict, reason } : '"escalate" needs a "reason".';
  if (verdict !== "revise") return '"verdict" must be "pass", "revise" or "escalate".';
  const findings: Finding[] = [];
  for (const item of given as unknown[]) {
    const { fix, problem } = isObject(item) ? item : { fix: item, problem: undefined };
    if (!hasText(fix)) return 'Each finding needs a concrete "fix".';
    findings.push({ number: findings.length + 1, fix, ...(hasText(problem) ? { problem } : {}) });
  }
  return findings.length > 0 ? { verdict, findings } : '"revise" needs at least one finding.';
}

function checked(value: object): Verdict {
  const verdict = readVerdict(value);
  if (typeof verdict === "string") throw misuse(verdict);
  return verdict;
}

/** The work is right. */
export function pass(): Verdict {
  return { verdict: "pass" };
}

/** The maker must change the work. Each finding is a concrete fix, or `{ problem, fix }`. */
export function revise(...findings: (Fix | readonly Fix[])[]): Verdict {
  return checked({ verdict: "revise", findings: findings.flat() });
}

/** No further round can help: a person must look. */
export function escalate(reason: string): Verdict {
  return checked({ verdict: "escalate", reason });
}

export function listFindings(findings: readonly Finding[]): string {
  return findings.map(({ number, fix, problem }) => `${number}. ${problem ? `${problem} Fix: ` : ""}${fix}`).join("\n");
}

const JSON_SCHEMA = {
  type: "object",
  properties: {
    verdict: { enum: ["pass", "revise", "escalate"] },
    findings: {
      type: "array",
      description: "Only with revise.",
      items: {
        type: "object",
        properties: { problem: { type: "string" }, fix: { type: "string" } },
        required: ["fix"],
      },
    },
    reason: { type: "string", description: "Only with escalate: why a person must look." },
  },
  required: ["verdict"],
};

/** The output of an agent that checks. */
export const VERDICT = shape<Verdict>(JSON_SCHEMA, readVerdict);
