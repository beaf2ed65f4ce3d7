import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/client/validators/ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { STARTERS } from "../../src/cli/starter.js";
import { editorSchema } from "../../src/config/reading/format.js";
import { desk, inRepo, runExample } from "../support/command.js";
import { sendJson, serve } from "../support/http.js";
import { modelServer } from "../support/model-server.js";
import { scratch } from "../support/rig.js";
import { problems } from "./support.js";

const example = (name) => inRepo(`examples/yaml/${name}`);
const textOf = (...path) => readFileSync(join(...path), "utf8");
const modelAt = ({ url }) => ["--model", "openai-compatible:any", "--model-url", url];

test.each(["en", "zh"])(
  "init in %s writes a short loop whose printed command runs, and never overwrites",
  async (lang) => {
    const { run, cwd, write } = desk();
    expect((await run("init", "my flows/quote", "--dry-run")).stdout).toContain("Would write my flows/quote.yaml");
    expect(readdirSync(cwd)).toEqual([]);
    const [{ files, next }] = (await run("init", "--json", "--lang", lang)).lines;
    expect(files).toEqual(["loop.yaml", "loop-input.jsonl", "loopwright.schema.json"]);
    const text = textOf(cwd, "loop.yaml");
    expect(text.trim().split("\n").length).toBeLessThan(25);
    expect(JSON.parse(textOf(cwd, /\$schema=(.*)/.exec(text)[1]))).toEqual(editorSchema());
    expect((await run(...next.slice(next.indexOf(" run ") + 1).split(" "), "--json")).lines).toMatchObject([
      { status: "done", rounds: 1, result: { quote: 80 } },
      { status: "done", rounds: 2, result: { quote: 170 } },
    ]);
    write("loop.yaml", "mine");
    expect([(await run("init")).code, textOf(cwd, "loop.yaml")]).toEqual([2, "mine"]);
  },
);

test("the starter switches to an agent as its comment says, and then asks for a model", async () => {
  const { run, write } = desk();
  write("loop.yml", STARTERS.en.loop.replace(/ {2}value:\n.*\n/, "").replace(/# (?=instructions|output)/g, ""));
  write("in.jsonl", STARTERS.en.input);
  expect(await run("run", "loop.yml", "in.jsonl")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^error: loop.yml:\d+:3: .*--model/),
  });
  const server = await modelServer(() => ({ text: '{"quote": 190}' }));
  expect((await run("run", "loop.yml", "in.jsonl", "--strict", ...modelAt(server))).code).toBe(0);
});

test("the orders example ships, takes its error edge, and refunds when shipping fails", async () => {
  const calls = [];
  const url = await serve(({ url: path, headers }, body, response) => {
    if (headers.authorization !== "Bearer made-up-token") return sendJson(response, 401, {});
    if (body) calls.push([path, body]);
    const refused = (path === "/charges" && body.order === "poor") || (path === "/shipments" && body.order === "far");
    sendJson(response, refused ? 422 : 200, { price: 0.1, id: "c1" });
  });
  const { start, write, run } = desk();
  const order = async (id) => {
    calls.length = 0;
    write("order.json", JSON.stringify({ ...JSON.parse(textOf(example("orders.jsonl"))), id }));
    const env = { SHOP_URL: `${url}/`, SHOP_TOKEN: "made-up-token" };
    return (await start(["run", example("orders.yaml"), "order.json", "--json"], env).ended).lines[0];
  };
  expect(await order("A1")).toMatchObject({ run: "orders/A1", result: { total: 0.4, shipped: true } });
  expect(await order("poor")).toMatchObject({ status: "done", result: { shipped: false } });
  expect(await order("far")).toMatchObject({ status: "failed" });
  expect(calls).toEqual([
    ["/charges", { order: "far", amount: 0.4 }],
    ["/shipments", { order: "far" }],
    ["/refunds", { charge: "c1" }],
  ]);
  expect((await run("graph", example("orders.yaml"))).stdout).toContain("output #62; 1000");
  const { code, lines } = await run("doctor", example("orders.yaml"), "--json");
  const faults = lines.filter(({ status }) => status === "fault").map(({ detail }) => /variable (\w+)/.exec(detail)[1]);
  expect([code, faults]).toEqual([1, ["SHOP_TOKEN", "SHOP_URL"]]);
});

