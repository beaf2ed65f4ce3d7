import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { desk, inRepo, runExample, sample } from "../support/command.js";
import { fixing, MEND, modelFlags } from "../support/fixing.js";
import { modelServer } from "../support/model-server.js";

const NOTICE = "亲，台灯（单号O-R1）的100元将在1～3个工作日到账。";
const ORDERS = ["run", "refunds", sample("orders.csv"), "--today", "2026-06-16", "--json"];

/** Exports a run, and replays it in another folder, where there is no store. */
async function replayed(run, loop, id, ...flags) {
  const { stdout, code, stderr } = await run("export", id);
  expect([code, stderr]).toEqual([0, ""]);
  const other = desk();
  return other.run("replay", loop, other.write("run.json", stdout), ...flags);
}

const passes = { code: 0, stdout: expect.stringContaining("no difference") };

test("a YAML loop replays with no model or flags, a changed prompt names the step, and a damaged file is refused", async () => {
  const server = await modelServer(({ messages }) => ({
    text: JSON.stringify(
      messages[0].content.includes("Pass the reply") ? { verdict: "pass" } : { text: "Sorry.", mood: "calm" },
    ),
  }));
  const { run, write, start, cwd } = desk();
  const yaml = readFileSync(inRepo("examples/yaml/replies.yaml"), "utf8");
  write("letter.json", JSON.stringify({ id: "L1", customer: "Ann", letter: "Where is it? ann@example.com" }));
  await start(["run", write("replies.yaml", yaml), "letter.json", ...modelFlags(server)], { PATH: process.env.PATH })
    .ended;
  const { stdout: file } = await run("export", "L1");

  write("kind.txt", "Be very kind.");
  const forked = await run("fork", "L1", "--at", "make 1/turn 1", "--instructions", "kind.txt", "--json");
  expect(forked.lines).toMatchObject([{ run: "reply/L1~1", status: "done", dry: true }]);
  expect(server.requests[2].messages[0].content).toContain("Be very kind.");
  expect(readFileSync(join(cwd, "replies.txt"), "utf8")).toBe("To Ann: Sorry.\n");

  rmSync(join(cwd, ".loopwright"), { recursive: true });
  expect(await run("replay", "replies.yaml", write("run.json", file))).toMatchObject(passes);
  const changed = await run("replay", write("replies.yaml", yaml.replace("friendly", "formal")), "run.json");
  expect(changed).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/"make 1\/turn 1": the prompt[\s\S]*friendly[\s\S]*formal/),
  });
  const damaged = await run("replay", "replies.yaml", write("cut.json", file.slice(0, 900)));
  expect(damaged).toMatchObject({ code: 2, stderr: expect.stringContaining("cut.json: It is cut short.") });
  expect(server.requests).toHaveLength(4);
});

test("the example names the turn whose prompt changed, and its fork answers in French", async () => {
  const { stdout, code } = await runExample("replayed.ts", desk().cwd);
  expect([code, stdout.split("\n")[0]]).toEqual([0, "turn 1 Bonjour, Ann."]);
});

test("forks of a paid refund write no second payout, and a changed policy is noticed", async () => {
  const { run, batches, csv, write } = desk();
  await run(...ORDERS);
  const before = [batches("payouts"), batches("notices"), csv("report.csv"), (await run("requests", "--json")).lines];
  const id = `refunds/${before[0][0].refund_id}`;
  expect(await replayed(run, "refunds", id, "--rerun", "*")).toMatchObject(passes);
  expect((await run("fork", id, "--at", "assess", "--json")).lines).toMatchObject([
    { status: "done", result: { decision: "refund" } },
  ]);
  await run(...ORDERS);
  expect([batches("payouts"), batches("notices"), csv("report.csv"), (await run("requests", "--json")).lines]).toEqual(
    before,
  );
  await run("fork", id, "--at", "assess", "--live");
  const after = await run(...ORDERS);
  expect(after.lines).toContainEqual(expect.objectContaining({ run: `${id}~2`, status: "done" }));
  expect(after.stderr).toMatch(/Issued, not yet confirmed +¥22,245.00/);
  expect(csv("report.csv").at(-1)).toMatchObject({ amount: "", detail: expect.stringContaining("is in the row of") });
  expect([batches("payouts"), batches("notices")]).toEqual(before.slice(0, 2));
  write("run.json", (await run("export", id)).stdout);
  const stricter = await run(
    "replay",
    "refunds",
    "run.json",
    "--policy",
    write("policy.yaml", "wait_days: 3\n"),
    "--rerun",
    "assess",
  );
  expect(stricter).toMatchObject({ code: 1, stdout: expect.stringContaining('"assess"') });
});

