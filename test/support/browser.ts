import { readFileSync } from "node:fs";
import { afterAll, expect, onTestFinished } from "vitest";
import { launchChromium } from "./chromium.mjs";
import { inRepo } from "./command.js";
import { served, TOKENS } from "./service.js";

export const PHONE = { viewport: { width: 375, height: 740 }, hasTouch: true, isMobile: true };

/** A browser for one file of tests. `visit` gives a page of a new profile, and fails its test if that page complains. */
export function browser() {
  let launched: ReturnType<typeof launchChromium> | undefined;
  afterAll(async () => (await launched)?.close());
  return async function visit(url, { token = TOKENS.admin, hash = "", refused = [], ...profile } = {}) {
    launched ??= launchChromium();
    const context = await (await launched).newContext({
      locale: "en-US",
      viewport: { width: 1440, height: 860 },
      ...profile,
    });
    const [page, complaints] = [await context.newPage(), []];
    page.setDefaultTimeout(40_000);
    // A breach of the content security policy is an error in the console too.
    page.on("console", (message) => {
      const isForeseen = refused.some((status) => new RegExp(`Failed to load.*${status}`).test(message.text()));
      if (message.type() === "error" && !isForeseen) complaints.push(`${message.text()} ${message.location().url}`);
    });
    page.on("pageerror", (error) => complaints.push(String(error)));
    page.on("dialog", (dialog) => complaints.push(`A script opened: ${dialog.message()}`) && dialog.dismiss());
    page.on(
      "request",
      (request) =>
        request
          .url()
          .replace(/^blob:/, "")
          .startsWith(new URL(url).origin) || complaints.push(request.url()),
    );
    onTestFinished(async () => {
      await context.close();
      expect(complaints).toEqual([]);
    });
    await page.goto(url + (hash || `#token=${token}`));
    if (token && hash) {
      await page.locator("[type=password]").fill(token);
      await page.keyboard.press("Enter");
    }
    if (token) await page.getByRole("banner").waitFor();

    return page;
  };
}

/** A service in this process that listens, and a way to start its runs. */
export async function listening(loops, options = {}) {
  const rig = await served(loops, options);
  return {
    ...rig,
    url: await rig.service.listen({ port: 0 }),
    /** Gives the run once it has this status, with the addresses of its page and of its request. */
    async start(task, input, status, key = "one") {
      const { body } = await rig.admin.post("/api/runs", { task, input }, { "idempotency-key": key });
      const run = await rig.admin.when(body.id, status);
      return { ...run, page: `#/runs/${encodeURIComponent(run.id)}`, inbox: `#/inbox/${run.requests[0]?.id}` };
    },
  };
}

export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const choose = (page, name) => page.getByRole("radio", { name, exact: true }).check();
export const shown = (page, text) => page.getByText(text).filter({ visible: true }).first().waitFor();

export async function downloaded(page, control) {
  const [download] = await Promise.all([page.waitForEvent("download"), control.click()]);
  return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
}

/** What axe-core finds serious or critical on the page as it stands. */
export async function barriers(page) {
  if (await page.evaluate("typeof axe === 'undefined'"))
    await page.evaluate(readFileSync(inRepo("node_modules/axe-core/axe.min.js"), "utf8"));
  const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'] })");
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id}: ${html.slice(0, 200)} ${failureSummary}`),
    );
}
