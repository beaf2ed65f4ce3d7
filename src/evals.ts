export { baselineText, readBaseline } from "./evals/baseline.js";
export type { Case } from "./evals/case.js";
export { type Baseline, type Comparison, compare } from "./evals/compare.js";
export { type Correction, type CorrectionsQuery, corrections } from "./evals/corrections.js";
export { type EvalOptions, evaluate } from "./evals/evaluate.js";
export type { CaseResult, Evaluation } from "./evals/evaluation.js";
export type { Estimate } from "./evals/intervals.js";
export type { Scorer } from "./evals/scoring.js";
