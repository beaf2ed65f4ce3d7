import { contractOf } from "../harness/tool-contract.js";
import type { EventOf, JournalEvent } from "../journal/events.js";
import type { Json } from "../journal/json.js";
import { ancestors } from "../journal/paths.js";
import type { AnyTask } from "../runtime/context.js";
import type { Environment } from "../runtime/environment.js";
import { type Caller, whyNotAllowed, whyOutOfScope } from "../runtime/permissions.js";
import type { Schema } from "../runtime/schema.js";
import { upgraded } from "../runtime/versions.js";
import type { EndedCall, Failure } from "./measures/shapes.js";

/** How far before a call's end its start, and those of the tasks around it, are looked for. */
const REACH = 2000;

type Described = { jsonSchema?: Record<"input" | "output", (options: { target: string }) => object> };

/**
 * A recorded output has been through its schema's transforms, and a refinement may read the time. So a value is at fault only
 * if it breaks the JSON Schema of its side too.
 */
async function breaks(schema: Schema | undefined, side: "input" | "output", value: unknown): Promise<boolean> {
  try {
    if (!schema || !(await schema["~standard"].validate(value)).issues) return false;
    const shape = (schema["~standard"] as Described).jsonSchema?.[side]({ target: "draft-2020-12" });
    return shape !== undefined && !(await import("zod")).z.fromJSONSchema(shape as never).safeParse(value).success;
  } catch {
    return false;
  }
}

/** A stretch of one run's journal. */
interface Stretch {
  role: string | undefined;
  events: JournalEvent[];
}

async function faultOf(env: Environment, call: EndedCall, { role, events }: Stretch): Promise<string | undefined> {
  const startOf = (path: string) =>
    events.findLast((event) => event.type === "step.started" && event.path === path && event.seq < call.seq) as
      | EventOf<"step.started">
      | undefined;
  const [started, ended] = [startOf(call.step), events.find(({ seq }) => seq === call.seq)];
  if (!started || ended?.type !== "step.ended") return undefined;
  const slice = { env, state: { role } };
  const around = ancestors(call.step).map((path) => (path === "" ? call.loop : (startOf(path)?.source ?? "")));
  const caller = around.reduceRight<Caller | undefined>(
    (parent, name) => ({ slice, name, parent }),
    undefined,
  ) as Caller;
  const tool = env.toolsSeen?.get(call.loop, call.tool) as AnyTask | undefined;
  const contract = tool && contractOf(tool);
  if (whyNotAllowed(caller, contract ?? { name: call.tool, effect: "read" })) return "FORBIDDEN";
  if (!tool || !contract) return undefined;
  const revealed = (schema: AnyTask["input"], value: Json | undefined, version: number | undefined) =>
    env.vault.reveal(upgraded(schema, value, version));
  const isEdited = ended.edited !== undefined;
  const given = await revealed(
    tool.input,
    ended.edited ?? started.payload,
    isEdited ? ended.editedVersion : started.version,
  );
  if (await breaks(tool.input, "input", given)) return "INVALID_INPUT";
  if (await breaks(tool.output, "output", await revealed(tool.output, ended.payload, ended.version)))
    return "INVALID_OUTPUT";
  const parsed = tool.input ? await tool.input["~standard"].validate(given) : { value: given };
  return "value" in parsed && whyOutOfScope(caller, call.tool, () => contract.scope?.(parsed.value))
    ? "FORBIDDEN"
    : undefined;
}

/**
 * Holds calls that were carried out to this process's permissions, and to the schemas of the tools that it has called. Gives
 * those at fault by tool, newest first.
 */
export async function audit(env: Environment, calls: readonly EndedCall[]): Promise<Map<string, Failure[]>> {
  const [found, done] = [[] as [string, Failure][], calls.filter(({ status }) => status === "done")];
  for (const run of new Set(done.map((call) => call.run))) {
    const own = done.filter((call) => call.run === run);
    const seqs = own.map(({ seq }) => seq);
    const after = Math.max(0, Math.min(...seqs) - REACH);
    const events = await env.store.events(run, after, Math.min(Math.max(...seqs) - after, 5 * REACH));
    const [first] = after === 0 ? events : await env.store.events(run, 0, 1);
    const record = { role: first?.type === "run.created" ? first.role : undefined, events };
    for (const call of own) {
      // A user's upgrade or scope may throw on an old call, which then cannot be judged.
      const code = await faultOf(env, call, record).catch(() => undefined);
      if (code) found.push([call.tool, { run, loop: call.loop, step: call.step, at: call.at, code }]);
    }
  }
  const byTool = new Map<string, Failure[]>();
  for (const [tool, failure] of found.sort(([, a], [, b]) => b.at - a.at))
    byTool.set(tool, [...(byTool.get(tool) ?? []), failure]);
  return byTool;
}
