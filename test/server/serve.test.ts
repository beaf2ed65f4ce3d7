import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { desk, inRepo, sample, startExample, until } from "../support/command.js";
import { scratch } from "../support/rig.js";
import { client, served, serving, TOKENS } from "../support/service.js";
import { echo } from "./shop.js";

const HELD = `
import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { task, tool } from ${JSON.stringify(inRepo("dist/index.js"))};
const send = tool({
  name: "send",
  effect: "unrepeatable",
  async run() {
    appendFileSync("sent", "x");
    while (!existsSync("go")) await delay(20);
    return "receipt";
  },
});
export default task({ name: "job", run: async (_, ctx) => [await ctx.call("send", send, {}), await ctx.step("after", () => 2)] });`;

test("SIGTERM lets an effect finish, refuses new work meanwhile, exits with 0, and the run goes on after a restart", async () => {
  const office = desk();
  const first = await serving(office, [office.write("job.mjs", HELD)]);
  await first.admin.post("/api/runs", { task: "job", input: { id: "a" } });
  await until(() => existsSync(join(office.cwd, "sent")));
  first.child.kill("SIGTERM");
  await until(async () => (await first.admin.get("/readyz")).status === 503);
  expect((await first.admin.get("/healthz")).status).toBe(200);
  expect((await first.admin.post("/api/runs", { task: "job" })).status).toBe(503);
  office.write("go", "");
  expect((await first.ended).code).toBe(0);
  const second = await serving(office, ["job.mjs"]);
  expect((await second.admin.when("job/a", "done")).result).toEqual(["receipt", 2]);
  expect(readFileSync(join(office.cwd, "sent"), "utf8")).toBe("x");
});

test("every start that was accepted is there after a SIGKILL", async () => {
  const office = desk();
  const { admin, child, ended } = await serving(office, [office.write("job.mjs", HELD), "--no-worker"]);
  const accepted = [];
  const keepStarting = async () => {
    for (;;) if (accepted.push((await admin.post("/api/runs", { task: "job" })).body.id) === 300) child.kill("SIGKILL");
  };
  await Promise.allSettled([...Array.from({ length: 16 }, keepStarting), ended]);
  const stored = (await office.run("runs", "--json")).lines;
  expect(stored.map(({ run }) => run)).toEqual(expect.arrayContaining(accepted));
  expect([accepted.length >= 300, new Set(stored.map(({ status }) => status))]).toEqual([true, new Set(["queued"])]);
});

test("one server has several loops, gives each its own flags, acts on the command line's answers, and can be backed up", async () => {
  const office = desk();
  const loops = ["refunds", "contracts", "support", "--orders", inRepo("samples/support/orders.csv")];
  const { admin, child, ended } = await serving(office, [...loops, "--today", "2026-06-16", "--approve-above", "8000"]);
  expect((await admin.get("/api/loops")).body.loops.map(({ name }) => name)).toEqual(loops.slice(0, 3));
  await admin.post("/api/loops/refunds/files?name=orders.csv", readFileSync(sample("orders.csv")));
  const [{ id }] = (await admin.when("refunds/REF-001", "waiting")).requests;
  expect((await office.run("backup", "copy")).code).toBe(0);
  const approved = await office.run("approve", id);
  expect(approved.stdout).toContain("serve refunds contracts support");
  await admin.when("refunds/REF-001", "done");
  child.kill("SIGTERM");
  await ended;
  expect(office.batches("payouts").filter((line) => line.refund_id === "REF-001")).toHaveLength(1);
  expect((await office.run("runs", "--store", "copy", "--json")).lines[0]).toMatchObject({
    item: "REF-001",
    status: "waiting",
  });
});

test.each([
  [["refunds", "--port", "http"], "--port must be"],
  [["refunds", "--colour", "red"], "unknown option '--colour'"],
  [["refunds", "contracts", "--skill", "mine"], "could be meant for refunds or contracts"],
  [["refunds", "orders.csv"], 'There is no loop "orders.csv"'],
  [["refunds", "--dry-run"], "cannot go with serve"],
])("serve %j is refused with its cause", async (args, cause) => {
  expect(await desk().run("serve", ...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
});

test("a port that is taken is named", async () => {
  const { service } = await served([]);
  const { port } = new URL(await service.listen({ port: 0 }));
  const refused = await desk().run("serve", "--port", port);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("Another program has that port") });
});

test("every reference in the OpenAPI document leads somewhere, and each operation has its own name", async () => {
  const { admin } = await served([echo]);
  const { body, bytes } = await admin.get("/openapi.json");
  const referred = [...bytes.toString().matchAll(/"\$ref":"([^"]+)"/g)].map(([, path]) =>
    path.replace("#/components/schemas/", ""),
  );
  expect(new Set(referred)).toEqual(new Set(Object.keys(body.components.schemas)));
  const names = Object.values(body.paths).flatMap((methods) =>
    Object.values(methods).map(({ operationId }) => operationId),
  );
  expect(new Set(names).size).toBe(names.length);
});

test("the example mounts the service in a server of its own", async () => {
  const cwd = scratch();
  const { output } = startExample("mounted.ts", cwd, { LOOPWRIGHT_TOKEN: TOKENS.admin, PORT: "0" });
  await until(() => output.stdout.includes("\n"));
  const url = output.stdout.trim();
  const admin = client(fetch, url, TOKENS.admin);
  expect(await (await fetch(new URL("/", url))).text()).toBe("The shop");
  const started = await admin.post("/api/runs", { task: "greet", input: { id: "a", name: "世界" } });
  expect(started).toMatchObject({ status: 201, body: { id: "greet/a" } });
  expect((await admin.when("greet/a", "done")).result).toBe("Hello, 世界");
  expect((await fetch(`${url}api/runs`)).status).toBe(401);
});
