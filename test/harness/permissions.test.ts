import { agent, open, task, tool } from "loopwright";
import { scriptedModel } from "loopwright/testing";
import { expect, test } from "vitest";
import { payments, rig, runOnce, scratch } from "../support/rig.js";

const A = { id: "A", cents: 1 };
const readOrder = tool({
  name: "read_order",
  effect: "read",
  scope: ({ region }) => ({ region }),
  run: () => "an order",
});

test("a role may call only its tools, in every lap and in the runs that it starts", async () => {
  const { pay, paid } = payments();
  const starter = task({
    name: "starter",
    starts: [pay],
    run: (lap, ctx) => (lap === 1 ? ctx.continueWith(2) : ctx.start("pay", pay, A)),
  });
  const runtime = await rig().deploy([starter], {
    permissions: { roles: { clerk: { tools: ["read_*"] }, cashier: { tools: ["*"] } } },
  });
  const as = async (role) => runtime.result((await runtime.run(starter, 1, { role })).output);
  expect(await as("clerk")).toMatchObject({ reason: "forbidden", detail: 'The role "clerk" may not call pay.' });
  expect((await as(undefined)).reason).toBe("forbidden");
  expect([(await as("cashier")).status, paid.length]).toEqual(["done", 1]);
  await expect(as("cashire")).rejects.toThrow("role must be one of");
});

test("a task's list binds everything nested in it, and a model is neither offered nor given the rest", async () => {
  const { pay, paid } = payments({ approval: true });
  const script = scriptedModel([
    { calls: [{ name: "pay", input: A }, { name: "approve" }] },
    { expect: /FORBIDDEN[\s\S]*UNKNOWN_TOOL/, text: "no" },
  ]);
  const inner = agent({ name: "inner", model: script, tools: [pay, readOrder] });
  const outer = task({ name: "outer", run: (_, ctx) => ctx.call("inner", inner, "go") });
  const { outcome } = await runOnce(outer, null, { permissions: { tasks: { outer: { tools: ["read_order"] } } } });
  expect([outcome.output, script.requests[0].tools, paid]).toEqual(["no", ["read_order"], []]);
});

test.each([
  ["north", "done"],
  [["north", "east/1"], "done"],
  [["north", "south"], "failed"],
  ["east/../south", "failed"],
  [undefined, "failed"],
])("a call that touches the region %j is %s", async (region, status) => {
  const permissions = { roles: { default: { tools: ["*"], scope: { read_order: { region: ["north", "east/*"] } } } } };
  expect((await runOnce(readOrder, { region }, { permissions })).outcome.status).toBe(status);
});

test("an approver's edit cannot take a call out of its scope", async () => {
  const { pay, paid } = payments({ approval: true, scope: ({ id }) => ({ order: id }) });
  const { runtime, outcome } = await runOnce(pay, A, {
    permissions: { roles: { default: { tools: ["pay"], scope: { pay: { order: ["A"] } } } } },
  });
  await runtime.approve(outcome.requests[0].id, { set: { id: "B" } });
  expect([(await runtime.result("run")).reason, paid]).toEqual(["forbidden", []]);
});

test("in production only marked tools have effects, and a misspelt environment or policy is refused", async () => {
  const production = { environment: "production" };
  expect((await runOnce(payments().pay, A, production)).outcome.detail).toContain("not marked for production");
  expect((await runOnce(payments({ production: true }).pay, A, production)).outcome.status).toBe("done");
  expect((await runOnce(readOrder, {}, production)).outcome.status).toBe("done");
  await expect(open({ store: scratch(), environment: "prod" })).rejects.toThrow("environment must be");
  await expect(open({ store: scratch(), permissions: { roles: { clerk: { tool: [] } } } })).rejects.toThrow(
    'no option "tool"',
  );
});