test("a command that outlasts its timeout is ended, and a person is asked whether it happened", async () => {
  const { run, write } = desk();
  write("slow.yaml", "tools:\n  slow: { command: sleep 600, timeout: 100 ms }");
  expect((await run("run", "slow.yaml", write("in.json", "{}"), "--json")).lines).toMatchObject([
    { reason: "in_doubt" },
  ]);
});

test("rollback undoes a loop's act in a later process", async () => {
  const calls = [];
  const url = await serve(
    ({ method, url: path }, _, response) => calls.push(`${method} ${path}`) && sendJson(response, 200, { id: 7 }),
  );
  const { run, write } = desk();
  const undo = `{ method: DELETE, url: "${url}/seats/{{ output.id }}" }`;
  write(
    "seat.yaml",
    `tools:\n  hold: { url: ${url}/seats, method: POST, undo: ${undo} }\nmaker: { value: 1 }\ncheckers: work > 0\nact: hold`,
  );
  await run("run", "seat.yaml", write("in.json", '{"id": "a"}'));
  await run("rollback", "seat/a");
  await run("run", "seat.yaml");
  expect(calls).toEqual(["POST /seats", "DELETE /seats/7"]);
});

test("the replies example runs from code", async () => {
  const server = await modelServer((_, count) => ({
    text: count === 1 ? '{"text": "Soon.", "mood": "calm"}' : '{"verdict": "pass"}',
  }));
  const cwd = scratch();
  const env = { MODEL_URL: server.url, PATH: process.env.PATH, REPLIES_FILE: join(cwd, "out.txt") };
  expect((await runExample("yaml/from-code.ts", cwd, env)).stdout).toBe("done\n");
  expect(textOf(cwd, "out.txt")).toBe("To Sample Bakery: Soon.\n");
});

test("chat talks to a file's agent, and the model that the file names obeys the settings' mask", async () => {
  const server = await modelServer(() => ({ text: "Noted." }));
  const { start, write } = desk();
  write("loopwright.yaml", "mask: true");
  write("desk.yaml", `instructions: Help.\nmemory: user\nmodel:\n  name: openai-compatible:own\n  url: \${OWN_URL}`);
  const { stdout } = await start(["chat", "desk.yaml"], { OWN_URL: server.url }, "I am ann@example.com\n").ended;
  expect([stdout, server.requests[0].model]).toEqual([expect.stringContaining("Noted."), "own"]);
  expect(JSON.stringify(server.requests[0])).toContain("remember");
  expect(JSON.stringify(server.requests[0])).not.toContain("ann@example.com");
});

test("the published schema is current, accepts the examples, and refuses a misspelt key", async () => {
  const schema = JSON.parse(textOf(inRepo("schema/loopwright.schema.json")));
  expect(schema, "Run: npm run schema").toEqual(editorSchema());
  const validate = new AjvJsonSchemaValidator().getValidator(schema);
  const files = readdirSync(example("")).filter((name) => name.endsWith(".yaml"));
  const snippets = [...textOf(inRepo("docs/yaml.md")).matchAll(/```yaml\n([^`]+)```/g)].map(([, text]) => text);
  for (const text of [...files.map((name) => textOf(example(name))), STARTERS.en.loop, STARTERS.zh.loop, ...snippets]) {
    expect(validate(parse(text)).errorMessage, text).toBeUndefined();
    expect(await problems(text, { sketch: true })).toEqual([]);
  }
  expect(validate(parse(STARTERS.en.loop.replace("fix:", "fixx:"))).valid).toBe(false);
});
