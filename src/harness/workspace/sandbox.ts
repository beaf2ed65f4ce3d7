import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative } from "node:path";
import { checkKeys, misuse } from "../../runtime/definition.js";
import { lendBorrowed, lendHistory } from "./borrowed.js";
import { argumentsFor, type Bubblewrap, findBubblewrap } from "./bubblewrap.js";
import type { Lease } from "./lease.js";
import { isInside } from "./manifest.js";
import { cachePaths, onPath, searchPath, TOOLCHAIN_VARIABLES, toolchainPaths } from "./toolchains.js";

export interface SandboxOptions {
  /**
   * Default: bubblewrap, where it works. A `wrapper` is a shell command that is given `/bin/sh -c <command>` as its last
   * arguments. `"none"` says that commands may run with the user's own rights.
   */
  sandbox?: "none" | { wrapper: string };
  /** Lets the command use the machine's network, loopback included. Default: false. */
  network?: boolean;
  /** More files and folders that it may read. */
  read?: readonly string[];
  /** Files and folders outside the workspace that it may change. No checkpoint covers them. */
  write?: readonly string[];
  /** Variables beside `PATH`, `HOME`, the locale and those of toolchains. Values that look like keys are blanked in the output. */
  env?: Readonly<Record<string, string | undefined>>;
}

export type Sandbox = { kind: "bubblewrap" | "wrapper" } | { kind: "none"; why: string };

export function checkSandbox(sandbox: unknown, what: string): void {
  if (sandbox === undefined || sandbox === "none") return;
  const { wrapper } = (sandbox ?? {}) as { wrapper?: unknown };
  if (typeof wrapper !== "string" || wrapper.trim() === "")
    throw misuse(`${what}: sandbox must be "none" or { wrapper: "<command>" }.`);
  // It starts in the workspace, where a maker could have written a program of that name.
  if (/^\s*["']?[\w.-]+\//.test(wrapper))
    throw misuse(`${what}: name the sandbox wrapper by an absolute path, or put it on PATH.`);
  checkKeys(sandbox, ["wrapper"], `${what}: sandbox`);
}

/** What would confine a command on this machine. bubblewrap counts only once it has been seen to work. */
export function findSandbox(sandbox?: SandboxOptions["sandbox"]): Sandbox {
  checkSandbox(sandbox, "findSandbox");
  if (sandbox !== undefined)
    return sandbox === "none" ? { kind: "none", why: "it was turned off" } : { kind: "wrapper" };
  const found = findBubblewrap();
  return typeof found === "string" ? { kind: "none", why: found } : { kind: "bubblewrap" };
}

const HARMLESS = /^(LANG|LANGUAGE|LC_\w+|TZ|USER|LOGNAME)$/;

/** `CI` keeps test runners from watching for changes or asking questions. */
function environment({ env = {} }: SandboxOptions, more: Record<string, string | undefined>): Record<string, string> {
  const inherited = Object.entries(process.env).filter(
    ([name]) => HARMLESS.test(name) || TOOLCHAIN_VARIABLES.test(name),
  );
  const own = {
    PATH: searchPath().join(":") || "/usr/local/bin:/usr/bin:/bin",
    HOME: homedir(),
    CI: "true",
    TERM: "dumb",
    NO_COLOR: "1",
  };
  const all = Object.entries({ ...Object.fromEntries(inherited), ...own, ...more, ...env });
  return Object.fromEntries(all.filter((pair): pair is [string, string] => pair[1] !== undefined));
}

interface Start {
  argv: string[];
  env: Record<string, string>;
}

async function inTheOpen(command: string, lease: Lease, options: SandboxOptions): Promise<Start> {
  const { sandbox, network } = options;
  const { top, snapshot } = lease;
  await lendBorrowed(lease, () => false);
  const env = environment(options, {
    TMPDIR: process.env.TMPDIR,
    LOOPWRIGHT_WORKSPACE: top,
    LOOPWRIGHT_NETWORK: network ? "1" : "0",
  });
  const { git, borrowed } = snapshot.origin;
  const toCopy = (path: string): string =>
    git && borrowed.some((each) => isInside(path, join(git.top, each))) ? join(top, relative(git.top, path)) : path;
  // An active virtual environment is swapped for its copy, but only once the wrapper has been found.
  const swaps = ["PATH", "VIRTUAL_ENV"].flatMap((name) => {
    const value = env[name]?.split(":").map(toCopy).join(":");
    return value === env[name] ? [] : [`${name}=${value}`];
  });
  const wrapper = typeof sandbox === "object" ? ["/bin/sh", "-c", `${sandbox.wrapper.trim()} "$@"`, "sh"] : [];
  return { argv: [...wrapper, ...(swaps.length > 0 ? ["/usr/bin/env", ...swaps] : []), "/bin/sh", "-c", command], env };
}

async function inBubblewrap(
  command: string,
  lease: Lease,
  options: SandboxOptions,
  { program, canOverlay }: Bubblewrap,
): Promise<Start> {
  const { network = false, read = [], write = [] } = options;
  const { top, folder, snapshot, step } = lease;
  const { git, borrowed } = snapshot.origin;
  // It stands where the user's checkout does, so that paths built into dependencies (a venv's, a link's) lead into it.
  const at = git?.top ?? top;
  const history = await lendHistory(lease);
  const words = [...new Set(command.match(/[\w.+-]+/g) ?? [])].slice(0, 50);
  const programs = [
    ...words.flatMap((word) => onPath(word) ?? []),
    ...borrowed.map((path) => join(at, path, "bin/python")),
  ];
  const { packages, builds } = cachePaths();
  const overlaid = [...packages, ...builds].filter(canOverlay);
  const flags = argumentsFor({
    top,
    at,
    cwd: join(at, relative(top, folder)),
    network,
    read: [
      ...toolchainPaths(programs),
      ...packages.filter((path) => !overlaid.includes(path)),
      ...history.read,
      ...read,
    ],
    write,
    overlaid,
    hide: [realpathSync(dirname(step.slice.env.store.workspaces))],
    inner: [...history.flags, ...(await lendBorrowed(lease, canOverlay))],
  });
  return {
    argv: [program, ...flags, "/bin/sh", "-c", command],
    env: environment(options, { LOOPWRIGHT_WORKSPACE: at }),
  };
}

/** Readies the workspace for a command, and gives what to start. The command is one argument, and is never pasted into other text. */
export function confine(command: string, lease: Lease, options: SandboxOptions): Promise<Start> {
  const bubblewrap = options.sandbox === undefined ? findBubblewrap() : undefined;
  return typeof bubblewrap === "object"
    ? inBubblewrap(command, lease, options, bubblewrap)
    : inTheOpen(command, lease, options);
}
