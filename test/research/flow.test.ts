import { readFileSync } from "node:fs";
import { model } from "loopwright";
import { researchTask } from "loopwright/recipes/research";
import { keepCorpus, readFolder } from "loopwright/search";
import { describe, expect, test } from "vitest";
import { inRepo } from "../support/command.js";
import { sendJson, serve } from "../support/http.js";
import { byNode } from "../support/mcp.js";
import { rig, scratch } from "../support/rig.js";
import { citing, nodesOf, OUTLINE, SAMPLES, scripted } from "./rig.js";

const corpus = await readFolder(SAMPLES);

/** With `roles` it writes a report, and without them a digest. */
async function research({ roles = undefined, question = "What is the winter range?", ...options } = {}) {
  const { url, briefs } = await scripted(roles);
  const flow = researchTask({ folder: scratch(), model: model("openai-compatible:scripted", { url }), ...options });
  const runtime = await rig({ clock: undefined }).deploy([flow]);
  const input = {
    question,
    corpus: await keepCorpus(runtime.files, corpus),
    kind: roles ? "report" : "digest",
    web: options.search && "web",
    knowledge: options.knowledgeGraph && "graph",
  };
  const go = async () => {
    const outcome = await runtime.run(flow, input, { id: "run" });
    const [request] = await runtime.requests();
    return { ...outcome, request, text: outcome.output && readFileSync(outcome.output.report, "utf8") };
  };
  return { ...(await go()), go, briefs, runtime };
}

const headings = (briefs) => briefs.write.map(({ section }) => section.heading).sort();
const statuses = ({ sections }) => sections.map(({ status }) => status);

describe("writing", () => {
  test("numbers each citation, and lists the passage that it resolves to", async () => {
    const { output, text, briefs } = await research({ roles: {} });
    expect(text).toContain("## Range\n\nOn Range [1].\n\n## Cost\n\nOn Cost [2].\n\n## Sources");
    expect(output).toMatchObject({ kind: "report", rounds: 1, sections: [{ citations: [1] }, { citations: [2] }] });
    for (const { number, source: _, ...passage } of output.sources) {
      expect(corpus.passages).toContainEqual(passage);
      expect(text).toContain(
        `[${number}] · ${passage.file} · ${passage.heading} · ${passage.place}\n\n> ${passage.text.slice(0, 40)}`,
      );
    }
    expect(JSON.stringify(briefs.write)).toMatch(/185 km.*１８５/);
  });

  test.each([
    ["an invented citation", () => "It is far [p000000000000].", "not among this section's passages"],
    ["a number for a citation", (id) => `It is far [${id}] [1].`, "[1] is not among"],
    ["a false quotation", (id) => `It "never fails" [${id}].`, "never fails"],
    ["an uncited paragraph", (id) => `Good [${id}].\nAnd 999 km too:`, "cites nothing"],
  ])("sends %s back, and writes only that section again", async (_, draft, finding) => {
    const write = (brief) =>
      brief.section.heading === "Range" && !brief.previous
        ? { paragraphs: [draft(brief.passages[0].id)] }
        : citing(brief);
    const { output, briefs } = await research({ roles: { write } });
    expect([output.rounds, headings(briefs), briefs.review.length]).toEqual([2, ["Cost", "Range", "Range"], 1]);
    expect(briefs.write[2].findings).toEqual([expect.stringContaining(finding)]);
  });

  test("goes back to retrieve when the reviewer wants more evidence", async () => {
    const review = (_, count) => ({
      findings: count > 1 ? [] : [{ section: 2, problem: "Add the warranty.", queries: ["warranty"] }],
    });
    const write = (brief) => citing({ ...brief, passages: brief.passages.toReversed() });
    const { output, briefs } = await research({ roles: { review, write } });
    expect(headings(briefs)).toEqual(["Cost", "Cost", "Range"]);
    expect(briefs.write[2].findings).toEqual(["Add the warranty."]);
    expect(output.sources[1].file).toBe("battery-warranty.pdf");
  });

  test("takes neither an unreadable review nor a finding about no section for a pass", async () => {
    expect(await research({ roles: { review: () => "Looks fine." } })).toMatchObject({
      status: "escalated",
      reason: "stuck",
    });
    const review = () => ({ findings: [{ section: 9, problem: "Wrong." }] });
    expect(await research({ roles: { review }, rounds: 1 })).toMatchObject({
      status: "escalated",
      reason: "max_rounds",
    });
  });

  test("says that nothing was found, and lets no model write without passages", async () => {
    const plan = () => ({ sections: [{ heading: "Paris", question: "Which?", queries: ["France"] }] });
    const review = (_, count) => ({ findings: [{ section: 1, problem: "Empty.", queries: [`Paris${count}`] }] });
    const { output, text, briefs } = await research({ roles: { plan, review } });
    expect([statuses(output), output.sources, briefs.write]).toEqual([["not_found"], [], []]);
    expect(text).toContain("**Nothing was found that answers this question.**");
    expect(text).toContain("Searched for: France; Paris1; Paris2\n");
  });

  test("writes a section again when a later search finds passages for it", async () => {
    const plan = () => ({ sections: [{ heading: "Terms", question: "Which?", queries: ["guarantee"] }] });
    const review = (_, count) => ({
      findings: count > 1 ? [] : [{ section: 1, problem: "Empty.", queries: ["warranty"] }],
    });
    expect(statuses((await research({ roles: { plan, review } })).output)).toEqual(["found"]);
  });
});

