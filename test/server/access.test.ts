import { readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { openService } from "loopwright/server";
import { expect, test } from "vitest";
import { Rates } from "../../src/server/rate.js";
import { desk } from "../support/command.js";
import { scratch } from "../support/rig.js";
import { served, serving, TOKENS } from "../support/service.js";
import { echo, paying } from "./shop.js";

async function operations(client) {
  const { paths } = (await client.get("/openapi.json")).body;
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      method: method.toUpperCase(),
      path,
      role: operation["x-role"],
    })),
  );
}
const filled = (path) => path.replace(/\{\w+\}/g, "x");

test("no route but the health checks and signed webhooks answers without a token", async () => {
  const { admin, as } = await served([echo]);
  const all = [
    ...(await operations(admin)),
    ...["/nothing", "/api", "/api/runs/"].map((path) => ({ method: "GET", path })),
  ];
  const open = [];
  for (const { method, path } of all) {
    const { status } = await as(undefined).call(method, filled(path));
    if (status !== 401 && status !== 429 && !path.startsWith("/hooks/")) open.push(path);
  }
  expect([all.length > 25, open]).toEqual([true, ["/healthz", "/readyz"]]);
});

test.each(["", "Bearer", "Bearer wrong", `Basic ${TOKENS.admin}`, TOKENS.admin, `Bearer ${TOKENS.admin} x`])(
  "the header %j, or a token in the query, does not sign in",
  async (authorization) => {
    const { as } = await served([echo]);
    const { status, headers } = await as(undefined).get(`/api/me?token=${TOKENS.admin}`, { authorization });
    expect([status, headers.get("www-authenticate")]).toEqual([401, "Bearer"]);
  },
);

test("a viewer can only read, and an approver cannot start from JSON, signal, cancel or roll back", async () => {
  const { admin, approver, viewer } = await served([echo]);
  const forbidden = async (client) => {
    const found = [];
    for (const { method, path, role } of await operations(admin))
      if (role && (await client.call(method, filled(path))).status === 403) found.push(`${method} ${path}`);
    return found;
  };
  const writes = (await operations(admin)).filter(({ method, role }) => method !== "GET" && role);
  expect(await forbidden(viewer)).toEqual(writes.map(({ method, path }) => `${method} ${path}`));
  expect((await forbidden(approver)).filter((route) => route.includes("/api/r"))).toEqual(
    ["", "/{run}/signal", "/{run}/cancel", "/{run}/rollback"].map((path) => `POST /api/runs${path}`),
  );
  expect(await forbidden(admin)).toEqual([]);
});

test("a viewer's approval pays nothing and leaves the request open", async () => {
  const { loop, paid } = paying();
  const { admin, viewer } = await served([loop]);
  await admin.post("/api/runs", { task: "paying", input: { id: "A", cents: 500 } });
  const [{ id }] = (await admin.when("paying/A", "waiting")).requests;
  const { status, body } = await viewer.post(`/api/requests/${id}/approve`);
  expect([status, body.error.message]).toEqual([403, "the viewer has the role viewer, and this needs approver."]);
  expect([(await viewer.get(`/api/requests/${id}`)).body.status, paid]).toEqual(["open", []]);
});

test("Host must be a known name or an address, and Origin this site or one that is listed", async () => {
  const { service, admin } = await served([echo], {
    allowHosts: ["loops.example"],
    allowOrigins: ["https://shop.example"],
  });
  const url = new URL(await service.listen({ port: 0 }));
  expect(url.hostname).toBe("127.0.0.1");
  const statusOf = (path, headers) =>
    new Promise((resolve) =>
      request(new URL(path, url), { headers: { authorization: `Bearer ${TOKENS.admin}`, ...headers } }, (reply) =>
        resolve(reply.resume().statusCode),
      ).end(),
    );
  const hosts = {
    "localhost:1": 200,
    "LOOPS.example": 200,
    "[::1]:80": 200,
    "other.example": 403,
    "localhost.other.example": 403,
  };
  for (const [host, status] of Object.entries(hosts))
    expect([host, await statusOf("api/me", { host })]).toEqual([host, status]);
  expect([await statusOf("", { host: "other.example" }), await statusOf("healthz", { host: "other.example" })]).toEqual(
    [403, 200],
  );
  const origins = {
    [url.origin]: 200,
    "https://loops.example": 200,
    "https://shop.example": 200,
    "http://shop.example": 403,
    "http://localhost:1": 403,
    null: 403,
  };
  for (const [origin, status] of Object.entries(origins))
    expect([origin, await statusOf("api/me", { origin })]).toEqual([origin, status]);
  const allowed = async (origin) =>
    (await admin.call("OPTIONS", "/api/runs", undefined, { origin })).headers.get("access-control-allow-origin");
  expect([await allowed("https://shop.example"), await allowed("https://other.example")]).toEqual([
    "https://shop.example",
    null,
  ]);
});

