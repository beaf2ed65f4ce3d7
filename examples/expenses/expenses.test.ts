import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { open } from "loopwright";
import { scriptedModel, testClock } from "loopwright/testing";
import { expect, onTestFinished, test } from "vitest";
import { expenses } from "./expenses.js";
import { firstRelease, secondRelease } from "./releases.js";

test("a claim is corrected, waits for approval through a deploy, and is paid once", async () => {
  const store = mkdtempSync(join(tmpdir(), "expenses-"));
  onTestFinished(() => rmSync(store, { recursive: true }));
  const clock = testClock("2026-03-02");
  const transfers = [];
  const bank = { transfer: async (cents) => `transfer ${transfers.push(cents)}` };
  // A scripted model stands in for a real one: it is wrong first, and right once it has the checker's finding.
  const model = scriptedModel([
    { json: { cents: 8000, account: "travel" } },
    { expect: "Use the amount on the receipt.", json: { cents: 80_000, account: "travel" } },
  ]);

  const monday = await open({ store, clock });
  const claim = { id: "C1", text: "Train to Wuhan", receiptCents: 80_000 };
  const waiting = await monday.run(firstRelease(expenses(model, bank)), claim, { id: "claim/C1" });
  expect(waiting).toMatchObject({ status: "waiting", reason: "approval", rounds: 2 });
  await monday.close();

  clock.advance("3d");
  const thursday = await open({ store, clock, tasks: [secondRelease(expenses(model, bank))] });
  await thursday.approve(waiting.requests[0].id, { by: "finance", note: "The trip was agreed." });
  expect((await thursday.result("claim/C1")).output).toBe("transfer 1 on 2026-03-05");
  await thursday.close();

  expect(transfers).toEqual([80_000]);
  model.verify();
});
