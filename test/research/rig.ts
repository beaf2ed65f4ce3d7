import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { inRepo } from "../support/command.js";
import { modelServer } from "../support/model-server.js";

export const SAMPLES = inRepo("samples/research");
export const OUTLINE = {
  sections: [
    {
      heading: "Range",
      question: "How far in winter?",
      queries: ["winter range", "冬季续航"],
      keywords: ["Heat pump"],
    },
    { heading: "Cost", question: "When does it pay back?", queries: ["payback purchase cost"] },
  ],
};

export const citing = ({ section, passages }) => ({ paragraphs: [`On ${section.heading} [${passages[0].id}].`] });

/** A model over HTTP that plays each role by a function of its brief, and of how often that role has been asked. */
export async function scripted(roles = {}) {
  const play = { plan: () => OUTLINE, write: citing, review: () => ({ findings: [] }), ...roles };
  const briefs = { plan: [], write: [], review: [] };
  const { url } = await modelServer(async ({ messages: [system, user] }) => {
    const role = /^You (\w+)/.exec(system.content)[1];
    const brief = JSON.parse(user.content);
    const reply = await play[role](brief, briefs[role].push(brief));
    return reply.stall ? reply : { text: JSON.stringify(reply) };
  });
  return { url, briefs, flags: ["--model", "openai-compatible:scripted", "--model-url", url] };
}

/** Every node of a Markdown text, as GitHub would read it. */
export function nodesOf(markdown) {
  const all = (node) => [node, ...(node.children ?? []).flatMap(all)];
  return all(fromMarkdown(markdown, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] })).slice(1);
}
