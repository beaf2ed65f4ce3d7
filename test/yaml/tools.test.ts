import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scriptedModel } from "loopwright/testing";
import { afterEach, expect, test, vi } from "vitest";
import { inRepo } from "../support/command.js";
import { sendJson } from "../support/http.js";
import { official } from "../support/mcp.js";
import { scratch } from "../support/rig.js";
import { api, drop, one, problems, run } from "./support.js";

afterEach(() => vi.unstubAllEnvs());

const NODE = JSON.stringify(process.execPath);

test("data stays text in a path, a query, a header and a body", async () => {
  const { seen } = await api();
  const text = 'a/../b?c=1&d#e "中"\r\nX-Other: 1';
  const request = ["url: $[API]/items/{{ input.text }}?own={{ input.text }}", "headers: { X-Note: {{ input.text }} }"];
  const query = "query: { q: {{ input.text }}, tag: [1, 2], v: 1.10, no: {{ null }} }";
  await run(one(...request, query, "body:", "  said: it is {{ input.text }}", "  n: {{ 2 }}"), { text });
  const url = new URL(seen[0].url, "http://127.0.0.1");
  expect(url.pathname.split("/").map(decodeURIComponent)).toEqual(["", "items", text]);
  expect([...url.searchParams]).toEqual([
    ["own", text],
    ["q", text],
    ["tag", "1"],
    ["tag", "2"],
    ["v", "1.10"],
  ]);
  expect([decodeURIComponent(seen[0].headers["x-note"]), seen[0].headers["x-other"]]).toEqual([text, undefined]);
  expect(seen[0]).toMatchObject({ method: "POST", body: { said: `it is ${text}`, n: 2 } });
});

test.each(["..", ".", ""])('"%s" from data is no segment of a path, and nothing is sent', async (id) => {
  const { seen } = await api();
  const { outcome } = await run(one("url: $[API]/items/{{ input.id }}", "method: delete"), { id });
  expect([outcome.status, outcome.reason, seen]).toEqual(["failed", "invalid_input", []]);
});

test.each([
  [["url: {{ input.url }}"], "Data cannot choose the server"],
  [["url: $[API]{{ input.path }}"], "Data cannot choose the server"],
  [["url: http:///{{ input.host }}/"], "Data cannot choose the server"],
  [["url: http://127.0.0.1:{{ input.port }}/"], "Data cannot choose the server"],
  [["url: $[API]/", "headers: { Host: {{ input.host }} }"], "cannot be set"],
  [["url: $[API]/", `body: '{"a": "{{ input.a }}"}'`], "keys and values, not as text"],
  [["url: $[API]/", "method: POST", "key: id"], "every call would be the same effect"],
  [["command: [{{ input.program }}]"], "as a program or as code"],
  [["command: sh -c 'echo {{ input.text }}'"], "as a program or as code"],
  [["command: [env, python3, -c, {{ input.code }}]"], "as a program or as code"],
  [["command: cat a | wc"], "No shell runs this"],
  [["module: ./none.js"], "There is no file"],
])("%j is refused at load", async (lines, cause) => {
  vi.stubEnv("API", "http://127.0.0.1:1");
  expect(await problems(one(...lines))).toEqual([expect.stringContaining(cause)]);
});

test.each([
  ["a 400", "unrepeatable", [[400, {}]], "failed invalid_input", 1],
  [
    "a 429",
    "unrepeatable",
    [
      [429, {}, { "retry-after": "1" }],
      [200, {}],
    ],
    "done",
    2,
  ],
  ["a 500", "unrepeatable", [[500, {}]], "escalated in_doubt", 1],
  ["a lost reply", "unrepeatable", [drop], "escalated in_doubt", 1],
  ["a redirect", "unrepeatable", [[307, {}, { location: "/other" }]], "escalated in_doubt", 1],
  ["a 503 and a lost reply", "idempotent", [[503, {}], drop, [200, {}]], "done", 3],
  ["a 500", "read", [[500, {}]], "failed http", 3],
])("after %s, a request that is %s ends as it should", async (_, effect, replies, ending, sent) => {
  const { seen } = await api(...replies);
  const { outcome } = await run(one("url: $[API]/pay", "method: POST", `effect: ${effect}`), { id: 1 });
  expect([[outcome.status, outcome.reason].join(" ").trim(), seen.length]).toEqual([ending, sent]);
  const keys = new Set(seen.map(({ headers }) => headers["idempotency-key"]));
  expect([...keys]).toEqual([effect === "read" ? undefined : expect.stringMatching(/^\w{64}$/)]);
});

test("after a lost reply, confirm finds the effect by its key, or lets it be sent again", async () => {
  const tool = one(
    "url: $[API]/pay",
    "method: POST",
    "effect: idempotent",
    "result: {{ reply.id }}",
    "confirm:",
    "  url: $[API]/pay/{{ key }}",
  );
  const { seen } = await api(drop, [404, {}], drop, [200, { id: "p1" }]);
  expect((await run(tool)).outcome.output).toBe("p1");
  const asked = `GET /pay/${seen[0].headers["idempotency-key"]}`;
  expect(seen.map(({ method, url }) => `${method} ${url}`)).toEqual(["POST /pay", asked, "POST /pay", asked]);
});

test("work that was only accepted is looked up until it has happened", async () => {
  const { seen } = await api([202, {}], [200, { state: "busy" }], [200, { state: "paid" }]);
  const confirm = ["confirm:", "  url: $[API]/pay/{{ key }}", "  pending: reply.state == 'busy'"];
  expect((await run(one("url: $[API]/pay", "method: POST", ...confirm))).outcome.output).toEqual({ state: "paid" });
  expect(seen).toHaveLength(3);
});

