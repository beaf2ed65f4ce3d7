// A knowledge graph over stdio that answers `search_nodes` as the official memory server does: by substring.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const quirk = process.argv[2];
const entities = [
  { name: "Heat pump", entityType: "part", observations: ["It raises winter range by 23%."] },
  { name: "Canteen", entityType: "place", observations: ["It opens at six."] },
  { name: "北郊场站", entityType: "场站", observations: ["有 12 台充电桩。"] },
];
const relations = [{ from: "Heat pump", to: "Route 12", relationType: "is_fitted_on" }];

const server = new McpServer({ name: "knowledge", version: "1.0.0" });
const inputSchema = { query: z.string() };
server.registerTool("search_nodes", { inputSchema }, async ({ query }) => {
  if (quirk === "slow") await new Promise(() => {});
  const holds = (text) => text.toLowerCase().includes(query.toLowerCase());
  const found = entities.filter(({ name, entityType, observations }) =>
    [name, entityType, ...observations].some(holds),
  );
  const names = found.map(({ name }) => name);
  const graph = {
    entities: found,
    relations: relations.filter(({ from, to }) => names.includes(from) || names.includes(to)),
  };
  const content = [{ type: "text", text: JSON.stringify(graph, null, 2) }];
  return quirk === "old" ? { content } : { content, structuredContent: graph };
});
server.registerTool("ask", { inputSchema }, ({ query }) => ({
  content: [{ type: "text", text: `Prose about ${query}` }],
}));
await server.connect(new StdioServerTransport());
