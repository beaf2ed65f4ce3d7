import type { Json } from "../journal/json.js";

/** `unsure`: nobody is working on it, and it may have happened. Whoever takes it next must find out first. */
export type KeyState = "held" | "unsure" | "free" | "done";

/** What the store knows of an effect whose key spans runs. */
export type KeyRecord = {
  state: KeyState;
  generation: number;
  /** The fingerprint of the arguments. */
  args: string;
  run: string;
  /** The lap and path of the call. */
  step: string;
  /** The fallback that a switch had make the call. Only it can say what became of it. */
  via?: string;
  output?: Json;
  /** Of the tool's schemas, where they are above 1. */
  inputVersion?: number;
  outputVersion?: number;
};
