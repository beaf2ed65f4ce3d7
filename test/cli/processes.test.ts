import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { desk, inRepo, until } from "../support/command.js";
import { exportOf } from "../support/shop.js";

const PAYER = inRepo("test/fixtures/payer.mjs");

function payer(...items) {
  const it = desk();
  const input = it.write("items.jsonl", items.map((item) => JSON.stringify(item)).join("\n"));
  const ledger = () =>
    existsSync(join(it.cwd, "ledger.txt")) ? readFileSync(join(it.cwd, "ledger.txt"), "utf8").trim().split("\n") : [];
  return { ...it, ledger, args: ["run", PAYER, input, "--json"] };
}

const several = (count) => Array.from({ length: count }, (_, n) => ({ id: `P${n}`, cents: 1 }));

test.each([
  [{ CONFIRM: "1" }, { status: "done", result: "found" }],
  [{}, { status: "escalated", reason: "in_doubt" }],
])(
  "E1: killed between an effect and its record (%j), it happens once and earlier tokens still count",
  async (env, expected) => {
    const { start, run, args, ledger } = payer({ id: "A", cents: 5 });
    expect((await start(args, { ...env, DIE: "1" }).ended).signal).toBe("SIGKILL");
    expect((await start(args, env).ended).lines).toMatchObject([expected]);
    expect(ledger()).toEqual(["A 5"]);
    expect((await run("stats", "--json")).lines).toMatchObject([{ turns: 1, tokens: 42 }]);
  },
);

test("A1: of ten answers at once from ten processes, one wins and the others are told who did", async () => {
  const { run, args, ledger } = payer({ id: "A", cents: 100 });
  await run(...args);
  const [{ request }] = (await run("requests", "--json")).lines;
  const answers = await Promise.all(
    Array.from({ length: 10 }, (_, n) => run(n % 2 ? "reject" : "approve", request, "--by", `clerk-${n}`)),
  );
  const winner = answers.findIndex(({ code }) => code === 0);
  for (const { code, stderr } of answers.toSpliced(winner, 1)) {
    expect([code, stderr]).toEqual([
      1,
      expect.stringContaining(`already ${winner % 2 ? "rejected" : "approved"} by clerk-${winner}`),
    ]);
  }
  expect((await run(...args)).lines[0].status).toBe(winner % 2 ? "rejected" : "done");
  expect(ledger()).toEqual(winner % 2 ? [] : ["A 100"]);
});

test("four processes given the same work on a new store do it once, and all report it", async () => {
  const { run, args, ledger } = payer(...several(30));
  for (const { code, lines, stderr } of await Promise.all([1, 2, 3, 4].map(() => run(...args)))) {
    expect([code, lines.filter(({ status }) => status === "done").length], stderr).toEqual([0, 30]);
  }
  expect(ledger()).toHaveLength(30);
});

test("E6: while the store is away no effect begins, and afterwards every run goes on", async () => {
  const { start, write, args, ledger, cwd } = payer(...several(20));
  write("hold", "");
  const { ended } = start(args);
  await until(() => ledger().length === 8);
  const db = new Sqlite(join(cwd, ".loopwright/journal.db"));
  db.exec("BEGIN IMMEDIATE");
  rmSync(join(cwd, "hold"));
  await delay(2000);
  expect(ledger()).toHaveLength(8);
  db.close();
  expect((await ended).lines.map(({ status }) => status)).toEqual(Array(20).fill("done"));
  expect(new Set(ledger()).size).toBe(ledger().length);
});

test.skipIf(spawnSync("prlimit", ["--version"]).status !== 0)(
  "E6: when the disk fills, no effect happens without its intent, and all go on once there is room",
  async () => {
    const { start, write, args, ledger, cwd } = payer(...several(60));
    write("hold", "");
    // A limit on file size makes writes fail as a full disk does. Its signal is ignored, as a full disk sends none.
    const { child, ended } = start(args, {
      NODE_OPTIONS: "--import=data:text/javascript,process.on(`SIGXFSZ`,()=>{})",
    });
    await until(() => ledger().length === 8);
    const limit = (bytes) => expect(spawnSync("prlimit", [`--pid=${child.pid}`, `--fsize=${bytes}:`]).status).toBe(0);
    limit(readFileSync(join(cwd, ".loopwright/journal.db-wal")).length + 200_000);
    rmSync(join(cwd, "hold"));
    await delay(1500);
    const db = new Sqlite(join(cwd, ".loopwright/journal.db"), { readonly: true });
    const paid = ledger().length;
    const intents = db
      .prepare("SELECT count(*) FROM events WHERE type = 'attempt.started' AND path = 'pay'")
      .pluck()
      .get();
    db.close();
    expect(paid).toBeLessThan(60);
    expect(paid).toBeLessThanOrEqual(intents);
    limit("unlimited");
    expect((await ended).lines.map(({ status }) => status)).toEqual(Array(60).fill("done"));
    expect(ledger()).toHaveLength(60);
  },
);

