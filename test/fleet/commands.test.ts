import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { desk, inRepo, sample, startNode, until } from "../support/command.js";
import { opened, when, working } from "../support/fleet.js";
import { modelServer } from "../support/model-server.js";
import { PASSWORD, sql, testPostgres } from "../support/postgres.js";
import { scratch } from "../support/rig.js";
import { serving, TOKENS } from "../support/service.js";

const postgres = testPostgres();
const TODAY = ["--today", "2026-06-16"];
const REFUNDS = ["run", "refunds", sample("orders.csv"), ...TODAY];
const outcomes = ({ lines }) => lines.map(({ item, status, reason, result }) => ({ item, status, reason, result }));
const everything = (store) =>
  sql(
    store,
    "SELECT (SELECT count(*) FROM loopwright.events) AS events, (SELECT sum(version) FROM loopwright.cells) AS cells",
  );

test("changing --store is all that it takes: every command works, and none prints the password", async () => {
  const store = await postgres.database();
  const [here, embedded] = [desk(), desk()];
  const run = async (...args) => {
    const ended = await here.run(...args, "--store", store);
    expect(ended.code, ended.stderr).toBe(0);
    expect(ended.stdout + ended.stderr).not.toContain(PASSWORD);
    return ended;
  };
  expect(outcomes(await run(...REFUNDS, "--json"))).toEqual(outcomes(await embedded.run(...REFUNDS, "--json")));
  expect(here.batches("payouts")).toEqual(embedded.batches("payouts"));
  const hint = /approve (\w+) --store (\S+)/.exec((await run(...REFUNDS)).stdout);
  expect((await here.start(["approve", hint[1], "--store", hint[2]], { PGPASSWORD: PASSWORD }).ended).code).toBe(0);

  const before = await everything(store);
  expect(outcomes(await run("run", "refunds", ...TODAY, "--dry-run", "--json"))).toMatchObject([{ item: "REF-013" }]);
  expect((await run("doctor", "refunds")).stdout).toMatch(/is sound[\s\S]*7 of 7 unfinished runs fit/);
  await run("backup", "copy");
  expect(await everything(store)).toEqual(before);
  expect((await here.run("runs", "--json", "--store", "copy")).lines).toEqual((await run("runs", "--json")).lines);

  expect((await run("tokens", "add", "li", "viewer")).stdout).toMatch(/^lw_/);
  expect((await run("tokens")).stdout).toContain("li");
  expect((await run("prune", "--older-than", "1ms", "--json")).lines).toMatchObject([{ runs: 8 }]);
  await run(...REFUNDS);
  expect(here.batches("payouts").map(({ refund_id }) => refund_id)).toEqual([
    ...embedded.batches("payouts").map(({ refund_id }) => refund_id),
    "REF-013",
  ]);
  expect(existsSync(join(here.cwd, ".loopwright"))).toBe(false);
});

test("commands that only look, and a dry run, make no store in an empty database", async () => {
  const [store, { run }] = [await postgres.database(), desk()];
  const all = [["runs"], ["doctor"], [...REFUNDS, "--dry-run"], ["backup", "copy"]];
  const results = await Promise.all(all.map((args) => run(...args, "--store", store)));
  expect(results.map(({ code }) => code === 0)).toEqual([true, true, true, false]);
  expect(JSON.stringify(results.map(({ stdout, stderr }) => stdout + stderr))).not.toContain(PASSWORD);
  expect(await sql(store, "SELECT FROM pg_namespace WHERE nspname LIKE 'loopwright%'")).toEqual([]);
});

test.each([
  [
    "password",
    (url) => url.replace(PASSWORD, `${PASSWORD}x`),
    /password authentication failed.*Check the user and the password/,
  ],
  ["lack of a password", (url) => url.replace(`:${PASSWORD}`, ""), /PGPASSWORD/],
  ["database", (url) => `${url}x?password=${PASSWORD}`, /database "postgresx" does not exist.*createdb/],
  ["escaping", (url) => url.replace(PASSWORD, `1/${PASSWORD}`), /URL cannot be read.*percent-encoded/],
  ["scheme", (url) => url.replace("://", ":/"), /no store of that form/],
  ["TLS setting", (url) => `${url}?sslmode=verify-full`, /does not support SSL/],
])("a wrong %s gives a clear error without the password", async (_, spoil, expected) => {
  const [store, { run, cwd }] = [spoil(postgres.urlOf("postgres")), desk()];
  for (const args of [["worker", "refunds", "--verbose"], ["runs"], ["doctor"]]) {
    const { code, stdout, stderr } = await run(...args, "--store", store);
    expect([code > 0, stdout + stderr]).toEqual([true, expect.stringMatching(expected)]);
    expect(stdout + stderr).not.toContain(PASSWORD);
  }
  expect(readdirSync(cwd)).toEqual([]);
});

