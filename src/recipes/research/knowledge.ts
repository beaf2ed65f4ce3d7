import { z } from "zod";
import { type Duration, LoopwrightError, type Task, task } from "../../index.js";
import { type McpResult, mcp } from "../../mcp.js";
import { type Passage, passagesOf } from "../../search.js";
import { clip, type Dossier, oneLine, type Section } from "./dossier.js";
import { askRemote, bestOf, interleave, type Retrieved } from "./retrieve.js";

export interface KnowledgeOptions {
  /** MCP servers in the usual `mcpServers` form, or the path of a JSON file of it. */
  servers: Parameters<typeof mcp>[0];
  /** Default: the only one. */
  server?: string;
  /** It is called with `{ query }`, and must only read. Default: `search_nodes`. */
  tool?: string;
}

const SEARCH_NODES = "search_nodes";
const MAX_ENTITIES = 2000;
const MAX_TEXT = 200_000;

const Graph = z.object({
  entities: z.array(
    z.object({ name: z.string(), entityType: z.string().catch(""), observations: z.array(z.string()).catch([]) }),
  ),
  relations: z.array(z.object({ from: z.string(), to: z.string(), relationType: z.string() })).catch([]),
});

/** Older servers give the graph only as JSON in their text. */
function graphIn({ data, text }: McpResult): z.infer<typeof Graph> | undefined {
  try {
    return Graph.safeParse(data).data ?? Graph.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** An entity is a heading, with its observations and relations under it. Any other reply is taken as prose. */
function passagesIn(reply: McpResult, server: string): Passage[] {
  const graph = graphIn(reply);
  const blocksOf = (lines: readonly string[]) => lines.map((text) => ({ text }));
  if (!graph) return passagesOf(server, blocksOf(reply.text.slice(0, MAX_TEXT).split("\n")));
  return graph.entities.slice(0, MAX_ENTITIES).flatMap(({ name, entityType, observations }) => {
    const relations = graph.relations
      .filter(({ from, to }) => from === name || to === name)
      .map(({ from, relationType, to }) => `${from} → ${relationType.replaceAll("_", " ")} → ${to}`);
    const heading = clip(oneLine(entityType ? `${name} (${entityType})` : name), 200);
    return passagesOf(server, [{ text: heading, heading: 1 }, ...blocksOf([...observations, ...relations])]);
  });
}

/** `search_nodes` looks for its whole query as a substring, so it gets one word at a time, without an English ending. */
const stemOf = (word: string): string =>
  word.replace(/(?<=^[a-z]{3,})(?:ies|es|(?<!s)s)$|(?<=^[a-z]{4,})(?:ing|ed|y)$/, "");

function connect({ servers, server, tool = SEARCH_NODES }: KnowledgeOptions, timeout: Duration) {
  const { names } = mcp(servers);
  const name = server ?? (names.length === 1 ? names[0] : undefined);
  if (name === undefined || !names.includes(name))
    throw new LoopwrightError(
      "INVALID_OPTION",
      `Say which MCP server is the knowledge graph with --knowledge-server. The enabled ones are: ${names.join(", ") || "none"}.`,
    );
  const tools = { [tool]: { effect: "read", retry: { attempts: 2 } } } as const;
  const lookUp = mcp(servers, { [name]: { timeout, connectTimeout: timeout, tools } }).tool(name, tool, {
    wait: false,
  });
  const wordsOf = ({ keywords, queries }: Section): string[] =>
    tool === SEARCH_NODES ? keywords.map(stemOf) : queries;
  return { name, lookUp, wordsOf };
}

export function searchingKnowledge(options: KnowledgeOptions | undefined, timeout: Duration): Task<Dossier, Retrieved> {
  const graph = options && connect(options, timeout);
  return task({
    name: "knowledge",
    async run({ sections, kind }: Dossier, ctx) {
      if (!graph)
        return ctx.end({
          status: "failed",
          reason: "not_configured",
          detail: "The run was resumed without --knowledge-graph.",
        });
      const { replies, trouble } = await askRemote(
        ctx,
        "look up",
        graph.lookUp,
        interleave(sections.map(graph.wordsOf)),
      );
      // A word matches entities that have nothing else to do with the question, so they are ranked as documents are.
      const found = await ctx.step("rank", () => {
        const all = [...replies.values()].flatMap((reply) => passagesIn(reply, graph.name));
        const passages = [...new Map(all.map((each) => [each.id, { ...each, place: "" }])).values()];
        return sections.map(({ queries }) => bestOf(passages, queries, kind, "knowledge"));
      });
      return { found, trouble };
    },
  });
}
