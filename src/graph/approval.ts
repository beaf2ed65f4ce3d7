import type { Priority } from "../journal/events.js";
import { CONDITION_KEYS, type Conditions } from "../runtime/conditions.js";
import { IMPLEMENTATION, type Task } from "../runtime/context.js";
import { checkKeys, type Duration, misuse, toMs } from "../runtime/definition.js";
import { rejection } from "../runtime/outcome.js";
import type { Schema } from "../runtime/schema.js";
import { task } from "../runtime/task.js";
import { lineageOf } from "../runtime/versions.js";
import { isWording, type Wording } from "../runtime/wording.js";

export interface ApprovalOptions<Input> extends Conditions<NoInfer<Input>, NoInfer<Input>> {
  name: string;
  description?: string;
  /** Its version is that of the output too. */
  input?: Schema<unknown, Input>;
  /** The line that a person reads. They also get the input. */
  summary: Wording | ((input: Input) => Wording);
  /** Default: `"normal"`. */
  priority?: Priority;
  /** With no answer by then, it is rejected as `timeout`. Default: it waits. */
  timeout?: Duration;
}

/** A task that asks a person. It gives its input back if they approve, and otherwise ends `rejected`. */
export function approval<Input = unknown>(options: ApprovalOptions<Input>): Task<Input, Input> {
  const what = `approval "${options?.name}"`;
  checkKeys(options, ["name", "description", "input", "summary", "priority", "timeout", ...CONDITION_KEYS], what);
  const { summary, priority, timeout, ...definition } = options;
  if (typeof summary !== "function" && !isWording(summary))
    throw misuse(`${what} needs a summary: the line that a person reads.`);
  if (timeout !== undefined) toMs(timeout, `${what}: timeout`);
  const asking = task<Input, Input, unknown>({
    ...definition,
    async run(data, ctx) {
      const words = typeof summary === "function" ? summary(data) : summary;
      const reply = await ctx.ask("approval", { kind: "approval", summary: words, priority, timeout, data });
      if (reply.status === "answered") return data;
      if (reply.status === "rejected") return ctx.end(rejection(reply, "approval"));
      return ctx.end({ status: "rejected", reason: "timeout", detail: `Nobody approved it within ${timeout}.` });
    },
  });
  return {
    ...asking,
    outline: { start: [], nodes: [], edges: [], remark: "approval" },
    [IMPLEMENTATION]: { ...asking[IMPLEMENTATION], lineage: lineageOf(options.input) },
  };
}
