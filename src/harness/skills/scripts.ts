import { extname } from "node:path";
import { ToolFailure } from "../tool-contract.js";
import { type Exit, type Launch, launch } from "../workspace/process.js";

const INTERPRETERS: Record<string, string> = {
  ".py": "python3",
  ".sh": "bash",
  ".js": process.execPath,
  ".mjs": process.execPath,
  ".cjs": process.execPath,
};
const INHERITED = ["PATH", "HOME", "LANG", "LC_ALL", "TZ", "TMPDIR"];
/** The time is under the tool's own timeout, so that a script which overruns is reported with what it had printed. */
const LIMITS = { timeoutMs: 55_000, maxBytes: 200_000 };

/** Runs a script with its arguments as they are, and with no secrets in its environment. */
export function runScript(
  file: string,
  args: readonly string[],
  place: Pick<Launch, "cwd" | "stdin" | "signal">,
): Promise<Exit> {
  if (process.platform === "win32") throw new ToolFailure("A skill's scripts cannot be run on Windows.");
  const interpreter = INTERPRETERS[extname(file)];
  const env = Object.fromEntries(INHERITED.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : [])));
  return launch({ ...place, ...LIMITS, env, argv: [...(interpreter ? [interpreter] : []), file, ...args] });
}
