import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { desk, inRepo, startNode, until } from "../support/command.js";
import { audit, supplier, trip } from "./supplier.js";

const SAMPLES = inRepo("samples/booking/trips.csv");
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => [name, readFileSync(join(parentPath, name), "latin1")]);

/** Starts the stand-in as a user would, on the books in this folder. */
async function ownStandIn(cwd, env = {}) {
  const { output } = startNode([inRepo("samples/booking/stand-in.mjs"), "--port", "0"], cwd, env);
  await until(() => output.stdout.includes("\n") || output.stderr !== "");
  expect(output.stdout).toContain("books nothing real");
  return /http:\S+/.exec(output.stdout)[0];
}

test("the samples go from run to approval, ticket and rollback across commands, labelled as a stand-in", async () => {
  const { cwd, run } = desk();
  const dry = await run("run", "booking", SAMPLES, "--dry-run");
  expect([dry.code, readdirSync(cwd)]).toEqual([0, []]);
  expect(dry.stdout).toMatch(/T-001: Pay CNY/);

  const first = await run("run", "booking", SAMPLES, "--lang", "zh");
  expect(first.stdout).toMatch(/【模拟供应商，不会真实订票】T-002：是否支付共 CNY [\d,]+\.00.*示例甲.*示例乙/);
  expect(first.stdout).toContain("不会真实订票，不扣款");
  const { lines: requests } = await run("requests", "--json");
  const to = (item) => requests.find(({ run }) => run === `booking/${item}`).request;
  expect(requests.every(({ summary }) => summary.startsWith("[Stand-in"))).toBe(true);
  await Promise.all([
    run("approve", to("T-001")),
    run("reject", to("T-002")),
    run("answer", to("T-003"), "--set", "birth_date_1=1992-02-29", "--set", "document_1=001234567"),
    run("answer", to("T-004"), "--set", "max_price=900"),
    run("approve", to("T-005")),
  ]);
  const before = filesIn(join(cwd, "loopwright-out"));
  await run("run", "booking", "--dry-run");
  expect(filesIn(join(cwd, "loopwright-out"))).toEqual(before);

  const second = await run("run", "booking", SAMPLES, "--json");
  expect(second.lines.map(({ status, reason, result }) => [status, reason, result.stand_in])).toEqual([
    ["done", null, true],
    ["rejected", "approval", true],
    ["waiting", "approval", true],
    ["waiting", "approval", true],
    ["failed", "declined", true],
  ]);
  expect(second.stderr).toMatch(new RegExp(`Booked \\(stand-in\\) +${second.lines[0].result.price}`));
  const url = await ownStandIn(cwd);
  const states = async () =>
    Object.values(audit(await (await fetch(`${url}/books`)).json(), ["T-001", "T-002", "T-005"]));
  expect(await states()).toEqual(["booked", "clear", "clear"]);

  await Promise.all([run("rollback", "T-001"), run("cancel", "T-003")]);
  const last = await run("run", "booking");
  expect(last.stdout).toMatch(/Refunded \(stand-in\) +CNY/);
  expect(last.stdout.match(/\S+ ended without being undone/g)).toEqual(["T-003 ended without being undone"]);
  expect(last.stdout).not.toMatch(/Booked.*CNY/);
  expect(await states()).toEqual(["clear", "clear", "clear"]);
  const [row] = parse(readFileSync(join(cwd, "loopwright-out/booking/report.csv")), { bom: true, columns: true });
  expect(row).toMatchObject({
    id: "T-001",
    status: "cancelled",
    stand_in: "yes",
    payment: "refunded",
    ticket: "voided",
  });
});

test("a supplier gets the token, which is never stored or shown, and a run stays with the supplier it began with", async () => {
  const { cwd, start, run, write } = desk();
  const gate = await supplier();
  const env = { LOOPWRIGHT_SUPPLIER_TOKEN: "made-up-token-1234" };
  gate.meddle = (call) => call.kind === "emails" && call.reply(422, { message: `No: ${call.headers.authorization}` });
  await run("run", "booking", write("trial.json", JSON.stringify(trip(1))));
  const live = (...args) => start(["run", "booking", ...args, "--supplier", gate.url], env).ended;
  const first = await live(write("trips.jsonl", `${JSON.stringify(trip(0))}\n{"id": "B"}\n`));
  expect([first.code, first.stderr]).toEqual([
    2,
    expect.stringContaining("trips.jsonl, row 2: Trip B: from is missing"),
  ]);
  for (const { request } of (await run("requests", "--json")).lines) await run("approve", request);

  const forgotten = await run("run", "booking");
  expect([forgotten.code, forgotten.stderr]).toEqual([2, expect.stringContaining(`Give --supplier ${gate.url}`)]);
  const { code, stdout } = await live();
  expect([code, stdout]).toEqual([0, expect.stringMatching(/QAA is booked, but its e-mail was not sent/)]);
  expect(new Set(gate.calls.map(({ trip, headers }) => `${trip} ${headers.authorization}`))).toEqual(
    new Set([`QAA Bearer ${env.LOOPWRIGHT_SUPPLIER_TOKEN}`]),
  );
  expect(JSON.stringify([stdout, filesIn(cwd)])).not.toContain(env.LOOPWRIGHT_SUPPLIER_TOKEN);

  await run("rollback", "QAA");
  expect((await run("run", "booking")).stderr).toContain(`Give --supplier ${gate.url}`);
});

test("a stand-in that a user starts asks for its token, and is labelled though it is given as --supplier", async () => {
  const { cwd, start } = desk();
  const env = { LOOPWRIGHT_SUPPLIER_TOKEN: "made-up-token-1234" };
  const args = [
    "run",
    "booking",
    inRepo("samples/booking/trip.json"),
    "--json",
    "--supplier",
    await ownStandIn(cwd, env),
  ];
  const [refused] = (await start(args).ended).lines;
  expect(refused).toMatchObject({
    status: "failed",
    detail: expect.stringContaining("Check LOOPWRIGHT_SUPPLIER_TOKEN"),
  });
  await start(["retry", "T-101"]).ended;
  const [{ reason, result }] = (await start(args, env).ended).lines;
  expect([reason, result.stand_in, result.notice]).toEqual([
    "approval",
    true,
    expect.stringContaining("books nothing real"),
  ]);
});

test("a supplier's address with a password is refused before anything is stored", async () => {
  const { cwd, run } = desk();
  const { code, stderr } = await run("run", "booking", SAMPLES, "--supplier", "http://user:hidden@127.0.0.1:1");
  expect([code, stderr.includes("hidden"), existsSync(join(cwd, ".loopwright"))]).toEqual([2, false, false]);
  expect(stderr).toContain("--supplier must be an http or https URL with no user, password or query.");
});

test("a live fork of a booked trip is not added to the totals again", async () => {
  const { run } = desk();
  await run("run", "booking", SAMPLES);
  await run("approve", (await run("requests", "--json")).lines.find((each) => each.run === "booking/T-001").request);
  const booked = async () => /^Booked.* (CNY \S+)$/m.exec((await run("run", "booking", SAMPLES)).stdout)[1];
  const before = await booked();
  expect((await run("fork", "T-001", "--at", "email", "--live")).code).toBe(0);
  expect(await booked()).toBe(before);
  expect((await run("runs", "--status", "done", "--json")).lines).toHaveLength(2);
});
