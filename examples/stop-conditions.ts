// Five ways in which code stops an agent. The model here is a script, not a real one, so the endings are always the same.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { agent, type Budget, open, type RunOutcome, tool } from "loopwright";
import { type ScriptedReply, scriptedModel } from "loopwright/testing";
import { z } from "zod";

const search = tool({
  name: "search",
  input: z.object({ page: z.number() }),
  effect: "read",
  run: ({ page }) => `the orders on page ${page}`,
});
const pay = tool({ name: "pay", effect: "unrepeatable", approval: true, run: () => "paid" });
const legacy = tool({
  name: "legacy",
  effect: "read",
  retry: { attempts: 1 },
  run: () => Promise.reject(new Error("the old system is down")),
});

const store = mkdtempSync(join(tmpdir(), "stop-conditions-"));
const runtime = await open({ store });

function begin(name: string, replies: ScriptedReply[], budget?: Budget): Promise<RunOutcome<string>> {
  return runtime.run(
    agent({ name, model: scriptedModel(replies), tools: [search, pay, legacy], budget }),
    "Refund order 7.",
  );
}

function show({ task, status, reason, usage }: RunOutcome<unknown>): void {
  console.log(`${task.padEnd(16)}${[status, reason].join(" ").padEnd(22)}turns: ${usage.turns}`);
}

const paying = [{ calls: [{ name: "pay" }] }, "Order 7 is refunded."];
const searching = [1, 2, 3, 4, 5].map((page) => ({
  calls: [{ name: "search", input: { page } }],
  usage: { input: 700, output: 50 },
}));

const approved = await begin("approved", paying);
for (const { id } of approved.requests) await runtime.approve(id, { note: "The order is in the system." });
show(await runtime.result(approved.id));

show(await begin("out-of-turns", searching, { turns: 3 }));
show(await begin("out-of-budget", searching, { tokens: 2000 }));

const rejected = await begin("rejected", paying);
for (const { id } of rejected.requests) await runtime.reject(id, { note: "It was refunded last week.", stop: true });
show(await runtime.result(rejected.id));

show(await begin("stuck", Array(3).fill({ calls: [{ name: "legacy" }] })));

await runtime.close();
rmSync(store, { recursive: true });
