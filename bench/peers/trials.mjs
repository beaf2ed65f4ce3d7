// The crash and double-approval trials. This process stands in for the outside system, so no contestant counts for itself.
import { setTimeout as sleep } from "node:timers/promises";
import { inFolder } from "./child.mjs";
import { section } from "./markdown.mjs";
import { SCENARIOS } from "./scenarios.mjs";

const ENTRANTS = [
  { name: "loopwright", title: "Loopwright, `idempotent` tool", options: { effect: "idempotent" } },
  { name: "loopwright", title: "Loopwright, `unrepeatable` tool", options: { effect: "unrepeatable" } },
  { name: "langgraph", title: "LangGraph + SQLite", options: { durability: "sync" } },
  { name: "deepagents", title: "deepagents + SQLite", options: { durability: "sync" } },
  { name: "mastra", title: "Mastra durable + libSQL", options: {} },
];

const MOST_REPEATS = { crash: 1, approval: 2 };
const HUNG_MS = 120_000;
/** How long the outside system takes to reply, as a payment service might. */
const REPLY_MS = 200;
/** Mastra waits this long for a dead process's claim to lapse. Its default is 15 seconds. */
const SHORT_CLAIM = { MASTRA_AGENT_THREAD_LEASE_TTL_MS: "3000" };

/** Notes the key of each request that a process makes, and gives its ending. With `crash`, it is killed in place of a reply. */
async function serve(child, keys, { crash = false } = {}) {
  for (;;) {
    const { ready, effect, ending } = await child.next();
    if (ready) child.send("go");
    if (ending) return ending;
    if (!effect) continue;
    if (!effect.key) throw new Error("A tool was given no key to deduplicate by.");
    keys.push(effect.key);
    await sleep(REPLY_MS);
    if (crash) return child.kill().then(() => ({ killed: true }));
    child.send("done");
  }
}

const TRIALS = {
  async crash(start, { name, options }, keys) {
    const begin = (action) =>
      start("trial-process.mjs", { name, options, action }, { env: SHORT_CLAIM, timeout: HUNG_MS });
    const first = await serve(begin("run"), keys, { crash: true });
    if (!first.killed) throw new Error(`${name} never reached its effect: ${JSON.stringify(first)}`);
    return [await serve(begin("resume"), keys)];
  },

  async approval(start, { name, options }, keys) {
    const begin = (action, request) =>
      start(
        "trial-process.mjs",
        { name, options: { ...options, approval: true }, action, request },
        { timeout: HUNG_MS },
      );
    const asker = begin("run");
    const first = await serve(asker, keys);
    if (!first.waiting || keys.length > 0)
      throw new Error(`${name} did not wait for approval: ${JSON.stringify(first)}`);
    await asker.kill();
    // They open the store one after the other, so that only their answers race.
    const approvers = [];
    for (let count = 0; count < 2; count++) {
      approvers.push(begin("approve", first.waiting));
      await approvers.at(-1).next();
    }
    for (const approver of approvers) approver.send("go");
    return Promise.all(approvers.map((approver) => serve(approver, keys)));
  },
};

function told({ answer, waiting, stopped, error }) {
  if (answer) return "finished";
  if (waiting) return "waits for approval";
  return stopped ?? `got \`${error.replace(/[|`\s]+/g, " ")}\``;
}

async function trial(scenario, entrant) {
  const keys = [];
  const endings = await inFolder((_, start) => TRIALS[scenario](start, entrant, keys));
  const said = endings.map(told).toSorted();
  const ending = said.length === 1 ? said[0] : said[0] === said[1] ? `both ${said[0]}` : `one ${said.join(", one ")}`;
  return [new Set(keys).size, keys.length, ending];
}

/** One row for each different result of an entrant. */
export async function trialSections({ contestants, scenarios, repeats, unlimited }) {
  const sections = [];
  for (const scenario of scenarios.filter((each) => each in TRIALS)) {
    const count = unlimited ? repeats : Math.min(repeats, MOST_REPEATS[scenario]);
    const rows = [];
    for (const entrant of ENTRANTS.filter(({ name }) => contestants.includes(name))) {
      const results = [];
      for (let repeat = 1; repeat <= count; repeat++) {
        results.push(await trial(scenario, entrant));
        console.error(`Repeat ${repeat}, ${scenario}, ${entrant.title}: ${results.at(-1).join("; ")}`);
      }
      for (const alike of Map.groupBy(results, String).values())
        rows.push([entrant.title, ...alike[0], `${alike.length} of ${count}`]);
    }
    const head = ["", "Effects, if the system deduplicates by key", "If it cannot", "Then", "Trials"];
    sections.push(...section(SCENARIOS[scenario].title, head, rows));
  }
  if (sections.length > 0)
    sections.push(
      "One effect is right. A Loopwright tool is to be declared `idempotent` only where the outside system deduplicates. LangGraph and Mastra both document that tools must be safe to repeat, and deepagents refers to LangGraph.",
    );
  return sections;
}
