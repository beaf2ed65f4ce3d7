import { AjvJsonSchemaValidator } from "@modelcontextprotocol/client/validators/ajv";
import { canonical, isObject, type JsonObject } from "../../journal/json.js";
import type { AnyTask } from "../../runtime/context.js";
import { positiveMs } from "../../runtime/definition.js";
import type { Environment } from "../../runtime/environment.js";
import { heldBy } from "../../runtime/held.js";
import { shape } from "../shape.js";
import { tool } from "../tool.js";
import { type Effect, ToolFailure } from "../tool-contract.js";
import { Connection, type Listed, PING_MS } from "./connection.js";
import { errorText, type McpResult, present, readResult } from "./result.js";
import { nameFor, policyFor, type Server } from "./settings.js";

type Check = (value: unknown) => string | undefined;

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const MAX_CHECKS = 1000;
const checks = new Map<string, Check>();

function compile(schema: JsonObject): Check {
  const { $schema: _, ...bare } = schema;
  for (const form of [schema, { ...bare, $schema: "http://json-schema.org/draft-07/schema#" }]) {
    try {
      // One validator each, since it would take two schemas with one $id for the same.
      const validate = new AjvJsonSchemaValidator().getValidator(form);
      return (value) => validate(value).errorMessage;
    } catch {
      // It may be of a dialect that is not known, or not of the one that it names.
    }
  }
  // A schema that cannot be compiled is left for the server to enforce.
  return () => undefined;
}

function faultIn(value: unknown, schema: JsonObject): string | undefined {
  const key = JSON.stringify(schema);
  if (checks.size >= MAX_CHECKS) checks.clear();
  if (!checks.has(key)) checks.set(key, compile(schema));
  return checks.get(key)?.(value);
}

/** Providers refuse arguments with no `properties`, or with alternatives at the top. Calls are checked against the whole. */
function offered({ anyOf, oneOf, allOf, not: _, ...schema }: JsonObject): JsonObject {
  const parts = [anyOf, oneOf, allOf, schema].flat().filter(isObject) as JsonObject[];
  return { ...schema, type: "object", properties: Object.assign({}, ...parts.map((part) => part.properties)) };
}

/** A call that ran gives `misfit` to say why its result cannot be used. A person who vouches for one need give nothing. */
const RESULT = shape<McpResult>({ type: "object", properties: { text: { type: "string" } } }, (value) =>
  typeof value.misfit === "string" ? value.misfit : { text: "", ...value },
);

export function connectionTo(server: Server, env: Environment): Connection {
  const key = `mcp ${canonical([server.name, server.address, server.connectTimeoutMs])}`;
  return heldBy(env, key, () => new Connection(server, (secret) => env.vault.withhold(secret)));
}

export function effectOf(server: Server, { name, claims }: Listed): Effect {
  return policyFor(server, name)?.effect ?? ((server.trustAnnotations && claims) || "unrepeatable");
}

/** One of a server's tools as a tool of ours. Making it needs no server. */
export function toolOf(server: Server, listed: Listed, env: Environment): AnyTask {
  const { timeout, key, ...policy } = policyFor(server, listed.name) ?? {};
  const effect = effectOf(server, listed);
  const timeoutMs = Math.min(LONGEST_TIMER_MS, timeout ? positiveMs(timeout, "timeout") : server.timeoutMs);
  const made = tool<JsonObject, unknown, unknown, McpResult>({
    ...policy,
    name: nameFor(server, listed.name),
    description: listed.description,
    input: shape(offered(listed.input), (value) => faultIn(value, listed.input) ?? (value as JsonObject)),
    output: RESULT,
    effect,
    key: effect === "read" ? undefined : key,
    // The connection keeps the times, since only it knows whether a call that ran out of time had been sent.
    timeout: `${Math.min(LONGEST_TIMER_MS, timeoutMs + 4 * (server.connectTimeoutMs + PING_MS))}ms`,
    async run(args, { signal, files }) {
      const connection = connectionTo(server, env);
      const result = await connection.call(listed, args, { isEffect: effect !== "read", timeoutMs, signal });
      if (result.isError) throw new ToolFailure(connection.blanked(errorText(result)));
      const misfit = listed.output && faultIn(result.structuredContent ?? null, listed.output);
      return misfit ? { misfit: `It does not fit its own schema: ${misfit}` } : readResult(result, files);
    },
  });
  return Object.assign(made, { present });
}
