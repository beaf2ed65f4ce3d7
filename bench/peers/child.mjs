// The parent's side of a contestant's process, and the folders that such processes work in.
import { fork } from "node:child_process";
import { on } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** The whole of a child's environment, so that no key, proxy or tracing setting of the caller's reaches it. */
const ENV = {
  NODE_ENV: "production",
  LANGSMITH_TRACING: "false",
  MASTRA_TELEMETRY_DISABLED: "1",
  OPENAI_AGENTS_DISABLE_TRACING: "1",
};

const children = new Set();
const folders = new Set();
const remove = (folder) => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });

process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
  for (const folder of folders) remove(folder);
});

/** Gives `work` a new folder, and a `start` for processes in it. Neither outlives the work. */
export async function inFolder(work) {
  const folder = mkdtempSync(join(tmpdir(), "loopwright-peers-"));
  const started = [];
  folders.add(folder);
  try {
    return await work(folder, (file, job, options) => {
      started.push(start(file, { ...job, folder }, options));
      return started.at(-1);
    });
  } finally {
    await Promise.all(started.map((child) => child.kill()));
    remove(folder);
    folders.delete(folder);
  }
}

function start(file, job, { env, timeout } = {}) {
  const child = fork(new URL(file, import.meta.url), [JSON.stringify(job)], {
    cwd: job.folder,
    env: { ...ENV, ...env },
    stdio: ["ignore", "pipe", "pipe", "ipc"],
    timeout,
    killSignal: "SIGKILL",
  });
  children.add(child);
  let printed = "";
  for (const stream of [child.stdout, child.stderr])
    stream.on("data", (text) => {
      printed = (printed + text).slice(-4000);
    });
  const closed = new Promise((resolve) => child.on("close", resolve)).then(() => children.delete(child));
  const messages = on(child, "message", { close: ["close"] });
  return {
    send: (message) => child.send(message),
    async next() {
      const { done, value } = await messages.next();
      if (done)
        throw new Error(`${job.name} ended early (${child.signalCode ?? `exit ${child.exitCode}`}).\n${printed}`);
      return value[0];
    },
    kill() {
      child.kill("SIGKILL");
      return closed;
    },
  };
}