test("a fork says so when a field or a model that it is given would change nothing", async () => {
  const server = await modelServer(() => ({ status: 500 }));
  const { run } = desk();
  await run(...ORDERS);
  const misspelt = await run("fork", "REF-001", "--at", "assess", "--set", "amount=50");
  expect(misspelt).toMatchObject({ code: 2, stderr: expect.stringMatching(/no field "amount".*paid_minor/) });
  const smaller = await run("fork", "REF-001", "--at", "assess", "--set", "paid_minor=5000", "--json");
  expect(smaller.lines).toMatchObject([{ run: "refunds/REF-001~1", result: { amount_minor: 5000 } }]);
  const late = await run("fork", "REF-001", "--at", "proposal", ...modelFlags(server));
  expect([late.stderr, server.requests]).toEqual([expect.stringContaining("It called no model"), []]);
});

test("a refund that models decided replays, with its skill as it then was", async () => {
  const server = await modelServer(({ model, messages }) => {
    if (model === "checker") return { text: '{"verdict":"pass"}' };
    if (!messages.some(({ role }) => role === "tool")) return { calls: [{ name: "read_policy" }] };
    return { text: JSON.stringify({ decision: "refund", amount_minor: 10_000, notice: NOTICE }) };
  });
  const { run, write } = desk();
  const [header, row] = readFileSync(sample("orders.csv"), "utf8").split("\n");
  const flags = [...modelFlags(server), "--checker-model", "openai-compatible:checker", "--max-rounds", "2"];
  const [{ run: id }] = (
    await run("run", "refunds", write("one.csv", `${header}\n${row}\n`), "--today", "2026-06-16", "--json", ...flags)
  ).lines;
  const calls = server.requests.length;
  expect(await replayed(run, "refunds", id)).toMatchObject(passes);
  expect([calls > 1, server.requests.length]).toEqual([true, calls]);
});

test.each([
  ["contracts", ["contracts/design-services.docx"]],
  ["support", ["support/tickets.csv", "--orders", "support/orders.csv"]],
  ["booking", ["booking/trip.json"]],
  ["research", ["research", "--question", "How far does a bus run in winter?"]],
])("a run of %s replays, away from its inputs", async (loop, args) => {
  const { run, cwd } = desk();
  cpSync(inRepo(`samples/${loop}`), join(cwd, loop), { recursive: true });
  const { lines } = await run("run", loop, ...args, "--json");
  expect(await replayed(run, loop, lines[0].run)).toMatchObject(passes);
});

test("a run of fix replays with no repository, and its file holds no checkpoint", async () => {
  const server = await modelServer((_, count) =>
    count === 1 ? { calls: [MEND] } : { text: count === 2 ? "Done." : '{"verdict":"pass"}' },
  );
  const { fix, run, top } = fixing({ files: { "private.json": '{"plan":"not for export"}' } });
  const [{ run: id, status }] = (await fix(...modelFlags(server))).lines;
  rmSync(top, { recursive: true });
  expect([status, await replayed(run, "fix", id)]).toMatchObject(["done", passes]);
  expect((await run("export", id)).stdout).not.toContain("not for export");
});