test("a server that is down gives a clear error without the password", async () => {
  await postgres.crash();
  const { code, stderr } = await desk().run("worker", "refunds", "--store", postgres.urlOf("postgres"));
  await postgres.start();
  expect([code, stderr]).toEqual([1, expect.stringMatching(/postgres:\/\/loops@127.*ECONNREFUSED.*server is running/)]);
});

test("without the optional packages, the error says what to install", async () => {
  const root = scratch();
  for (const part of ["dist", "package.json"]) cpSync(inRepo(part), join(root, part), { recursive: true });
  mkdirSync(join(root, "node_modules"));
  for (const name of readdirSync(inRepo("node_modules")).filter((each) => each !== "pg-boss"))
    symlinkSync(inRepo(`node_modules/${name}`), join(root, "node_modules", name));
  const { stderr } = await startNode(["dist/cli/main.js", "runs", "--store", postgres.urlOf("postgres")], root).ended;
  const peers = JSON.parse(readFileSync(inRepo("package.json"), "utf8")).peerDependencies;
  expect(stderr).toContain(`npm install pg@${peers.pg} pg-boss@${peers["pg-boss"]}`);
});

test("a worker with no loop named takes the built-in ones that it can, and answers health checks", async () => {
  const store = await postgres.database();
  const worker = await working(store, ["--port", "0"], { LOOPWRIGHT_TOKEN: TOKENS.admin });
  expect(worker.loops.toSorted()).toEqual(["booking", "contracts", "refunds", "research", "support"]);
  const status = async (path, headers = {}) => (await fetch(worker.url + path, { headers })).status;
  const signed = { authorization: `Bearer ${TOKENS.admin}` };
  const statuses = [
    status("healthz"),
    status("readyz"),
    status("metrics"),
    status("metrics", signed),
    status("api/runs", signed),
  ];
  expect(await Promise.all(statuses)).toEqual([200, 200, 401, 200, 404]);
  worker.child.kill("SIGTERM");
  expect((await worker.ended).code).toBe(0);
});

test("run --watch takes files in and reports runs that a worker executes", async () => {
  const [store, here] = [await postgres.database(), desk()];
  await working(store, ["refunds", ...TODAY]);
  mkdirSync(join(here.cwd, "inbox"));
  const watch = here.start(["run", "refunds", "inbox", "--watch", ...TODAY, "--store", store]);
  cpSync(sample("orders.csv"), join(here.cwd, "inbox/orders.csv"));
  const paid = () => (existsSync(here.out) ? here.batches("payouts").length : 0);
  await until(() => paid() === 5);
  const runtime = await opened(store);
  await when(runtime, "refunds/REF-013", "waiting");
  await runtime.approve((await runtime.requests({ run: "refunds/REF-013" }))[0].id);
  await until(() => paid() === 6);
  watch.child.kill("SIGTERM");
  expect((await watch.ended).code).toBe(0);
});

test("a conversation that chat began is carried on by a worker, and then by chat on another machine", async () => {
  const store = await postgres.database();
  const said = ({ messages }) => messages.filter(({ role }) => role === "user").map(({ content }) => content);
  const server = await modelServer((body) => ({ text: `Heard ${said(body).join(", ")}.` }));
  const file = join(scratch(), "talk.yaml");
  writeFileSync(file, "agents:\n  talk:\n    instructions: Talk.\n");
  const model = ["--model", "openai-compatible:m", "--model-url", server.url];
  const chat = (typed) => desk().start(["chat", file, "--session", "s", "--store", store, ...model], {}, typed).ended;
  expect((await chat("one\n")).stdout).toContain("Heard one.");
  const runtime = await opened(store);
  const [{ id }] = await runtime.runs();
  const message = (await runtime.events(id)).find(({ type }) => type === "signal.received");
  const worker = await working(store, [file, ...model]);
  await runtime.signal(id, message.name, { id: "m2", text: "two" });
  await until(() => server.requests.length === 2);
  worker.child.kill("SIGTERM");
  await worker.ended;
  expect((await chat("three\n")).stdout).toContain("Heard one, two, three.");
});

