import { sendJson, serve } from "./http.js";

function unpaired(messages) {
  return messages.some((message, index) => {
    const ids = (message.tool_calls ?? []).map(({ id }) => id);
    const answers = messages.slice(index + 1, index + 1 + ids.length).map((next) => next.tool_call_id);
    return ids.some((id) => !answers.includes(id));
  });
}

/**
 * A scripted server that speaks the OpenAI chat protocol, and answers 400 to a tool call without its result.
 * `reply(body)` gives `{ text, calls, reasoning }`, `{ status, headers }` or `{ stall: true }`.
 */
export async function modelServer(reply) {
  const requests = [];
  const url = await serve(async (_, body, response) => {
    if (unpaired(body.messages)) return sendJson(response, 400, { error: { message: "unpaired tool call" } });
    requests.push(body);
    const { status, headers, text, reasoning, calls = [], stall } = await reply(body, requests.length);
    if (status) return sendJson(response, status, { error: { message: `scripted ${status}` } }, headers);
    response.writeHead(200, { "content-type": "text/event-stream" });
    const send = (delta, more = {}, finish_reason = null) =>
      response.write(
        `data: ${JSON.stringify({ id: "c", model: body.model, choices: [{ index: 0, delta, finish_reason }], ...more })}\n\n`,
      );
    if (reasoning) send({ reasoning_content: reasoning });
    for (const content of (text ?? "").match(/[\s\S]{1,40}/gu) ?? []) send({ content });
    if (stall) return;
    for (const [index, { name, input = {}, id = "call_0" }] of calls.entries()) {
      send({ tool_calls: [{ index, id, type: "function", function: { name, arguments: JSON.stringify(input) } }] });
    }
    send({}, { usage: { prompt_tokens: 100, completion_tokens: 20 } }, calls.length > 0 ? "tool_calls" : "stop");
    response.end("data: [DONE]\n\n");
  });
  return { url: `${url}/v1`, requests };
}
