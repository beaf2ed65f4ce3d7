import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { task } from "loopwright";
import { inRepo, startNode, until } from "./command.js";
import { scratch } from "./rig.js";

export const official = (name) => inRepo(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
export const byNode = (...args) => ({ command: process.execPath, args });

/** The official everything server over HTTP, on loopback. */
export async function everythingOverHttp(port = 0) {
  const args = ["--import", inRepo("test/fixtures/loopback-only.mjs"), official("everything"), "streamableHttp"];
  const { child, output, ended } = startNode(args, scratch(), { PORT: String(port) });
  await until(() => /^port \d+\n/m.test(output.stdout));
  const bound = Number(/^port (\d+)/m.exec(output.stdout)[1]);
  return { port: bound, url: `http://127.0.0.1:${bound}/mcp`, output, kill: () => child.kill("SIGKILL") && ended };
}

/** A process that has ended may stay listed until something reaps it. */
export function isAlive(pid) {
  try {
    return process.kill(pid, 0) && !(existsSync("/proc") && / Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8")));
  } catch {
    return false;
  }
}

/** The server in the fixtures, with what it has done and the means to steer it. */
export function oddServer(...quirks) {
  const folder = scratch();
  const lines = (file) =>
    existsSync(join(folder, file)) ? readFileSync(join(folder, file), "utf8").trim().split("\n") : [];
  const pids = () => lines("pids").map(Number);
  return {
    entry: byNode(inRepo("test/fixtures/mcp-server.mjs"), folder, ...quirks),
    pids,
    calls: () => lines("calls"),
    list: (tools) => writeFileSync(join(folder, "tools.json"), JSON.stringify(tools)),
    release: () => writeFileSync(join(folder, "go"), ""),
    goDown() {
      writeFileSync(join(folder, "down"), "");
      for (const pid of pids().filter(isAlive)) process.kill(pid, "SIGKILL");
    },
    comeBack: () => rmSync(join(folder, "down")),
  };
}

/** A task that calls whichever tool its input names, and gives the outcome. */
export function caller(servers, server) {
  return task({ name: "caller", run: ([name, input], ctx) => ctx.try("tool", servers.tool(server, name), input) });
}
