import { afterEach, expect, test, vi } from "vitest";
import { api, drop, one, problems, run } from "./support.js";

afterEach(() => vi.unstubAllEnvs());

const ending = ({ outcome }) => [outcome.status, outcome.reason].join(" ").trim();
const PAY = ["url: $[API]/pay", "method: POST"];

test.each([
  ["exit 1", [], "escalated in_doubt"],
  ["no-such-second-step", [], "escalated in_doubt"],
  ["exit 3", ["refused: [3, 4]"], "failed command"],
  ["exit 1", ["refused: 3"], "escalated in_doubt"],
  ["exit 1", ["effect: read"], "failed command"],
])("a command that writes and then does %s, with %j, ends %s", async (last, more, expected) => {
  const files = { "send.sh": `echo sent >> sent.txt\n${last}\n` };
  expect(ending(await run(one("command: sh send.sh", ...more), {}, { files }))).toBe(expected);
});

test.each(["no-such-program-here", "./send.sh"])("%s cannot be started, so nothing happened", async (program) => {
  const ran = await run(one(`command: ${program}`), {}, { files: { "send.sh": "echo sent" } });
  expect([ending(ran), ran.outcome.detail]).toEqual(["failed command", expect.stringContaining("cannot be started")]);
});

test.each([
  [499, [], "escalated in_doubt"],
  [424, [], "escalated in_doubt"],
  [402, [], "failed http"],
  [409, ["refused: 409"], "failed http"],
])("a %i to an effect with %j ends %s", async (status, more, expected) => {
  await api([status, {}]);
  expect(ending(await run(one(...PAY, ...more)))).toBe(expected);
});

test.each([
  [400, [], "escalated in_doubt"],
  [401, [], "escalated in_doubt"],
  [402, ["refused: 402"], "escalated in_doubt"],
])("after a lost reply, a %i to the repeat with %j ends %s", async (status, more, expected) => {
  await api(drop, [status, { error: "not a second time" }]);
  expect(ending(await run(one(...PAY, "effect: idempotent", "retry: 2", ...more)))).toBe(expected);
});

test.each([
  ["an empty list", [200, []]],
  ["null", [200, null]],
  ["a page to log in", (_, response) => response.end("<html>Log in</html>")],
])("a lookup that gives %s is no proof that the effect happened", async (_, reply) => {
  await api(drop, reply);
  expect(ending(await run(one(...PAY, "confirm:", "  url: $[API]/pay/{{ key }}")))).toBe("escalated in_doubt");
});

test("a lookup that prints 1 is not taken for absent by a comparison with the number", async () => {
  const { seen } = await api(drop);
  const confirm = ["confirm:", "  command: echo 1", "  happened: reply == 1"];
  const ran = await run(one(...PAY, "effect: idempotent", ...confirm));
  expect([ending(ran), seen.length]).toEqual(["escalated in_doubt", 1]);
});

test.each([
  [["confirm:", "  url: $[API]/pay?key={{ key }}"], '"happened: '],
  [["undo:", "  url: $[API]/pay/{{ output.id }}"], 'Give the undo its "method"'],
  [["accept: 409", "refused: 409"], "both accept and refused"],
])("%j is refused at load", async (lines, cause) => {
  await api();
  expect(await problems(one(...PAY, ...lines))).toEqual([expect.stringContaining(cause)]);
});

test("an undo that was only accepted is looked up, and asks a person if it then fails", async () => {
  await api([200, {}], [202, {}], [200, { state: "failed" }]);
  const confirm = "{ url: '$[API]/refund/{{ key }}', pending: reply.state == 'busy', failed: reply.state == 'failed' }";
  const undo = ["undo:", "  url: $[API]/refund", "  method: POST", `  confirm: ${confirm}`];
  const text = `${one(...PAY, ...undo)}nodes: { pay: it }\npostconditions: false\n`;
  expect(ending(await run(text))).toBe("escalated undo_failed");
});

test("a key whose data is empty is no key", async () => {
  const { seen } = await api();
  const { outcome } = await run(one(...PAY, "key: pay-{{ input.id }}"), { id: null });
  expect([outcome.status, outcome.detail, seen]).toEqual(["failed", expect.stringContaining("is empty"), []]);
});
