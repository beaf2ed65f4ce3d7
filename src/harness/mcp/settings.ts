import { isObject, type JsonObject, sha256 } from "../../journal/json.js";
import { checkKeys, checkOneOf, type Duration, misuse, positiveMs } from "../../runtime/definition.js";
import { matches } from "../../runtime/permissions.js";
import { tool } from "../tool.js";
import type { ToolOptions } from "../tool-contract.js";

const EFFECTS = ["read", "idempotent", "unrepeatable"] as const;
const TOOL_KEYS = ["approval", "editable", "timeout", "retry", "key", "scope", "production", "cost"] as const;

/** What `tool()` takes under the same names. Default `effect`: `unrepeatable`. */
export type McpToolOptions = Partial<
  Pick<ToolOptions<JsonObject, JsonObject, unknown, unknown>, (typeof TOOL_KEYS)[number]> & {
    effect: (typeof EFFECTS)[number];
  }
>;

/** An entry of `mcpServers`. In its command, arguments, variables and address, `${NAME}` is read from the environment. */
export interface McpServer {
  type?: "stdio" | "http" | "streamable-http";
  command?: string;
  args?: readonly string[];
  /** The server gets these, and of this process's variables only `HOME`, `PATH`, `USER` and the like. */
  env?: Readonly<Record<string, string>>;
  cwd?: string;
  url?: string;
  headers?: Readonly<Record<string, string>>;
  disabled?: boolean;
  /** Takes the server's word that a tool only reads, or is idempotent. Default: false. */
  trustAnnotations?: boolean;
  /** For each call. Default: `"60s"`. */
  timeout?: Duration;
  /** For connecting, and for listing its tools. Default: `"60s"`. */
  connectTimeout?: Duration;
  /**
   * By the server's own name for a tool, or a start of it and `*`. A longer name wins over a shorter, and `false` leaves
   * the tool out. A list leaves out all but those.
   */
  tools?: Readonly<Record<string, McpToolOptions | boolean>> | readonly string[];
}

export type Address =
  | { command: string; args: string[]; env: Record<string, string>; cwd?: string }
  | { url: string; headers: Record<string, string> };

/** An entry, checked. Its address still has `${NAME}` in it. */
export interface Server {
  name: string;
  /** What the names of its tools begin with. */
  prefix: string;
  address: Address;
  trustAnnotations: boolean;
  timeoutMs: number;
  connectTimeoutMs: number;
  /** The least specific first. */
  policies: [pattern: string, McpToolOptions | boolean][];
  warnings: string[];
}

const ADDRESS_KEYS = ["type", "command", "args", "env", "cwd", "url", "headers"];
const OWN_KEYS = ["disabled", "trustAnnotations", "timeout", "connectTimeout", "tools"];
/** Other clients' keys that can be ignored without allowing more than was meant. */
const FOREIGN_KEYS = ["name", "description", "autoApprove", "alwaysAllow", "trust", "transport", "transportType"];
const MAX_PREFIX = 24;
const MAX_NAME = 64;

/** A name that had to be changed ends in a hash of what it was, so that it is no other's, whatever else is listed. */
function fitted(name: string, clean: string, most: number): string {
  return clean === name && name.length <= most ? name : `${clean.slice(0, most - 7)}-${sha256(name).slice(0, 6)}`;
}

/** What a model, `permissions` and the journal call one of a server's tools. */
export function nameFor({ prefix }: Server, name: string): string {
  return prefix + fitted(name, name.replace(/[^\w-]+/g, "_"), MAX_NAME - prefix.length);
}

/** What the user has said of a tool, or nothing if it is left out. */
export function policyFor({ policies }: Server, name: string): McpToolOptions | undefined {
  const said = policies.filter(([pattern]) => matches(pattern, name)).map(([, policy]) => policy);
  return said.at(-1) === false ? undefined : Object.assign({}, ...said.filter(isObject));
}

function textOf(value: unknown, what: string): string {
  if (["string", "number", "boolean"].includes(typeof value)) return String(value);
  throw misuse(`${what} must be text.`);
}

function textsOf(given: unknown = {}, what: string): Record<string, string> {
  if (!isObject(given)) throw misuse(`${what} must give text by name.`);
  return Object.fromEntries(Object.entries(given).map(([name, value]) => [name, textOf(value, `${what}.${name}`)]));
}

