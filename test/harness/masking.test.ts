import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { agent, model, tool } from "loopwright";
import { scriptedModel } from "loopwright/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { Vault } from "../../src/journal/secrets.js";
import { sendJson, serve } from "../support/http.js";
import { modelServer } from "../support/model-server.js";
import { rig, runOnce } from "../support/rig.js";

test("G4: secrets in input, instructions, arguments, a result, an error and two chunks are readable nowhere, and the tool gets them", async () => {
  const [given, issued, declared] = ["sk-given-0123456789", "tok-issued-0123456789", "env-declared-0123456789"];
  vi.stubEnv("SHOP_KEY", declared);
  onTestFinished(() => vi.unstubAllEnvs());
  const got = [];
  const login = tool({ name: "login", effect: "read", run: ({ key }) => got.push(key) && { token: issued } });
  const use = tool({
    name: "use",
    effect: "read",
    retry: { attempts: 1 },
    run: ({ keys }) => got.push(...keys) && Promise.reject(new Error(`bad ${keys}`)),
  });
  const server = await modelServer((body, count) => {
    const references = JSON.stringify(body).match(/\[\[secret:[^\]]+\]\]/g);
    if (count === 1) return { calls: [{ name: "login", input: { key: references[1] } }] };
    // The server sends 40 characters a chunk, so this secret is cut in two.
    return count === 2
      ? { calls: [{ name: "use", input: { keys: [references.at(-1), declared] } }] }
      : { text: `${"x".repeat(30)}${declared}!` };
  });
  const options = {
    name: "a",
    instructions: `Our key is ${declared}.`,
    input: z.object({ api_key: z.string() }),
    tools: [login, use],
  };
  const { deploy, store } = rig({ secrets: { env: ["SHOP_KEY"] } });
  const runtime = await deploy();
  const heard = [];
  runtime.watch((activity) => heard.push(activity));
  const outcome = await runtime.run(
    agent({ ...options, model: model("openai-compatible:m", { url: server.url }) }),
    { api_key: given },
    { id: "run" },
  );
  const streamed = heard.map(({ text }) => text ?? "").join("");
  expect([got, streamed]).toEqual([
    [given, issued, declared],
    expect.stringMatching(/^x{30}\[\[secret:env:SHOP_KEY:\w+\]\]!$/),
  ]);
  const files = readdirSync(store)
    .filter((name) => name.startsWith("journal"))
    .map((name) => readFileSync(join(store, name), "latin1"));
  const everywhere = JSON.stringify([
    files,
    server.requests,
    heard,
    outcome,
    await runtime.events("run"),
    await runtime.observations("run"),
  ]);
  for (const secret of [given, issued, declared]) expect(everywhere).not.toContain(secret);
});

test("however a stream is cut up, its secrets are masked and the rest is whole", () => {
  const vault = new Vault(undefined, () => "key");
  const { token: reference } = vault.encode({ token: "abab-secret-abab" }, "");
  const texts = fc
    .array(fc.constantFrom("abab-secret-abab", "ab", "abab-sec", " ", "退"))
    .map((parts) => parts.join(""));
  const property = fc.property(texts, fc.integer({ min: 1, max: 9 }), (text, size) => {
    let shown = "";
    const stream = vault.stream((piece) => {
      shown += piece;
    });
    for (let at = 0; at < text.length; at += size) stream.write(text.slice(at, at + size));
    stream.end();
    return shown === text.replaceAll("abab-secret-abab", reference);
  });
  fc.assert(property, { seed: 5, numRuns: 500 });
});

const PERSONAL = [
  "13812345678",
  "+86 139-1234-5678",
  "+44 20 7946 0000",
  "11010519491231002X",
  "6222 0212 3456 7894",
  "li@example.com",
];

test("personal data reaches a model and its fallback only as placeholders, and tools and the output get it back", async () => {
  const sent = [];
  const send = tool({ name: "send", effect: "idempotent", run: ({ to }) => sent.push(...to) && `sent to ${to[0]}` });
  const placeholders = ({ text }) => [...new Set(text.match(/<[A-Z_]+_\w+>/g))];
  const second = scriptedModel([
    (request) => ({ calls: [{ name: "send", input: { to: placeholders(request) } }] }),
    (request) => `Told ${placeholders(request)[0]}.`,
  ]);
  const first = scriptedModel(Array(2).fill({ error: new Error("down") }));
  const masked = model(first, { mask: true, fallback: second, retry: { attempts: 1 } });
  const { outcome } = await runOnce(
    agent({ name: "a", model: masked, tools: [send] }),
    `订单35153131473293579，¥1,899.00，2026-06-16：${PERSONAL.join("；")}`,
  );
  expect([sent, outcome.output]).toEqual([PERSONAL, "Told 13812345678."]);
  for (const { text } of [...first.requests, ...second.requests]) {
    for (const value of PERSONAL) expect(text).not.toContain(value);
    expect(text).toContain("订单35153131473293579，¥1,899.00，2026-06-16");
  }
  expect(second.requests[1].prompt[0]).toEqual(second.requests[0].prompt[0]);
});

test("masking holds after a line break, beside other digits, in a number, at a cut, and for a reflector", async () => {
  const found = { note: "Contact:\nalice@example.com", phone: 13_812_345_678, cards: "2026 4111 1111 1111 1111 123" };
  const find = tool({
    name: "find",
    effect: "read",
    run: ({ pad }) => (pad ? `${"x".repeat(105)} 4111111111111111` : found),
  });
  const sent = [];
  const send = tool({
    name: "send",
    effect: "read",
    input: z.object({ to: z.string(), phone: z.number() }),
    run: (input) => sent.push(input),
  });
  const sending = ({ text }) => ({
    calls: [{ name: "send", input: { to: /<EMAIL_\w+>/.exec(text)[0], phone: /<PHONE_\w+>/.exec(text)[0] } }],
  });
  const script = scriptedModel([{ calls: [{ name: "find" }, { name: "find", input: { pad: true } }] }, sending, "ok"]);
  const critic = scriptedModel(Array(2).fill({ json: { decision: "continue" } }));
  await runOnce(
    agent({ name: "a", model: model(script, { mask: true }), tools: [find, send], reflect: { model: critic } }),
    "go",
  );
  expect(sent).toEqual([{ to: "alice@example.com", phone: 13_812_345_678 }]);
  for (const { text } of [...script.requests, ...critic.requests]) expect(text).not.toMatch(/alice|4111|1111|138123/);
});

test("a model's own key is not stored when the server repeats it", async () => {
  const key = "sk-in-code-0123456789";
  const url = await serve((request, _, response) =>
    sendJson(response, 401, { error: { message: `bad ${request.headers.authorization}` } }),
  );
  const { runtime, outcome } = await runOnce(
    agent({ name: "a", model: model("openai-compatible:m", { url, key }) }),
    "go",
  );
  expect(outcome.detail).toContain("bad Bearer [[secret]]");
  expect(JSON.stringify(await runtime.events("run"))).not.toContain(key);
});
