import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { graph, task } from "loopwright";
import { refunds } from "loopwright/recipes/refunds";
import { expect, test } from "vitest";
import { sample, until } from "../support/command.js";
import { gate } from "../support/rig.js";
import { served } from "../support/service.js";
import { asking, echo, listening, paying, thrifty } from "./shop.js";

const key = (value) => ({ "idempotency-key": value });
const shop = { loop: refunds(), options: { today: "2026-06-16" } };

test("a start with an idempotency key makes one run, however many come at once, and the key refuses other input", async () => {
  const { admin, runtime } = await served([echo]);
  const start = (input, name) => admin.post("/api/runs", { task: "echo", input }, key(name));
  const replies = await Promise.all(Array.from({ length: 10 }, () => start("hello", "k1")));
  expect(replies.map(({ status }) => status).sort()).toEqual([...Array(9).fill(200), 201]);
  expect(new Set(replies.map(({ body }) => body.id))).toEqual(new Set(["echo/k1"]));
  expect(await start("other", "k1")).toMatchObject({ status: 409, body: { error: { code: "RUN_CONFLICT" } } });
  expect((await start("hello", "k1")).status).toBe(200);
  const rivals = await Promise.all([start({ id: "A" }, "k2"), start({ id: "B" }, "k2"), start({ id: "C" }, "k1")]);
  expect(rivals.map(({ body }) => body.id ?? body.error.code)).toEqual(["echo/A", "KEY_REUSED", "KEY_REUSED"]);
  expect((await runtime.runs()).map(({ id }) => id)).toEqual(["echo/k1", "echo/A"]);
});

test("with no key each start is a run of its own, and a refused start leaves its key free", async () => {
  const { admin } = await served([echo, paying().loop]);
  const twice = await Promise.all([1, 2].map(() => admin.post("/api/runs", { task: "echo", input: 1 })));
  expect(new Set(twice.map(({ body }) => body.id)).size).toBe(2);
  const wrong = await admin.post("/api/runs", { task: "paying", input: { id: "typo", cents: -1 } }, key("k"));
  expect(wrong).toMatchObject({ status: 422, body: { error: { message: expect.stringContaining("cents") } } });
  expect((await admin.post("/api/runs", { task: "paying", input: { id: "A", cents: 1 } }, key("k"))).status).toBe(201);
});

test.each([
  ["{", 400, "not valid JSON"],
  ['{"task":"echo","input":12345678901234567890}', 400, "too long to keep exactly"],
  ['{"task":"echo","inputs":1}', 400, "inputs"],
  [`{"task":"echo","input":${"[".repeat(5000)}${"]".repeat(5000)}}`, 400, "nested"],
  [new Uint8Array([0xff, 0xfe, 0x7b]), 400, "UTF-8"],
  ['{"task":"nothing"}', 404, "It has: echo, refunds"],
  ['{"task":"refunds"}', 422, "The input of refunds"],
  ['{"task":"echo","input":{"id":"a\\u0000b"}}', 400, "control codes"],
])("a wrong start is refused with its cause, and stores nothing (%#)", async (body, status, cause) => {
  const { admin, runtime } = await served([echo, shop]);
  const reply = await admin.post("/api/runs", body);
  expect([reply.status, reply.body.error.message]).toEqual([status, expect.stringContaining(cause)]);
  expect(await runtime.runs()).toEqual([]);
});

test("any item id can be started, listed, searched for and read", async () => {
  const { admin } = await served([echo]);
  const parts = fc.constantFrom(
    "a",
    "/",
    "%",
    "%2F",
    "退",
    " ",
    "?",
    "#",
    "..",
    "/events",
    "/outputs/x",
    "+",
    "&",
    "'",
    "😀",
    "\\",
  );
  const readsBack = async (id) => {
    const run = (await admin.post("/api/runs", { task: "echo", input: { id } })).body.id;
    expect((await admin.get(`/api/runs/${encodeURIComponent(run)}`)).body.input).toEqual({ id });
    expect((await admin.get(`/api/runs/${encodeURIComponent(run)}/events`)).body.events[0].payload).toEqual({ id });
    const found = await admin.get(`/api/runs?${new URLSearchParams({ search: run, limit: "500" })}`);
    expect(found.body.runs.map((each) => each.id)).toContain(run);
  };
  await fc.assert(fc.asyncProperty(fc.string({ unit: parts, minLength: 1, maxLength: 5 }), readsBack), {
    seed: 7,
    numRuns: 80,
  });
  await admin.post("/api/runs", { task: "echo", input: { id: "plain" } });
  await admin.when("echo/plain", "done");
  expect((await admin.get("/api/runs/echo/plain/events?limit=1")).body).toMatchObject({
    events: [{ seq: 1 }],
    next: 1,
  });
});

