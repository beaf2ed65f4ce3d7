import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parse } from "csv-parse/sync";
import { onTestFinished } from "vitest";
import { scratch } from "./rig.js";

export const inRepo = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const sample = (name) => inRepo(`samples/refunds/${name}`);

/** Starts Node in a child process, with nothing from this machine's environment. */
export function startNode(args, cwd, env = {}, typed = "") {
  const child = spawn(process.execPath, args, {
    cwd,
    env: { LANG: "en_US.UTF-8", ...env },
  });
  child.stdin.on("error", () => {}).end(typed);
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  onTestFinished(() => void child.kill("SIGKILL"));
  const ended = once(child, "close").then(([code, signal]) => ({
    code,
    signal,
    ...output,
    get lines() {
      return output.stdout
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line));
    },
  }));
  return { child, output, ended };
}

/** An empty folder in which the built command is used. */
export function desk() {
  const cwd = scratch();
  const start = (args, env = {}, typed = "") => startNode([inRepo("dist/cli/main.js"), ...args], cwd, env, typed);
  const out = join(cwd, "loopwright-out/refunds");
  const csv = (name) => parse(readFileSync(join(out, name)), { bom: true, columns: true });
  return {
    cwd,
    out,
    start,
    csv,
    run: (...args) => start(args).ended,
    write(name, content) {
      writeFileSync(join(cwd, name), content);
      return name;
    },
    /** The lines of every batch file of one kind. */
    batches: (kind) =>
      readdirSync(out)
        .filter((name) => name.startsWith(`${kind}-`))
        .sort()
        .flatMap(csv),
  };
}

export async function until(condition) {
  while (!(await condition())) await delay(20);
}

/** Starts a program in examples/ against the built package. */
export function startExample(name, cwd, env = {}) {
  return startNode([inRepo("node_modules/jiti/lib/jiti-cli.mjs"), inRepo(`examples/${name}`)], cwd, env);
}

export const runExample = (name, cwd, env = {}) => startExample(name, cwd, env).ended;
