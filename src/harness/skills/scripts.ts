import { extname } from "node:path";
import { startGroup } from "../process-group.js";
import { ToolFailure } from "../tool-contract.js";

export interface ScriptResult {
  exit: number | string;
  stdout: string;
  stderr: string;
}

const INTERPRETERS: Record<string, string> = {
  ".py": process.platform === "win32" ? "python" : "python3",
  ".sh": "bash",
  ".js": process.execPath,
  ".mjs": process.execPath,
  ".cjs": process.execPath,
};
const INHERITED = ["PATH", "HOME", "LANG", "LC_ALL", "TZ", "TMPDIR", "SYSTEMROOT", "TEMP", "PATHEXT", "USERPROFILE"];
const MAX_OUTPUT = 200_000;

/** Runs a script with no shell and no secrets in its environment. Whatever it started ends with it. */
export function runScript(
  file: string,
  { args, stdin, cwd, signal }: { args: readonly string[]; stdin: string; cwd: string; signal: AbortSignal },
): Promise<ScriptResult> {
  if (signal.aborted) throw new ToolFailure("It was cancelled before it began.");
  const interpreter = INTERPRETERS[extname(file)];
  const env = Object.fromEntries(INHERITED.map((name) => [name, process.env[name]]));
  const group = startGroup(interpreter ?? file, interpreter ? [file, ...args] : args, { cwd, env });
  const { child } = group;
  const end = (): void => group.signal("SIGKILL");
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text: string) => {
      if (output[name].length > MAX_OUTPUT) return;
      output[name] += text;
      if (output[name].length > MAX_OUTPUT) output[name] = `${output[name].slice(0, MAX_OUTPUT)}\n[Cut off.]`;
    });
  }
  child.stdin.end(stdin);
  signal.addEventListener("abort", end);
  return new Promise<ScriptResult>((resolve, reject) => {
    child.on("error", (cause) => reject(new ToolFailure("The script could not be started", { cause })));
    child.on("close", (code, killed) =>
      signal.aborted ? reject(signal.reason) : resolve({ exit: code ?? String(killed), ...output }),
    );
  }).finally(() => signal.removeEventListener("abort", end));
}
