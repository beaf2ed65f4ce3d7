import { expect, test } from "vitest";
import { stepping } from "../measures/loops.js";
import { barriers, browser, listening, shown } from "../support/browser.js";

const visit = browser();

test.each([
  ["en-US", "Measures", "5 min", "Missed", "33.333% of 3, against a target of 99.9%"],
  ["zh-CN", "指标", "5 分钟", "未达标", "3 个运行中 33.333% 做到，目标 99.9%"],
])("in %s, the Overview shows a loop's measures and the objective that it missed", async (locale, ...words) => {
  const [title, window, missed, reached] = words;
  const goals = { stepping: { objectives: { "<b>quick</b>": { target: "99.9%", steps: 5 } } } };
  const { url, runtime } = await listening([stepping], { goals });
  await Promise.all([0, 3, 9].map((steps) => runtime.run(stepping, steps)));
  const page = await visit(url, { locale, hash: "#/overview?period=week" });
  const card = page.getByRole("region", { name: title, exact: true });
  await card.getByRole("link", { name: window }).click();
  await page.waitForURL(/period=week&window=5m/);
  for (const text of ["<b>quick</b>", missed, reached]) await shown(card, text);
  const cells = await card.locator("tbody tr").first().locator("td").allTextContents();
  expect([...cells.slice(0, 4), cells[6]]).toEqual(["stepping", "3", "66.7%", "33.3%", "4"]);
  expect(await barriers(page)).toEqual([]);
});
