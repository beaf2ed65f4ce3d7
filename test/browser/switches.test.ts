import { agent, task } from "loopwright";
import { expect, test } from "vitest";
import { barriers, browser, button, listening, PHONE, shown } from "../support/browser.js";
import { TOKENS } from "../support/service.js";
import { payer, speaker, supervise } from "../switches/rig.js";

const visit = browser();

async function switched() {
  const asker = agent({ name: "asker", model: speaker("first", { fallback: speaker("spare").model }).model });
  const judge = task({ name: "judge", run: async (_, ctx) => ctx.rulesOnly("mode") });
  const it = await listening([payer().loop, asker, judge]);
  await supervise(it.runtime, {
    kind: "model",
    target: "scripted:first",
    to: "fallback",
    why: "<b>12</b> of 40 calls failed",
  });
  await it.runtime.switches.set({ kind: "mode", target: "judge", to: "rules-only", by: "ada", for: "1d" });
  return it;
}

test("an admin sets a switch, overrides the supervisor and hands back, and a run says how it was handled", async () => {
  const { url, runtime, start } = await switched();
  const page = await visit(url, { hash: "#/overview" });
  const [dialog, row] = [page.getByRole("dialog"), page.getByRole("row", { name: "scripted:first" })];
  await shown(page, "<b>12</b> of 40 calls failed");
  await button(page, "Set a switch").click();
  await dialog.getByLabel("Switch", { exact: true }).selectOption("concurrency");
  await dialog.getByLabel("Target", { exact: true }).fill("payr");
  await shown(page, "No loop or recent run shows this name.");
  await dialog.getByLabel("Target", { exact: true }).fill("payer");
  await dialog.getByRole("checkbox").waitFor({ state: "detached" });
  await dialog.getByLabel("Runs at once").fill("2");
  await dialog.getByLabel("Why").fill("slow gateway");
  expect(await barriers(page)).toEqual([]);
  await button(dialog, "Set a switch").click();
  await shown(page, "At most 2");
  expect((await runtime.switches.list())[0]).toMatchObject({ to: 2, person: { by: "the admin", why: "slow gateway" } });

  await button(row, "Override").click();
  await button(dialog, "Set a switch").click();
  await shown(page, "The supervisor has it at: Fallback");
  await button(row, "Hand back").click();
  await button(dialog, "Hand back").click();
  await button(row, "Override").waitFor();
  await page.getByText("History").click();
  await shown(page, "Handed back");
  expect(await barriers(page)).toEqual([]);

  await page.goto(url + (await start("judge", null, "done")).page);
  await page.locator(".notice").getByText("Handled by rules only, with no model · ada").waitFor();
});

test("on a phone and in Chinese, a viewer reads the switches and can change none", async () => {
  const { url } = await switched();
  const page = await visit(url, { ...PHONE, locale: "zh-CN", token: TOKENS.viewer, hash: "#/overview" });
  await shown(page, "仅按规则");
  expect(await page.getByRole("region", { name: "开关" }).getByRole("button").count()).toBe(0);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.viewport.width);
});

test("the list of runs and a run's page say that a loop is paused, by whom and why, until it is resumed", async () => {
  const { url, runtime, start } = await switched();
  await runtime.switches.set({ kind: "intake", target: "payer", to: "paused", by: "ada", why: "<b>audit</b>" });
  const page = await visit(url, { token: TOKENS.viewer, hash: "#/runs" });
  await shown(page, "payer is paused.");
  await shown(page, "ada · <b>audit</b>");
  expect(await barriers(page)).toEqual([]);
  await page.goto(url + (await start("payer", "A1", "queued")).page);
  await page.getByRole("link", { name: "Timeline" }).waitFor();
  await shown(page, "payer is paused.");
  await runtime.switches.release({ kind: "intake", target: "payer" });
  await page.getByText("payer is paused.").waitFor({ state: "detached" });
});
