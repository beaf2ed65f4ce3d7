import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { open, task, tool } from "loopwright";
import { expect, test } from "vitest";
import { desk, sample, until } from "../support/command.js";
import { payments, runOnce } from "../support/rig.js";

/** Makes everything in a store older, as if the days had passed. */
function age(store, days) {
  const db = new Sqlite(join(store, "journal.db"));
  db.exec(
    `UPDATE blobs SET put_at = put_at - ${days} * 86400000; UPDATE runs SET updated_at = updated_at - ${days} * 86400000`,
  );
  db.close();
}
const fail = () => {
  throw new Error("Broke.");
};

test("a pruned run keeps its result, pays nothing again, and says why it cannot be steered", async () => {
  const { pay, paid } = payments({ undo: () => {} });
  const main = task({
    name: "main",
    async run(how, ctx) {
      await ctx.step("think", () => "private thought");
      if (how === "fails") fail();
      if (how === "waits") await ctx.ask("ask", { summary: "?" });
      return ctx.call("pay", pay, { id: how, cents: 1 });
    },
  });
  const { runtime, clock, outcome } = await runOnce(main, "old");
  for (const id of ["fails", "waits"]) await runtime.run(main, id, { id });
  clock.advance("91d");
  await runtime.run(main, "new", { id: "new" });
  expect((await runtime.prune({ olderThan: "90d", task: "other" })).runs).toBe(0);
  expect(await runtime.prune({ olderThan: "90d" })).toMatchObject({ runs: 2, files: 0 });
  expect((await runtime.events("run")).map(({ type }) => type)).toEqual([
    "run.created",
    "attempt.started",
    "run.ended",
    "run.pruned",
  ]);
  expect([await runtime.run(main, "old", { id: "run" }), paid.length]).toEqual([{ ...outcome, pruned: true }, 2]);
  await expect(runtime.run(main, "other", { id: "run" })).rejects.toThrow("other input");
  await expect(runtime.rollback("run")).rejects.toThrow("was pruned");
  await expect(runtime.retry("fails")).rejects.toThrow("was pruned");
  await runtime.answer((await runtime.requests())[0].id);
  expect([(await runtime.result("waits")).status, (await runtime.prune({ olderThan: "90d" })).runs]).toEqual([
    "done",
    0,
  ]);
});

test("only old files that nothing names are deleted, through results, shared values, large payloads and checkpoints", async () => {
  const hashes = {};
  const file = ({ workspace }) => workspace.resolve("note.txt");
  const write = tool({ name: "write", effect: "workspace", run: (text, call) => writeFileSync(file(call), text) });
  const read = tool({
    name: "read",
    effect: "read",
    workspace: "read",
    run: (_, call) => readFileSync(file(call), "utf8"),
  });
  const main = task({
    name: "main",
    async run(id, ctx) {
      const put = (name) =>
        ctx.step(
          name,
          async ({ files }) =>
            Object.assign(hashes, { [`${id} ${name}`]: await files.put(Buffer.from(id + name)) })[`${id} ${name}`],
        );
      await put("scratch");
      await ctx.shared.set("keep", id, `file${await put("shared")}`);
      await ctx.call("write", write, id);
      if (id === "waits") return ctx.waitFor("go").then(() => ctx.call("read", read, null));
      return { padding: "x".repeat(40_000), file: await put("result") };
    },
  });
  const { runtime: first, store, deploy } = await runOnce(main, "ends");
  await first.run(main, "waits", { id: "waits" });
  hashes.again = await first.files.put(Buffer.from("again"));
  age(store, 100);
  rmSync(join(store, "workspaces"), { recursive: true, force: true });
  const runtime = await deploy([main]);
  await runtime.files.put(Buffer.from("again"));
  expect((await runtime.prune({ olderThan: "90d" })).files).toBeGreaterThan(2);
  const found = await Promise.all(
    Object.entries(hashes).map(async ([name, hash]) => ((await runtime.files.get(hash)) ? [] : [name])),
  );
  await runtime.signal("waits", "go");
  expect([found.flat(), (await runtime.result("waits")).output]).toEqual([["ends scratch"], "waits"]);
});

