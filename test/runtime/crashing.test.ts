import { expect, test } from "vitest";
import { desk, inRepo } from "../support/command.js";

const LOOP = `
import { existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { task } from ${JSON.stringify(inRepo("dist/index.js"))};
export default task({
  name: "job",
  run: ({ id }, ctx) =>
    ctx.step("work", async () => {
      await delay(id === "poison" ? 20 : 1500);
      if (id === "poison" && !existsSync("mended")) process.kill(process.pid, "SIGKILL");
      return id;
    }),
});`;

test("a run that keeps killing its process is set aside, its slower neighbours finish, and it can be retried", async () => {
  const { run, write } = desk();
  const args = [
    "run",
    write("job.mjs", LOOP),
    write("items.jsonl", '{"id":"poison"}\n{"id":"a"}\n{"id":"b"}\n'),
    "--json",
  ];
  let [crashes, last] = [0, await run(...args)];
  for (; last.signal === "SIGKILL" && crashes < 30; crashes++) last = await run(...args);
  expect(crashes).toBe(11);
  expect(last.lines.map(({ item, status, reason }) => [item, status, reason])).toEqual([
    ["poison", "escalated", "crashing"],
    ["a", "done", null],
    ["b", "done", null],
  ]);
  expect((await run("requests", "--lang", "zh")).stdout).toMatch(/连续崩溃 11 次.*retry job\/poison/s);
  write("mended", "");
  await run("retry", "poison");
  expect((await run(...args)).lines[0]).toMatchObject({ status: "done", result: "poison" });
}, 240_000);
