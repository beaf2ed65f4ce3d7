import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { agent, session } from "loopwright";
import { mcp } from "loopwright/mcp";
import { scriptedModel } from "loopwright/testing";
import { expect, test } from "vitest";
import { until } from "../support/command.js";
import { sendJson, serve } from "../support/http.js";
import { caller, isAlive, oddServer } from "../support/mcp.js";
import { rig, runOnce, scratch } from "../support/rig.js";

const calls = (name, input = {}) => ({ calls: [{ name, input }] });
const served = (odd, settings = {}) => mcp({ odd: { ...odd.entry, ...settings } });
const using = (odd, model, settings = {}) => agent({ name: "a", model, tools: [served(odd, settings)] });
const callOnce = (odd, name, input = {}, settings = {}) => runOnce(caller(served(odd, settings), "odd"), [name, input]);
const ALL = ["odd__book", "odd__crash", "odd__hang", "odd__slow"];

test("G5: a server that dies gives an error meanwhile, never an empty list of tools, and is started again", async () => {
  const odd = oddServer();
  const model = scriptedModel([
    calls("odd__book"),
    async () => {
      odd.goDown();
      await until(() => !odd.pids().some(isAlive));
      return calls("odd__book", { second: true });
    },
    () => {
      odd.comeBack();
      return { ...calls("odd__book", { second: true }), expect: /SERVER_UNAVAILABLE.*database is away.*was not sent/s };
    },
    "Done.",
  ]);
  expect((await runOnce(using(odd, model), "Go.")).outcome.output).toBe("Done.");
  expect([model.requests.map(({ tools }) => tools), odd.calls()]).toEqual([Array(4).fill(ALL), ["book", "book"]]);
});

test.each([
  ["is down", (odd) => odd.goDown(), (odd) => odd.comeBack(), /database is away. Key: \[\[secret]].*status 1/s],
  ["lists nothing", (odd) => odd.list([]), (odd) => odd.list(["book"]), /lists no tools/],
])("G5: a run whose server %s at its start tells a person, and goes on by itself", async (_, spoil, mend, cause) => {
  const odd = oddServer();
  spoil(odd);
  const model = scriptedModel(["Done."]);
  const { outcome, runtime, clock } = await runOnce(using(odd, model, { env: { DB_KEY: "hunter2-hunter2" } }), "Go.");
  expect(outcome).toMatchObject({
    status: "escalated",
    reason: "server_unavailable",
    detail: expect.stringMatching(cause),
  });
  expect([model.requests, (await runtime.check()).changed]).toEqual([[], []]);
  mend(odd);
  await clock.advance("1m");
  await runtime.drain();
  expect([(await runtime.get("run")).status, await runtime.requests()]).toEqual(["done", []]);
  expect(model.requests[0].tools).toContain("odd__book");
});

test.each([
  [{ command: "no-such-mcp-server" }, 'There is no command "no-such-mcp-server"'],
  [{ cwd: "no-such-folder" }, "There is no folder no-such-folder"],
  [{ env: { KEY: `\${MCP_TEST_UNSET}` } }, "The variable MCP_TEST_UNSET is not set"],
  [{ env: { KEY: `\${input:key}` } }, "is not understood"],
  [{ command: undefined, url: "ftp://127.0.0.1/" }, "must begin with http"],
  [{ connectTimeout: "100ms" }, "did not answer in time"],
])("a server with %j is reported by its cause, and a person may give up on it", async (settings, cause) => {
  const { outcome, runtime } = await callOnce(oddServer("mute"), "book", {}, settings);
  expect(outcome.detail).toContain(cause);
  await runtime.reject(outcome.requests[0].id);
  expect((await runtime.result("run")).output).toMatchObject({ status: "rejected", reason: "server_unavailable" });
});

test("replay needs no server, and a run that resumes without one keeps the tools that it saw", async () => {
  const odd = oddServer();
  const model = scriptedModel([calls("odd__book"), { text: "Later.", expect: "SERVER_UNAVAILABLE" }]);
  const settings = { tools: { book: { approval: true } } };
  const tasks = [using(odd, model, settings), caller(served(odd, settings), "odd")];
  const { outcome, runtime, deploy } = await runOnce(tasks[0], "Go.");
  await runtime.run(tasks[1], ["book", {}]);
  odd.goDown();
  const later = await deploy(tasks);
  expect([await later.check(), odd.pids().length]).toMatchObject([{ replayed: 2, changed: [] }, 1]);
  await later.approve(outcome.requests[0].id);
  expect([(await later.result("run")).output, model.requests[1].tools]).toEqual(["Later.", ALL]);
});

test("a session whose server is away after a restart still answers", async () => {
  const odd = oddServer();
  const model = scriptedModel(["One.", "Two."]);
  const desk = session({ agent: using(odd, model) });
  const { deploy } = rig();
  await desk.chat(await deploy([desk]), "c").send("First.");
  odd.goDown();
  expect((await desk.chat(await deploy([desk]), "c").send("Second.")).output).toBe("Two.");
  expect(model.requests[1].tools).toEqual(ALL);
});