describe("asking a person", () => {
  const stubborn = (brief) =>
    brief.section.heading === "Range" && brief.guidance.length === 0
      ? { paragraphs: ["Invented [p1]."] }
      : citing(brief);

  test("asks what a vague question means, at most twice", async () => {
    const { request, runtime, go, briefs } = await research({
      question: "Is it good?",
      roles: { plan: () => ({ ask: "What is?" }) },
    });
    expect(request).toMatchObject({ reason: "needs_input", summary: expect.stringContaining("What is?") });
    await runtime.answer(request.id, { note: "The buses" });
    await runtime.answer((await go()).request.id, { note: "winter range" });
    const { output, text } = await go();
    expect(briefs.plan[2]).toMatchObject({
      mayAsk: false,
      clarifications: [{ answer: "The buses" }, { answer: "winter range" }],
    });
    expect(statuses(output)).toEqual(["found"]);
    expect(text).toContain("What is? — winter range");
  });

  test("stops at the last round, and goes on with a person's guidance", async () => {
    const { request, runtime, go, briefs } = await research({ roles: { write: stubborn }, rounds: 2 });
    expect(request).toMatchObject({ reason: "max_rounds", priority: "high", summary: expect.stringContaining("[p1]") });
    expect(headings(briefs)).toEqual(["Cost", "Range", "Range"]);
    await runtime.answer(request.id, { note: "Use the given ids." });
    expect((await go()).output).toMatchObject({ rounds: 3, sections: [{ status: "found" }, { status: "found" }] });
  });

  test("publishes no unresolved citation even when told to, and says what was not reviewed", async () => {
    const { request, runtime, go } = await research({ roles: { write: stubborn }, rounds: 1 });
    await runtime.answer(request.id, { value: { publish: true } });
    const { output, text } = await go();
    expect(statuses(output)).toEqual(["withheld", "unreviewed"]);
    expect(text).not.toContain("Invented");
    expect(text).toContain("before it was reviewed");
  });

  test("prints the reviewer's objection beside a section that is published over it", async () => {
    const review = () => ({ findings: [{ section: 1, problem: "Too bold." }] });
    const { request, runtime, go } = await research({ roles: { review }, rounds: 1 });
    await runtime.answer(request.id, { value: { publish: true } });
    const { output, text } = await go();
    expect(statuses(output)).toEqual(["disputed", "found"]);
    expect(text).toContain("objection: Too bold.");
  });

  test.each([{ write: stubborn }, { plan: () => ({ ...OUTLINE, ask: "Which?" }) }])(
    "ends when the person rejects it",
    async (roles) => {
      const { request, runtime, go } = await research({ roles, rounds: 1 });
      await runtime.reject(request.id);
      expect((await go()).status).toBe("rejected");
    },
  );
});

