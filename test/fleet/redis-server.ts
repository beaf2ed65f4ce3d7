import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { createClient } from "@redis/client";
import { onTestFinished } from "vitest";
import { scratch } from "../support/rig.js";

export const PASSWORD = "p@ss/word-of-redis";

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as { port: number };
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** A Redis of the test's own on loopback, with a password, that can be killed and started again. */
export async function redisServer({ durable = true } = {}) {
  const [port, dir] = [await freePort(), scratch()];
  const url = `redis://:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}`;
  const settings = {
    port,
    dir,
    bind: "127.0.0.1",
    requirepass: PASSWORD,
    save: "",
    appendonly: durable ? "yes" : "no",
  };
  let [child, client] = [undefined, undefined];
  const redis = {
    url,
    port,
    send: (...command) => client.sendCommand(command.map(String)),
    add: (key, data) => redis.send("XADD", "orders", "*", "key", key, "data", JSON.stringify(data)),
    signal: (name) => child.kill(name),
    async start() {
      child = spawn(
        "redis-server",
        Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]),
      );
      await new Promise((resolve, reject) => {
        let said = "";
        child.on("error", reject).on("exit", () => reject(new Error(`redis-server ended: ${said}`)));
        child.stdout.on("data", (text) => {
          said += text;
          if (said.includes("Ready to accept")) resolve(undefined);
        });
      });
      client = createClient({ url, RESP: 2, socket: { reconnectStrategy: false } }).on("error", () => {});
      await client.connect();
    },
    async kill() {
      if (client?.isOpen) client.destroy();
      if (child.kill("SIGKILL")) await once(child, "exit");
    },
  };
  onTestFinished(redis.kill);
  await redis.start();
  return redis;
}