test("the first Ctrl-C lets effects in flight finish, and leaves every run resumable", async () => {
  const { start, run, write, args, ledger, cwd } = payer(...several(12));
  write("hold", "");
  const { child, output, ended } = start(args);
  await until(() => ledger().length === 8);
  child.kill("SIGINT");
  await until(() => output.stderr.includes("Stopping"));
  rmSync(join(cwd, "hold"));
  expect([(await ended).code, ledger().length]).toEqual([130, 8]);
  expect((await run(...args)).lines.map(({ status }) => status)).toEqual(Array(12).fill("done"));
  expect(ledger()).toHaveLength(12);
});

test("the second Ctrl-C exits at once", async () => {
  const { start, write, args, ledger } = payer({ id: "A", cents: 1 });
  write("hold", "");
  const { child, output, ended } = start(args);
  await until(() => ledger().length === 1);
  child.kill("SIGINT");
  await until(() => output.stderr.includes("Stopping"));
  child.kill("SIGINT");
  expect((await ended).code).toBe(130);
});

test("--watch takes in files as they come, and acts on an answer from another process", async () => {
  const { start, run, write, cwd, batches } = desk();
  mkdirSync(join(cwd, "inbox"));
  write("inbox/monday.csv", exportOf([{ amount: "30000" }]));
  const { child, output, ended } = start(["run", "refunds", "inbox", "--watch", "--interval", "60", "--json"]);
  const printed = (text) => until(() => output.stdout.includes(text));
  await printed('"reason":"approval"');
  write("inbox/~$tuesday.xlsx", "a lock file");
  write("inbox/broken.csv", "not,a\nrefund,export\n");
  write("inbox/tuesday.csv", exportOf([{ refund_id: "R2" }]));
  await printed('"run":"refunds/R2","status":"done"');
  await run("approve", (await run("requests", "--json")).lines[0].request);
  await printed('"run":"refunds/R1","status":"done"');
  child.kill("SIGTERM");
  const { code, stderr } = await ended;
  expect([code, stderr.match(/broken\.csv/g).length, stderr.includes("~$")]).toEqual([0, 1, false]);
  expect(batches("payouts").map(({ refund_id }) => refund_id)).toEqual(["R2", "R1"]);
});

test("beside --watch, exports that come together are acted on together, whichever process takes them in", async () => {
  const { start, run, write, cwd, out } = desk();
  mkdirSync(join(cwd, "inbox"));
  const { output } = start(["run", "refunds", "inbox", "--watch", "--json"]);
  await until(() => output.stderr.includes("nothing to do"));
  const days = (folder, prefix) =>
    ["", "退款成功"].map((refund_status, day) =>
      write(
        `${folder}${day}.csv`,
        exportOf(Array.from({ length: 600 }, (_, n) => ({ refund_id: prefix + n, refund_status }))),
      ),
    );
  days("inbox/", "W");
  await until(() => output.stdout.includes("refunds/W599"));
  const { lines } = await run("run", "refunds", ...days("", "R"), "--json");
  expect(lines.filter(({ result }) => result.decision === "skip")).toHaveLength(600);
  expect(readdirSync(out).filter((name) => name.startsWith("payouts"))).toEqual([]);
});

test("a failed run exits with 1, and retry, signal and cancel steer runs", async () => {
  const { run, write, args, cwd } = payer({ id: "A", cents: 1, wait: true }, { id: "B", cents: 1 });
  write("broken", "");
  const failed = await run(...args);
  expect([failed.code, failed.stderr]).toEqual([1, expect.stringContaining("payer/A failed: The bank is down.")]);
  expect(failed.stderr).not.toMatch(/\n\s+at /);
  rmSync(join(cwd, "broken"));
  expect((await run("retry", "A")).stdout).toContain(`run ${PAYER}`);
  await run("retry", "payer/B");
  expect((await run("cancel", "B", "--note", "duplicate")).code).toBe(0);
  await run("signal", "A", "news", '{"n":1}', "--set", "who=carrier");
  expect((await run(...args)).lines).toMatchObject([{ result: { n: 1, who: "carrier" } }, { status: "cancelled" }]);
  expect(await run("signal", "A", "news")).toMatchObject({ code: 1, stderr: expect.stringContaining("is done") });
});

test("text from a file or a model never reaches the terminal as control codes", async () => {
  const { run, write, args } = payer({ id: "A", cents: 1, say: "\x1b[2Jhello\x9b31m\u202e\x07" });
  write("broken", "");
  const outputs = [
    await run(...args.slice(0, -1), "--verbose"),
    await run("show", "A", "--verbose"),
    await run("runs", "--json"),
  ];
  expect(outputs[0].stderr).toMatch(/thinker \(scripted:script\) is speaking[\s\S]*thinker> .*hello/);
  for (const { stdout, stderr } of outputs)
    expect((stdout + stderr).replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
});
