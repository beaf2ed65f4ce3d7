import { expect, test } from "vitest";
import { desk } from "../support/command.js";

const LOOP = `
import { recipe, task } from "loopwright";
const child = task({ name: "child", run: (_, ctx) => ctx.ask("ok", { summary: "The child asks.", priority: "high" }) });
const other = { name: "other", options: { approveAbove: { value: "N", description: "" } } };
export default recipe({
  name: "parent",
  setup: (settings) => settings.optionsOf(other),
  task: task({
    name: "parent",
    starts: [child],
    async run(_, ctx) {
      const look = (name) => ctx.step(name, async ({ runs }) => (await runs.get("child/1"))?.task ?? null);
      const before = await look("before");
      await ctx.start("start", child, {}, { id: "child/1" });
      return [before, await look("after")];
    },
  }),
  report: ({ inputs }, options) => ({ notes: [JSON.stringify({ inputs, options })] }),
});`;

test("a recipe that starts other runs can read them, its inputs and their recipe's options, and lists their requests", async () => {
  const { run, write } = desk();
  write("loopwright.yaml", "other:\n  approve-above: 5\n");
  const { code, lines, stderr } = await run("run", write("loop.mjs", LOOP), write("item.json", '{"id":"a"}'), "--json");
  expect([code, lines[0].result]).toEqual([0, [null, "child"]]);
  expect(stderr).toContain('{"inputs":["item.json"],"options":{"approveAbove":"5"}}');
  expect(stderr).toMatch(/Needs a person \(1\)\n.*child\/1.*\n.*The child asks/);
});
