import { model } from "loopwright";
import { modelServer } from "../support/model-server.js";

const promptOf = ({ messages }) => messages.map(({ content }) => content).join("\n");

/** A scripted editor and reviewer over HTTP. Each is a function of how often it has been asked, and of its prompt. */
export async function staff(editor, reviewer = () => []) {
  const prompts = { editor: [], reviewer: [] };
  const { url } = await modelServer((body) => {
    const prompt = promptOf(body);
    const role = prompt.includes("You are the editor.") ? "editor" : "reviewer";
    const reply = (role === "editor" ? editor : reviewer)(prompts[role].push(prompt), prompt);
    const edits = Array.isArray(reply) && reply.map((edit) => ({ finding: 1, reason: "Scripted.", ...edit }));
    return { text: edits ? JSON.stringify(role === "editor" ? { edits } : { findings: reply }) : reply };
  });
  return { prompts, url, model: model("openai-compatible:scripted", { url }) };
}

export const opinion = (quote, more = {}) => ({
  rule: "clarity.other",
  severity: "error",
  quote,
  problem: "The system is not defined.",
  ...more,
});
