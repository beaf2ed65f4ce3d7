import type { Origin, RunStatus } from "../journal/events.js";

export interface StartOptions {
  /** The same id resumes the same run; with other input it is an error. Default: the task's name and a new id. */
  id?: string;
  /** Decides, with `permissions`, what the run and those that it starts may call. It is fixed when the run is created. */
  role?: string;
  /** Where the input came from. */
  origin?: Origin;
  /**
   * Makes other input under the same id a signal of this name, not an error. `version` identifies the input, and a
   * version that the run has had before changes nothing.
   */
  changes?: { signal: string; version: string };
}

export interface Started {
  id: string;
  /** `changed`: the run got the input as a signal. `closed`: it has ended for good, and cannot take the change. */
  as: "new" | "known" | "changed" | "closed";
}

export interface RunQuery {
  task?: string;
  status?: RunStatus;
  newestFirst?: boolean;
  /** The id of the last run of the page before. */
  after?: string;
  /** Default: all. */
  limit?: number;
}
