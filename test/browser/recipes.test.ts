import { readFileSync } from "node:fs";
import { strFromU8, unzipSync } from "fflate";
import { expect, test } from "vitest";
import { browser, button, choose, downloaded, shown } from "../support/browser.js";
import { desk, inRepo, sample, until } from "../support/command.js";
import { testGateway } from "../support/gateway.js";
import { serving } from "../support/service.js";

const visit = browser();
const REFUNDS = ["refunds", "--today", "2026-06-16"];
const LARGE = "refunds/REF-013";
const upload = (admin, name, bytes) => admin.post(`/api/loops/refunds/files?name=${name}`, bytes);

async function tokenOf(at, name, role) {
  return (await at.run("tokens", "add", name, role)).stdout.trim();
}

test("a clerk uploads an export and approves the large refund with a double click, and it is paid once", async () => {
  const [at, gateway] = [desk(), await testGateway()];
  const token = await tokenOf(at, "Mei", "approver");
  const { url, admin } = await serving(at, [...REFUNDS, "--gateway", gateway.url]);
  const page = await visit(url, { token, hash: "#/runs" });
  await page.getByLabel("Choose files for refunds").setInputFiles(sample("orders.csv"));
  await shown(page, "15 started");
  await admin.when(LARGE, "waiting");
  await page.getByRole("link", { name: /^Inbox/ }).click();
  await page.getByRole("link", { name: /^REF-013/ }).click();
  for (const panel of ["Order", "Calculation", "Notice to the customer"])
    await page.getByRole("heading", { name: panel, exact: true }).waitFor();
  const paid = () =>
    gateway.ledger.refunds.filter(({ refund_id }) => refund_id === "REF-013").map(({ amount_minor }) => amount_minor);
  await page.getByRole("heading", { name: "REF-013" }).waitFor();
  expect(paid()).toEqual([]);
  await button(page, "Approve").dblclick();
  await shown(page, "Approved by Mei");
  await admin.when(LARGE, "done");
  await page.getByRole("link", { name: "Open the run" }).click();
  await page.getByRole("link", { name: "Timeline" }).click();
  await page.getByRole("option", { name: /Approved by Mei/ }).waitFor();
  await page.goto(`${url}#/runs`);
  await page.getByLabel("Choose files for refunds").setInputFiles(sample("orders.csv"));
  await shown(page, "15 already known");
  expect([paid(), (await admin.get("/api/requests")).body.total]).toEqual([[2_599_900], 4]);
});

test("in Chinese, an amount is edited in yuan, and the payout file that is downloaded has exactly that", async () => {
  const at = desk();
  const { url, admin } = await serving(at, REFUNDS);
  await upload(admin, "orders.csv", readFileSync(sample("orders.csv")));
  const { requests } = await admin.when(LARGE, "waiting");
  const page = await visit(url, { locale: "zh-CN", hash: `#/inbox/${requests[0].id}` });
  await choose(page, "修改后批准");
  const amount = page.locator(".decision input[inputmode=decimal]");
  expect([await amount.inputValue(), await page.locator(".decision .field").count()]).toEqual(["25999.00", 2]);
  await button(page, "修改并批准").click();
  await shown(page, "没有任何修改");
  await amount.fill("1.005");
  await shown(page, "最多两位小数");
  await amount.fill("１9,999。99");
  await button(page, "修改并批准").click();
  await shown(page, "admin 已批准");
  await admin.when(LARGE, "done");
  const holding = async () => {
    for (const { name } of (await admin.get("/api/loops/refunds/outputs")).body.files)
      if (
        name.startsWith("payouts") &&
        (await admin.get(`/api/loops/refunds/outputs/${name}`)).body.includes("REF-013")
      )
        return name;
  };
  await until(holding);
  await page.getByRole("link", { name: "运行", exact: true }).click();
  const file = await downloaded(page, page.getByRole("button", { name: await holding() }));
  expect(file.bytes.toString()).toMatch(/REF-013.*,19999\.99,/);
  expect(at.batches("payouts").filter(({ refund_id }) => refund_id === "REF-013")).toHaveLength(1);
});

