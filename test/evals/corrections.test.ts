import { expect, test } from "vitest";
import { z } from "zod";
import { corrections, evaluate, fork } from "../../src/evals.js";
import { task, tool } from "../../src/index.js";
import { payments, runOnce } from "../support/rig.js";

const { pay } = payments({ approval: true });
const account = tool({
  name: "account",
  effect: "read",
  run: () => ({ holder: "Ann Smith", password: "open-sesame" }),
});
const claims = task({
  name: "claims",
  input: z.object({ text: z.string(), phone: z.number(), citizen: z.string().regex(/^\d{17}[\dX]$/), at: z.number() }),
  async run(_, ctx) {
    await ctx.call("account", account, {});
    return ctx.call("pay", pay, { id: "A1", cents: 500 });
  },
});
// The time passes a card's check digit.
const CLAIM = { text: "Ann Smith, open-sesame", phone: 13812345678, citizen: "11010519491231002X", at: 1767225600005 };

/** A store in which a person rejected the payment, as another process finds it. */
async function corrected() {
  const { runtime, outcome, deploy } = await runOnce(claims, CLAIM);
  await runtime.reject(outcome.requests[0].id);
  await runtime.result("run");
  return deploy([claims]);
}

async function casesOf(runtime, hide = [], cases = []) {
  for await (const found of corrections(runtime, { task: "claims", hide })) cases.push(found.case);
  return cases;
}

test("a case holds no secret or name that only the rest of its run shows to be one", async () => {
  const cases = await casesOf(await corrected(), ["holder"]);
  expect(cases).toHaveLength(1);
  expect(JSON.stringify(cases)).not.toMatch(/Ann Smith|open-sesame|13812345678|19491231/);
});

test("a masked case still fits the loop's schema, and keeps its times", async () => {
  const cases = await casesOf(await corrected());
  const { problems, complete } = await evaluate(claims, cases, { trials: 1 });
  expect([problems, complete, cases[0].input.at]).toEqual([[], true, CLAIM.at]);
});

test("a misspelt field to hide lets no case out", async () => {
  const given = [];
  await expect(casesOf(await corrected(), ["holdr"], given)).rejects.toThrow(/in a field named holdr/);
  expect(given).toEqual([]);
});

test("a fork makes no case, since its journal lacks what came before its step", async () => {
  const runtime = await corrected();
  const { id, requests } = await runtime.result((await fork(runtime, claims, "run", { at: "pay", live: true })).id);
  await runtime.reject(requests[0].id);
  expect((await runtime.result(id)).status).toBe("rejected");
  expect((await casesOf(runtime)).map((each) => each.id)).toEqual(["run"]);
});
