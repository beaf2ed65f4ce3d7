import { messageOf } from "../journal/errors.js";
import { type Asked, PRIORITIES } from "../journal/events.js";
import { isObject, type Json } from "../journal/json.js";
import type { Question, Race, WaitOptions } from "./context.js";
import { checkKeys, checkName, checkOneOf, type Duration, misuse, toMs } from "./definition.js";
import type { Environment } from "./environment.js";
import type { Result } from "./frame.js";
import { parseRecorded } from "./recorded.js";
import { checkSchema, jsonSchemaOf, type Schema } from "./schema.js";
import { bySignal, type Step, type StepSpec } from "./step.js";
import { lineageAround, lineageOf, upgraded } from "./versions.js";
import { answered, pause, request, sleepUntil } from "./waiting.js";
import { isWording, worded } from "./wording.js";

async function accept(
  step: Step,
  schema: Schema | undefined,
  value: Json | undefined,
  what: string,
): Promise<Json | undefined> {
  const { env } = step.slice;
  return env.vault.encode(await parseRecorded(env, schema, value, "INVALID_INPUT", what), what);
}

/** A signal comes from outside with no version. It is read as the newest one that it fits. */
async function acceptSignal(step: Step, schema: Schema | undefined, value: Json): Promise<Json | undefined> {
  let refusal: unknown;
  for (let version = lineageOf(schema)?.version ?? 1; version >= 1; version--) {
    try {
      return await accept(step, schema, upgraded(schema, value, version), "The signal");
    } catch (error) {
      refusal ??= error;
    }
  }
  throw refusal;
}

const inTurn = (step: Step, endedAt: number): Promise<void> | undefined =>
  step.slice.branches.size > 1 ? step.slice.parking.inTurn(endedAt) : undefined;

function timeoutOf(options: { timeout?: Duration }, what: string): (step: Step) => number | undefined {
  const ms = options.timeout === undefined ? undefined : toMs(options.timeout, `${what}: timeout`);
  return (step) => step.begin(undefined, ms === undefined ? undefined : step.now + ms).until;
}

export function sleepStep(duration: Duration, options: Race): StepSpec {
  checkKeys(options, ["unless"], "ctx.sleep");
  const ms = toMs(duration, "ctx.sleep");
  return {
    kind: "sleep",
    given: () => ms,
    unless: options.unless,
    async perform(step) {
      const until = step.begin(undefined, step.now + ms).until as number;
      await sleepUntil(step, until);
      await inTurn(step, until);
      return { status: "done" };
    },
  };
}

export function waitForStep(name: string, options: WaitOptions<unknown> & { timeout?: Duration }): StepSpec {
  checkKeys(options, ["signal", "schema", "timeout"], "ctx.waitFor");
  checkSchema(options.schema, "ctx.waitFor: schema");
  const { signal: wanted = name, schema } = options;
  checkName(wanted, "A signal's name");
  const begin = timeoutOf(options, "ctx.waitFor");
  return {
    kind: "waitFor",
    source: wanted,
    output: lineageAround(lineageOf(schema), (value, upgrade) => (value === undefined ? value : upgrade(value))),
    async perform(step) {
      const until = begin(step);
      for (;;) {
        const halted = step.checkpoint();
        if (halted) return halted;
        const signal = step.slice.signal(wanted);
        if (!signal) {
          if (until !== undefined && step.now >= until) return { status: "done" };
          await pause(step, { status: "waiting", reason: "signal", detail: `Waiting for "${wanted}".`, until });
          continue;
        }
        step.take(signal);
        await inTurn(step, signal.at);
        try {
          return {
            status: "done",
            ...bySignal(signal),
            payload: await acceptSignal(step, schema, signal.value),
          };
        } catch (error) {
          step.write({ type: "signal.dropped", signal: signal.seq, why: messageOf(error) });
        }
      }
    },
  };
}

export function askStep(question: Question<unknown>, env: Environment): StepSpec {
  checkKeys(
    question,
    ["summary", "kind", "reason", "priority", "schema", "data", "timeout", "retry", "unless"],
    "ctx.ask",
  );
  const { summary, kind = "question", priority = "normal", schema, retry, unless } = question;
  if (!isWording(summary)) throw misuse("ctx.ask needs a summary: the line that a person reads.");
  checkOneOf(kind, ["question", "approval", "escalation"], "ctx.ask: kind");
  checkOneOf(priority, PRIORITIES, "ctx.ask: priority");
  checkSchema(schema, "ctx.ask: schema");
  const reason = question.reason ?? (kind === "approval" ? "approval" : "needs_input");
  const data = env.vault.encode(question.data, "The request's data");
  const begin = timeoutOf(question, "ctx.ask");
  const reply = (payload: object): Result => ({ status: "done", payload: env.vault.encode(payload, "The reply") });
  return {
    kind: "ask",
    given: () => ({ summary: env.vault.scrub(worded(summary).summary), data: data ?? null }),
    output: lineageAround(lineageOf(schema), (given, upgrade) =>
      isObject(given) && given.value !== undefined ? { ...given, value: upgrade(given.value) ?? null } : given,
    ),
    unless,
    async perform(step) {
      const until = begin(step);
      const asked: Asked = {
        kind,
        reason,
        priority,
        ...worded(summary),
        schema: jsonSchemaOf(schema),
        version: lineageOf(schema)?.version,
        retry,
      };
      // The door checked the answer against the JSON Schema. Only the code knows its refinements, so it may ask again.
      for (let take = 0; ; take++) {
        const answer = await request(step, `ask ${take}`, asked, data, until);
        await inTurn(step, answer?.at ?? until ?? 0);
        if (!answer) return reply({ status: "timeout" });
        const { decision, by, note, grant } = answer;
        if (decision === "reject") return reply({ status: "rejected", by, note });
        if (decision === "retry") return reply({ status: "retry", by, note });
        try {
          const value = await accept(step, schema, answered(step, schema, answer), `The answer from ${by}`);
          return reply({ status: "answered", value, by, note, rounds: grant?.rounds });
        } catch (error) {
          Object.assign(asked, worded(summary, messageOf(error)));
        }
      }
    },
  };
}