test("a body over the limit is refused, whether or not it says its length", async () => {
  const { service, runtime } = await served([echo], { limits: { bodyBytes: 100, uploadBytes: 1000 } });
  const url = await service.listen({ port: 0 });
  const send = async (path, body) => {
    const headers = { authorization: `Bearer ${TOKENS.admin}` };
    return (await fetch(`${url}api/${path}`, { method: "POST", headers, body, duplex: "half" })).status;
  };
  const start = (length) => JSON.stringify({ task: "echo", input: "x".repeat(length) });
  expect([await send("runs", start(200)), await send("runs", new Blob([start(200)]).stream())]).toEqual([413, 413]);
  expect(await send("loops/echo/files?name=a.json", start(2000))).toBe(413);
  expect(await runtime.runs()).toEqual([]);
  expect([
    await send("runs", new Blob([start(10)]).stream()),
    await send("loops/echo/files?name=a.json", start(200)),
  ]).toEqual([201, 200]);
});

test("each token has its own rate, and wrong tokens shut nobody else out", async () => {
  const { viewer, approver, as } = await served([echo], { limits: { rate: 1 } });
  const burst = async (client, count) =>
    new Set(
      (await Promise.all(Array.from({ length: count }, () => client.get("/api/me")))).map(({ status }) => status),
    );
  expect(await burst(viewer, 30)).toEqual(new Set([200, 429]));
  expect(await burst(as("wrong"), 400)).toEqual(new Set([401, 429]));
  expect(await burst(approver, 1)).toEqual(new Set([200]));
});

test("a rate allows a burst of two seconds' worth, and then fills at its pace", () => {
  let now = 0;
  const rates = new Rates(() => now);
  for (const [time, allowed] of [
    [0, 20],
    [500, 5],
    [60_000, 20],
  ]) {
    now = time;
    for (let count = 0; count < allowed; count++) rates.take("key", 10);
    expect(() => rates.take("key", 10)).toThrow("More than 10 requests a second");
  }
});

test("tokens are added and removed while the server runs, and only their hashes are stored", async () => {
  const office = desk();
  const { as } = await serving(office, []);
  const token = (await office.run("tokens", "add", "财务一组", "approver")).stdout.trim();
  expect((await as(token).get("/api/me")).body).toEqual({ name: "财务一组", role: "approver" });
  expect((await office.run("tokens", "--json")).lines).toMatchObject([{ name: "财务一组", role: "approver" }]);
  for (const file of ["journal.db", "journal.db-wal"])
    expect(readFileSync(join(office.cwd, ".loopwright", file)).includes(token)).toBe(false);
  expect(await office.run("tokens", "add", "财务一组", "admin")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("already has"),
  });
  expect(await office.run("tokens", "add", "x", "boss")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"approver"'),
  });
  await office.run("tokens", "remove", "财务一组");
  expect((await as(token).get("/api/me")).status).toBe(401);
  expect((await office.run("tokens", "add", "财务一组", "viewer")).code).toBe(0);
});

test("with no token set, one is made and printed as a sign-in link", async () => {
  const { url, signIn, as } = await serving(desk(), [], { LOOPWRIGHT_TOKEN: "" });
  expect(signIn).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#token=lw_[\w-]{32}$/);
  expect((await as(signIn.slice(`${url}#token=`.length)).get("/api/me")).body.role).toBe("admin");
  expect((await as(undefined).get("/api/me")).status).toBe(401);
});

test("a short token is refused beyond loopback, before anything listens", async () => {
  const { service } = await served([], { tokens: [{ name: "ops", role: "admin", token: "secret" }] });
  await expect(service.listen({ host: "0.0.0.0", port: 0 })).rejects.toThrow("The token of ops could be guessed");
});

test.each([
  [{ tokens: [{ name: "a", role: "admin", token: undefined }] }, "The token of a is missing"],
  [{ tokens: ["a", "b"].map((name) => ({ name, role: "admin", token: "same" })) }, "the same token"],
  [{ allowHosts: ["https://loops.example"] }, "Each of allowHosts"],
  [{ allowOrigins: ["*"] }, "Each of allowOrigins"],
  [{ limits: { rate: 0 } }, "limits: rate"],
  [{ loops: [echo, echo] }, "Two of the loops"],
  [{ loops: [{ loop: echo, options: { colour: "red" } }] }, 'no option "colour"'],
  [{ prot: 1 }, 'no option "prot"'],
])("a wrong setting is named (%#)", async (options, message) => {
  await expect(openService({ loops: [], store: scratch(), ...options })).rejects.toThrow(message);
});