test("a GET follows a redirect within its server, and takes its credentials to no other", async () => {
  const other = await api();
  const { seen } = await api([302, {}, { location: "/moved" }], [302, {}, { location: `${other.url}/x` }]);
  const { outcome } = await run(one("url: $[API]/a", "headers: { Authorization: made-up }"));
  expect([seen.map(({ url }) => url), other.seen]).toEqual([["/a", "/moved"], []]);
  expect(outcome.detail).toContain("redirect, which is not followed");
});

test("a reply is bounded, keeps its long ids, and may be an accepted status", async () => {
  const raw = (text) => (_, response) => response.end(text);
  await api(raw('{"id": 12345678901234567890}'), [404, {}], raw("x".repeat(5000)));
  expect((await run(one("url: $[API]/"))).outcome.output).toEqual({ id: "12345678901234567890" });
  expect((await run(one("url: $[API]/", "accept: 404", "result: {{ status }}"))).outcome.output).toBe(404);
  expect((await run(one("url: $[API]/", "max_bytes: 1,000"))).outcome.detail).toContain("over 1000 bytes");
});

test.each([200, 401])("a secret that a server repeats with a %i reaches no journal", async (status) => {
  vi.stubEnv("PLAIN_NAME", "made-up/secret+1");
  const { seen, url } = await api((request, response) =>
    sendJson(response, status, { ...request.headers, url: request.url, host: "" }),
  );
  const { runtime } = await run(
    one("url: $[API]/a?k=$[PLAIN_NAME]", "headers:", "  Authorization: Bearer $[PLAIN_NAME]"),
  );
  expect(seen[0].headers.authorization).toBe("Bearer made-up/secret+1");
  const journal = JSON.stringify(await runtime.events("run"));
  expect(journal).toContain("PLAIN_NAME");
  for (const hidden of ["made-up", url]) expect(journal).not.toContain(hidden);
});

test("a command gets data as arguments, variables and input, and nothing of the environment", async () => {
  vi.stubEnv("OTHER_SECRET", "made-up");
  const script = `console.error("noise");
    const { NOTE, OTHER_SECRET } = process.env;
    console.log(JSON.stringify({ args: process.argv.slice(2), NOTE, OTHER_SECRET, stdin: require("fs").readFileSync(0, "utf8") }));`;
  const input = { text: "a b; echo $(echo c) '\"", list: ["x", 2] };
  const tool = one(
    `command: ${NODE} echo.cjs {{ input.text }} "two words" {{ input.list }}`,
    "env: { NOTE: {{ input.text }} }",
  );
  expect((await run(tool, input, { files: { "echo.cjs": script } })).outcome.output).toEqual({
    args: [input.text, "two words", "x", "2"],
    NOTE: input.text,
    stdin: JSON.stringify(input),
  });
});

test("data is no option of a command, unless it comes after --", async () => {
  expect((await run(one("command: [echo, {{ input.a }}]"), { a: "-n" })).outcome.reason).toBe("invalid_input");
  expect((await run(one("command: [echo, --, {{ input.a }}]"), { a: "-n" })).outcome.output).toBe("-- -n");
});

test("a command that refuses says why, and one that was killed is in doubt", async () => {
  const failing = await run(one("command: [sh, -c, 'echo no stock >&2; exit 3']", "refused: 3"));
  expect(failing.outcome).toMatchObject({ status: "failed", detail: "sh ended with 3. no stock" });
  expect((await run(one("command: [sh, -c, 'exit 137']"))).outcome.reason).toBe("in_doubt");
});

test("a module beside the file gives a function or a whole task", async () => {
  const files = {
    "sums.ts": "export const double = (input: { n: number }) => ({ n: input.n * 2 });",
    "whole.mjs": `import { task } from ${JSON.stringify(inRepo("dist/index.js"))};
      export default task({ name: "next", run: ({ n }) => n + 1 });`,
  };
  const text = `
    tools:
      double: { module: ./sums.ts, export: double, effect: read }
      next: { module: whole.mjs }
    nodes: { a: double, b: next }
    edges: a -> b`;
  expect((await run(text, { n: 2 }, { files })).outcome.output).toBe(5);
  expect(await problems(text.replace("export: double", "export: dubble"), { files })).toEqual([
    expect.stringContaining('mean "double"'),
  ]);
});

test("an MCP server's tools serve an agent and a node, with an approval in CEL", async () => {
  const folder = scratch();
  writeFileSync(join(folder, "a.txt"), "from the file");
  vi.stubEnv("NOTES", folder);
  const model = scriptedModel([
    { calls: [{ name: "files__read_text_file", input: { path: join(folder, "a.txt") } }] },
    { expect: "from the file", text: "a summary" },
  ]);
  const text = `
    mcp_servers:
      files:
        command: ${NODE}
        args: [${JSON.stringify(official("filesystem"))}, "$[NOTES]"]
        trust-annotations: yes
        tools:
          write_file: { approval: 'input.path.endsWith("b.txt")' }
    nodes:
      read: { instructions: Summarise a.txt., tools: files }
      save:
        task: files__write_file
        input: { path: "$[NOTES]/b.txt", content: {{ outputs.read }} }
    edges: read -> save`;
  const { outcome, answered } = await run(text, {}, { settings: { model } });
  expect([outcome.reason, existsSync(join(folder, "b.txt"))]).toEqual(["approval", false]);
  expect((await answered("approve")).status).toBe("done");
  expect(readFileSync(join(folder, "b.txt"), "utf8")).toBe("a summary");
});
