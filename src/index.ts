export { graph } from "./graph/graph.js";
export type { GraphOptions } from "./graph/options.js";
export { type LanguageModel, type Model, type ModelOptions, model } from "./harness/model.js";
export type { PersonalKind } from "./harness/personal.js";
export type { Price } from "./harness/prices.js";
export type { Retry } from "./harness/retry.js";
export { tool } from "./harness/tool.js";
export {
  type Confirmation,
  type Done,
  type Effect,
  type Lookup,
  type Tool,
  type ToolCall,
  ToolFailure,
  type ToolOptions,
  type Undo,
} from "./harness/tool-contract.js";
export type { Change, Difference } from "./journal/changes.js";
export { type ErrorInfo, LoopwrightError } from "./journal/errors.js";
export type { JournalEvent, Priority, RequestKind, RunStatus } from "./journal/events.js";
export type { Json } from "./journal/json.js";
export type { SecretOptions } from "./journal/secrets.js";
export type { Backlog, Pruned } from "./journal/store.js";
export type { Plan, Reflection } from "./loop/advisers.js";
export { type AgentOptions, agent } from "./loop/agent.js";
export type { Answered, Chat, ChatOptions, Unanswered } from "./loop/chat.js";
export { type Ending, type Impasse, type LoopOptions, loop } from "./loop/maker-checker.js";
export type { Recovery, RecoveryRule, Remedy, Situation } from "./loop/recovery-table.js";
export type { Brief, Checker, Review } from "./loop/roles.js";
export { type Session, type SessionOptions, session } from "./loop/session.js";
export type { Action } from "./loop/trail.js";
export { escalate, type Finding, pass, revise, type Verdict } from "./loop/verdict.js";
export type { Grant } from "./runtime/answers.js";
export type { Budget } from "./runtime/budget.js";
export type { Caps } from "./runtime/caps.js";
export type { Checkup } from "./runtime/checkup.js";
export type { Clock } from "./runtime/clock.js";
export type { Conditions } from "./runtime/conditions.js";
export type { AnyTask, CallOptions, Context, Files, Question, Reply, StepTools, Task } from "./runtime/context.js";
export type { Duration } from "./runtime/definition.js";
export type { Activity, Allowance, Permissions } from "./runtime/environment.js";
export { type OpenOptions, open } from "./runtime/open.js";
export type { Observation, Outcome, Signal } from "./runtime/outcome.js";
export type { WorkerInfo } from "./runtime/presence.js";
export type { Runtime } from "./runtime/runtime.js";
export type { Schema } from "./runtime/schema.js";
export type { Started, StartOptions } from "./runtime/starting.js";
export type { Switch, SwitchChange, Switches, SwitchRecord } from "./runtime/switch-terms.js";
export { type TaskOptions, task } from "./runtime/task.js";
export { type Versions, versioned } from "./runtime/versions.js";
export type { Request, RequestQuery, Run, RunOutcome, RunQuery, Stats, Trend, TrendQuery } from "./runtime/views.js";
export type { Language, Wording } from "./runtime/wording.js";
export {
  type InputFile,
  type Intake,
  type Pass,
  type Problem,
  type Process,
  type Reading,
  type Recipe,
  type RecipeOption,
  type RecipeOptions,
  type Report,
  recipe,
  type Settings,
} from "./sources/recipe.js";
export type { OutputsOf, RunOutput, ViewField, ViewPanel, Views } from "./sources/views/declared.js";
