import { expect, test } from "vitest";
import { cleanOf, draft, reportOf, review } from "../support/drafts.js";
import { opinion, staff } from "./staff.js";

const idle = () => [];
const once =
  (...findings) =>
  (times) =>
    times === 1 ? findings : [];
const quotes = ({ result }) => result.findings.map(({ quote }) => quote);
const SITE = opinion("deliver the system", { needs_fact: true, problem: "Where?" });
const check = async (text, findings, name = "draft.txt") =>
  (await review(text, { model: (await staff(idle, () => findings)).model }, { checkOnly: true, name })).outcome;

test("an error that the editor left stays open when the reviewer is silent in the next round", async () => {
  const { model } = await staff(
    once({ find: "deliver the system", text: "deliver the system in full" }),
    once(opinion("deliver the system"), opinion("courts of England")),
  );
  const { outcome } = await review(draft("en"), { model });
  expect([outcome.status, quotes(outcome)]).toEqual(["escalated", ["courts of England"]]);
});

test.each([
  ["is silent", []],
  ["replies in prose", "Looks fine."],
])("an error outlasts a retry after which the reviewer %s", async (_, later) => {
  const { model } = await staff(idle, (times) => (times === 1 ? [SITE] : later));
  const { outcome, runtime } = await review(draft("en"), { model });
  await runtime.retry(outcome.id);
  const again = await runtime.result(outcome.id);
  expect([again.status, again.result.findings]).toEqual(["escalated", outcome.result.findings]);
});

test("an error outlasts a round in which the reviewer does not get its turn", async () => {
  const { model } = await staff(
    (times) => [
      times === 1
        ? { find: "shall negotiate any dispute", text: "shall negotiate every dispute as soon as possible" }
        : { find: "as soon as possible", text: "within 10 days" },
    ],
    once(opinion("any dispute"), SITE),
  );
  const { outcome } = await review(draft("en"), { model });
  expect([outcome.rounds, quotes(outcome)]).toEqual([3, ["deliver the system"]]);
});

test("a fact is asked for as a whole sentence, a bare one is refused, and the sentence settles the error", async () => {
  const { model } = await staff(idle, once(SITE));
  const { outcome, answer } = await review(draft("en"), { model });
  const [{ id, question }] = outcome.result.questions;
  const bare = await answer(outcome, { [id]: "12 Long Street, London" });
  expect([cleanOf(bare), bare.requests[0].summary]).toEqual([draft("en"), expect.stringContaining("not a sentence")]);
  expect(question).toMatch(/whole sentence.*"Provider shall deliver the system within 60 days after signing."/);
  const sentence = "Provider shall deliver the system to London within 60 days after signing";
  const done = await answer(bare, { [id]: sentence });
  expect([done.status, cleanOf(done)]).toEqual(["done", expect.stringContaining(`\n${sentence}.\n`)]);
});

test("a waiver holds when the reviewer quotes other words of the same sentence", async () => {
  const { model } = await staff(idle, (times) => [times === 1 ? SITE : { ...SITE, quote: "within 60 days" }]);
  const { outcome, answer, submit } = await review(draft("en"), { model });
  const { id } = outcome.result.findings[0];
  expect((await answer(outcome, { waive: { [id]: "Known." } })).status).toBe("done");
  const next = await submit(draft("en"), { waive: { [id]: "Known." } }, "contracts/second");
  expect([next.status, reportOf(next).includes("no such finding")]).toEqual(["done", false]);
});

test("a finding stays with the paragraph that the reviewer named, though another is added above it", async () => {
  const [first, last] = ["Provider shall keep the records of sales.", "Customer shall keep the records of visits."];
  const text = draft("en", { delivery: `Provider shall deliver the system within 60 days.\n${first}\n${last}` });
  const { model } = await staff(
    (times) =>
      times === 1
        ? [{ paragraph: 8, text: "The system means the stock system." }]
        : [{ paragraph: 11, find: "keep the records", text: "keep the logs" }],
    once(opinion("deliver the system"), opinion("keep the records", { paragraph: 10 })),
  );
  const { outcome } = await review(text, { model });
  expect([outcome.status, cleanOf(outcome)]).toEqual([
    "done",
    expect.stringContaining(`${first}\n\nCustomer shall keep the logs of visits.`),
  ]);
});

test.each([
  ["PROVIDER SHALL DELIVER", ["Provider shall deliver"]],
  ["shall deliver ... 60 days", ["shall deliver the system within 60 days"]],
  ["shall deliver…60 days…", ["shall deliver the system within 60 days"]],
  ["shall deliver ... 90 weeks", []],
  ["the", []],
  ["ider", []],
])("the quote %j is found as %j", async (quote, found) => {
  expect(quotes(await check(draft("en"), [opinion(quote)]))).toEqual(found);
});

test("a quote may run over the cells of a row", async () => {
  const text = `${draft("en")}\n\n| Item | Site |\n|---|---|\n| Tills | Any shop at all |\n`;
  expect(quotes(await check(text, [opinion("| Tills | Any shop at all")], "a.md"))).toEqual(["Any shop at all"]);
});

test("a rule that the reviewer made up counts as another of its dimension", async () => {
  const findings = ["Fairness: termination", "illegal"].map((rule) => opinion("deliver the system", { rule }));
  const { result } = await check(draft("en"), findings);
  expect(result.findings.map(({ rule }) => rule)).toEqual(["fairness.other", "compliance.other"]);
});

test("the request and the report say that the reviewer gave no usable reply", async () => {
  const { outcome } = await review(draft("en"), { model: (await staff(idle, () => "Fine.")).model });
  for (const text of [outcome.requests[0].summary, reportOf(outcome), reportOf(await check(draft("en"), "Fine."))])
    expect(text).toContain("The reviewer gave no usable reply");
});
