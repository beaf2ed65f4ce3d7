import { join } from "node:path";
import { openService } from "loopwright/server";
import { onTestFinished } from "vitest";
import { until } from "./command.js";
import { scratch } from "./rig.js";

export const TOKENS = { admin: "token-of-the-admin", approver: "token-of-the-approver", viewer: "token-of-the-viewer" };

/** Calls the API through `send`. A body that is not bytes, text or a form goes as JSON. */
export function client(send, base, token) {
  const call = async (method, path, body = undefined, headers = {}) => {
    const isRaw =
      body === undefined || typeof body === "string" || body instanceof Uint8Array || body instanceof FormData;
    const authorization = token ? { authorization: `Bearer ${token}` } : {};
    const init = { method, headers: { ...authorization, ...headers }, body: isRaw ? body : JSON.stringify(body) };
    const response = await send(new Request(new URL(path.slice(1), base), init));
    const bytes = Buffer.from(await response.arrayBuffer());
    const isJson = response.headers.get("content-type")?.includes("json") && bytes.length > 0;
    return {
      status: response.status,
      headers: response.headers,
      bytes,
      body: isJson ? JSON.parse(bytes.toString()) : bytes.toString(),
    };
  };
  const get = (path, headers = {}) => call("GET", path, undefined, headers);
  return {
    call,
    get,
    post: (path, body = undefined, headers = {}) => call("POST", path, body, headers),
    /** The run, once it has this status. */
    async when(run, status) {
      const read = async () => (await get(`/api/runs/${encodeURIComponent(run)}`)).body;
      await until(async () => (await read()).status === status);
      return read();
    },
  };
}

/** A service in this process, with a client for each role, and what it logged. */
export async function served(loops, options = {}) {
  const [folder, logged] = [scratch(), []];
  const write = (level) => (fields, message) => logged.push({ level, message, ...fields });
  const settings = {
    loops,
    store: join(folder, "store"),
    out: join(folder, "out"),
    tokens: Object.entries(TOKENS).map(([role, token]) => ({ name: `the ${role}`, role, token })),
    log: Object.fromEntries(["debug", "info", "warn", "error"].map((level) => [level, write(level)])),
    ...options,
  };
  const service = await openService(settings);
  onTestFinished(() => service.close());
  const as = (token) => client(service.fetch, "http://localhost/", token);
  const [admin, approver, viewer] = Object.values(TOKENS).map(as);
  return {
    service,
    runtime: service.runtime,
    store: settings.store,
    out: settings.out,
    logged,
    as,
    admin,
    approver,
    viewer,
  };
}

/** The built `serve` command at a desk, on a free port, once it listens. */
export async function serving(desk, args, env = {}) {
  const started = desk.start(["serve", ...args, "--port", "0", "--json"], { LOOPWRIGHT_TOKEN: TOKENS.admin, ...env });
  await until(() => started.output.stdout.includes("\n") || started.child.exitCode !== null);
  if (started.child.exitCode !== null) throw new Error(`serve ended: ${(await started.ended).stderr}`);
  const { url, signIn } = JSON.parse(started.output.stdout);
  const as = (token) => client(fetch, url, token);
  return { ...started, url, signIn, as, admin: as(TOKENS.admin) };
}
