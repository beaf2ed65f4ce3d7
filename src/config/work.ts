import type { JsonObject } from "../journal/json.js";
import type { AnyTask } from "../runtime/context.js";
import { jsonSchemaOf } from "../runtime/schema.js";
import { agentOf } from "./agents.js";
import type { Library, Role } from "./library.js";
import type { Spec, Work } from "./reading/format.js";
import type { Node } from "./reading/tree.js";
import { samePlace } from "./reading/walk.js";

/** A maker, a checker, an act or a node. With no task, what it is given is its output. */
export interface Placed {
  task?: AnyTask;
  /** What it is given, where the file says. */
  input?: Node;
  /** The shape of its output, where that is known. */
  output?: JsonObject;
}

const placed = (task: AnyTask, input?: Node): Placed => ({
  task,
  input,
  output: jsonSchemaOf(task.output) ?? (task.kind === "agent" ? { type: "string" } : undefined),
});

/** `name` is for an agent that is defined on the spot. */
export function workOf(name: string, written: Spec<typeof Work>, role: Role, library: Library): Placed {
  if ("kind" in written) return placed(library.task(written, role));
  if ("task" in written) return placed(library.task(written.task, role), written.input);
  if ("value" in written) return { input: written.value };
  // Here `input` says what it is given, and is no shape.
  const own = samePlace(written, { ...written, input: undefined });
  return placed(
    library.define(written, () => agentOf(name, own, role, library)),
    written.input,
  );
}
