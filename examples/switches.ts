import { agent, open, task } from "loopwright";
import { scriptedModel } from "loopwright/testing";

// A scripted model stands in for a real one, so that this runs with no key.
const sorter = agent({ name: "sorter", model: scriptedModel(["by the model"]) });

const triage = task({
  name: "triage",
  async run(text: string, ctx) {
    if (ctx.rulesOnly("sort")) return ctx.step("by rules", () => "by rules");
    return ctx.call("by model", sorter, text);
  },
});

const runtime = await open({ tasks: [triage] });
const sort = async (text: string) => {
  const outcome = await runtime.run(triage, text);
  console.log(outcome.status === "done" ? outcome.output : outcome.status);
};
await sort("Where is my parcel?");
await runtime.switches.set({ kind: "mode", target: "triage", to: "rules-only", why: "model outage", for: "2h" });
await sort("Where is my parcel?");
await runtime.switches.release({ kind: "mode", target: "triage" });
await runtime.close();