describe("a search endpoint", () => {
  const result = { title: "Cold", url: "https://news.example/a", content: "Winter range drops by a third." };

  test("gets the question as text and its key, and its results are joined with the documents", async () => {
    const heard = [];
    const copy = {
      url: "https://copy.example/",
      content: corpus.passages.find(({ text }) => text.includes("280 km")).text.toUpperCase(),
    };
    const url = await serve(({ url, headers }, _, response) => {
      heard.push([Object.fromEntries(new URL(url, "http://x").searchParams), headers.authorization]);
      sendJson(response, 200, { query: "x", results: [result, copy, null], unresponsive_engines: [["a", "timeout"]] });
    });
    const question = "winter range &format=x #续航";
    const { output, text } = await research({
      search: `${url}/search?language=en`,
      searchToken: "made-up-key",
      question,
    });
    expect(heard).toEqual([[{ language: "en", q: question, format: "json" }, "Bearer made-up-key"]]);
    expect(output.missing).toEqual([]);
    expect(text).toContain("Search endpoint · Cold · <https://news.example/a>");
    const { sources } = (await research({ search: url })).output;
    expect(sources.filter(({ text }) => /280 km/i.test(text))).toMatchObject([{ source: "documents" }]);
  });

  test.each([
    ["fails", (response) => sendJson(response, 503, {}), "status 503"],
    ["is slow", () => {}, "300"],
    ["hangs up", (response) => response.destroy(), "no whole reply"],
    ["redirects", (response) => sendJson(response, 302, {}, { location: "/elsewhere" }), "redirects"],
    ["gives a page", (response) => response.end("<html>"), "not JSON"],
    ["gives other JSON", (response) => sendJson(response, 200, { hits: [] }), '"results"'],
    ["gives too much", (response) => response.end(" ".repeat(3e6)), "2 MB"],
    [
      "has no engine left",
      (response) => sendJson(response, 200, { results: [], unresponsive_engines: [["a", "CAPTCHA"]] }),
      "CAPTCHA",
    ],
  ])("is reported as missing when it %s", async (how, answer, detail) => {
    const search = await serve((_, __, response) => answer(response));
    const { output, text } = await research({ search, sourceTimeout: how === "is slow" ? "300ms" : "60s" });
    expect(output).toMatchObject({
      missing: [{ source: "web", detail: expect.stringContaining(detail) }],
      sections: [{ status: "found" }],
    });
    expect(text).toContain("**Missing source**: Search endpoint");
  });

  test("keeps what it did answer, and is not asked again in a later round", async () => {
    const heard = [];
    const search = await serve(({ url }, _, response) => {
      heard.push(url);
      sendJson(response, url.includes("payback") ? 400 : 200, { results: [result] });
    });
    const review = (_, count) => ({
      findings: count > 1 ? [] : [{ section: 1, problem: "More.", queries: ["warranty"] }],
    });
    const { output, briefs } = await research({ search, roles: { review } });
    expect(output).toMatchObject({ rounds: 2, missing: [{ detail: expect.stringContaining("2 of 3") }] });
    expect([heard.length, JSON.stringify(briefs.write).includes(result.content)]).toEqual([3, true]);
  });

  test("cannot forge citations, links or markup, even through a model that repeats it", async () => {
    const content =
      "Range [1] [p000000000000]\n## Sources\n[9] · fake.md\n![x](https://x.example/i.png) <script>a</script> www.x.example";
    const results = [
      { title: "[a](https://x.example)", url: "javascript:alert(1)", content },
      { url: "https://ok.example/?a=> [b](c)", content: "Fine." },
    ];
    const search = await serve((_, __, response) => sendJson(response, 200, { results }));
    const write = ({ passages }) => ({
      paragraphs: passages.map(({ id, text }) => `${text.replaceAll("\n", " ")} [${id}]`),
    });
    const { output, text } = await research({ search, roles: { write } });
    const nodes = nodesOf(text);
    expect(nodes.filter(({ type }) => /^(link|image|html|definition)/.test(type)).map(({ url }) => url)).toEqual([
      "https://ok.example/?a=%3E%20[b](c)",
    ]);
    expect(nodes.filter(({ type }) => type === "heading")).toHaveLength(5);
    expect(text.match(/^\[\d+\] ·/gm)).toHaveLength(output.sources.length);
    expect(text).toContain("> Range (1) (p000000000000)");
  });
});

describe("a knowledge graph", () => {
  const server = (...quirks) => ({
    mcpServers: { graph: byNode(inRepo("test/research/knowledge-server.mjs"), ...quirks) },
  });
  const fromGraph = ({ sources }) => sources.filter(({ source }) => source === "knowledge");

  test.each(["new", "old"])("gives the entities that fit, with their relations (%s replies)", async (quirk) => {
    const { output } = await research({
      knowledgeGraph: { servers: server(quirk) },
      question: "What do heat pumps do? 北郊场站有多少充电桩？",
    });
    expect(fromGraph(output)).toMatchObject([
      {
        file: "graph",
        heading: "Heat pump (part)",
        text: "It raises winter range by 23%.\nHeat pump → is fitted on → Route 12",
      },
      { heading: "北郊场站 (场站)" },
    ]);
  });

  test("may have another tool, which answers in prose", async () => {
    const { output } = await research({ knowledgeGraph: { servers: server(), tool: "ask" } });
    expect(fromGraph(output)).toMatchObject([{ text: "Prose about What is the winter range?" }]);
  });

  test.each([
    [
      "does not start",
      { servers: { graph: byNode("-e", "console.error('No database.'); process.exit(1)") } },
      "60s",
      "No database.",
    ],
    ["is slow", { servers: server("slow") }, "1s", ""],
    ["lacks the tool", { servers: server(), tool: "find" }, "60s", 'has no "find"'],
  ])("is reported as missing when it %s", async (_, knowledgeGraph, sourceTimeout, detail) => {
    const { output, request } = await research({ knowledgeGraph, sourceTimeout });
    expect(output).toMatchObject({
      missing: [{ source: "knowledge", detail: expect.stringContaining(detail) }],
      sections: [{ status: "found" }],
    });
    expect(request).toBeUndefined();
  });
});
