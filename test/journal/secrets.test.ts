import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { task, tool } from "loopwright";
import { afterEach, expect, test, vi } from "vitest";
import { z } from "zod";
import { rig, runOnce } from "../support/rig.js";

const SECRET = "sk-0123456789-very-secret";
afterEach(() => vi.unstubAllEnvs());

const stored = (folder) =>
  readdirSync(folder)
    .filter((name) => name.startsWith("journal"))
    .map((name) => readFileSync(join(folder, name), "latin1"))
    .join("");

function signIn(seen) {
  const login = tool({
    name: "login",
    effect: "idempotent",
    input: z.object({ api_key: z.string().startsWith("sk-") }),
    approval: true,
    retry: { attempts: 1 },
    run({ api_key }) {
      seen.push(api_key);
      return { said: `welcome ${api_key}` };
    },
  });
  return task({ name: "sign-in", input: login.input, run: (input, ctx) => ctx.call("login", login, input) });
}

test("a secret is in no stored byte, and the tool still gets it after a restart", async () => {
  const seen = [];
  const { outcome, deploy, store } = await runOnce(signIn(seen), { api_key: SECRET });
  const runtime = await deploy([signIn(seen)]);
  await runtime.approve(outcome.requests[0].id);
  expect((await runtime.result("run")).output.said).toMatch(/^welcome \[\[secret:\w+\]\]$/);
  expect(seen).toEqual([SECRET]);
  expect(stored(store)).not.toContain(SECRET);
  expect(statSync(join(store, "secret.key")).mode & 0o077).toBe(0);
});

test("says so when the key that sealed a secret is gone, and does not call the tool", async () => {
  const seen = [];
  const { outcome, deploy, store } = await runOnce(signIn(seen), { api_key: SECRET });
  writeFileSync(join(store, "secret.key"), "another key");
  const runtime = await deploy([signIn(seen)]);
  await runtime.approve(outcome.requests[0].id);
  expect((await runtime.result("run")).detail).toContain("sealed with another key");
  expect(seen).toEqual([]);
});

test("a declared variable is masked inside text and errors, and text cannot summon it by name", async () => {
  vi.stubEnv("SHOP_KEY", SECRET);
  const seen = [];
  const fetchIt = tool({
    name: "fetch",
    effect: "read",
    retry: { attempts: 1 },
    run(url) {
      seen.push(url);
      throw new Error(`refused ${url}`);
    },
  });
  const { outcome, store } = await runOnce(fetchIt, `/?k=${SECRET}&o=[[secret:env:SHOP_KEY:0123456789abcdef]]`, {
    secrets: { env: ["SHOP_KEY"] },
  });
  expect(seen).toEqual([`/?k=${SECRET}&o=[[secret:env:SHOP_KEY:0123456789abcdef]]`]);
  expect(outcome.detail).toMatch(/k=\[\[secret:env:SHOP_KEY:\w+\]\]&/);
  expect(stored(store)).not.toContain(SECRET);
});

test("only whole field names are secret, and a name can opt out", async () => {
  const echo = task({ name: "echo", run: (input) => input });
  const runtime = await rig().deploy([], { secrets: { except: ["token"] } });
  const { output } = await runtime.run(echo, { token: "page-2", tokens: "many", apiKey: "a", password: "a" });
  expect(output).toEqual({
    token: "page-2",
    tokens: "many",
    apiKey: expect.stringContaining("[[secret:"),
    password: output.apiKey,
  });
});
