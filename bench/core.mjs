// Measures the two things that must stay linear: a pass over many refunds, and the steps of one long run.
// Usage: npm run bench:core [-- 10000 100000]
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { open, task, tool } from "../dist/index.js";

const local = (path) => fileURLToPath(new URL(path, import.meta.url));
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const root = mkdtempSync(join(tmpdir(), "loopwright-bench-"));
const PRINT_PEAK = 'data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))';

/** The sample export over and over with new ids, or only its row that is paid at once, which has the most steps. */
function refunds(count, mix) {
  const [header, ...sample] = readFileSync(local("../samples/refunds/orders.csv"), "utf8").trim().split(/\r?\n/);
  const expected = Object.values(
    JSON.parse(readFileSync(local("../samples/refunds/expected.json"), "utf8"))["orders.csv"],
  );
  const pick = (index) => (mix === "sample mix" ? index % sample.length : 0);
  const rows = Array.from({ length: count }, (_, index) =>
    sample[pick(index)].replace(/^[^,]+,[^,]+/, `R${index},O${index}`),
  );
  const cwd = mkdtempSync(join(root, "refunds-"));
  writeFileSync(join(cwd, "orders.csv"), [header, ...rows, ""].join("\n"));
  const args = [
    "--import",
    PRINT_PEAK,
    local("../dist/cli/main.js"),
    "run",
    "refunds",
    "orders.csv",
    "--today",
    "2026-06-16",
    "--json",
    "--quiet",
  ];
  const began = performance.now();
  const { stdout, stderr, status } = spawnSync(process.execPath, args, {
    cwd,
    env: {},
    encoding: "utf8",
    maxBuffer: 2 ** 30,
  });
  const seconds = (performance.now() - began) / 1000;
  const lines = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const right = lines.filter(({ item, status, result }) => {
    const answer = expected[pick(Number(item.slice(1)))];
    return status === answer.status && result.amount_minor === (answer.amount_minor ?? 0);
  });
  if (status !== 0 || right.length !== count)
    throw new Error(`Only ${right.length} of ${count} refunds came out right. ${stderr}`);
  const storeMb = statSync(join(cwd, ".loopwright/journal.db")).size / 2 ** 20;
  rmSync(cwd, { recursive: true });
  return {
    refunds: count,
    rows: mix,
    seconds: +seconds.toFixed(1),
    "peak MB": Math.round(/peak (\d+)/.exec(stderr)[1] / 1024),
    "store MB": Math.round(storeMb),
  };
}

/** The median time of the 20 steps around step 10 and around step 1,000, over 9 runs after one to warm up. */
async function steps(kind) {
  const kilobyte = () => "x".repeat(1024);
  const effect = tool({ name: "effect", effect: "idempotent", run: kilobyte });
  let times = [];
  const long = task({
    name: "long",
    async run(_, ctx) {
      for (let index = 0; index < 1010; index++) {
        const began = performance.now();
        await (kind === "ctx.step" ? ctx.step(`s${index}`, kilobyte) : ctx.call(`s${index}`, effect, index));
        times.push(performance.now() - began);
      }
    },
  });
  const runtime = await open({ store: mkdtempSync(join(root, "steps-")) });
  const [early, late] = [[], []];
  for (let round = 0; round < 10; round++) {
    times = [];
    if ((await runtime.run(long, null)).status !== "done") throw new Error("The long run did not finish.");
    if (round === 0) continue;
    early.push(...times.slice(0, 20));
    late.push(...times.slice(990));
  }
  await runtime.close();
  return { step: kind, "ms at 10": +median(early).toFixed(3), "ms at 1,000": +median(late).toFixed(3) };
}

try {
  console.log(`Node ${process.version}, ${cpus().length} cores, ${cpus()[0].model}`);
  console.table([await steps("ctx.step"), await steps("tool with a synced intent")]);
  const counts = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [10_000, 100_000];
  console.table(["sample mix", "all paid"].flatMap((mix) => counts.map((count) => refunds(count, mix))));
} finally {
  rmSync(root, { recursive: true, force: true });
}
