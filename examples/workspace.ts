import { readFileSync, writeFileSync } from "node:fs";
import { agent, loop, open, pass, revise, task, tool } from "loopwright";
import { scriptedModel } from "loopwright/testing";
import { changes, commandTool, fileTools, populate } from "loopwright/workspace";
import { z } from "zod";

// Any model will do. This one needs no key.
const model = scriptedModel([
  { calls: [{ name: "edit_file", input: { path: "greeting.txt", old_text: "helo", new_text: "hello" } }] },
  "Done.",
  { calls: [{ name: "capitalise", input: { path: "greeting.txt" } }] },
  "Done.",
]);

const capitalise = tool({
  name: "capitalise",
  description: "Makes a file begin with a capital.",
  input: z.object({ path: z.string() }),
  effect: "workspace",
  run({ path }, { workspace }) {
    const file = workspace.resolve(path);
    const text = readFileSync(file, "utf8");
    writeFileSync(file, text.charAt(0).toUpperCase() + text.slice(1));
  },
});

const check = commandTool({ name: "check", command: "diff expected.txt greeting.txt", timeout: "10s" });

const edit = loop({
  name: "edit",
  maker: agent({ name: "editor", model, tools: [...fileTools(), commandTool(), capitalise] }),
  checkers: [
    task({
      name: "compare",
      async run(_, ctx) {
        const { exitCode, output } = await ctx.call("check", check, {});
        return exitCode === 0 ? pass() : revise(`Remove this difference:\n${output}`);
      },
    }),
  ],
});

const proofread = task({
  name: "proofread",
  input: z.string(),
  async run(text, ctx) {
    const files = [
      { path: "greeting.txt", text },
      { path: "expected.txt", text: "Hello, world\n" },
    ];
    await ctx.call("populate", populate, { files, protect: ["expected.txt"] });
    await ctx.call("edit", edit, "Correct greeting.txt.");
    return (await ctx.call("changes", changes, {})).diff;
  },
});

const runtime = await open({ tasks: [proofread] });
const { status, rounds, output } = await runtime.run(proofread, "helo, world\n");
console.log(`${status} after ${rounds} rounds\n${output}`);
await runtime.close();