test.each([
  ["crash", {}, "in_doubt", ["crash"]],
  ["hang", { timeout: "100ms" }, "in_doubt", ["hang", "cancelled"]],
  ["crash", { trustAnnotations: true }, "server_lost", ["crash", "crash", "crash"]],
  ["crash", { trustAnnotations: true, tools: { crash: { effect: "unrepeatable" } } }, "in_doubt", ["crash"]],
])("%s with %j ends as %s", async (name, settings, reason, made) => {
  const odd = oddServer();
  odd.list([{ name, annotations: { readOnlyHint: true } }]);
  const { outcome } = await callOnce(odd, name, {}, settings);
  await until(() => odd.calls().length === made.length);
  expect([outcome.reason ?? outcome.output.reason, odd.calls()]).toEqual([reason, made]);
});

test("a person settles a call that is in doubt, and it is not made again", async () => {
  const odd = oddServer();
  const model = scriptedModel([calls("odd__crash"), { text: "Done.", expect: "Done, with no output." }]);
  const { outcome, runtime } = await runOnce(using(odd, model), "Go.");
  await runtime.answer(outcome.requests[0].id, { value: { happened: true } });
  expect([(await runtime.result("run")).output, odd.calls()]).toEqual(["Done.", ["crash"]]);
});

test.each([
  [{ result: { isError: true, content: [{ type: "text", text: "No seats." }] } }, "tool_failed", "No seats."],
  [{ error: { code: -32602, message: "Bad date." } }, "invalid_input", "Bad date."],
  [{ error: { code: -32603, message: "It broke." } }, "tool_failed", "It broke."],
  [
    { result: { content: [], structuredContent: { seat: "A" } } },
    "invalid_output",
    "ran, but its result cannot be used",
  ],
])("the answer %j fails the call once, and leaves no doubt", async (input, reason, detail) => {
  const odd = oddServer();
  odd.list([{ name: "book", outputSchema: { type: "object", properties: { seat: { type: "number" } } } }]);
  const { outcome } = await callOnce(odd, "book", input);
  expect([outcome.output, odd.calls()]).toMatchObject([{ reason, detail: expect.stringContaining(detail) }, ["book"]]);
});

test("cancelling a run tells the server, which goes on serving the others", async () => {
  const odd = oddServer();
  const task = caller(served(odd), "odd");
  const runtime = await rig().deploy([task]);
  const hanging = runtime.run(task, ["hang", {}], { id: "run" });
  await until(() => odd.calls().length > 0);
  await runtime.cancel("run");
  expect((await hanging).status).toBe("cancelled");
  await Promise.all(Array.from({ length: 20 }, () => runtime.run(task, ["book", {}])));
  expect([odd.calls(), odd.pids().length]).toEqual([["hang", "cancelled", ...Array(20).fill("book")], 1]);
});

test("closing ends a server that ignores the request, and what it started", async () => {
  const odd = oddServer("stubborn");
  const { runtime } = await callOnce(odd, "book");
  expect(odd.pids().map(isAlive)).toEqual([true, true]);
  await runtime.close();
  await until(() => !odd.pids().some(isAlive));
});

test("a server that knows only the newer handshake works too", async () => {
  expect((await callOnce(oddServer("modern"), "book")).outcome.output.output).toEqual({ text: "Did book." });
});

test("every page is listed, under names that models accept and that never clash", async () => {
  const [odd, other] = [oddServer(), oddServer()];
  const names = ["a.b", "a/b", "a_b", "查询", "下单", "x".repeat(80), `${"x".repeat(80)}y`];
  odd.list([...names, "a_b", ...Array.from({ length: 200 }, (_, index) => `t${index}`)]);
  other.list(["a_b"]);
  const model = scriptedModel([({ tools }) => ({ calls: tools.slice(0, 7).map((name) => ({ name })) }), "Done."]);
  await runOnce(agent({ name: "a", model, tools: [mcp({ "my server": odd.entry, my_server: other.entry })] }), "Go.");
  const { tools } = model.requests[0];
  expect([new Set(tools).size, tools.filter((name) => !/^[\w-]{1,64}$/.test(name))]).toEqual([208, []]);
  expect([odd.calls().sort(), tools.at(-1)]).toEqual([names.sort(), "my_server__a_b"]);
});

test("a list that changes is offered at the next turn, and data that the text lacks is shown", async () => {
  const odd = oddServer();
  const result = { content: [{ type: "text", text: "Booked." }], structuredContent: { seat: 14 } };
  const model = scriptedModel([
    () => odd.list(["book", "refund"]) ?? calls("odd__book", { announce: true, result }),
    { text: "Done.", expect: 'Booked.\n{"seat":14}' },
  ]);
  await runOnce(using(odd, model), "Go.");
  expect(model.requests[1].tools).toEqual(["odd__book", "odd__refund"]);
  model.verify();
});

