import { spawn, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { constants } from "node:os";
import type { Readable } from "node:stream";
import { stripVTControlCharacters } from "node:util";

export interface Launch {
  argv: readonly string[];
  cwd: string;
  env: Record<string, string>;
  stdin: string;
  timeoutMs: number;
  maxBytes: number;
  signal: AbortSignal;
  /** Keeps standard error out of `output`, and gives it as `errors`. */
  apart?: boolean;
}

export interface Exit {
  /** Null if it was ended at its timeout. A signal gives 128 and its number, as in a shell. */
  exitCode: number | null;
  /** Standard output and standard error together, as they came. Of a long one, the start and the end. */
  output: string;
}

/** A watcher ends the process group when descriptor 3 closes, as it does however this process dies. */
const WATCHED = '(read _ <&3; kill -9 0) >/dev/null 2>&1 & exec "$@" 3<&-';
/** How long to wait for the rest of the output, which a process that got away could hold open for ever. */
const DRAIN_MS = 2000;

function processTable(): [pid: number, parent: number, group: number][] {
  if (!existsSync("/proc/self/stat")) {
    const { stdout } = spawnSync("ps", ["-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid="], { encoding: "utf8" });
    return (stdout ?? "").split("\n").map((line) => line.trim().split(/\s+/).map(Number) as [number, number, number]);
  }
  return readdirSync("/proc").flatMap((name): [number, number, number][] => {
    try {
      const stat = /^\d+$/.test(name) ? readFileSync(`/proc/${name}/stat`, "latin1") : undefined;
      const [, parent, group] = stat?.slice(stat.lastIndexOf(")") + 2).split(" ") ?? [];
      return stat ? [[Number(name), Number(parent), Number(group)]] : [];
    } catch {
      return [];
    }
  });
}

/** Ends a process group, and the descendants that have left it for one of their own. */
function endTree(leader: number): void {
  const send = (pid: number, signal: NodeJS.Signals): void => {
    try {
      process.kill(pid, signal);
    } catch {
      // It has ended already.
    }
  };
  // The group is not stopped first: its watcher would stop too, and stay so if this process died here.
  const table = processTable();
  const tree = new Set(table.flatMap(([pid, , group]) => (group === leader ? [pid] : [])));
  for (const ancestor of tree)
    for (const [pid, parent, group] of table) if (parent === ancestor || group === ancestor) tree.add(pid);
  for (const pid of [-leader, ...tree]) send(pid, "SIGKILL");
}

/** Keeps the start of a stream and more of its end, where test runners sum up. */
function collect(stream: Readable, maxBytes: number): () => string {
  const headBytes = Math.floor(maxBytes / 4);
  let [head, tail, total] = [Buffer.alloc(0), Buffer.alloc(0), 0];
  stream.on("data", (chunk: Buffer) => {
    const room = headBytes - head.length;
    total += chunk.length;
    if (room > 0) head = Buffer.concat([head, chunk.subarray(0, room)]);
    tail = Buffer.concat([tail, chunk.subarray(room)]).subarray(headBytes - maxBytes);
  });
  return () => {
    if (total <= maxBytes) return Buffer.concat([head, tail]).toString();
    // No word is cut in two, so that half of a secret cannot get past the search for the whole.
    const [start, end] = [head.toString().replace(/(?<!\S)\S{1,500}$/, ""), tail.toString().replace(/^\S{1,500}/, "")];
    return `${start}\n[… about ${total - maxBytes} bytes are left out …]\n${end}`;
  };
}

/** Runs a program to its end or its timeout, and leaves nothing of it running. It rejects if the signal aborts. */
export function launch(what: Launch): Promise<Exit & { errors: string }> {
  const { argv, cwd, env, stdin, timeoutMs, maxBytes, signal, apart } = what;
  signal.throwIfAborted();
  const child = spawn("/bin/sh", ["-c", apart ? WATCHED : `${WATCHED} 2>&1`, "sh", ...argv], {
    cwd,
    env,
    detached: true,
    stdio: ["pipe", "pipe", apart ? "pipe" : "ignore", "pipe"],
  });
  child.stdin?.on("error", () => {}).end(stdin);
  const output = collect(child.stdout as Readable, maxBytes);
  const errors = child.stderr ? collect(child.stderr, maxBytes) : () => "";
  const clean = (text: string): string => stripVTControlCharacters(text).replaceAll("\0", "");
  let timedOut = false;
  const end = (): void => (child.pid === undefined ? undefined : endTree(child.pid));
  let timer = setTimeout(
    () => {
      timedOut = true;
      end();
    },
    Math.min(timeoutMs, 2 ** 31 - 1),
  );
  signal.addEventListener("abort", end);
  child.on("exit", () => {
    clearTimeout(timer);
    signal.removeEventListener("abort", end);
    end();
    timer = setTimeout(() => {
      for (const stream of child.stdio) stream?.destroy();
    }, DRAIN_MS);
  });
  return new Promise<Exit & { errors: string }>((resolve, reject) => {
    child.on("error", reject).on("close", (code, by) => {
      if (signal.aborted) return reject(signal.reason);
      const exitCode = timedOut ? null : (code ?? 128 + constants.signals[by ?? "SIGKILL"]);
      resolve({ exitCode, output: clean(output()), errors: clean(errors()) });
    });
  }).finally(() => {
    clearTimeout(timer);
    signal.removeEventListener("abort", end);
  });
}