test("lists page newest first without a gap or a repeat while runs arrive, and take filters", async () => {
  const { admin, viewer } = await served([echo, listening]);
  const start = (name, id) =>
    admin.post("/api/runs", { task: name, input: { id, product: id === 3 ? "蓝牙耳机" : "Cable" } });
  for (const id of [1, 2, 3, 4, 5]) await start("echo", id);
  const pages = [];
  for (let after = ""; after !== undefined; ) {
    const { runs, next } = (await viewer.get(`/api/runs?task=echo&limit=2${after}`)).body;
    pages.push(runs.map(({ id }) => id).join());
    await start("echo", `later ${pages.length}`);
    after = next ? `&after=${encodeURIComponent(next)}` : undefined;
  }
  expect(pages).toEqual(["echo/5,echo/4", "echo/3,echo/2", "echo/1"]);
  await start("listening", "w");
  await admin.when("listening/w", "waiting");
  const ids = async (query) => (await viewer.get(`/api/runs?${query}`)).body.runs.map(({ id }) => id);
  expect(await ids("status=waiting&reason=signal")).toEqual(["listening/w"]);
  expect(await ids("search=耳机")).toEqual(["echo/3"]);
  expect(await ids("order=oldest&limit=1&since=2020-01-01")).toEqual(["echo/1"]);
  expect(await ids("until=2020-01-01T00:00:00Z")).toEqual([]);
  for (const query of ["status=finished", "limit=0", "limit=501", "since=yesterday", "stauts=done", "search=%00"])
    expect([query, (await viewer.get(`/api/runs?${query}`)).status]).toEqual([query, 400]);
  expect((await viewer.get("/api/runs?after=gone")).body.error.code).toBe("UNKNOWN_RUN");
});

test("an upload takes an export in once, and the payouts can be downloaded", async () => {
  const { approver, viewer, out } = await served([shop]);
  const bytes = readFileSync(sample("orders.csv"));
  const first = await approver.post("/api/loops/refunds/files?name=../../订单.csv", bytes);
  expect([first.body.runs.length, first.body.problems]).toEqual([15, []]);
  const form = new FormData();
  form.append("file", new File([bytes], "again.csv"));
  form.append("file", new File(["nothing,useful\n1,2\n"], "wrong.csv"));
  const { runs, problems } = (await approver.post("/api/loops/refunds/files", form)).body;
  expect([new Set(runs.map(({ as }) => as)), problems.map(({ file }) => file)]).toEqual([
    new Set(["known"]),
    ["wrong.csv"],
  ]);
  expect((await viewer.get("/api/runs/refunds/REF-001/events?limit=1")).body.events[0].origin.file).toBe("订单.csv");
  const names = async () => (await viewer.get("/api/loops/refunds/outputs")).body.files.map(({ name }) => name);
  await until(async () => (await names()).includes("payouts-0001.csv"));
  const payouts = await viewer.get("/api/loops/refunds/outputs/payouts-0001.csv");
  expect(payouts.bytes).toEqual(readFileSync(join(out, "refunds/payouts-0001.csv")));
  expect(payouts.headers.get("content-disposition")).toMatch(/^attachment; filename="payouts-0001.csv"/);

  writeFileSync(join(out, "private.txt"), "private");
  symlinkSync(join(out, "private.txt"), join(out, "refunds/link.txt"));
  for (const name of ["..%2Fprivate.txt", "link.txt", ".store"])
    expect([name, (await viewer.get(`/api/loops/refunds/outputs/${name}`)).status]).toEqual([name, 404]);
  expect(await names()).not.toContain("link.txt");
});

test("an upload that cannot be read says why", async () => {
  const { approver } = await served([echo]);
  const refused = async (...args) => (await approver.post(...args)).body.error.message;
  expect(await refused("/api/loops/echo/files?name=a.json", "{")).toMatch(/^a\.json: .*not valid JSON/);
  expect(await refused("/api/loops/echo/files", "{}")).toContain("?name=");
  expect(await refused("/api/loops/echo/files?name=..", "{}")).toContain("needs a name");
  expect(await refused("/api/loops/echo/files", "x", { "content-type": "multipart/form-data; boundary=b" })).toContain(
    "form",
  );
  const partly = await approver.post("/api/loops/echo/files?name=a.jsonl", '{"id":1}\nnot json\n');
  expect(partly.body).toMatchObject({ runs: [{ id: "echo/1" }], problems: [{ file: "a.jsonl", row: 2 }] });
});