test("refunds after a prune come out as without one, and nothing is paid twice", async () => {
  const outcomes = await Promise.all(
    [false, true].map(async (prunes) => {
      const { run, cwd, batches } = desk();
      const pass = (file, today) => run("run", "refunds", sample(file), "--today", today, "--json");
      await pass("orders.csv", "2026-06-16");
      age(join(cwd, ".loopwright"), 2);
      if (prunes) {
        const [dry] = (await run("prune", "--older-than", "1d", "--dry-run", "--json")).lines;
        expect([dry.runs > 5, (await run("prune", "--older-than", "1d", "--json")).lines]).toEqual([true, [dry]]);
      }
      const lines = [
        (await pass("orders.csv", "2026-06-16")).lines,
        (await pass("orders-later.csv", "2026-06-24")).lines,
      ];
      return [
        lines,
        batches("payouts")
          .map((line) => line.refund_id)
          .sort(),
      ];
    }),
  );
  expect(outcomes[0][1].length).toBeGreaterThan(3);
  expect(outcomes[1]).toEqual(outcomes[0]);
});

test("a backup taken while a loop writes is a sound store, whose runs go on with the same keys", async () => {
  const { run, start, cwd, write } = desk();
  write(
    "busy.mjs",
    `import { task, tool } from "loopwright";
     const note = tool({ name: "note", effect: "idempotent", run: (_, { key }) => new Promise((done) => setTimeout(done, 5, key)) });
     export default task({ name: "busy", async run({ password }, ctx) {
       const keys = [];
       for (let n = 0; n < 400; n++) keys.push(await ctx.call("note " + n, note, password));
       return keys;
     } });`,
  );
  const busy = start(["run", "busy.mjs", write("in.json", '{"id":"a","password":"a long secret"}'), "--json"]);
  await until(() => existsSync(join(cwd, ".loopwright/secret.key")));
  const runtime = await open({ store: join(cwd, ".loopwright") });
  await until(async () => (await runtime.get("busy/a")) && (await runtime.events("busy/a")).length > 10);
  await runtime.backup(join(cwd, "copy"));
  await runtime.close();
  const [whole] = (await busy.ended).lines;
  expect((await run("runs", "--store", "copy", "--json")).lines[0].status).toBe("running");
  copyFileSync(join(cwd, ".loopwright/secret.key"), join(cwd, "copy/secret.key"));
  expect((await run("run", "busy.mjs", "--store", "copy", "--json")).lines).toEqual([whole]);

  expect((await run("backup", "backups/one")).stderr).toContain("secret.key is not in the backup");
  expect(readdirSync(join(cwd, "backups/one")).sort()).toEqual([".gitignore", "journal.db"]);
  expect(await run("backup", "backups/one")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("overwrites nothing"),
  });
  expect((await run("backup", "in.json/inside")).stderr).toContain("Cannot back up to in.json/inside");
});

test("a missing store is not backed up, and an age must be given with its unit", async () => {
  const { run, cwd } = desk();
  expect([(await run("backup", "copy")).code, readdirSync(cwd)]).toEqual([1, []]);
  expect(await run("prune", "--older-than", "90")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--older-than must be a duration"),
  });
  expect((await run("prune")).code).toBe(2);
});

test("a restored store refuses a folder with refund batches that it does not know", async () => {
  const { run } = desk();
  const pass = (file, today, ...more) => run("run", "refunds", sample(file), "--today", today, ...more);
  await pass("orders.csv", "2026-06-16");
  await run("backup", "copy");
  await pass("orders-later.csv", "2026-06-24");
  expect(await pass("orders-later.csv", "2026-06-24", "--store", "copy")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("payouts-0002.csv"),
  });
  expect((await run("prune", "--older-than", "1d", "--task", "refund")).stderr).toContain("It has: refunds.");
});
