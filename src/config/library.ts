import type { Equipment } from "../harness/equipment.js";
import type { LanguageModel, Model, ModelOptions } from "../harness/model.js";
import type { AnyTask } from "../runtime/context.js";
import type { Spec, Model as WrittenModel } from "./reading/format.js";
import type { Source } from "./reading/scalars.js";
import type { Scalar } from "./reading/tree.js";
import type { Modules } from "./tools/modules.js";

/** An agent that checks, or is inside a checker, gets the checker's model. */
export type Role = "maker" | "checker";

/** What the doors add to a file. */
export interface YamlSettings {
  model?: Model | LanguageModel;
  checkerModel?: Model | LanguageModel;
  maxRounds?: number;
}

export interface Setting extends YamlSettings {
  /** Makes a model that the file names. */
  modelNamed(name: string, options: ModelOptions): Model;
}

/** What one definition may ask of the file around it. A name that leads nowhere is noted, and gives a stand-in. */
export interface Library {
  readonly source: Source;
  readonly modules: Modules;
  readonly setting: Setting;
  /** The model that the file names for all its agents. */
  readonly model: Spec<typeof WrittenModel> | undefined;
  readonly modelAt: number;
  has(name: string): boolean;
  task(name: Scalar, role: Role): AnyTask;
  /** An agent's tools: tasks, MCP servers, or some of their tools. With no names, all that the file has. */
  equipment(names: readonly Scalar[] | undefined, role: Role): (AnyTask | Equipment<"mcp">)[];
  skills(folders: string[]): Equipment<"skills">;
  /** `prepare` checks the parts. If all are sound, what it gives makes the task, and the library's refusal gets a place. */
  define(written: object, prepare: () => () => AnyTask, locate?: (message: string) => number | undefined): AnyTask;
}
