import { task } from "loopwright";
import { expect, test } from "vitest";
import { browser, button, choose, listening, shown } from "../support/browser.js";
import { TOKENS } from "../support/service.js";
import { curious, doubtful, fussy, hungry, stubborn } from "./loops.js";

const visit = browser();
const signer = task({
  name: "signer",
  run: async (_, ctx) => (await ctx.ask("sign", { kind: "approval", summary: "Sign it?" })).status,
});

test("more budget is granted, and the run's timeline then shows its turns and what they cost", async () => {
  const { url, start, admin } = await listening([hungry()]);
  const run = await start("finder", "Find order 7.", "escalated");
  const page = await visit(url, { token: TOKENS.approver, hash: run.inbox });
  await button(page, "Grant and go on").click();
  await shown(page, "This is needed.");
  await page.getByLabel("More model turns").fill("1");
  await page.keyboard.press("Enter");
  expect((await admin.when(run.id, "done")).result).toBe("Order 7 is on page 2.");
  await page.goto(`${url}${run.page}?tab=timeline`);
  await page.getByRole("option", { name: /Ended/ }).waitFor();
  await page.getByLabel("Show", { exact: true }).selectOption("Model turns");
  expect(await page.locator(".entries .tokens").allTextContents()).toEqual(["750 tokens", "750 tokens", "920 tokens"]);
  await page.getByLabel("Show", { exact: true }).selectOption("Tool calls");
  expect(await page.locator(".entries .cost").allTextContents()).toEqual(["$0.02", "$0.02"]);
});

test("more rounds are granted with guidance, which reaches the maker", async () => {
  const { url, start, admin } = await listening([fussy()]);
  const run = await start("writer", null, "escalated");
  const page = await visit(url, { hash: run.inbox });
  await page.getByLabel("More rounds").fill("1");
  await page.getByRole("textbox", { name: "Guidance" }).fill("Drop the greeting.");
  await button(page, "Grant and go on").click();
  expect((await admin.when(run.id, "done")).result).toEqual({
    round: 3,
    told: ["Make it shorter.", "Drop the greeting."],
  });
  await page.goto(`${url}${run.page}?tab=graph`);
  await page.locator(".box.good", { hasText: /^done/ }).waitFor();
  expect(await page.locator(".box b, .box .times").allTextContents()).toEqual([
    "maker",
    "×3",
    "checker 1",
    "×3",
    "done",
    "person",
  ]);
});

test.each([
  ["It happened", "Record it as done", "done", [500], { receipt: "R-1" }],
  ["It did not happen", "Carry it out", "done", [500, 500], { receipt: "second" }],
  ["Give it up", "Give it up", "rejected", [500], null],
])("an effect in doubt has no choice made, and '%s' does what it says", async (choice, verb, status, calls, result) => {
  const ledger = [];
  const { url, start, admin } = await listening([doubtful(ledger)]);
  const run = await start("payer", null, "escalated");
  const page = await visit(url, { hash: run.inbox });
  await shown(page, "it may happen twice");
  expect(await page.locator(":checked:not(option), [type=submit]").count()).toBe(0);
  await choose(page, choice);
  if (choice === "It happened") await page.getByLabel("Receipt").fill("R-1");
  await button(page, verb).click();
  expect([(await admin.when(run.id, status)).result, ledger]).toEqual([result, calls]);
});

test("having the system check an effect in doubt again does not repeat it, and the person is asked anew", async () => {
  const ledger = [];
  const { url, start } = await listening([doubtful(ledger)]);
  const run = await start("payer", null, "escalated");
  const page = await visit(url, { hash: run.inbox });
  await choose(page, "Let the system check again");
  await button(page, "Check again").click();
  await shown(page, "Retried by the admin");
  await page.getByRole("link", { name: "Next request" }).click();
  await page.getByRole("radio", { name: "It happened" }).waitFor();
  expect(ledger).toEqual([500]);
});

test("a rollback is confirmed first, and an undo that fails is settled by hand", async () => {
  const { url, start, admin } = await listening([stubborn()]);
  const run = await start("booker", null, "done");
  const page = await visit(url, { hash: run.page });
  await button(page, "Roll back").click();
  await button(page, "Go back").click();
  expect((await admin.when(run.id, "done")).undone).toBeNull();
  await button(page, "Roll back").click();
  await button(page.getByRole("dialog"), "Roll back").click();
  await page.getByRole("link", { name: "Open the request" }).click();
  await choose(page, "I have undone it by hand");
  await button(page, "Record it as undone").click();
  expect((await admin.when(run.id, "cancelled")).undone).toEqual(["book"]);
});