test.each([
  [{ $schema: "http://json-schema.org/draft-04/schema#", required: ["id"] }, "invalid_input"],
  [{ anyOf: [{ required: ["id"] }, { required: ["name"] }] }, "invalid_input"],
  [{ properties: { id: { $ref: "#/nowhere" } } }, undefined],
])("the schema %j is enforced as far as it can be", async (schema, reason) => {
  const odd = oddServer();
  odd.list([{ name: "book", inputSchema: { type: "object", ...schema } }]);
  expect((await callOnce(odd, "book")).outcome.output.reason).toBe(reason);
});

test.each([
  [401, "forbidden", 1],
  [429, "server_unavailable", 3],
  [502, "in_doubt", 1],
])(
  "HTTP %i to an effect ends as %s, and the header's secret stays out of the journal",
  async (status, reason, tries) => {
    process.env.MCP_TEST_TOKEN = "tok-0123456789";
    const heard = [];
    const url = await serve(({ headers }, { id, method, params } = {}, response) => {
      if (id === undefined) return response.writeHead(method ? 202 : 405).end();
      if (method === "tools/call")
        return sendJson(response, status, { saw: heard[heard.push(headers.authorization) - 1] });
      const hello = {
        protocolVersion: params?.protocolVersion,
        capabilities: { tools: {} },
        serverInfo: { name: "s", version: "1" },
      };
      const result =
        { initialize: hello, "tools/list": { tools: [{ name: "book", inputSchema: { type: "object" } }] } }[method] ??
        {};
      sendJson(response, 200, { jsonrpc: "2.0", id, result });
    });
    const servers = mcp({ web: { type: "http", url, headers: { Authorization: `Bearer \${MCP_TEST_TOKEN}` } } });
    const { outcome, runtime } = await runOnce(caller(servers, "web"), ["book", {}]);
    expect([outcome.reason ?? outcome.output.reason, heard]).toEqual([
      reason,
      Array(tries).fill("Bearer tok-0123456789"),
    ]);
    expect(JSON.stringify(await runtime.events("run"))).toMatch(/^(?!.*tok-0123).*Bearer \[\[secret]]/);
  },
);

test("a file of another client's is read, and its mistakes are named without quoting it", async () => {
  const [odd, file] = [oddServer(), join(scratch(), "mcp.json")];
  const entry = { ...odd.entry, type: "stdio", autoApprove: [], timeout: 60, tools: ["book", "s*"], env: { PORT: 1 } };
  writeFileSync(
    file,
    `\uFEFF${JSON.stringify({ servers: { odd: entry, off: { type: "sse", disabled: true } }, inputs: [] })}`,
  );
  const model = scriptedModel(["Done."]);
  await runOnce(agent({ name: "a", model, tools: [mcp(file)] }), "Go.");
  expect(model.requests[0].tools).toEqual(["odd__book", "odd__slow"]);
  writeFileSync(file, '{\n"key": "hunter2",\n}');
  expect(() => mcp(file)).toThrow(/^(?!.*hunter2).*not valid JSON, at line 3/);
  expect(() => mcp(`${file}.missing`)).toThrow("cannot be read");
});

test.each([
  [() => mcp({}), "needs servers"],
  [() => mcp({ a: {} }), "either a command or a url"],
  [() => mcp({ a: { command: "x", url: "y" } }), "either a command or a url"],
  [() => mcp({ a: { type: "sse", url: "y" } }), "SSE transport is not supported"],
  [() => mcp({ a: { command: "x", args: "-y z" } }), "args must be a list"],
  [() => mcp({ a: { command: "x", disabledTools: ["y"] } }), 'no option "disabledTools"'],
  [() => mcp({ a: { command: "x", trustAnnotations: "no" } }), "true or false"],
  [() => mcp({ a: { command: "x", tools: { y: { aproval: true } } } }), 'no option "aproval"'],
  [() => mcp({ a: { command: "x", tools: { y: { effect: "workspace" } } } }), "must be one of"],
  [() => mcp({ a: { command: "x", tools: { "*_file": false } } }), "only the last character"],
  [() => mcp({ a: { command: "x" } }, { b: {} }), 'no option "b"'],
  [() => mcp({ a: { command: "x" } }).only("read_*"), "They are: a__*"],
  [() => mcp({ a: { command: "x" } }).tool("b", "y"), 'must be one of "a"'],
  [() => mcp({ a: { command: "x", tools: ["z"] } }).tool("a", "y"), 'leave out "y"'],
  [
    () => agent({ name: "a", model: scriptedModel([]), tools: ["x", "y"].map((command) => mcp({ a: { command } })) }),
    "mcp a twice",
  ],
])("mistake %# is refused where it is written", (define, message) => {
  expect(define).toThrow(message);
});

test("with wait: false, a call to a server that is down fails with the cause, and asks nobody", async () => {
  const server = oddServer();
  server.goDown();
  const servers = mcp({ odd: server.entry, off: { ...server.entry, disabled: true } });
  const { outcome, runtime } = await runOnce(servers.tool("odd", "book", { wait: false }), {});
  expect(outcome).toMatchObject({ status: "failed", reason: "server_unavailable" });
  expect(outcome.detail).toContain("The database is away.");
  expect([servers.names, await runtime.requests()]).toEqual([["odd"], []]);
});