test("an approval is recorded in the name of the token, with its edit, and a second decision is told who came first", async () => {
  const { loop, paid } = paying();
  const { admin, approver } = await served([loop]);
  await admin.post("/api/runs", { task: "paying", input: { id: "A", cents: 500 } });
  const [{ id }] = (await admin.when("paying/A", "waiting")).requests;
  expect((await approver.get("/api/requests")).body).toMatchObject({
    total: 1,
    next: null,
    requests: [{ id, tool: "pay" }],
  });
  expect((await approver.post(`/api/requests/${id}/approve`, { by: "somebody else" })).status).toBe(400);
  expect((await approver.post(`/api/requests/${id}/approve`, { set: { id: "B" } })).status).toBe(422);
  expect(
    (await approver.post(`/api/requests/${id}/approve`, { set: { cents: 400 }, note: "Less postage." })).status,
  ).toBe(200);
  const late = await admin.post(`/api/requests/${id}/reject`);
  expect([late.status, late.body.error.message]).toEqual([409, expect.stringContaining("approved by the approver")]);
  await admin.when("paying/A", "done");
  expect(paid).toMatchObject([{ id: "A", cents: 400 }]);
  expect((await admin.get(`/api/requests/${id}`)).body.answer).toMatchObject({
    by: "the approver",
    note: "Less postage.",
  });
});

test("a question is worded in the caller's language and checked against its schema, and budget can be granted", async () => {
  const { admin, approver } = await served([asking, thrifty()]);
  await admin.post("/api/runs", { task: "asking" }, key("q"));
  await admin.post("/api/runs", { task: "thrifty", input: "Hello" }, key("b"));
  const [[question], [budget]] = [
    (await admin.when("asking/q", "escalated")).requests,
    (await admin.when("thrifty/b", "escalated")).requests,
  ];
  expect(
    (await approver.get(`/api/requests/${question.id}`, { "accept-language": "zh-CN,en;q=0.5" })).body.summary,
  ).toBe("要哪个尺码？");
  const answer = async ({ id }, body) => (await approver.post(`/api/requests/${id}/answer`, body)).status;
  expect([await answer(question, { value: { size: "XL" } }), await answer(question, { value: { size: "L" } })]).toEqual(
    [422, 200],
  );
  expect([
    await answer(budget, {}),
    await answer(budget, { grant: { tokens: -1 } }),
    await answer(budget, { grant: { tokens: 90_000 } }),
  ]).toEqual([422, 400, 200]);
  expect((await admin.when("asking/q", "done")).result).toMatchObject({ value: { size: "L" }, by: "the approver" });
  expect((await admin.when("thrifty/b", "done")).result).toBe("Done.");
});

test("signals are deduplicated by key, and a run can be cancelled or retried", async () => {
  let isBroken = true;
  const flaky = task({
    name: "flaky",
    run: (_, ctx) => ctx.step("try", () => (isBroken ? Promise.reject(new Error("Down.")) : "up")),
  });
  const { admin, approver } = await served([listening, flaky]);
  for (const [name, id] of [
    ["listening", "a"],
    ["listening", "b"],
    ["flaky", "c"],
  ])
    await admin.post("/api/runs", { task: name }, key(id));
  const signal = async (run, value) =>
    (await admin.post(`/api/runs/${run}/signal`, { name: "news", value }, key(`n${value}`))).body;
  expect(
    [await signal("listening/a", 1), await signal("listening/a", 1), await signal("listening/a", 2)].map(
      ({ recorded }) => recorded,
    ),
  ).toEqual([true, false, true]);
  expect((await admin.when("listening/a", "done")).result).toEqual([1, 2]);
  await admin.post("/api/runs/listening/b/cancel", { note: "Not needed." });
  expect((await admin.when("listening/b", "cancelled")).detail).toBe("Cancelled by the admin: Not needed.");
  expect([(await signal("listening/b", 1)).error.code, (await signal("nobody", 1)).error.code]).toEqual([
    "RUN_ENDED",
    "UNKNOWN_RUN",
  ]);
  expect((await admin.post("/api/runs/listening/a/rollback")).status).toBe(409);
  await admin.when("flaky/c", "failed");
  isBroken = false;
  await approver.post("/api/runs/flaky/c/retry");
  expect((await admin.when("flaky/c", "done")).result).toBe("up");
});

