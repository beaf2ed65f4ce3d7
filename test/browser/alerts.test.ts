import { expect, test } from "vitest";
import { barriers, browser, listening, PHONE, shown } from "../support/browser.js";
import { caller } from "../support/outages.js";

const visit = browser();

test("an alert shows in both languages with links to its failing runs, and goes when it is over", async () => {
  const { post, health } = caller({ retry: { attempts: 8 } });
  const supervisor = { every: "100ms", recovery: { probe: "500ms", maxProbe: "2s", calm: "1s" } } as const;
  const { url, runtime } = await listening([post], { supervisor });
  const page = await visit(url, { hash: "#/alerts" });
  await shown(page, "No alert is open");
  health.down = true;
  for (let n = 0; n < 20; n++) await runtime.start(post, n, { id: `post/<b>${n}</b>` });
  const alert = page.getByRole("region", { name: "Incident 1" });
  await shown(alert, "The tool send is down");
  await shown(page, "Paused post.");
  expect(
    await page
      .getByRole("navigation")
      .getByRole("link", { name: /Alerts/ })
      .innerText(),
  ).toMatch(/1$/);
  expect([await alert.getByRole("link", { name: /^post\/<b>/ }).count(), await barriers(page)]).toEqual([10, []]);

  const phone = await visit(url, { hash: "#/alerts", locale: "zh-CN", ...PHONE });
  await shown(phone, "工具 send 不可用");
  expect(await phone.evaluate("document.documentElement.scrollWidth")).toBeLessThanOrEqual(PHONE.viewport.width);
  await phone
    .getByRole("link", { name: /^post\/<b>/ })
    .first()
    .click();
  await shown(phone, "It cannot be reached.");

  health.down = false;
  await shown(page, "shows no more trouble");
  await shown(page, "No alert is open");
});
