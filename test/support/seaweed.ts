import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer as createHttpServer, request as forward } from "node:http";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { AwsClient } from "aws4fetch";
import { afterAll, beforeAll, onTestFinished } from "vitest";

export const KEYS = { accessKeyId: "loops-access-key", secretAccessKey: "loops/secret+key-of-the-tests" };
export const KEY_VARIABLES = { AWS_ACCESS_KEY_ID: KEYS.accessKeyId, AWS_SECRET_ACCESS_KEY: KEYS.secretAccessKey };

const client = new AwsClient({ ...KEYS, service: "s3", region: "us-east-1", retries: 0 });

export async function freePorts(count: number) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

async function startWeed(folder: string) {
  const identity = { name: "loops", credentials: [{ accessKey: KEYS.accessKeyId, secretKey: KEYS.secretAccessKey }] };
  const actions = ["Admin", "Read", "Write", "List"];
  writeFileSync(join(folder, "s3.json"), JSON.stringify({ identities: [{ ...identity, actions }] }));
  const names = ["s3", "master", "volume", "filer"].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);
  const ports = await freePorts(names.length);
  const flags = {
    ...Object.fromEntries(names.map((name, index) => [name, ports[index]])),
    ...{ dir: folder, ip: "127.0.0.1", "ip.bind": "127.0.0.1", "master.telemetry": false },
    ...{ s3: true, "s3.config": join(folder, "s3.json"), "s3.port.iceberg": 0 },
    ...{ "s3.localSocket": join(folder, "s3.sock"), "filer.localSocket": join(folder, "filer.sock") },
    ...{ "master.volumeSizeLimitMB": 64, "volume.max": 500, "volume.minFreeSpace": 0 },
    ...{ "master.raftHashicorp": true, "master.electionTimeout": "1s" },
  };
  const args = Object.entries(flags).map(([name, value]) => `-${name}=${value}`);
  const env = { PATH: process.env.PATH, HOME: folder, TMPDIR: folder };
  const child = spawn("weed", ["server", ...args], { cwd: folder, env, stdio: ["ignore", "ignore", "pipe"] });
  await once(child, "spawn").catch(() => {
    throw new Error("These tests need SeaweedFS's weed on the PATH. .ci/run shows how to install it.");
  });
  return { child, endpoint: `http://127.0.0.1:${ports[0]}` };
}

/** Passes requests on unchanged. `before` may hold one back, or give a status to answer with, or "drop". */
async function gateTo(endpoint: string) {
  const gate = { before: (_method: string, _url: string): unknown => undefined, endpoint: "" };
  const server = createHttpServer(async (request, response) => {
    const { method = "", url = "", headers } = request;
    const verdict = await gate.before(method, url);
    if (verdict === "drop") request.socket.destroy();
    else if (typeof verdict === "number") response.writeHead(verdict).end();
    else
      request.pipe(
        forward(`${endpoint}${url}`, { method, headers }, (reply) =>
          reply.pipe(response.writeHead(reply.statusCode ?? 502, reply.headers)),
        ).on("error", () => request.socket.destroy()),
      );
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return Object.assign(gate, { endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}` });
}

/** A real SeaweedFS on loopback for the tests of one file, which checks signatures. Call it at the top. */
export function testS3() {
  let [folder, endpoint, child] = ["", "", undefined as ChildProcess | undefined];
  const kill = () => void child?.kill("SIGKILL");
  const send = (method: string, path: string, body?: Uint8Array | string) =>
    client.fetch(`${endpoint}/${path}`, { method, body });
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "loopwright-s3-"));
    ({ child, endpoint } = await startWeed(folder));
    process.on("exit", kill);
    let log = "";
    child.stderr?.on("data", (text) => {
      log = (log + text).slice(-5000);
    });
    for (const path of ["loops", "other", "loops/ready"])
      while (!(await send("PUT", path, path.includes("/") ? "x" : undefined).catch(() => undefined))?.ok) {
        if (child.exitCode !== null) throw new Error(`SeaweedFS did not start: ${log}`);
        await delay(100);
      }
  }, 120_000);
  afterAll(async () => {
    process.off("exit", kill);
    if (child?.exitCode === null && child.kill("SIGKILL")) await once(child, "exit");
    rmSync(folder, { recursive: true, force: true });
  });
  return {
    send,
    endpoint: () => endpoint,
    /** A new prefix in the bucket `loops`, reached through a gate of its own. */
    async place() {
      const [prefix, gate] = [randomUUID(), await gateTo(endpoint)];
      const url = `s3://loops/${prefix}?endpoint=${gate.endpoint}`;
      return {
        gate,
        url,
        blobs: { url, ...KEYS },
        env: { LOOPWRIGHT_BLOBS: url, ...KEY_VARIABLES },
        /** The paths of its objects, as `send` takes them. */
        async objects() {
          const listing = await (await send("GET", `loops?list-type=2&prefix=${prefix}/`)).text();
          return [...listing.matchAll(/<Key>(.+?)<\/Key>/g)].map(([, key]) => `loops/${key}`);
        },
      };
    },
  };
}
