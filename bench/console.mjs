// Measures the console in Chromium: how long a 5,000-step run's page takes to load, and its frames while it scrolls.
// Usage: npm run bench:console
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { task, tool } from "../dist/index.js";
import { openService } from "../dist/server.js";
import { launchChromium } from "../test/support/chromium.mjs";

const STEPS = 5000;
const REPEATS = 5;
const FRAMES = 300;

const look = tool({
  name: "look",
  effect: "read",
  cost: 0.0001,
  run: ({ page }) => ({ page, text: "words ".repeat(170) }),
});
const long = task({
  name: "long",
  async run(_, ctx) {
    for (let page = 1; page <= STEPS; page++) await ctx.call(`look ${page}`, look, { page });
  },
});

const at = (values, share) => values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];
const ms = (value) => `${value.toFixed(1)} ms`;

/** In the page: scrolls by so much in each frame, and gives the time between frames and whether any showed a gap. */
async function scroll({ frames, pixels }) {
  const list = document.querySelector(".entries");
  const [times, frame] = [[], () => new Promise(requestAnimationFrame)];
  list.scrollTop = 0;
  await frame();
  let [last, gaps] = [await frame(), 0];
  while (times.length < frames) {
    list.scrollTop += pixels;
    const now = await frame();
    if (list.querySelector("[role=option]:last-child").offsetTop + 34 < list.scrollTop + list.clientHeight) gaps++;
    times.push(now - last);
    last = now;
  }
  return { times, gaps, rows: list.querySelectorAll("[role=option]").length };
}

/** With an empty cache. */
async function load(browser, url, token, run) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const began = performance.now();
  await page.goto(`${url}#token=${token}`);
  await page.getByText("Nothing needs a person").waitFor();
  const opened = performance.now();
  await page.goto(`${url}#/runs/${encodeURIComponent(run)}?tab=timeline`);
  await page.locator(".entries b").first().waitFor();
  const first = performance.now();
  await page.getByText(`${(STEPS + 2).toLocaleString("en")} entries`).waitFor();
  return { page, inbox: opened - began, first: first - opened, all: performance.now() - opened };
}

const folder = mkdtempSync(join(tmpdir(), "loopwright-bench-"));
const token = crypto.randomUUID();
const log = Object.fromEntries(["debug", "info", "warn", "error"].map((level) => [level, () => {}]));
const service = await openService({
  loops: [long],
  store: join(folder, "store"),
  out: join(folder, "out"),
  tokens: [{ name: "bench", role: "viewer", token }],
  log,
});
const browser = await launchChromium();
try {
  const url = await service.listen({ port: 0 });
  const { id, status } = await service.runtime.run(long, null);
  if (status !== "done") throw new Error(`The run is ${status}.`);
  console.log(
    `A run of ${STEPS} tool calls, in ${(await service.runtime.events(id)).length} events. Chromium ${browser.version()}, with no GPU.`,
  );
  const loads = [];
  for (let repeat = 0; repeat < REPEATS; repeat++) {
    await loads.at(-1)?.page.close();
    loads.push(await load(browser, url, token, id));
  }
  const median = (name) =>
    ms(
      at(
        loads.map((each) => each[name]),
        0.5,
      ),
    );
  console.log(
    `Median of ${REPEATS} loads: the inbox ${median("inbox")}; the run's first rows ${median("first")}, and all of them ${median("all")}`,
  );
  for (const pixels of [40, 500]) {
    const { times, gaps, rows } = await loads.at(-1).page.evaluate(scroll, { frames: FRAMES, pixels });
    const figures = `p50 ${ms(at(times, 0.5))}, p95 ${ms(at(times, 0.95))}, longest ${ms(at(times, 1))}`;
    console.log(
      `Scrolling ${pixels} px a frame: ${figures}; ${gaps} of ${FRAMES} frames had a gap; ${rows} rows in the page`,
    );
  }
} finally {
  await browser.close();
  await service.close();
  rmSync(folder, { recursive: true });
}
