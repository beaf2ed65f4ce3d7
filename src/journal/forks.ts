import type { Json, JsonObject } from "./json.js";

/** A model as plain data: its name, and those of its options that hold no key. */
export type ModelTerms = JsonObject & { name: string };

/** Where a fork came from, and what it changes. It is carried from lap to lap, so every process that executes it obeys. */
export interface Fork {
  of: string;
  /** The step that it goes on from, and that step's lap. */
  at: string;
  lap: number;
  /** The first run in a line of forks, and when that was created. */
  root: string;
  createdAt: number;
  dry: boolean;
  model?: ModelTerms;
  checkerModel?: ModelTerms;
  instructions?: { agent: string; text: string };
  /** The effects without a `key` that were made after that step: by the fingerprint of the call, their cells. */
  made?: Record<string, string>;
  /** The likenesses of the shared values that were set after it. */
  sent?: string[];
}

/** What a fork starts with, besides its input. */
export interface Inheritance {
  /** The blob that holds the events to copy. Its first slice appends them. */
  history?: string;
  checkpoint?: string;
  drafts?: Drafts;
}

/** A shared value as a dry fork would have left it. Only that run sees it. */
export interface Draft {
  version: number;
  value?: Json;
}
export type Drafts = [key: string, draft: Draft][];

const DRY = " (dry)";

/** A dry fork is filed under a task of its own, so that its loop's workers, lists, reports and measures pass it by. */
export const dryTask = (task: string): string => task + DRY;
export const isDryTask = (task: string): boolean => task.endsWith(DRY);
/** The name of the code that executes a task's runs. */
export const loopOf = (task: string): string => (isDryTask(task) ? task.slice(0, -DRY.length) : task);

/** The cell, among the doors' values, that names the live fork which has taken over from a run. */
export const successorKey = (run: string): string => `forked/${run}`;