test("a graph's run gives its shape, its way, its changes with the trace id, and its place in the overview", async () => {
  const nodes = { sort: () => "small", small: () => 1, large: () => 2 };
  const edges = [
    { from: "sort", to: "large", when: ({ outputs }) => outputs.sort === "large" },
    { from: "sort", to: "small", otherwise: true },
  ];
  const { admin, viewer } = await served([graph({ name: "sorting", nodes, edges })]);
  await admin.post("/api/runs", { task: "sorting", input: {} }, key("g"));
  const { traceId } = await admin.when("sorting/g", "done");
  const { outline, visits } = (await viewer.get("/api/runs/sorting/g/graph")).body;
  expect([outline.nodes.length, visits.map(({ node }) => node)]).toEqual([3, ["sort", "small"]]);
  const { changes } = (await viewer.get("/api/runs/sorting/g/changes")).body;
  expect(changes).toContainEqual(
    expect.objectContaining({ name: "sort", traceId, diff: [{ path: "", after: "small" }] }),
  );
  const overview = (await viewer.get("/api/overview?step=1d&intervals=7&utcOffset=480")).body;
  expect((overview.until + 8 * 3_600_000) % 86_400_000).toBe(0);
  expect(overview.tasks).toMatchObject([
    { task: "sorting", statuses: { done: 1 }, total: { started: 1, ended: 1, done: 1 } },
  ]);
});

test("a secret in an input is in no reply", async () => {
  const { admin } = await served([paying().loop]);
  await admin.post("/api/runs", { task: "paying", input: { id: "A", cents: 500, token: "sk-very-secret-value" } });
  const [{ id }] = (await admin.when("paying/A", "waiting")).requests;
  const paths = ["runs", "runs/paying/A", "runs/paying/A/events", "runs/paying/A/changes", `requests/${id}`];
  const replies = await Promise.all(paths.map(async (path) => (await admin.get(`/api/${path}`)).bytes.toString()));
  expect([replies.join().includes("[[secret:"), replies.join().includes("very-secret")]).toEqual([true, false]);
  expect((await admin.get("/api/runs?search=very-secret")).body.runs).toEqual([]);
});

test("starts are refused while the backlog is full, and taken again once it has drained", async () => {
  const held = gate();
  const slow = task({ name: "slow", run: (_, ctx) => ctx.step("wait", () => held.opened) });
  const { admin } = await served([slow], { concurrency: 1, limits: { backlog: 3 } });
  const start = (headers = {}) => admin.post("/api/runs", { task: "slow" }, headers);
  let last = await start(key("first"));
  await until(async () => {
    last = await start();
    return last.status === 429;
  });
  expect([last.body.error.code, last.headers.get("retry-after")]).toEqual(["BACKLOG_FULL", "1"]);
  held.open();
  await until(async () => (await start()).status === 201);
});

test("an approver retries one request, and the run's others stay open", async () => {
  const twice = task({
    name: "twice",
    run: (_, ctx) =>
      Promise.all(
        ["left", "right", "fixed"].map((summary) => ctx.ask(summary, { summary, retry: summary !== "fixed" })),
      ),
  });
  const { admin, approver, viewer } = await served([twice]);
  await admin.post("/api/runs", { task: "twice", input: { id: "a" } });
  const { requests } = await admin.when("twice/a", "escalated");
  const [left, right, fixed] = ["left", "right", "fixed"].map(
    (name) => `/api/requests/${requests.find(({ summary }) => summary === name).id}`,
  );
  expect((await viewer.post(`${left}/retry`)).status).toBe(403);
  expect((await approver.post(`${fixed}/retry`)).body.error.code).toBe("NOT_RETRIABLE");
  expect((await approver.post(`${left}/retry`, { note: "Mended." })).status).toBe(200);
  expect((await approver.post(`${left}/retry`)).body.error.code).toBe("ALREADY_ANSWERED");
  expect((await viewer.get(left)).body.answer).toMatchObject({ decision: "retry", by: "the approver" });
  for (const other of [right, fixed]) expect((await viewer.get(other)).body.status).toBe("open");
});

test("a filter that is given twice is refused, and not half obeyed", async () => {
  const { viewer } = await served([echo]);
  const { status, body } = await viewer.get("/api/runs?status=done&status=failed");
  expect([status, body.error.message]).toEqual([400, expect.stringContaining("status more than once")]);
});
