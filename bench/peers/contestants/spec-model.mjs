// The script as a model of the AI SDK's provider specification, which Loopwright, the AI SDK and Mastra all take.
const READER = {
  resultIn: ({ role, content }) => (role === "tool" ? content[0].output.value : undefined),
  goalIn: ({ content }) => content[0].text,
};

function generate(script, prompt) {
  const { call, text, usage } = script.reply(prompt, READER);
  const part = call
    ? { type: "tool-call", toolCallId: call.id, toolName: script.tool.name, input: JSON.stringify(call.input) }
    : { type: "text", text };
  return {
    content: [part],
    finishReason: { unified: call ? "tool-calls" : "stop", raw: undefined },
    usage: { inputTokens: { total: usage.input }, outputTokens: { total: usage.output } },
    warnings: [],
  };
}

function streamOf({ content: [part], finishReason, usage }) {
  return new ReadableStream({
    start(stream) {
      stream.enqueue({ type: "stream-start", warnings: [] });
      if (part.type === "text") {
        stream.enqueue({ type: "text-start", id: "0" });
        stream.enqueue({ type: "text-delta", id: "0", delta: part.text });
        stream.enqueue({ type: "text-end", id: "0" });
      } else stream.enqueue(part);
      stream.enqueue({ type: "finish", finishReason, usage });
      stream.close();
    },
  });
}

export function specModel(script, { provider = "scripted", modelId = "scripted" } = {}) {
  return {
    specificationVersion: "v4",
    provider,
    modelId,
    supportedUrls: {},
    doGenerate: async ({ prompt }) => generate(script, prompt),
    doStream: async ({ prompt }) => ({ stream: streamOf(generate(script, prompt)) }),
  };
}
