import { spawnSync } from "node:child_process";
import { existsSync, lstatSync, mkdtempSync, readlinkSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { isInside } from "./manifest.js";
import { onPath, systemPaths } from "./toolchains.js";

export interface Bubblewrap {
  program: string;
  /** Whether it can lay a throwaway layer over this folder. That depends on its version, the kernel and the file system. */
  canOverlay(folder: string): boolean;
}

/** What a command may see. Nothing else of the machine is there. */
export interface Confinement {
  /** The workspace, and the path at which the command finds it. */
  top: string;
  at: string;
  cwd: string;
  network: boolean;
  read: readonly string[];
  write: readonly string[];
  /** Folders whose changes are thrown away. */
  overlaid: readonly string[];
  /** Folders to cover, in case they lie inside something that is mounted. */
  hide: readonly string[];
  /** More mounts, inside the workspace. */
  inner: readonly string[];
}

// Run as root, bubblewrap keeps the capabilities with which a command could mount things writable again.
const ISOLATION = [
  "--unshare-all",
  "--cap-drop",
  "ALL",
  "--die-with-parent",
  "--new-session",
  "--proc",
  "/proc",
  "--dev",
  "/dev",
];

type Mount = [path: string, flags: string[]];

/** Those that exist and are not inside another. A link such as `/bin` stays a link. */
function readable(paths: readonly string[]): Mount[] {
  const present = [...new Set(paths.map((path) => resolve(path)))].filter((path) => existsSync(path));
  return present
    .filter((path) => !present.some((outer) => outer !== path && isInside(path, outer)))
    .map((path) => {
      const isLink = /^\/(bin|sbin|lib\w*)$/.test(path) && lstatSync(path).isSymbolicLink();
      return [path, isLink ? ["--symlink", readlinkSync(path), path] : ["--ro-bind", path, path]];
    });
}

export function argumentsFor({ top, at, cwd, network, read, write, overlaid, hide, inner }: Confinement): string[] {
  const writable = write.map((path) => resolve(path)).filter((path) => existsSync(path));
  const isNotWritable = ([path]: Mount): boolean => !writable.some((outer) => isInside(path, outer));
  const shared = [
    ...readable([...systemPaths(), ...read]).filter(isNotWritable),
    ...overlaid.map((path): Mount => [path, ["--overlay-src", path, "--tmp-overlay", path]]).filter(isNotWritable),
    ...writable.map((path): Mount => [path, ["--bind", path, path]]),
  ];
  const isShared = (path: string): boolean => shared.some(([outer]) => isInside(path, outer));
  const empty = ["/tmp", homedir()].filter((path) => path !== "/" && !isShared(path));
  const covers = [...new Set([...empty, ...hide.filter(isShared)])].map((path): Mount => [path, ["--tmpfs", path]]);
  const outer = [...covers, ...shared].filter(([path]) => !isInside(path, at)).sort(([a], [b]) => a.length - b.length);
  const mounts = [...outer.flatMap(([, flags]) => flags), "--bind", top, at, ...inner];
  return [...ISOLATION, ...(network ? ["--share-net"] : []), ...mounts, "--remount-ro", "/", "--chdir", cwd];
}

function failureOf(program: string, inner: readonly string[]): string | undefined {
  const top = mkdtempSync(join(tmpdir(), "loopwright-probe-"));
  const flags = argumentsFor({
    top,
    at: top,
    cwd: top,
    network: false,
    read: [],
    write: [],
    overlaid: [],
    hide: [],
    inner,
  });
  const { status, stderr, error } = spawnSync(program, [...flags, "/bin/sh", "-c", ":"], {
    encoding: "utf8",
    timeout: 30_000,
    env: {},
  });
  rmSync(top, { recursive: true, force: true });
  return status === 0 ? undefined : (error?.message ?? (stderr.trim() || `exit ${status}`));
}

function probe(program: string): Bubblewrap | string {
  const failure = failureOf(program, []);
  if (failure !== undefined) return `bubblewrap is installed but does not work here (${failure})`;
  const tried = new Map<string, boolean>();
  const canOverlay = (folder: string): boolean => {
    if (!tried.has(folder))
      tried.set(folder, !failureOf(program, ["--overlay-src", folder, "--tmp-overlay", "/tmp/overlay"]));
    return tried.get(folder) === true;
  };
  return { program, canOverlay };
}

const probed = new Map<string, Bubblewrap | string>();

/** bubblewrap, once it has been seen to work; or else why it cannot be used. */
export function findBubblewrap(): Bubblewrap | string {
  if (process.platform !== "linux") return "bubblewrap needs Linux";
  const program = onPath("bwrap");
  if (!program) return "bubblewrap (bwrap) is not installed";
  if (!probed.has(program)) probed.set(program, probe(program));
  return probed.get(program) as Bubblewrap | string;
}
