export type { Goals, Objective, Reward, RewardedRun } from "./sources/goals.js";
export { alerts, type Decision, type DecisionQuery, decisions } from "./supervisor/history.js";
export { type Suggestion, suggestBudgets } from "./supervisor/measures/budgets.js";
export { type Measured, type MeasureOptions, measures } from "./supervisor/measures/measures.js";
export type { Failure, Load, Measures, ObjectiveStanding, Spread, Subject } from "./supervisor/measures/shapes.js";
export type { SupervisorRules } from "./supervisor/rules.js";
export type { Evidence, Move, RuleName, Topic } from "./supervisor/shapes.js";
export { type Supervisor, type SupervisorOptions, supervise } from "./supervisor/supervise.js";
