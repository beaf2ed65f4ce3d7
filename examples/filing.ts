import { agent, model, task } from "loopwright";
import { mcp } from "loopwright/mcp";
import { z } from "zod";

const servers = mcp("mcp.json", {
  files: { trustAnnotations: true, tools: { write_file: { approval: true }, move_file: false } },
});

const reader = agent({
  name: "reader",
  model: model("openai-compatible:my-model", { url: process.env.MODEL_URL ?? "http://127.0.0.1:8080/v1" }),
  instructions: "Answer from the files.",
  tools: [servers.only("files__read_*", "files__list_*")],
});

export default task({
  name: "filing",
  input: z.object({ id: z.string(), question: z.string() }),
  async run({ id, question }, ctx) {
    const content = await ctx.call("answer", reader, question);
    const { text } = await ctx.call("save", servers.tool("files", "write_file"), { path: `${id}.txt`, content });
    return text;
  },
});
