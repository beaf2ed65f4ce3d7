import { approval } from "../graph/approval.js";
import type { Priority } from "../journal/events.js";
import type { AnyConditions } from "../runtime/conditions.js";
import type { AnyTask } from "../runtime/context.js";
import type { Duration } from "../runtime/definition.js";
import { rejection } from "../runtime/outcome.js";
import type { Schema } from "../runtime/schema.js";
import { task } from "../runtime/task.js";

/** The input of a node that asks a person: the line that they read, and what they decide about. */
interface Asked {
  summary: string;
  data: unknown;
}

interface Terms {
  priority?: Priority;
  timeout?: Duration;
}

const remarked = (asking: AnyTask, remark: string): AnyTask => ({
  ...asking,
  outline: { start: [], nodes: [], edges: [], remark },
});

/** It gives its data back if they approve. */
export function approvalNode(name: string, { priority, timeout }: Terms, conditions: AnyConditions): AnyTask {
  const asking = task({
    name,
    run: ({ summary, data }: Asked, ctx) =>
      ctx.call("ask", approval({ name, summary, priority, timeout, ...conditions }), data),
  });
  return remarked(asking, "approval");
}

/** It gives the answer, or with no shape for one, the person's note. */
export function questionNode(name: string, schema: Schema | undefined, { priority, timeout }: Terms): AnyTask {
  const asking = task({
    name,
    async run({ summary, data }: Asked, ctx) {
      const reply = await ctx.ask("question", { summary, schema, data, priority, timeout });
      if (reply.status === "answered") return schema ? reply.value : (reply.note ?? "");
      if (reply.status === "rejected") return ctx.end(rejection(reply, "needs_input"));
      return ctx.end({ status: "rejected", reason: "timeout", detail: `Nobody answered within ${timeout}.` });
    },
  });
  return remarked(asking, "question");
}