test("a form is made from the schema, and what is half typed outlasts polling, another page and another language", async () => {
  const { url, start, admin } = await listening([curious(), fussy()]);
  const run = await start("asker", null, "escalated");
  const page = await visit(url, { hash: "#/inbox" });
  await page.getByLabel("Colour").selectOption("green");
  await page.getByLabel("Urgent").selectOption("No");
  await page.getByLabel("Count").fill("0");
  await page.getByLabel("Figure").fill("007");
  await page.getByLabel("City").fill("Su");
  await start("writer", null, "escalated");
  await page.locator(".queue li:first-child", { hasText: "Out of rounds" }).waitFor();
  await page.keyboard.type("zhou");
  await page.getByRole("link", { name: "Open the run" }).click();
  await page.getByRole("link", { name: "Open the request" }).click();
  await button(page, "中文").click();
  await shown(page, "请描述包裹。");
  await page.locator("option:checked", { hasText: "绿" }).waitFor({ state: "attached" });
  await button(page, "提交答复").click();
  await shown(page, "不能小于 1。");
  await page.locator(":focus").fill("3");
  await button(page, "提交答复").click();
  expect((await admin.when(run.id, "done")).result).toEqual({
    colour: "green",
    urgent: false,
    count: 3,
    figure: "007",
    address: { city: "Suzhou" },
  });
});

test("an answer that is typed as JSON and does not fit is refused with the cause, and stays in its box", async () => {
  const { url, start } = await listening([curious()]);
  const page = await visit(url, { hash: (await start("asker", null, "escalated")).inbox, refused: [422] });
  await button(page, "Type it as JSON").click();
  await page.getByPlaceholder("JSON").fill('{ "color": "red" }');
  await button(page, "Send the answer").click();
  await shown(page, 'no field "color"');
  expect(await page.getByPlaceholder("JSON").inputValue()).toBe('{ "color": "red" }');
});

test("when someone else answers first, the page says who, and keeps what was typed", async () => {
  const { url, start, approver } = await listening([signer]);
  const run = await start("signer", null, "waiting");
  const page = await visit(url, { hash: run.inbox });
  await page.getByRole("textbox", { name: "Note" }).fill("I was about to say yes");
  await approver.post(`/api/requests/${run.requests[0].id}/reject`, { note: "Not this month." });
  for (const text of ["Rejected by the approver", "Not this month.", "What you typed was not sent."])
    await shown(page, text);
  expect(await page.getByRole("textbox", { name: "Note" }).inputValue()).toBe("I was about to say yes");
  expect(await button(page, "Approve").isDisabled()).toBe(true);
});

test("by keyboard alone: signing in keeps the link, a held Enter decides one request, and the next is rejected", async () => {
  const { url, start, admin } = await listening([signer]);
  const runs = [await start("signer", null, "waiting", "a"), await start("signer", null, "waiting", "b")];
  const page = await visit(url, { token: null, hash: runs[1].inbox, refused: [401] });
  const { keyboard } = page;
  const tabTo = async (control) => {
    await control.waitFor();
    for (let presses = 0; !(await control.evaluate((element) => element === document.activeElement)); presses++) {
      expect(presses).toBeLessThan(25);
      await keyboard.press("Tab");
    }
  };
  await tabTo(page.getByLabel("Token"));
  await keyboard.type("wrong\n");
  await shown(page, "This token is not valid");
  await keyboard.press("ControlOrMeta+a");
  await keyboard.type(`${TOKENS.approver}\n`);
  await tabTo(button(page, "Approve"));
  await keyboard.down("Enter");
  await shown(page, "Approved by the approver");
  for (let repeats = 0; repeats < 20; repeats++) await keyboard.down("Enter");
  await keyboard.up("Enter");
  await admin.when(runs[1].id, "done");
  expect(page.url()).toBe(url + runs[1].inbox);
  await tabTo(page.getByRole("link", { name: "Next request" }));
  await keyboard.press("Enter");
  await tabTo(page.getByRole("radio", { name: "Approve" }));
  await keyboard.press("ArrowDown");
  await keyboard.press("Tab");
  await keyboard.type("Too dear.");
  await tabTo(button(page, "Reject"));
  await keyboard.press("Space");
  await shown(page, "Rejected by the approver");
  expect((await admin.get(`/api/requests/${runs[0].requests[0].id}`)).body.answer).toMatchObject({
    decision: "reject",
    note: "Too dear.",
  });
});