test("a lawyer drops a contract, reads its redline, answers its question and downloads the redline", async () => {
  const { url, admin } = await serving(desk(), ["contracts"]);
  const page = await visit(url, { hash: "#/runs" });
  const dataTransfer = await page.evaluateHandle(
    (bytes) => {
      const dragged = new DataTransfer();
      dragged.items.add(new File([new Uint8Array(bytes)], "设计 draft.docx"));
      return dragged;
    },
    [...readFileSync(inRepo("samples/contracts/design-services.docx"))],
  );
  await page.getByText("Drop files here").dispatchEvent("drop", { dataTransfer });
  await page.getByRole("status").getByRole("link", { name: "设计 draft.docx" }).click();
  await page.getByRole("link", { name: "Open the request" }).click();
  await page.locator("del", { hasText: "as soon as possible" }).waitFor();
  await button(page, "Next change").click();
  expect(await page.locator("[data-current] ins").first().textContent()).toContain("within 10 business days");
  await page.getByLabel("What is the right figure?").fill("24000");
  await button(page, "Send the answer").click();
  await shown(page, "Answered by admin");
  await admin.when((await admin.get("/api/runs")).body.runs[0].id, "done");
  await page.getByRole("link", { name: "Open the run" }).click();
  await page.locator(".badge", { hasText: "Done" }).waitFor();
  await page.getByRole("link", { name: "Summary" }).click();
  const { name, bytes } = await downloaded(page, page.getByRole("button", { name: /redline/i }).first());
  expect(name).toMatch(/^设计 draft.*\.docx$/);
  expect(strFromU8(unzipSync(bytes)["word/document.xml"])).toMatch(/<w:ins [^>]*>(?:(?!<\/w:ins>).)*Four/s);
});

test("a viewer cannot approve or upload, and is told why", async () => {
  const at = desk();
  const token = await tokenOf(at, "Guest", "viewer");
  const { url, admin } = await serving(at, REFUNDS);
  await upload(admin, "orders.csv", readFileSync(sample("orders.csv")));
  const { requests } = await admin.when(LARGE, "waiting");
  const page = await visit(url, { token, hash: `#/inbox/${requests[0].id}`, refused: [403] });
  await shown(page, "This needs an approver or an admin.");
  expect(await button(page, "Approve").isDisabled()).toBe(true);
  await page.locator("form").evaluate((form) => form.requestSubmit());
  await shown(page, "This is not allowed.");
  expect((await admin.get(`/api/requests/${requests[0].id}`)).body.status).toBe("open");
  await page.getByRole("link", { name: "Open the run" }).click();
  await shown(page, "A viewer cannot retry");
  expect(await page.locator(".steering button").count()).toBe(0);
  await page.goto(`${url}#/runs`);
  await shown(page, "Only an approver or an admin can send files.");
  expect(await page.locator("input[type=file]").count()).toBe(0);
});

test("markup in a product's name is text on every page, and a file's bad rows are named", async () => {
  const MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>";
  const { url, admin } = await serving(desk(), REFUNDS);
  const page = await visit(url, { hash: "#/runs", refused: [422] });
  const csv = `${readFileSync(sample("orders.csv"), "utf8").replace("相机套装", MARKUP)},ORD-099,${MARKUP},5,待发货,,,,,,,,,\n`;
  const file = (name, text) => ({ name, mimeType: "text/csv", buffer: Buffer.from(text) });
  await page
    .getByLabel("Choose files for refunds")
    .setInputFiles([file("photo.png", "x"), file("other.csv", "a,b\n1,2\n"), file("orders.csv", csv)]);
  for (const text of ["photo.png: This loop does not read", "other.csv: The file cannot be read.", "Row 17", MARKUP])
    await shown(page, text);
  const { requests } = await admin.when(LARGE, "waiting");
  const run = `#/runs/${encodeURIComponent(LARGE)}`;
  for (const hash of [
    `#/inbox/${requests[0].id}`,
    `${run}?tab=summary`,
    `${run}?tab=changes`,
    `${run}?tab=timeline`,
    `#/runs?search=${encodeURIComponent("<script>")}`,
  ]) {
    await page.goto(url + hash);
    await shown(page, MARKUP);
    expect(await page.locator("main img, main script").count()).toBe(0);
  }
});
