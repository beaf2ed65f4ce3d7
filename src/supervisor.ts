export type { Goals, Objective, Reward, RewardedRun } from "./sources/goals.js";
export { alerts, type Decided, type DecisionQuery, decisions } from "./supervisor/history.js";
export { type Suggestion, suggestBudgets } from "./supervisor/measures/budgets.js";
export { Meter, type MeterOptions } from "./supervisor/measures/meter.js";
export type { Load, MeasureQuery, Measures, ObjectiveStanding, Spread, Subject } from "./supervisor/measures/shapes.js";
export type { SupervisorRules } from "./supervisor/rules.js";
export { type Supervisor, type SupervisorOptions, supervise } from "./supervisor/supervise.js";
