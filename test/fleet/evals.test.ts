import { expect, test } from "vitest";
import { desk, sample } from "../support/command.js";
import { testPostgres } from "../support/postgres.js";

const postgres = testPostgres();

test("a correction in PostgreSQL becomes a case, and trying it leaves the store as it was", async () => {
  const store = await postgres.database();
  const here = desk();
  const run = (...args) => here.run(...args, "--store", store);
  await run("run", "refunds", sample("orders.csv"), "--today", "2026-06-16");
  const { request } = (await run("requests", "--json")).lines.find((each) => each.run === "refunds/REF-011");
  await run("answer", request, "--set", "decision=refund", "--set", "amount=800");
  await run("run", "refunds", "--today", "2026-06-16");
  const exported = await run("corrections", "refunds");
  expect(exported.lines).toMatchObject([{ id: "REF-011", expect: { result: { amount_minor: 80_000 } } }]);
  const before = await run("runs", "--json");
  expect((await run("eval", "refunds", here.write("set.jsonl", exported.stdout))).code).toBe(0);
  expect((await run("runs", "--json")).stdout).toBe(before.stdout);
});
