import { join } from "node:path";
import { open } from "loopwright";
import { scriptedModel } from "loopwright/testing";
import { expect, test } from "vitest";
import { desk, inRepo } from "../support/command.js";
import { modelServer } from "../support/model-server.js";
import { shop } from "../support/shop.js";
import { applied } from "./rig.js";

const rulesOnly = (target) => ({ kind: "mode", target, to: "rules-only", by: "ada", why: "model outage" });

test("refunds by rules only asks no model, and still asks for approval and sends trouble to a clerk", async () => {
  const model = scriptedModel([]);
  const it = shop({ model });
  await it.pass();
  await it.runtime.switches.set(rulesOnly("refunds"));
  const rows = [{}, { refund_id: "LARGE", amount: "30000" }, { refund_id: "ODD", amount: "a lot" }];
  expect(await it.pass(rows)).toMatchObject({ status: "done", details: { decided_by: "rules" } });
  expect(await applied(it.runtime, "refunds/R1")).toMatchObject([rulesOnly("refunds")]);
  expect([(await it.case("LARGE")).reason, (await it.case("ODD")).status]).toEqual(["approval", "escalated"]);
  expect(it.payouts()).toEqual([["R1", 10_000]]);

  await it.runtime.switches.release({ kind: "mode", target: "refunds" });
  await it.runtime.approve((await it.case("LARGE")).request.id);
  await it.pass();
  expect([(await it.case("LARGE")).details.decided_by, it.payouts().length, model.requests]).toEqual(["rules", 2, []]);
});

test.each([
  [
    "contracts",
    [inRepo("samples/contracts/design-services.docx")],
    { not_judged: expect.arrayContaining([expect.any(String)]) },
  ],
  ["research", [inRepo("samples/research"), "--question", "How far does a van go in winter?"], { kind: "digest" }],
  ["support", ["t.csv", "--knowledge", inRepo("samples/support/knowledge")], { classified_by: "rules" }],
])("%s by rules only asks no model, and show says so", async (loop, args, result) => {
  const [{ cwd, run, write }, { url, requests }] = [desk(), await modelServer(() => ({ text: "unused" }))];
  write("t.csv", "id,text\nT1,How long does delivery take?\n");
  const runtime = await open({ store: join(cwd, ".loopwright") });
  await runtime.switches.set(rulesOnly(loop)).finally(() => runtime.close());
  const { lines, stderr } = await run(
    "run",
    loop,
    ...args,
    "--model",
    "openai-compatible:m",
    "--model-url",
    url,
    "--json",
  );
  expect(stderr).toContain(`${loop} goes by rules only. Set by ada: model outage`);
  expect([lines[0].result, requests]).toEqual([expect.objectContaining(result), []]);
  expect((await run("show", lines[0].run)).stdout).toContain(
    `switch mode ${loop} rules-only · set by ada · model outage`,
  );
});
