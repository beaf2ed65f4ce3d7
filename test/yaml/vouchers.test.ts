import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { desk, inRepo } from "../support/command.js";
import { sendJson, serve } from "../support/http.js";
import { modelServer } from "../support/model-server.js";
import { serving } from "../support/service.js";

/** The example in an empty folder, with a stand-in shop and a scripted model that first offers too much. */
async function office() {
  const issued = [];
  const SHOP_URL = await serve(({ url, headers }, body, response) => {
    if (url === "/late-orders")
      return sendJson(response, 200, [{ id: "A3", customer: "Sample Florist", cents: 25_000, days_late: 4 }]);
    issued.push({ ...body, key: headers["idempotency-key"] });
    sendJson(response, 200, { code: `V-${body.order}` });
  });
  const model = await modelServer(({ messages }) => {
    const { content } = messages.at(-1);
    // What doctor sends has no order in it.
    const { id, cents } = JSON.parse(/\{.*?\}/s.exec(content)?.[0] ?? "{}");
    return { text: JSON.stringify({ cents: content.includes("a fifth") ? cents / 10 : cents, note: `Sorry: ${id}.` }) };
  });
  const place = desk();
  cpSync(inRepo("examples/vouchers"), place.cwd, { recursive: true });
  const env = { SHOP_URL, LOOPWRIGHT_MODEL: "openai-compatible:scripted", LOOPWRIGHT_MODEL_URL: model.url };
  return { ...place, env, issued, run: (...args) => place.start([...args, "--json"], env).ended };
}

async function story(file) {
  const place = await office();
  const { run, env, issued } = place;
  const first = await run("run", file, "late.csv");
  const [{ request, summary }] = (await run("requests")).lines;
  await run("approve", request);
  const second = await run("run", file, "late.csv");
  const { admin, child, ended } = await serving(place, [file], env);
  const [polled] = (await admin.when("vouchers/A3", "waiting")).requests;
  await admin.post(`/api/requests/${polled.id}/approve`, { set: { cents: 2200 } });
  const { result } = await admin.when("vouchers/A3", "done");
  const [{ extensions }] = (await admin.get("/api/loops")).body.loops;
  child.kill("SIGTERM");
  const codes = [first.code, second.code, (await ended).code];
  return { codes, first: first.lines, summary, second: second.lines, result, extensions, issued };
}

test("the loop in YAML and the loop in TypeScript give the same results, with run and under serve", async () => {
  const [yaml, code] = [await story("vouchers.yaml"), await story("vouchers.ts")];
  expect(code).toEqual(yaml);
  expect(yaml).toMatchObject({
    codes: [0, 0, 0],
    first: [
      { item: "A1", status: "done", rounds: 2, result: { code: "V-A1" } },
      { item: "A2", status: "waiting", reason: "approval" },
    ],
    summary: "Give 3000 cents for order A2?",
    second: [{ status: "done" }, { status: "done", result: { code: "V-A2" } }],
    result: { code: "V-A3" },
    issued: [
      { order: "A1", cents: 400 },
      { order: "A2", cents: 3000 },
      { order: "A3", cents: 2200 },
    ],
  });
});

test("a run that a change to the file has left behind is not told to write code, and can be forked", async () => {
  const { run, write, cwd } = await office();
  await run("run", "vouchers.yaml", "late.csv");
  await run("approve", (await run("requests")).lines[0].request);
  write("vouchers.yaml", readFileSync(join(cwd, "vouchers.yaml"), "utf8").replaceAll("issue", "grant"));
  const [checked, resumed] = [await run("doctor", "vouchers.yaml"), await run("run", "vouchers.yaml")];
  expect(checked.lines).toContainEqual(expect.objectContaining({ check: "replay vouchers/A2", status: "fault" }));
  expect(resumed.lines).toMatchObject([{ reason: "changed_code", detail: expect.stringContaining("fork the run") }]);
  expect(checked.stdout + resumed.stdout).not.toContain("patched");
  expect((await run("fork", "A2", "--at", "act issue")).lines).toMatchObject([{ reason: "dry_run" }]);
});