function addressOf({ type, command, args = [], env, cwd, url, headers }: McpServer, what: string): Address {
  if (!command === !url) throw misuse(`${what} needs either a command or a url.`);
  if (String(type) === "sse")
    throw misuse(`${what}: the older SSE transport is not supported. Give its streamable HTTP url, often at /mcp.`);
  const types = url ? ["http", "streamable-http", "streamableHttp"] : ["stdio", "local"];
  if (type !== undefined) checkOneOf(type, types, `${what}: with a ${url ? "url" : "command"}, type`);
  if (url) return { url: textOf(url, `${what}: url`), headers: textsOf(headers, `${what}: headers`) };
  if (!Array.isArray(args)) throw misuse(`${what}: args must be a list.`);
  return {
    command: textOf(command, `${what}: command`),
    args: args.map((argument) => textOf(argument, `${what}: each of args`)),
    env: textsOf(env, `${what}: env`),
    ...(cwd === undefined ? {} : { cwd: textOf(cwd, `${what}: cwd`) }),
  };
}

function policiesOf(tools: unknown = {}, what: string): Server["policies"] {
  const listed = Array.isArray(tools) && tools.map((name) => [textOf(name, `${what}: each of tools`), true]);
  const given: unknown = listed ? Object.fromEntries([["*", false], ...listed]) : tools;
  if (!isObject(given)) throw misuse(`${what}: tools must give options by name, or be a list of names.`);
  for (const [name, policy] of Object.entries(given)) {
    if (name.slice(0, -1).includes("*")) throw misuse(`${what}: in "${name}", only the last character may be *.`);
    if (typeof policy === "boolean") continue;
    checkKeys(policy, ["effect", ...TOOL_KEYS], `${what}: tools.${name}`);
    const { effect = "unrepeatable", ...rest } = policy as McpToolOptions;
    checkOneOf(effect, EFFECTS, `${what}: tools.${name}.effect`);
    tool({ ...rest, effect, name, run() {} });
  }
  const weight = (pattern: string): number => (pattern.endsWith("*") ? pattern.length : Number.MAX_SAFE_INTEGER);
  return (Object.entries(given) as Server["policies"]).sort(([a], [b]) => weight(a) - weight(b));
}

function serverOf(name: string, entry: McpServer): Server {
  const what = `The MCP server "${name}"`;
  const own = Object.fromEntries(Object.entries(entry).filter(([key]) => !FOREIGN_KEYS.includes(key)));
  checkKeys(own, [...ADDRESS_KEYS, ...OWN_KEYS], what);
  const { trustAnnotations = false, timeout = "60s", connectTimeout = "60s", disabled = false } = entry;
  if (typeof trustAnnotations !== "boolean" || typeof disabled !== "boolean")
    throw misuse(`${what}: trustAnnotations and disabled must be true or false.`);
  // Some clients take a number for seconds, and others for milliseconds.
  const isBare = typeof timeout === "number";
  return {
    name,
    prefix: `${fitted(name, name.replace(/[^a-z\d-]+/gi, "_").replace(/_$/, ""), MAX_PREFIX)}__`,
    address: addressOf(entry, what),
    trustAnnotations,
    timeoutMs: positiveMs(isBare ? "60s" : timeout, `${what}: timeout`),
    connectTimeoutMs: positiveMs(connectTimeout, `${what}: connectTimeout`),
    policies: policiesOf(entry.tools, what),
    warnings: isBare ? [`Its timeout of ${timeout} has no unit, so "60s" is used.`] : [],
  };
}

/** Reads `{ mcpServers }`, `{ servers }` or the entries alone, with more settings for some of them. */
export function readServers(config: unknown, more: Readonly<Record<string, McpServer>>): Server[] {
  const isWrapper = (value: unknown): boolean => isObject(value) && Object.values(value).every(isObject);
  const entries = isObject(config) && (config.mcpServers ?? (isWrapper(config.servers) ? config.servers : config));
  if (!isObject(entries) || Object.keys(entries).length === 0)
    throw misuse('MCP needs servers, as in { "mcpServers": { "files": { "command": "…" } } }.');
  checkKeys(more, Object.keys(entries), "mcp");
  return Object.entries(entries).flatMap(([name, entry]) => {
    if (!isObject(entry)) throw misuse(`The MCP server "${name}" must be an object with a command or a url.`);
    const whole: McpServer = { ...entry, ...more[name] };
    return whole.disabled === true ? [] : [serverOf(name, whole)];
  });
}
