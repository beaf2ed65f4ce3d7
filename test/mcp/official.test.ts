import { existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { agent, loop, model, pass } from "loopwright";
import { mcp } from "loopwright/mcp";
import { scriptedModel } from "loopwright/testing";
import { describe, expect, test } from "vitest";
import { until } from "../support/command.js";
import { byNode, caller, everythingOverHttp, official } from "../support/mcp.js";
import { modelServer } from "../support/model-server.js";
import { rig, runOnce, scratch } from "../support/rig.js";

const calls = (name, input = {}) => ({ calls: [{ name, input }] });
const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const overStdio = () => byNode(official("everything"), "stdio");

describe.each([
  ["stdio", overStdio],
  ["HTTP", async () => ({ url: (await everythingOverHttp()).url })],
])("the everything server over %s", (_, entry) => {
  test("gives an agent its tools, whose input is checked before anything is sent", async () => {
    const script = scriptedModel([
      calls("all__get-sum", { a: "two", b: 3 }),
      { ...calls("all__get-sum", { a: 2, b: 3 }), expect: /INVALID_INPUT.*a must be number/ },
      { text: "Five.", expect: "\nThe sum of 2 and 3 is 5." },
    ]);
    const tools = [mcp({ mcpServers: { all: await entry() } })];
    const { outcome, runtime } = await runOnce(agent({ name: "a", model: script, tools }), "Add.");
    expect(outcome.output).toBe("Five.");
    expect(script.requests[0].tools).toEqual(expect.arrayContaining(["all__echo", "all__get-tiny-image"]));
    expect(script.requests[0].text).toContain("The server of the tools all__* says:");
    expect((await runtime.events("run")).filter(({ type, key }) => type === "attempt.started" && key)).toHaveLength(1);
  });

  test("gives task code text, structured content, links, resources, images and timeouts", async () => {
    const tools = { "trigger-long-*": { timeout: "200ms", retry: { attempts: 1 } } };
    const task = caller(mcp({ all: { ...(await entry()), trustAnnotations: true, tools } }), "all");
    const runtime = await rig().deploy([task]);
    const call = async (name, input = {}) => (await runtime.run(task, [name, input], { id: name })).output;
    expect((await call("echo", { message: "你好" })).output).toEqual({ text: "Echo: 你好" });
    expect((await call("get-structured-content", { location: "Chicago" })).output.data).toHaveProperty("temperature");
    expect((await call("get-resource-links", { count: 1 })).output.text).toContain("[A link to ");
    const blob = (await call("get-resource-reference", { resourceType: "Blob" })).output.files[0];
    expect(Buffer.from(await runtime.files.get(blob.hash)).toString()).toContain("Resource 1");
    const [image] = (await call("get-tiny-image")).output.files;
    expect([image.mimeType, (await runtime.files.get(image.hash)).length]).toEqual(["image/png", image.bytes]);
    expect(JSON.stringify(await runtime.events("get-tiny-image"))).not.toContain("iVBOR");
    expect(await call("trigger-long-running-operation", { duration: 60, steps: 1 })).toMatchObject({
      reason: "timeout",
    });
    expect(await call("nothing")).toMatchObject({ reason: "unknown_tool", detail: expect.stringContaining("echo") });
  });
});

test("a server's environment has no ambient secret, and one that it is given does not reach the journal", async () => {
  Object.assign(process.env, {
    MCP_TEST_REGION: "us-east-1",
    MCP_TEST_AMBIENT: "ambient-value",
    MCP_TEST_GIVEN: 'given-"value"-1234',
  });
  const env = {
    GIVEN: `\${MCP_TEST_GIVEN}`,
    PLACE: `\${MCP_TEST_REGION}`,
    API_KEY: "literal-key-5678",
    MODE: `\${MCP_TEST_UNSET:-plain}`,
  };
  const { outcome, runtime } = await runOnce(caller(mcp({ all: { ...overStdio(), env } }), "all"), ["get-env", {}]);
  const seen = JSON.parse(outcome.output.output.text);
  expect(seen).toMatchObject({ GIVEN: "[[secret]]", API_KEY: "[[secret]]", MODE: "plain", PLACE: "us-east-1" });
  expect(JSON.stringify(await runtime.events("run"))).not.toMatch(/ambient|given-|literal-key/i);
});

function filesystem(settings = {}) {
  const folder = realpathSync(scratch());
  process.env.MCP_TEST_FOLDER = folder;
  writeFileSync(join(folder, "note.txt"), "Buy tea.");
  writeFileSync(join(folder, "dot.png"), Buffer.from(PNG, "base64"));
  const entry = byNode(official("filesystem"), `\${MCP_TEST_FOLDER}`);
  return { at: (name) => join(folder, name), servers: mcp({ files: entry }, { files: settings }) };
}

test("the filesystem server reads, reports errors, and writes once a person approves", async () => {
  const { at, servers } = filesystem({
    trustAnnotations: true,
    tools: { write_file: { approval: true }, "move_*": false },
  });
  const script = scriptedModel([
    calls("files__list_allowed_directories"),
    { ...calls("files__read_text_file", { path: at("missing.txt") }), expect: at("") },
    { ...calls("files__read_text_file", { path: at("note.txt") }), expect: /TOOL_FAILED.*ENOENT/ },
    { ...calls("files__write_file", { path: at("out.txt"), content: "Tea." }), expect: /\nBuy tea\.$/ },
    "Done.",
  ]);
  const clerk = agent({ name: "clerk", model: script, tools: [servers] });
  const { outcome, deploy } = await runOnce(clerk, "Go.");
  expect([outcome.reason, existsSync(at("out.txt"))]).toEqual(["approval", false]);
  expect(script.requests[0].tools).not.toContain("files__move_file");
  const later = await deploy([clerk]);
  await later.approve(outcome.requests[0].id, { set: { content: "Green tea." } });
  expect([(await later.result("run")).output, readFileSync(at("out.txt"), "utf8")]).toEqual(["Done.", "Green tea."]);
});

test("a maker gets only the tools that are known to read, and a role only those that it may call", async () => {
  const offered = async (settings, options = {}) => {
    const { at, servers } = filesystem(settings);
    const script = scriptedModel([calls("files__write_file", { path: at("out.txt"), content: "" }), "Done."]);
    const tools = [servers.only("files__read_text*", "files__write_file"), servers.tool("files", "list_directory")];
    const maker = agent({ name: "maker", model: script, tools });
    await runOnce(options.permissions ? maker : loop({ name: "l", maker, checkers: [pass] }), "Go.", options);
    expect([existsSync(at("out.txt")), script.requests[1].text.includes("FORBIDDEN")]).toEqual([false, true]);
    return script.requests[0].tools;
  };
  expect(await offered({})).toEqual([]);
  expect(await offered({ trustAnnotations: true })).toEqual(["files__read_text_file", "files__list_directory"]);
  expect(await offered({ tools: { "list_*": { effect: "read" } } })).toEqual(["files__list_directory"]);
  expect(await offered({}, { permissions: { tasks: { maker: { tools: ["files__read_*"] } } } })).toEqual([
    "files__read_text_file",
  ]);
});

test.each([
  ["is shown to a model", {}, false, [false, true, true]],
  ["is left out for a model that refuses it", {}, true, [false, true, false, false]],
  ["is kept from a model that is masked", { mask: true }, false, [false, false, false]],
])("an image is stored by its hash, and %s", async (_, options, blind, sent) => {
  const { at, servers } = filesystem();
  const hasImage = (body) => JSON.stringify(body).includes(`data:image/png;base64,${PNG}`);
  const script = [
    calls("files__read_media_file", { path: at("dot.png") }),
    calls("files__list_allowed_directories"),
    { text: "A dot." },
  ];
  const server = await modelServer((body) => (blind && hasImage(body) ? { status: 400 } : script.shift()));
  const viewer = agent({
    name: "a",
    model: model("openai-compatible:m", { url: server.url, ...options }),
    tools: [servers],
  });
  const { outcome, runtime } = await runOnce(viewer, "Look.");
  expect([outcome.output, server.requests.map(hasImage)]).toEqual(["A dot.", sent]);
  expect(JSON.stringify(await runtime.events("run"))).not.toContain("iVBOR");
});

test("G5: over HTTP, calls fail while the server is away, the tools stay, and then it reconnects", async () => {
  let server = await everythingOverHttp();
  const echo = (message) => calls("all__echo", { message });
  const script = scriptedModel([
    echo("one"),
    async () => (await server.kill()) && echo("two"),
    async () => {
      server = await everythingOverHttp(server.port);
      return { ...echo("three"), expect: /SERVER_UNAVAILABLE.*was not sent/ };
    },
    // This time it is back before it was missed, and has forgotten the session.
    async () => {
      await server.kill();
      server = await everythingOverHttp(server.port);
      return { ...echo("four"), expect: "Echo: three" };
    },
    { text: "Done.", expect: "Echo: four" },
  ]);
  const { outcome, runtime } = await runOnce(
    agent({ name: "a", model: script, tools: [mcp({ all: { url: server.url } })] }),
    "Go.",
  );
  expect(outcome.output).toBe("Done.");
  expect(script.requests.every(({ tools }) => tools.includes("all__echo"))).toBe(true);
  await runtime.close();
  await until(() => server.output.stdout.includes("session termination"));
});

test("an effect whose HTTP server dies under it is in doubt, without waiting out its timeout", async () => {
  const server = await everythingOverHttp();
  const task = caller(mcp({ all: { url: server.url, timeout: "1h" } }), "all");
  const runtime = await rig().deploy([task]);
  await runtime.run(task, ["echo", { message: "" }]);
  const posts = () => server.output.stdout.split("POST request").length;
  const before = posts();
  const outcome = runtime.run(task, ["trigger-long-running-operation", { duration: 600, steps: 1 }]);
  await until(() => posts() >= before + 2);
  await server.kill();
  expect(await outcome).toMatchObject({ status: "escalated", reason: "in_doubt" });
});
