import { readFileSync } from "node:fs";
import { type Equipment, equipment, SUPPLIES } from "./harness/equipment.js";
import type { McpResult } from "./harness/mcp/result.js";
import { type McpServer, nameFor, policyFor, readServers, type Server } from "./harness/mcp/settings.js";
import { callOf, ServerSupply } from "./harness/mcp/supply.js";
import { messageOf } from "./journal/errors.js";
import type { Task } from "./runtime/context.js";
import { checkKeys, checkName, checkOneOf, misuse } from "./runtime/definition.js";
import { decodeText } from "./sources/tables/decode.js";

export type { McpResult } from "./harness/mcp/result.js";
export type { McpServer, McpToolOptions } from "./harness/mcp/settings.js";

type Entries = Readonly<Record<string, McpServer>>;

/** Tools that an agent gets by listing this among its `tools`. Each is named `<server>__<tool>`. */
export interface McpTools extends Equipment<"mcp"> {}

export interface McpServers extends McpTools {
  /** Of the servers that are not disabled. */
  readonly names: readonly string[];
  /** Some of the tools, by those names. A name may end in `*`. A server with none of them is not started. */
  only(...names: string[]): McpTools;
  /**
   * One tool, by the server's own name for it: for `ctx.call`, or for an agent. A call waits for a server whose tools
   * cannot be listed; with `wait: false` it fails as `SERVER_UNAVAILABLE`.
   */
  tool(server: string, name: string, options?: { wait?: boolean }): Task<object, McpResult>;
}

function readFile(file: string | URL): unknown {
  let text: string;
  try {
    text = decodeText(readFileSync(file));
  } catch (error) {
    throw misuse(`The MCP servers in ${file} cannot be read: ${messageOf(error)}`);
  }
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the file, which may hold a key.
    const position = /position (\d+)/.exec(messageOf(error))?.[1];
    const place = position ? `, at line ${text.slice(0, Number(position)).split("\n").length}` : "";
    throw misuse(`${file} is not valid JSON${place}. It may have no comments, and no comma before a closing bracket.`);
  }
}

function only(servers: readonly Server[], names: readonly string[]): McpTools {
  const mayName = ({ prefix }: Server, name: string): boolean =>
    name.startsWith(prefix) || (name.endsWith("*") && prefix.startsWith(name.slice(0, -1)));
  for (const name of names) {
    checkName(name, "A tool's name");
    if (servers.some((server) => mayName(server, name))) continue;
    throw misuse(
      `No MCP tool can be named "${name}". They are: ${servers.map(({ prefix }) => `${prefix}*`).join(", ")}.`,
    );
  }
  const supplies = servers.flatMap((server) => {
    const own = names.filter((name) => mayName(server, name));
    return own.length > 0 ? [new ServerSupply(server, own)] : [];
  });
  return { kind: "mcp", [SUPPLIES]: supplies };
}

/**
 * MCP servers, in the usual `mcpServers` form or a JSON file of it. `settings` are laid over the entries of the same
 * names. Nothing starts here: a runtime connects when a run first needs a server, and ends it on `close()`.
 */
export function mcp(config: string | URL | { mcpServers: Entries } | Entries, settings: Entries = {}): McpServers {
  const servers = readServers(
    typeof config === "string" || config instanceof URL ? readFile(config) : config,
    settings,
  );
  const names = servers.map((each) => each.name);
  return {
    names,
    ...equipment(
      "mcp",
      servers.map((server) => new ServerSupply(server)),
    ),
    only: (...chosen) => only(servers, chosen),
    tool(from, name, options = {}) {
      checkOneOf(from, names, "The MCP server");
      checkKeys(options, ["wait"], "An MCP tool");
      checkName(name, "A tool's name");
      const server = servers.find((each) => each.name === from) as Server;
      if (!policyFor(server, name)) throw misuse(`The settings of the MCP server "${from}" leave out "${name}".`);
      return {
        ...callOf(server, name, options.wait ?? true),
        [SUPPLIES]: [new ServerSupply(server, [nameFor(server, name)])],
      };
    },
  };
}
