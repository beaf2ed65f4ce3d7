import { task } from "loopwright";
import { poll } from "loopwright/sources";
import { expect, test } from "vitest";
import { z } from "zod";
import order from "../../examples/order-flow.js";
import { browser, button, listening, shown } from "../support/browser.js";
import { long } from "./loops.js";

const visit = browser();
const echo = task({ name: "echo", input: z.object({ say: z.string() }), run: ({ say }) => say });
const names = (page) => page.locator(".runs .name a").allTextContents();

test("runs are searched, filtered and paged, and the address keeps all of it", async () => {
  const { url, start } = await listening([echo, long()]);
  for (let index = 1; index <= 52; index++)
    await start("echo", { say: index === 2 ? "雨伞 & co" : "hello" }, "done", `n${index}`);
  await start("walker", 1, "waiting");
  const page = await visit(url, { hash: "#/runs" });
  await page.getByRole("link", { name: "Older" }).click();
  await expect.poll(() => names(page), { timeout: 30_000 }).toEqual(["n3", "n2", "n1"]);
  await page.getByRole("link", { name: "Newer" }).click();
  await page.getByLabel("Status").selectOption("Waiting");
  await expect.poll(() => names(page), { timeout: 30_000 }).toEqual(["one"]);
  await page.getByRole("link", { name: "Clear filters" }).click();
  await page.getByRole("searchbox").fill("雨伞 &");
  await page.waitForURL(/search=/);
  await page.reload();
  await expect.poll(() => names(page), { timeout: 30_000 }).toEqual(["n2"]);
  await page.getByLabel("To", { exact: true }).fill("2020-01-01");
  await shown(page, "No run matches");
});

test("a long run's timeline holds few rows, fetches a whole payload when asked, and follows the run live", async () => {
  const { url, start } = await listening([long()]);
  const run = await start("walker", 5000, "waiting");
  const page = await visit(url, { hash: `${run.page}?tab=timeline` });
  await shown(page, "5,003 entries");
  expect(await page.getByRole("listbox").getByRole("option").count()).toBeLessThan(60);
  await page.getByRole("listbox").press("End");
  for (const key of ["ArrowUp", "ArrowUp"]) await page.keyboard.press(key);
  await page.locator(".inspector", { hasText: "end of 5000" }).waitFor();
  await button(page, "Send a signal").click();
  await page.getByLabel("Name").fill("go");
  await page.keyboard.press("Enter");
  await page.getByRole("option", { name: /last.*arrived/ }).waitFor();
  await page.locator("header .badge", { hasText: "Done" }).waitFor();
});

test("a run that had ended is retried, and its timeline goes on", async () => {
  let mended = false;
  const frail = task({
    name: "frail",
    run: (_, ctx) => ctx.step("work", () => (mended ? "fine" : Promise.reject(new Error("The disk is full.")))),
  });
  const { url, start } = await listening([frail]);
  const page = await visit(url, { hash: `${(await start("frail", null, "failed")).page}?tab=timeline` });
  await page.getByRole("option", { name: /work.*The disk is full/ }).waitFor();
  mended = true;
  await button(page, "Retry").click();
  await button(page.getByRole("dialog"), "Retry").click();
  await page.getByRole("option", { name: /Ended.*Done/ }).waitFor();
  expect(await page.locator(".entries b").allTextContents()).toEqual([
    "Started",
    "work",
    "Ended",
    "Retried",
    "work",
    "Ended",
  ]);
});

test("an admin starts a graph from JSON, sees the way that it took and its changes, and cancels it", async () => {
  const { url, admin } = await listening([order]);
  const page = await visit(url, { hash: "#/runs", refused: [422] });
  await button(page, "Start from JSON").click();
  for (const [text, problem] of [
    ["{", "not valid JSON"],
    ['{"id":"o1"}', "The input was not accepted."],
  ]) {
    await page.getByPlaceholder("JSON").fill(text);
    await button(page, "Start").click();
    await shown(page, problem);
  }
  await page
    .getByPlaceholder("JSON")
    .fill(JSON.stringify({ id: "o1", address: "A", lines: [{ sku: "a", cents: 200_000 }] }));
  await button(page, "Start").click();
  await page.getByRole("link", { name: "Graph" }).click();
  await page.locator(".box.good", { hasText: "reserve" }).waitFor();
  expect(await page.locator(".box.unreached b").allTextContents()).toEqual(["charge", "ship"]);
  await expect.poll(() => page.locator(".react-flow__edge.taken").count(), { timeout: 30_000 }).toBe(2);
  await button(page, "Look inside review").click();
  await page.locator(".box", { hasText: "approval" }).waitFor();
  await page.getByRole("link", { name: "State changes" }).click();
  await page
    .locator(".change", { hasText: /^price/ })
    .locator("ins", { hasText: "200000" })
    .waitFor();
  await button(page, "Cancel the run").click();
  await button(page.getByRole("dialog"), "Cancel the run").click();
  await admin.when("order/o1", "cancelled");
});

test("the overview has a loop's charts, its source and its worker; a dead letter is retried, and another discarded", async () => {
  let mended = false;
  const map = (say) => {
    if (say !== "good" && !(mended && say === "mendable")) throw new Error(`Cannot read ${say}.`);
    return { item: { say } };
  };
  const source = poll({
    name: "shop",
    map,
    fetch: (cursor) => ({ items: cursor ? [] : ["good", "mendable", "hopeless"], cursor: 1 }),
  });
  const { url, admin } = await listening([{ loop: echo, sources: [source] }]);
  const page = await visit(url, { hash: "#/overview" });
  await page.locator(".chart", { hasText: "Completion" }).locator("b", { hasText: "100%" }).waitFor();
  await page.getByRole("link", { name: "30 days" }).click();
  await page.locator(".sources li", { hasText: "shop" }).waitFor();
  await page.getByRole("region", { name: "Workers" }).getByText(`process ${process.pid}`).waitFor();
  expect(await page.locator(".chart .recharts-surface").count()).toBe(6);
  await page.getByRole("link", { name: "could not become runs: 2" }).click();
  const letter = (say) => page.getByRole("listitem").filter({ hasText: `Cannot read ${say}` });
  await button(letter("hopeless"), "Retry").click();
  await letter("hopeless").getByRole("alert").waitFor();
  mended = true;
  await button(letter("mendable"), "Retry").click();
  await shown(page, "was taken in again");
  await button(letter("hopeless"), "Discard").click();
  await button(page.getByRole("dialog"), "Discard").click();
  await shown(page, "No dead letters");
  expect((await admin.get("/api/runs")).body.runs).toHaveLength(2);
});
