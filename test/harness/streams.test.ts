import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { agent, model, tool } from "loopwright";
import { describe, expect, test } from "vitest";
import { serve } from "../support/http.js";
import { runOnce } from "../support/rig.js";

const folder = process.env.LOOPWRIGHT_CORPUS && join(process.env.LOOPWRIGHT_CORPUS, "streams");
const WEATHER = { location: "San Francisco" };

/** For each recording: its provider, and the text or the arguments that it must give, with its tokens. */
const RECORDINGS = {
  "alibaba-text": ["openai-compatible:qwen3-max", { text: /^## /, tokens: 797 }],
  "alibaba-tool-call": ["openai-compatible:qwen3-max", { input: WEATHER, tokens: 317 }],
  "anthropic-clear-thinking.1": ["anthropic:claude-sonnet-4-5", { text: /185/, tokens: 122 }],
  "anthropic-refusal": ["anthropic:claude-sonnet-4-5", { refused: true, tokens: 23 }],
  "anthropic-tool-no-args": ["anthropic:claude-sonnet-4-5", { input: {}, tokens: 613 }],
  "deepseek-reasoning": ["deepseek:deepseek-reasoner", { text: /three/, tokens: 237 }],
  "deepseek-tool-call": ["deepseek:deepseek-reasoner", { input: WEATHER, tokens: 422 }],
  "groq-tool-call": ["openai-compatible:llama", { input: {}, tokens: 225 }],
  "mistral-tool-call": ["openai-compatible:mistral", { input: WEATHER, tokens: 146 }],
};

describe.skipIf(!folder)("recorded streams (skipped unless LOOPWRIGHT_CORPUS is set)", () => {
  test("every recording is listed", () => {
    const names = readdirSync(folder).flatMap((name) => /^(.+)\.chunks\.txt$/.exec(name)?.[1] ?? []);
    expect(names.sort()).toEqual(Object.keys(RECORDINGS));
  });

  test.each(Object.entries(RECORDINGS))(
    "%s, over HTTP in odd pieces, is read by the real provider",
    async (name, [spec, expected]) => {
      const lines = readFileSync(join(folder, `${name}.chunks.txt`), "utf8")
        .split("\n")
        .filter(Boolean);
      const bytes = Buffer.from(
        lines.map((line) => `data: ${line}\n\n`).join("") + (spec.startsWith("anthropic") ? "" : "data: [DONE]\n\n"),
      );
      const url = await serve((_, __, response) => {
        response.writeHead(200, { "content-type": "text/event-stream" });
        for (let at = 0; at < bytes.length; at += 97) response.write(bytes.subarray(at, at + 97));
        response.end();
      });
      const inputs = [];
      const tools = ["weather", "updateIssueList"].map((name) =>
        tool({ name, effect: "read", run: (input) => inputs.push(input) }),
      );
      const { outcome } = await runOnce(
        agent({ name: "a", model: model(spec, { url, key: "none" }), tools, budget: { turns: 1 } }),
        "go",
      );
      expect([outcome.usage.tokens, inputs]).toEqual([expected.tokens, expected.input ? [expected.input] : []]);
      if (expected.text) expect(outcome.output).toMatch(expected.text);
      else expect(outcome.reason).toBe(expected.refused ? "stuck" : "max_turns");
    },
  );
});
