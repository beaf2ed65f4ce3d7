const LANGGRAPH = ["@langchain/langgraph", "@langchain/langgraph-checkpoint-sqlite"];
const RUNS = ["short", "long", "many"];

/**
 * Each module in contestants/ exports `setUp({ folder, script, steps, ...options })`, which gives `run` and `close`, and
 * for the trials `resume` and `approve`. `only` names the scenarios of speed that a contestant is kept to.
 */
export const CONTESTANTS = {
  loopwright: {
    title: "Loopwright",
    module: "loopwright",
    options: { effect: "idempotent" },
    packages: ["loopwright", "better-sqlite3"],
  },
  "loopwright-read": {
    title: "Loopwright, `read` tool",
    module: "loopwright",
    options: { effect: "read" },
    only: RUNS,
  },
  "loopwright-200": {
    title: "Loopwright, `concurrency: 200`",
    module: "loopwright",
    options: { effect: "idempotent", concurrency: 200 },
    only: ["many"],
  },
  floor: { title: "Bare SQLite, synced", module: "floor", only: RUNS },
  ai: { title: "Vercel AI SDK", module: "ai", packages: ["ai"], storesNothing: true },
  openai: { title: "OpenAI Agents", module: "openai", packages: ["@openai/agents"], storesNothing: true },
  langgraph: { title: "LangGraph + SQLite", module: "langgraph", packages: ["langchain", ...LANGGRAPH] },
  "langgraph-delta": {
    title: "LangGraph + SQLite, deltas",
    module: "langgraph-delta",
    packages: LANGGRAPH,
    only: RUNS,
  },
  deepagents: { title: "deepagents + SQLite", module: "deepagents", packages: ["deepagents"] },
  mastra: { title: "Mastra durable + libSQL", module: "mastra", packages: ["@mastra/core", "@mastra/libsql"] },
};

export const load = (name) => import(`./contestants/${CONTESTANTS[name].module}.mjs`);
