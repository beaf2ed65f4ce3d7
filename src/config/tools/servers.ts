import { resolve } from "node:path";
import { type Equipment, SUPPLIES } from "../../harness/equipment.js";
import type { McpServer } from "../../harness/mcp/settings.js";
import { messageOf } from "../../journal/errors.js";
import type { AnyTask } from "../../runtime/context.js";
import { given } from "../given.js";
import { say } from "../problems.js";
import type { Server, Spec } from "../reading/format.js";
import type { Source } from "../reading/scalars.js";
import type { Scalar } from "../reading/tree.js";
import { placeOf } from "../reading/walk.js";
import { useUnder } from "../variables.js";
import { guardsOf } from "./guards.js";

export interface Servers extends Equipment<"mcp"> {
  only(...names: string[]): Equipment<"mcp">;
  tool(server: string, name: string): AnyTask;
}

/** `mcp` of the public entry, which this layer may not import. */
export type Connect = (config: string | { mcpServers: Record<string, McpServer> }) => Servers;

function entryOf(written: Spec<typeof Server>, source: Source): McpServer {
  /** Variables are only checked here. The connection fills them in, so that their values are in no definition. */
  const checked = (node: Scalar | undefined, field = ""): string | undefined => {
    if (node?.text.includes("{{"))
      source.problems.add(
        node.at,
        say("A server is shared by all runs, so it takes no {{ }}.", "服务器由所有运行共用，所以不能用 {{ }}。"),
      );
    if (node && !written.disabled) source.variables.fill(node.text, node, useUnder(field));
    return node?.text;
  };
  const byName = (record: Record<string, Scalar> | undefined): Record<string, string> | undefined =>
    record && Object.fromEntries(Object.entries(record).map(([name, node]) => [name, checked(node, name) ?? ""]));
  const { type, disabled, trustAnnotations, timeout, connectTimeout, tools } = written;
  const policies = Object.entries(tools ?? {}).map(([name, policy]) => [
    name,
    typeof policy === "object" ? guardsOf(policy, undefined, source) : (policy ?? true),
  ]);
  return given({
    ...{ type: type as McpServer["type"], disabled, trustAnnotations, timeout, connectTimeout },
    command: checked(written.command),
    args: written.args?.map((node) => checked(node) ?? ""),
    env: byName(written.env),
    cwd: written.command && resolve(source.folder, written.cwd ?? "."),
    url: checked(written.url),
    headers: byName(written.headers),
    tools: Array.isArray(tools) ? tools : Object.fromEntries(policies),
  });
}

/** The servers of a file, each on its own so that a fault has its line. One that is faulty or disabled has only its name. */
export function serversOf(
  written: string | Record<string, Spec<typeof Server> | undefined>,
  at: number,
  connect: Connect,
  source: Source,
): Map<string, Servers | undefined> {
  const attempt = (place: number, config: Parameters<Connect>[0]): Servers | undefined => {
    try {
      return connect(config);
    } catch (error) {
      return source.problems.add(place, messageOf(error));
    }
  };
  if (typeof written === "string") {
    const all = attempt(at, resolve(source.folder, written));
    return new Map(all?.[SUPPLIES].map(({ key }) => [key.replace(/^mcp /, ""), all]));
  }
  return new Map(
    Object.entries(written).map(([name, server]) => {
      const entry = server && entryOf(server, source);
      return [
        name,
        entry && !entry.disabled ? attempt(placeOf(written, name), { mcpServers: { [name]: entry } }) : undefined,
      ];
    }),
  );
}
