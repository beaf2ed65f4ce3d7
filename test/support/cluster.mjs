import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import pg from "pg";

const DEBIAN = "/usr/lib/postgresql";
export const PASSWORD = "correct-horse-battery";

function program(name) {
  const [newest] = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];
  return newest ? join(DEBIAN, newest, "bin", name) : name;
}

/** PostgreSQL will not run as root. */
function account() {
  if (process.getuid?.() !== 0) return {};
  const [uid, gid] = ["-u", "-g"].map((flag) => Number(execFileSync("id", [flag, "nobody"])));
  return { uid, gid };
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Runs statements on a connection of its own, and gives the rows. */
export async function sql(url, text, values) {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  return (await client.query(text, values).finally(() => client.end())).rows;
}

/** Makes a PostgreSQL cluster in a scratch folder, and starts it on loopback. `settings` are those of postgresql.conf. */
export async function startCluster(settings = {}) {
  const folder = mkdtempSync(join(tmpdir(), "loopwright-postgres-"));
  const [data, passwordFile, owner] = [join(folder, "data"), join(folder, "password"), account()];
  const how = { ...owner, cwd: folder, env: { PATH: process.env.PATH, LC_ALL: "C" } };
  writeFileSync(passwordFile, PASSWORD);
  if (owner.uid) chownSync(folder, owner.uid, owner.gid);
  const flags = ["-D", data, "-U", "loops", "--pwfile", passwordFile, "-A", "scram-sha-256", "-E", "UTF8", "--no-sync"];
  await promisify(execFile)(program("initdb"), flags, how).catch((error) => {
    throw new Error(`Cannot make a PostgreSQL cluster. Is the server installed? ${error.message}`);
  });
  const port = await freePort();
  const all = { port, listen_addresses: "127.0.0.1", unix_socket_directories: "", ...settings };
  const urlOf = (database) => `postgres://loops:${PASSWORD}@127.0.0.1:${port}/${database}`;
  let [server, databases] = [undefined, 0];
  const isUp = () => server.exitCode === null && server.signalCode === null;
  const abandon = () => server.kill("SIGQUIT");
  const cluster = {
    port,
    urlOf,
    log: "",
    get pid() {
      return server.pid;
    },
    async start() {
      const options = Object.entries(all).flatMap(([name, value]) => ["-c", `${name}=${value}`]);
      server = spawn(program("postgres"), ["-D", data, ...options], { ...how, stdio: ["ignore", "ignore", "pipe"] });
      server.stderr.on("data", (text) => {
        cluster.log = (cluster.log + text).slice(-100_000);
      });
      while (!(await sql(urlOf("postgres"), "SELECT").catch(() => undefined))) {
        if (!isUp()) throw new Error(`PostgreSQL did not start: ${cluster.log}`);
        await delay(50);
      }
    },
    /** As a crash would: with no checkpoint, and no goodbye to its clients. */
    async crash() {
      if (isUp() && abandon()) await once(server, "exit");
    },
    /** Gives the URL of a new, empty database. */
    async database(options = "") {
      const name = `store${++databases}`;
      await sql(urlOf("postgres"), `CREATE DATABASE ${name} ${options}`);
      return urlOf(name);
    },
    async remove() {
      process.off("exit", abandon);
      await cluster.crash();
      rmSync(folder, { recursive: true, force: true });
    },
  };
  process.on("exit", abandon);
  await cluster.start();
  return cluster;
}
