import { LoopwrightError } from "../journal/errors.js";
import type { Answered, Granted } from "../journal/events.js";
import { canonical, isObject, type Json, type JsonObject } from "../journal/json.js";
import type { StoredRequest } from "../journal/store.js";
import { BUDGET_KEYS, type Budget, toLimits } from "./budget.js";
import { checkKeys, count } from "./definition.js";
import { deliver, type Environment } from "./environment.js";
import { parse, type Schema } from "./schema.js";
import { currentUser } from "./user.js";

export interface Signed {
  /** Who decided. Default: the user that this process runs as. */
  by?: string;
  /** Why; or, to an escalation, guidance. */
  note?: string;
}

export type Grant = Budget & { rounds?: number };

export interface Decision extends Signed {
  decision: Answered["decision"];
  value?: unknown;
  set?: Record<string, unknown>;
  grant?: Grant;
  stop?: boolean;
}

const invalid = (message: string): LoopwrightError => new LoopwrightError("INVALID_ANSWER", message);

function closed(request: StoredRequest): LoopwrightError {
  const { id, answer, why } = request;
  if (!answer) return new LoopwrightError("REQUEST_WITHDRAWN", `Request ${id} was withdrawn because ${why}.`);
  const verb = { approve: "approved", reject: "rejected", answer: "answered", retry: "retried" }[answer.decision];
  const when = new Date(answer.at).toISOString();
  return new LoopwrightError("ALREADY_ANSWERED", `Request ${id} was already ${verb} by ${answer.by} at ${when}.`);
}

/** Gives a request that can still be answered, or says what became of it. */
export function checkOpen(id: string, request: StoredRequest | undefined): StoredRequest {
  if (!request) throw new LoopwrightError("UNKNOWN_REQUEST", `There is no request ${id} in this store.`);
  if (request.status !== "open") throw closed(request);
  return request;
}

function toGranted(grant: Grant | undefined): Granted | undefined {
  if (grant === undefined) return undefined;
  checkKeys(grant, [...BUDGET_KEYS, "rounds"], "A grant");
  const { rounds, ...budget } = grant;
  return {
    ...toLimits(budget, "A grant"),
    ...(rounds === undefined ? {} : { rounds: count(rounds, "A grant: rounds") }),
  };
}

/** zod rebuilds a pattern without its `u` flag, and would then refuse valid text. Those patterns are left to the run. */
function withoutUnicodePatterns(schema: JsonObject): unknown {
  return JSON.parse(JSON.stringify(schema), (key, value) =>
    key === "pattern" && /\\[pPu]\{/.test(String(value)) ? undefined : value,
  );
}

/** The process that answers may not have the task's code, so the request carries its schema as JSON. */
async function checkAgainst(schema: JsonObject, value: unknown, what: string): Promise<void> {
  const { z } = await import("zod");
  let checker: Schema;
  try {
    checker = z.fromJSONSchema(withoutUnicodePatterns(schema) as Parameters<typeof z.fromJSONSchema>[0]);
  } catch {
    // The run checks the answer against the real schema in any case, and asks again if it must.
    return;
  }
  const { properties, additionalProperties } = schema;
  const known = isObject(properties) && !additionalProperties ? Object.keys(properties) : undefined;
  const stranger = known && isObject(value) ? Object.keys(value).find((key) => !known.includes(key)) : undefined;
  if (stranger !== undefined) throw invalid(`${what} has no field "${stranger}". It takes: ${known?.join(", ")}.`);
  await parse(checker, value, "INVALID_ANSWER", what);
}

async function editedArguments(
  env: Environment,
  request: StoredRequest,
  set: Record<string, unknown>,
): Promise<unknown> {
  const { data, editable, schema } = request;
  if (!isObject(data)) throw invalid(`Request ${request.id} has no fields to edit.`);
  const edits = env.vault.encode(set, "The edit") as JsonObject;
  const changed = Object.keys(edits).filter((field) => canonical(edits[field]) !== canonical(data[field]));
  const fixed = editable && changed.find((field) => !editable.includes(field));
  if (fixed) throw invalid(`"${fixed}" cannot be edited. Editable: ${editable.join(", ") || "nothing"}.`);
  const edited = { ...data, ...edits };
  if (schema) await checkAgainst(schema, await env.vault.reveal(edited), "The edit");
  return changed.length > 0 ? edited : undefined;
}

/** Checks that a decision fits its request, and gives the value to record. */
async function valueFor(env: Environment, request: StoredRequest, given: Decision): Promise<unknown> {
  const { id, needs, schema } = request;
  if (given.decision === "retry" && !request.retry)
    throw new LoopwrightError("NOT_RETRIABLE", `Request ${id} cannot be retried: answer or reject it.`);
  if (given.decision === "reject" || given.decision === "retry") return undefined;
  if (needs && !(given.grant && needs in given.grant)) {
    throw invalid(`Request ${id} needs more budget: grant ${needs}, or reject it.`);
  }
  if (request.kind === "approval" && given.decision !== "approve") {
    throw invalid(`Request ${id} is an approval: approve or reject it.`);
  }
  if (request.tool !== undefined) return given.set && editedArguments(env, request, given.set);
  const value = given.value ?? given.set ?? (schema?.type === "object" ? {} : undefined);
  if (schema) await checkAgainst(schema, value, "The answer");
  else if (given.set) throw invalid(`Request ${id} has no fields to set. Answer it with a note.`);
  return value;
}

/** Records a decision. Of several at once, one wins and the others are told who did. Gives the run's id. */
export async function decide(env: Environment, id: string, given: Decision): Promise<string> {
  const { store, vault, clock } = env;
  const request = checkOpen(id, await store.request(id));
  const grant = toGranted(given.grant);
  const payload: Json | undefined = vault.encode(await valueFor(env, request, given), "The answer");
  const { decision, by = currentUser(), stop } = given;
  const note = given.note === undefined ? undefined : vault.scrub(String(given.note));
  await vault.save();
  const answer = { type: "request.answered", request: id, decision, by, note, grant, stop } as const;
  const delivery = await deliver(env, request.run, { ...answer, path: request.step, at: clock.now(), payload });
  if (delivery !== "delivered") throw closed((await store.request(id)) ?? request);
  return request.run;
}