describe("with serve --no-worker, and workers that share no folder with it", () => {
  /** The server has a copy of the samples. A path in `args` leads nowhere on a worker. */
  async function apart(args) {
    const [store, here] = [await postgres.database(), desk()];
    cpSync(inRepo("samples"), join(here.cwd, "samples"), { recursive: true });
    const serve = () => serving(here, [...args, "--no-worker"], { LOOPWRIGHT_STORE: store });
    const [server, runtime] = [await serve(), await opened(store)];
    const out = (path) => join(here.cwd, "loopwright-out", path);
    return {
      store,
      here,
      server,
      serve,
      runtime,
      out,
      async upload(name) {
        const path = `/api/loops/${args[0]}/files?name=${encodeURIComponent(name.split("/").at(-1))}`;
        expect((await server.admin.post(path, readFileSync(inRepo(`samples/${name}`)))).status).toBeLessThan(300);
      },
      /** A new worker does all that is due, and leaves nothing in its folder. */
      async shift() {
        const worker = await working(store, args);
        await until(async () =>
          (await runtime.stats()).every(
            ({ status, reason }) => !/queued|running|timer|pending/.test(`${status} ${reason}`),
          ),
        );
        worker.child.kill("SIGTERM");
        expect([(await worker.ended).code, readdirSync(worker.cwd)]).toEqual([0, []]);
      },
    };
  }
  const statuses = (runs) => runs.map(({ id, run = id, status, reason }) => `${run} ${status} ${reason}`).sort();
  async function onOneMachine(args) {
    const store = scratch();
    await desk().run("run", ...args, "--store", store);
    return statuses(await (await opened(store)).runs());
  }

  test("refunds: the server writes each payout once, and a worker with other settings is refused", async () => {
    const { store, here, runtime, upload, shift } = await apart(["refunds", ...TODAY]);
    await upload("refunds/orders.csv");
    await expect(working(store, ["refunds", "--approve-above", "90000"])).rejects.toThrow(/other settings/);
    await shift();
    await until(() => here.batches("payouts").length >= 5);
    await runtime.approve((await runtime.requests({ run: "refunds/REF-013" }))[0].id);
    await shift();
    await until(() => here.batches("payouts").length >= 6);
    expect(
      here
        .batches("payouts")
        .map(({ refund_id }) => refund_id.slice(4))
        .sort()
        .join(),
    ).toBe("001,003,006,007,013,015");
  });

  test("contracts: folders appear at the server, even for runs that moved while it was down", async () => {
    const { server, serve, runtime, out, upload, shift } = await apart(["contracts"]);
    await upload("contracts/design-services.docx");
    server.child.kill("SIGKILL");
    await shift();
    const { admin } = await serve();
    const [{ id, result }] = await runtime.runs();
    const paths = Object.values(result.files).map((path) => out(join("..", path as string)));
    await until(() => paths.every(existsSync));
    const { outputs } = (await admin.get(`/api/runs/${encodeURIComponent(id)}`)).body;
    const download = await admin.get(
      `/api/runs/${encodeURIComponent(id)}/outputs/${encodeURIComponent(outputs[0].name)}`,
    );
    expect(paths.some((path) => readFileSync(path).equals(download.bytes))).toBe(true);
  });

  test("support: workers answer from the server's help pages and export", async () => {
    const files = (root) => [
      "--knowledge",
      `${root}/support/knowledge`,
      "--orders",
      `${root}/support/orders.csv`,
      ...TODAY,
    ];
    const { runtime, upload, shift } = await apart(["support", ...files("samples")]);
    await upload("support/tickets.csv");
    await shift();
    const alone = await onOneMachine(["support", inRepo("samples/support/tickets.csv"), ...files(inRepo("samples"))]);
    expect(statuses(await runtime.runs())).toEqual(alone);
  });

  test("booking: a flight that one worker held is paid for by another", async () => {
    const { runtime, upload, shift } = await apart(["booking"]);
    await upload("booking/trips.csv");
    await shift();
    const approvals = (await runtime.requests()).filter(({ kind }) => kind === "approval");
    for (const { id } of approvals) await runtime.approve(id);
    await shift();
    const booked = await Promise.all(approvals.map(({ run }) => runtime.get(run)));
    // One of the sample's cards is declined, so its hold is released.
    expect(booked.map(({ status, undone }) => `${status} ${undone?.length ?? 0}`).sort()).toEqual([
      "done 0",
      "done 0",
      "failed 1",
    ]);
  });

  test("research: a worker has the documents from the store, and the report appears at the server", async () => {
    const { server, runtime, out, shift } = await apart(["research"]);
    const { keepCorpus, readFolder } = await import("loopwright/search");
    const corpus = await keepCorpus(runtime.files, await readFolder(inRepo("samples/research")));
    const input = { question: "What does the warranty cover?", corpus, kind: "digest" };
    expect((await server.admin.post("/api/runs", { task: "research", input })).status).toBe(201);
    await shift();
    const [{ result }] = await runtime.runs();
    await until(() => existsSync(out(`research/${result.report}`)));
    expect(readFileSync(out(`research/${result.report}`), "utf8")).toContain("battery-warranty.pdf");
  });

  test("fix says why it cannot", async () => {
    const { run } = desk();
    for (const command of ["run", "serve", "worker"]) {
      const { code, stderr } = await run(command, "fix", "--store", postgres.urlOf("postgres"));
      expect([code, stderr]).toEqual([
        2,
        expect.stringMatching(/fix cannot use a postgres.*repository on this machine/),
      ]);
    }
  });
});
