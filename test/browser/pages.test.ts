import { readFileSync } from "node:fs";
import { serve } from "@hono/node-server";
import contracts from "loopwright/recipes/contracts";
import refunds from "loopwright/recipes/refunds";
import { poll } from "loopwright/sources";
import { expect, onTestFinished, test } from "vitest";
import { barriers, browser, button, listening, PHONE, shown } from "../support/browser.js";
import { inRepo, sample, startExample, until } from "../support/command.js";
import { scratch } from "../support/rig.js";
import { TOKENS } from "../support/service.js";
import { curious, long } from "./loops.js";

const visit = browser();

/** A service with something on every page, and each page's address with what shows that it has loaded. */
async function busy() {
  const sources = [poll({ fetch: (cursor) => ({ items: cursor ? [] : [{ refund_id: "X".repeat(90) }], cursor: 1 }) })];
  const { url, admin, start } = await listening([
    { loop: refunds, options: { today: "2026-06-16" }, sources },
    contracts,
    curious(),
  ]);
  await admin.post("/api/loops/refunds/files?name=orders.csv", readFileSync(sample("orders.csv")));
  const { body } = await admin.post(
    "/api/loops/contracts/files?name=a.docx",
    readFileSync(inRepo("samples/contracts/design-services.docx")),
  );
  const [refund, contract] = [
    await admin.when("refunds/REF-013", "waiting"),
    await admin.when(body.runs[0].id, "escalated"),
  ];
  const run = "#/runs/refunds%2FREF-013?tab=";
  const pages = [
    ["#/inbox", ".queue li"],
    [`#/inbox/${refund.requests[0].id}`, ".panel-text"],
    [`#/inbox/${contract.requests[0].id}`, ".redline"],
    [(await start("asker", null, "escalated")).inbox, ".decision select"],
    ["#/runs", ".runs"],
    [`${run}summary`, ".panel-fields"],
    [`${run}timeline`, ".entries b"],
    [`${run}graph`, ".box"],
    [`${run}changes`, ".change"],
    ["#/overview", ".recharts-surface"],
    ["#/dead-letters", ".letter"],
  ];
  return { url, pages };
}

test.each([
  ["in English, light, on a desk", {}],
  ["in Chinese, dark, on a phone", { ...PHONE, locale: "zh-CN", colorScheme: "dark" }],
])("%s, no page scrolls sideways or has a serious barrier", async (_, profile) => {
  const { url, pages } = await busy();
  const [page, found] = [await visit(url, profile), []];
  const inspect = async (name) => {
    const width = await page.evaluate(() => document.documentElement.scrollWidth);
    if (width > page.viewportSize().width) found.push(`${name} is ${width} wide`);
    found.push(...(await barriers(page)).map((barrier) => `${name} ${barrier}`));
  };
  for (const [hash, loaded] of pages) {
    await page.goto(url + hash);
    await page.locator(loaded).first().waitFor();
    await inspect(hash);
  }
  await page.getByRole("button", { name: /Sign out|退出登录/ }).click();
  await page.locator(".sign-in").waitFor();
  await inspect("sign-in");
  expect(found).toEqual([]);
});

test("the token leaves the address at once, choices of theme and language last, and signing out forgets the token", async () => {
  const { url } = await listening([long()]);
  const page = await visit(url);
  expect(page.url()).toBe(`${url}#/inbox`);
  await shown(page, "Nothing needs a person");
  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await paper();
  await button(page, "Theme: system").click();
  await button(page, "中文").click();
  await page.goto(`${url}#/runs`);
  await page.reload();
  await shown(page, "还没有运行记录");
  expect([await page.getAttribute("html", "lang"), (await paper()) === light]).toEqual(["zh-CN", false]);
  await button(page, "退出登录").click();
  await page.getByLabel("令牌").waitFor();
  expect(await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]))).not.toContain(TOKENS.admin);
});

test("under a prefix of another server it works whole, says when that is away, and resumes with no event lost or doubled", async () => {
  const { service, start, admin } = await listening([long()]);
  const run = await start("walker", 2, "waiting");
  let isAway = false;
  const mounted = (request) => {
    if (isAway || !request.url.includes("/tools/loops/")) return new Response(null, { status: isAway ? 502 : 404 });
    return service.fetch(new Request(request.url.replace("/tools/loops/", "/"), request));
  };
  const server = serve({ fetch: mounted, hostname: "127.0.0.1", port: 0, overrideGlobalObjects: false });
  await new Promise((listens) => server.on("listening", listens));
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}/tools/loops/`;
  const page = await visit(url, { hash: `${run.page}?tab=graph`, refused: [502, "ERR_"] });
  await page.locator(".box", { hasText: "×2" }).waitFor();
  await page.getByRole("link", { name: "Timeline" }).click();
  await shown(page, "Live");
  isAway = true;
  server.closeAllConnections();
  for (const text of ["The service cannot be reached.", "Reconnecting", "step 2"]) await shown(page, text);
  await admin.post(`/api/runs/${run.id}/signal`, { name: "go" });
  isAway = false;
  await page.getByRole("option", { name: /Ended/ }).waitFor();
  expect(await page.locator(".entries b").allTextContents()).toEqual([
    "Started",
    "step 1",
    "step 2",
    "go",
    "Suspended",
    "Signal received",
    "last",
    "Ended",
  ]);
  await page.getByText("The service cannot be reached.").waitFor({ state: "hidden" });
});

test("a run, a request or a page that is not there is said to be so, and the libraries' licences are served", async () => {
  const { url, as } = await listening([long()]);
  const page = await visit(url, { refused: [404] });
  for (const [hash, text] of [
    ["#/runs/no%2Fsuch%", "There is no such run."],
    ["#/inbox/r0", "There is no such request."],
    ["#/elsewhere", "There is no such page."],
  ]) {
    await page.goto(url + hash);
    await shown(page, text);
  }
  expect((await as(undefined).get("/licenses.txt")).body).toMatch(/## react-dom.*## recharts/s);
});

test("the mounted example's console works at its prefix without the last slash", async () => {
  const { output } = startExample("mounted.ts", scratch(), { LOOPWRIGHT_TOKEN: TOKENS.admin, PORT: "0" });
  await until(() => output.stdout.includes("\n"));
  const url = output.stdout.trim();
  // The browser asks for the page's files ahead of the script that mends the address.
  const page = await visit(url.slice(0, -1), { hash: "#/runs", refused: [404] });
  await page.getByRole("heading", { name: "greet" }).waitFor();
  expect(page.url()).toBe(`${url}#/runs`);
});
